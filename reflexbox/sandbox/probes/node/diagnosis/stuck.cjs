// What this thread runs, what is awaited, and what keeps the process alive.

const { createHook } = require("node:async_hooks");
const { existsSync, readlinkSync } = require("node:fs");
const { basename } = require("node:path");
const { performance } = require("node:perf_hooks");
const { clearTimeout, setTimeout } = require("node:timers"); // tests install fake clocks
const { isMainThread, threadId } = require("node:worker_threads");
const { Inspector } = require("../inspector.cjs");
const { variable } = require("../preview.cjs");
const { fileOf } = require("../sourcemap.cjs");
const { localsOf } = require("../throws.cjs");
const { Awaits } = require("./awaits.cjs");
const { Events } = require("./events.cjs");
const { Heap, TOO_LARGE } = require("./heap.cjs");
const { History } = require("./history.cjs");
const { followScripts, frameAt, interruptedBy, isOwn, keyOf, scripts, stackBelow } = require("./places.cjs");
const { Requests } = require("./requests.cjs");
const { Spins } = require("./spins.cjs");

const MOST_PROMISES = 200_000;
const MOST_TIMERS = 500;
/** V8 walks its whole heap for each that is read. */
const [LEAST_SUSPENDED, SUSPENDED_MS] = [10, 2_000];
const HANDLES = {
  TCPSERVERWRAP: "server",
  TCPWRAP: "socket",
  PROCESSWRAP: "child process",
  WORKER: "worker",
};
const CUT = "Some awaits that are like others, for lack of time. So there are more than it says.";
const THREAD = "/proc/thread-self";
const DROPPED = "Awaits from before the watch whose promise nothing can settle, which V8 has collected.";

function watch(interrupted) {
  const awaits = new Awaits(MOST_PROMISES);
  const handles = new Map();
  const init = (_, type, __, handle) => type in HANDLES && handles.set(handle, [type, stackBelow(init)]);
  const hook = createHook({ init }).enable();
  const [requests, events, spins] = [new Requests(), new Events(), new Spins()];
  const history = interrupted ? undefined : new History();
  const late = isMainThread && process.uptime() > 1;
  const look = new Look();
  let trapped;
  const trap = () =>
    process.env.REFLEXBOX_DEBUG_PORT ||
    look.trap((found) => {
      trapped = found;
    });
  if (interrupted) trap();

  /** A loop that never gives way has to run on for a moment, to show its values and which of its lines still run. */
  function prepare() {
    history.mark();
    trap();
  }

  function finish(interrupted, isWanted) {
    awaits.stop();
    hook.disable();
    requests.stop();
    const spinning = spins.stop();
    const past = { missed: events.stop(), ...history?.finish() };
    try {
      // On a busy machine an event loop that does turn can be too late to answer.
      if (interrupted && stackBelow(finish, true).some(({ url }) => isOwn(url)))
        return { ...past, waiters: [running(trapped)] };
      if (interrupted) return { waiters: [running(), ...awaited(awaits, []), ...open(handles)] };
      const heap = isWanted && scripts.size && Heap.take(); // a test runner's own process has none, and a large heap
      const found = heap ? look.suspended(heap) : [];
      const waiters = [
        ...spinning,
        ...awaited(awaits, found),
        ...look.requests(requests),
        ...look.timers(),
        ...open(handles),
      ];
      const unseen = [heap === undefined && TOO_LARGE, late && DROPPED, look.isCut && CUT].filter(Boolean);
      return { ...past, waiters, unseen };
    } finally {
      look.inspector.session.disconnect();
    }
  }
  return { finish, prepare: history && prepare };
}

/** The code that this probe has interrupted. The stack that was `trapped` has values, if it is still at that work. */
function running(trapped) {
  const now = interruptedBy(running);
  const [outer, before] = [now, trapped ?? []].map((stack) => stack.findLast(({ url }) => isOwn(url)));
  const places =
    before && outer?.url === before.url && outer.functionName === before.functionName ? trapped : now;
  return {
    kind: isMainThread ? "the main thread" : `worker ${threadId}`,
    thread: existsSync(THREAD) ? Number(basename(readlinkSync(THREAD))) : undefined,
    state: "which blocks the event loop",
    frames: places.map(frameAt),
  };
}

/** A followed await has its callers and its promise's origin. One that was found in the heap has its locals. */
function awaited(awaits, found) {
  const followed = awaits.innermost();
  const locals = new Map(found.flat().map((place) => [keyOf(place), place.locals]));
  const known = new Set(followed.flatMap(({ own }) => own.map(keyOf)));
  const rest = found.filter(([place]) => !known.has(keyOf(place))).map((stack) => ({ stack }));
  return [...followed, ...rest].map(({ stack, made }) => ({
    kind: "await",
    frames: stack.map((place) => frameAt({ locals: locals.get(keyOf(place)), ...place })),
    waits: made && { ...frameAt(made), type: "a promise" },
  }));
}

function open(handles) {
  const alive = [...handles].filter(([handle]) => handle.hasRef?.());
  return alive.map(([, [type, stack]]) => ({ kind: HANDLES[type], keeps: 1, frames: stack.map(frameAt) }));
}

