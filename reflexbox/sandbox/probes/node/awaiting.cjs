// `await` in a paused frame. The event loop is paused too, so only what has settled can be had at once.

const { types } = require("node:util");
const { statesOf } = require("./inspector.cjs");

const LATER =
  "What it awaits needs the event loop, which is paused. It goes on when the app does, and its value is then printed.";

/** How a generator takes the outcome of what it has yielded: nothing, while that is pending. */
function outcomeOf(value) {
  if (!types.isPromise(value)) return typeof value?.then === "function" ? undefined : ["next", value];
  const [[state, result]] = statesOf([value]);
  value.catch(() => {}); // as an `await` would have handled it
  return state === "pending" ? undefined : [state === "fulfilled" ? "next" : "throw", result];
}

async function goOn(generator, step) {
  while (!step.done) {
    step = await Promise.resolve(step.value).then(
      (value) => generator.next(value),
      (error) => generator.throw(error),
    );
  }
  return step.value;
}

function drive(generator) {
  let step = generator.next();
  while (!step.done) {
    const [method, value] = outcomeOf(step.value) ?? [];
    if (!method) {
      const print = (outcome) => console.error("Evaluated:", outcome);
      goOn(generator, step).then(print, print);
      return console.error(LATER);
    }
    step = generator[method](value);
  }
  return step.value;
}

module.exports = { drive };
