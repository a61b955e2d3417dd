// V8's profiler for what computes, and the pending awaits for what the event loop idles on.

const { performance } = require("node:perf_hooks");
const { clearInterval, setInterval } = require("node:timers"); // tests install fake clocks
const { setFlagsFromString } = require("node:v8");
const { isMainThread } = require("node:worker_threads");
const { Inspector } = require("../inspector.cjs");
const { Awaits } = require("./awaits.cjs");
const { followScripts, frameAt, isProbe, keyOf, stackBelow, startsIn } = require("./places.cjs");

const MOST_PROMISES = 20_000;
const TICK_MS = 5;
/** The profile has no columns, so a line that was made of more lines of source than this tells nothing. */
const MOST_JOINED = 3;
const BLOCKED = "The event loop never turned, so this rests on two looks.";
const JOINED =
  "Which line of a function computes, where a file is compiled onto one line, as by tsx. That is a guess.";
const IDLE = /^\((idle|program)\)$/;
const WAITING = /^(spawnSync|wait)$/;

/** V8 gives a function that it has inlined the name and file of its caller. */
function setInlining(on) {
  if (!isMainThread || /inlining/.test(process.execArgv.join())) return; // it holds for all threads
  for (const compiler of ["turbo", "maglev"]) setFlagsFromString(`--${on ? "" : "no-"}${compiler}-inlining`);
}

function watch(interrupted) {
  const [began, first] = [performance.now(), interrupted && stackBelow(watch, true)];
  const { session, call } = new Inspector();
  const awaits = new Awaits(MOST_PROMISES);
  const waited = new Map();
  const idleAtFirst = performance.nodeTiming.idleTime;
  let idle = idleAtFirst;
  const timer = setInterval(() => {
    const passed = performance.nodeTiming.idleTime - idle;
    idle += passed;
    // A hundred that wait together take no longer than one.
    for (const [key, stack] of new Map(
      awaits.innermost().map(({ own, stack }) => [own.map(keyOf).join(), stack]),
    ))
      waited.set(key, { stack, wait: (waited.get(key)?.wait ?? 0) + Math.round(1000 * passed) });
  }, TICK_MS).unref();
  call("Profiler.enable");
  if (!interrupted) {
    setInlining(false);
    // This throws away the code that was already optimised.
    call("Profiler.startPreciseCoverage");
    call("Profiler.stopPreciseCoverage");
  }
  call("Profiler.start");

  function finish(stillInterrupted) {
    clearInterval(timer);
    awaits.stop();
    const { profile } = call("Profiler.stop");
    followScripts({ session, call }); // only now, since a debugger slows the app
    session.disconnect();
    setInlining(true);
    if (first && stillInterrupted) {
      // V8 has no lines for code that was already running when its profiler started.
      const cpu = Math.round(500 * (performance.now() - began));
      const stacks = [first, stackBelow(finish, true)].map((stack) =>
        stack.filter(({ url }) => !isProbe(url)),
      );
      return { samples: stacks.map((stack) => ({ cpu, frames: stack.map(frameAt) })), unseen: [BLOCKED] };
    }
    const framed = ({ stack, ...rest }) => ({ ...rest, frames: stack.map(frameAt) });
    const samples = [...computed(profile)];
    const scale = Math.max(1, idleIn(profile) / 1000 / (idle - idleAtFirst || 1));
    for (const each of waited.values()) each.wait = Math.round(each.wait * scale);
    return {
      samples: [...samples, ...[...waited.values()].map(framed)],
      repeats: [...awaits.counts.values()].map(framed),
      unseen: [
        !awaits.whole && `Waiting, after the first ${MOST_PROMISES} promises.`,
        samples.some(({ joined }) => joined) && JOINED,
      ].filter(Boolean),
    };
  }
  return { finish };
}

/** The event loop's own count loses the part of a wait before each of the profiler's signals. */
function idleIn({ nodes, samples, timeDeltas }) {
  const ids = nodes.filter(({ callFrame }) => IDLE.test(callFrame.functionName)).map(({ id }) => id);
  return samples.reduce((sum, id, index) => sum + (ids.includes(id) ? timeDeltas[index] : 0), 0);
}

/** The profile has lines only for the innermost function. */
function* computed({ nodes, samples, timeDeltas }) {
  const parents = new Map(nodes.flatMap((node) => (node.children ?? []).map((id) => [id, node])));
  const spent = new Map();
  for (const [index, id] of samples.entries()) spent.set(id, (spent.get(id) ?? 0) + timeDeltas[index]);
  for (const node of nodes.filter(({ id }) => spent.has(id))) {
    const stack = [];
    for (let each = node; parents.has(each.id); each = parents.get(each.id)) stack.push(each.callFrame);
    if (stack.some(({ url }) => isProbe(url)) || IDLE.test(stack[0]?.functionName)) continue;
    const [inner, ...callers] = stack.slice(0, 60).map((place) => ({ ...frameAt(place), about: 1 }));
    const kind = stack.some(({ functionName, url }) => WAITING.test(functionName) && !url.startsWith("file:"))
      ? "wait"
      : "cpu";
    const lines = node.positionTicks ?? [{ ticks: 1 }];
    const all = lines.reduce((sum, { ticks }) => sum + ticks, 0);
    for (const { line, ticks } of inner ? lines : []) {
      const joined = (line && startsIn(stack[0].url, line - 1).length > MOST_JOINED) || undefined;
      const frame =
        line && !joined ? frameAt({ ...stack[0], lineNumber: line - 1, columnNumber: undefined }) : inner;
      yield {
        joined,
        frames: [{ ...frame, start: inner.line }, ...callers],
        [kind]: Math.round((spent.get(node.id) * ticks) / all),
      };
    }
  }
}

module.exports = { watch };