/** From an async function's promise, through reactions, to the function that one of them would resume. */
function awaiterOf(heap, generator) {
  const leadsTo = { Generator: /^Promise$/, Promise: /PromiseReaction/, closure: /Context/ };
  const nodes = [generator];
  for (const node of nodes) {
    const kind = heap.type(node) === "closure" ? "closure" : heap.name(node);
    if (kind === "Generator" && node !== generator) return node;
    const next = leadsTo[kind] ?? (kind.includes("Context") ? /^Generator$/ : /^(Promise|closure)$/);
    heap.edges(node, (child) => {
      const fits = next.test(heap.type(child) === "closure" ? "closure" : heap.name(child));
      if (fits && nodes.length < 30 && !nodes.includes(child)) nodes.push(child);
    });
  }
}

class Look {
  inspector = new Inspector();
  isCut = false;
  #urls = new Map();

  constructor() {
    this.inspector.session.on("Debugger.scriptParsed", ({ params }) =>
      this.#urls.set(params.scriptId, params.url),
    );
    followScripts(this.inspector);
  }

  #place(location) {
    return { url: this.#urls.get(location?.scriptId) ?? "", ...location };
  }

  #frameOf(callback) {
    const own = this.inspector.inside(this.inspector.handleOf(callback));
    const { FunctionLocation } = own.TargetFunction
      ? this.inspector.inside(own.TargetFunction.objectId)
      : own;
    return frameAt({ ...this.#place(FunctionLocation?.value), functionName: callback.name });
  }

  /** Notes the stack that this probe has interrupted, with its locals when its line next runs. */
  trap(note) {
    const { session, call } = this.inspector;
    const places = interruptedBy(this.trap);
    const first = places.find(({ url }) => isOwn(url)) ?? {};
    const { url, lineNumber, columnNumber } = first;
    const [scriptId] = [...this.#urls].find(([, known]) => url && fileOf(known) === fileOf(url)) ?? [];
    const { breakpointId } =
      call("Debugger.setBreakpoint", { location: { scriptId, lineNumber, columnNumber } }) ?? {};
    session.on("Debugger.paused", ({ params: { hitBreakpoints, callFrames } }) => {
      if (!hitBreakpoints?.includes(breakpointId)) return;
      call("Debugger.removeBreakpoint", { breakpointId });
      first.locals = localsOf(callFrames[0], this.inspector);
      note(places);
    });
  }

  /** The project's: the first of each function, then the second, and so on, until the time is up. */
  *#generators(heap) {
    const [counts, found] = [new Map(), []];
    heap.located((node, scriptId, place) => {
      if (heap.name(node) !== "Generator" || !isOwn(this.#urls.get(scriptId) ?? "")) return;
      const key = `${scriptId}:${place}`;
      counts.set(key, (counts.get(key) ?? 0) + 1);
      found.push({ node, turn: counts.get(key) });
    });
    const deadline = performance.now() + SUSPENDED_MS;
    for (const [index, { node }] of found.sort((one, other) => one.turn - other.turn).entries()) {
      this.isCut = index >= LEAST_SUSPENDED && performance.now() > deadline;
      if (this.isCut) return;
      yield node;
    }
  }

  /** To V8, an async function that awaits is a generator, and a generator knows where it stands. */
  suspended(heap) {
    const places = new Map();
    for (const node of this.#generators(heap)) {
      const generator = this.inspector.inHeap(heap.id(node));
      const { GeneratorState, GeneratorLocation, GeneratorFunction, Scopes } =
        this.inspector.inside(generator);
      const place = this.#place(GeneratorLocation?.value);
      if (GeneratorState?.value !== "suspended") continue;
      const [{ name, [Symbol.toStringTag]: kind }] = this.inspector.resolve([GeneratorFunction]);
      if (kind === "AsyncFunction")
        places.set(node, { ...place, functionName: name, locals: this.#locals(Scopes) });
    }
    const outer = new Map([...places.keys()].map((node) => [node, awaiterOf(heap, node)]));
    const awaiting = new Set(outer.values());
    const stackFrom = (node, left) =>
      places.has(node) && left ? [places.get(node), ...stackFrom(outer.get(node), left - 1)] : [];
    return [...places.keys()].filter((node) => !awaiting.has(node)).map((node) => stackFrom(node, 10));
  }

  #locals(scopes) {
    const named = this.inspector
      .variablesIn(scopes, /^(Local|Block|Catch)/)
      .filter(({ name }) => !name.startsWith("__"));
    const values = this.inspector.resolve(named.map(({ value = {} }) => value));
    return named.map(({ name }, index) => variable(name, values[index]));
  }

  requests(requests) {
    return requests.unanswered().map(({ method, request, handlers }) => ({
      kind: "request",
      name: `${method} ${request}`,
      request,
      state: "not answered by this handler",
      frames: handlers.map((handler) => this.#frameOf(handler)),
    }));
  }

  timers() {
    const sample = setTimeout(() => {});
    clearTimeout(sample);
    const prototypeObjectId = this.inspector.handleOf(Object.getPrototypeOf(sample));
    const [timers] = this.inspector.resolve([
      this.inspector.call("Runtime.queryObjects", { prototypeObjectId }).objects,
    ]);
    return timers
      .filter((timer) => !timer._destroyed && timer.hasRef() && typeof timer._onTimeout === "function")
      .slice(0, MOST_TIMERS)
      .map(({ _repeat, _idleTimeout, _onTimeout }) => ({
        kind: _repeat ? "interval" : "timer",
        name: `of ${_idleTimeout} ms`,
        keeps: 1,
        frames: [this.#frameOf(_onTimeout)],
      }));
  }
}

module.exports = { watch };
