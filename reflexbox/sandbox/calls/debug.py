import time
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.calls import guard, shell
from reflexbox.sandbox.debug import functions, values
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.ide import Ide
from reflexbox.sandbox.debug.python_lines import why_unread
from reflexbox.sandbox.debug.tracing import Trace
from reflexbox.sandbox.shells import BUILD_SECONDS, Shell
from reflexbox.wire.channel import Channel

PAGE = 50
AFTER_TRACE_SECONDS = 5
"""For a command to end in, once its trace is whole. One that hangs is just the kind that gets traced."""
AFTER_STEP_SECONDS = 2
"""For the app to end or stop again, once a step has left its code."""
CALL_SECONDS = 20
"""How long past its wait a trace may go on, to finish a call that it is in."""


async def state(box: Box, channel: Channel, wait: float = 0, after: int | None = None) -> Json:
    """With `wait`, give the app that long to stop or end. With `after`, add the output that follows that line."""
    debugger = box.debugger
    command = debugger.command
    await box.news.until(
        lambda: debugger.stop or (debugger.command is not command if command else not box.app.alive), wait
    )
    if box.app.child:
        box.app.child.drain()
    if not wait:
        debugger.breakpoints.follow_edits()
    app = asdict(box.app.status)
    if app["state"] == "paused" and not debugger.app_is_paused:  # in a step that has only just begun
        app["state"] = "running"
    output = {"after": after, "newest": box.log.newest + len(box.log.unfinished)}
    return debugger.state() | output | {"app": app, "command": debugger.command and debugger.command.line[:200]}


async def move(box: Box, channel: Channel, command: str, wait: float) -> Json:
    after, of_command, debugged = box.log.newest, box.debugger.command_is_paused, box.debugger.command
    await (box.debugger.pause() if command == "pause" else box.debugger.move(command))
    if of_command and box.debugger.app_is_paused:  # whose stop is no answer to this move
        await box.news.until(lambda: box.debugger.command_is_paused or box.debugger.command is not debugged, wait)
    elif box.debugger.stop:  # nor is that of another process an answer to a step
        await box.news.until(lambda: not box.debugger.is_stepping, wait)
    if box.debugger.is_stepping and not box.debugger.command:  # a command will end, but a server would only idle
        deadline = time.monotonic() + wait
        await box.news.until(lambda: not (box.debugger.is_stepping and box.app.alive) or box.debugger.stop, wait)
        wait = min(AFTER_STEP_SECONDS, deadline - time.monotonic())
    return await state(box, channel, wait, after) | {
        "of_command": of_command,
        "evidence": debugged and debugged.evidence(),
    }


async def set_breakpoints(box: Box, channel: Channel, wanted: list[Json], bind: bool = True) -> list[Json]:
    debugger = box.debugger
    for each in wanted:
        debugger.breakpoints.source(each["file"])
    placed = [debugger.breakpoints.put(**each) for each in wanted]
    if bind:
        await debugger.rebind()
    debugger.announce("breakpoints")
    return [debugger.placement(each) for each in placed]


async def remove_breakpoint(box: Box, channel: Channel, name: str) -> Json:
    removed = box.debugger.placement(box.debugger.breakpoints.remove(name))
    await box.debugger.rebind()
    box.debugger.announce("breakpoints")
    return removed


async def stack(box: Box, channel: Channel, thread: int | None) -> Json:
    stop = box.debugger.require_stop()
    threads = [{"id": each["id"], "name": each["name"]} for each in await stop.halt.target.threads()]
    if thread is not None and all(each["id"] != thread for each in threads):
        raise Problem(Code.NOT_FOUND, f"There is no thread {thread}. Leave threadId out to list them.")
    chosen = stop.halt.thread if thread is None else thread
    places = await stop.places([each["id"] for each in threads])
    threads = [each | {"place": places.get(each["id"])} for each in threads]
    return {"thread": chosen, "frames": await stop.stack(thread), "threads": threads[:1000]}


async def variables(
    box: Box, channel: Channel, frame: int | None, scope: str, reference: int | None, start: int
) -> Json:
    stop = box.debugger.require_stop()
    target = stop.halt.target
    raws = await (values.children(target, reference) if reference else values.scope(target, stop.frame(frame), scope))
    found = await values.described(target, raws[start : start + PAGE])
    return {"variables": [vars(each) for each in found], "start": start, "total": len(raws)}


async def evaluate(box: Box, channel: Channel, expression: str, frame: int | None) -> Json:
    stop = box.debugger.require_stop()
    try:
        return vars(await values.evaluate(stop.halt.target, expression, stop.frame(frame), values.RESULT))
    except Problem as problem:
        raise Problem(problem.code, values.complaint(problem)) from None


def _new_trace(box: Box, file: str, function: str, condition: str | None, calls: int) -> Trace:
    file, lines = box.debugger.breakpoints.source(file)
    if why := why_unread(box.workspace.root / file):
        raise Problem(Code.INVALID, f"{file} cannot be traced: {why}.")
    return Trace(file, lines, functions.find(file, lines, function), condition, calls)


async def start_trace(
    box: Box, channel: Channel, file: str, function: str, condition: str | None, calls: int, restart: bool
) -> None:
    """Asking again for the trace that is under way leaves it as it is."""
    debugger, old, trace = box.debugger, box.debugger.trace, _new_trace(box, file, function, condition, calls)
    if restart:
        await box.runner.stop()
    elif old and (old.entry, old.wanted) == (trace.entry, calls):
        return
    else:
        debugger.require_attached()
    debugger.trace = trace
    await debugger.rebind()
    if debugger.stop:
        await debugger.move("continue")


async def collect_trace(box: Box, channel: Channel, wait: float) -> Json:
    """A trace that has recorded something is over once it is collected. An empty one stays, to be asked for again."""
    debugger, trace = box.debugger, box.debugger.trace
    if not trace:
        raise Problem(Code.CONFLICT, "Someone else has collected this trace.")

    def ended() -> bool:
        return bool(trace.over or debugger.stop or not (box.app.alive or debugger.command))

    await box.news.until(ended, wait)
    await box.news.until(lambda: ended() or not trace.recording, CALL_SECONDS)
    trace.over |= bool(trace.calls or trace.recording or not box.app.alive)
    report = trace.report() | {"repeated": trace.shown}
    if trace.over and debugger.trace is trace:
        debugger.trace = None
        await debugger.rebind()
    return await state(box, channel) | {"trace": report}


async def take_trace(box: Box, channel: Channel) -> Json | None:
    """The calls that a trace has recorded since this was last asked. They stay in it, to be collected."""
    trace = box.debugger.trace
    await box.news.until(lambda: not (trace and trace.recording), 1)
    if not (trace and (unseen := trace.calls[trace.shown :])):
        return None
    earlier, trace.shown = trace.shown, len(trace.calls)
    return await state(box, channel) | {"trace": trace.report() | {"calls": unseen, "earlier": earlier}}


async def run_command(
    box: Box,
    channel: Channel,
    command: str,
    wanted: list[Json],
    actions: dict[str, str] | None,
    cwd: str,
    env: dict[str, str],
    wait: float,
) -> Json:
    """As `shell.run`, but it returns at the first stop, and the command stays."""
    guard.require(command, actions)
    folder, started, debugger = shell.folder_of(box, cwd), time.monotonic(), box.debugger

    def start(whole: dict[str, str]) -> Shell:
        return box.shells.start(command, folder, box.probes.for_command(whole))

    earlier, trace = debugger.stop, None if wanted else debugger.trace
    running = await debugger.run_command(command, wanted, box.environment(env), wait, start)

    def has_news() -> bool:
        return debugger.command_is_paused or debugger.stop not in (None, earlier) or debugger.command is not running

    assert running.shell and running.running
    reports = (hearing := ExitStack()).enter_context(box.failures.of(running.shell.child.mark))
    running.running.add_done_callback(lambda _: hearing.close())
    running.evidence = partial(shell.why_reported, box, running.shell, reports, env)
    try:
        await box.news.until(lambda: has_news() or (trace and trace.has_enough), wait + BUILD_SECONDS + 5)
        await box.news.until(has_news, AFTER_TRACE_SECONDS if trace else 0)
    finally:
        running.told = running.shell.output()
    evidence = None if trace else running.evidence()
    unended = "waits for the debugger" if debugger.stop else "is still running, and the log will have its end"
    unbound = [] if running.reason else running.unbound()
    reason = ". ".join(each.rstrip(".") for each in [running.reason or unended, *running.missed, *unbound])
    return shell.finished(running.shell, reason, time.monotonic() - started) | {"evidence": evidence}


async def trace_command(
    box: Box,
    channel: Channel,
    file: str,
    function: str,
    condition: str | None,
    calls: int,
    command: str,
    actions: dict[str, str] | None,
    env: dict[str, str],
    wait: float,
) -> tuple[Json, Json]:
    """How the command ended, and the state with its trace."""
    trace = box.debugger.trace = _new_trace(box, file, function, condition, calls)
    try:
        finished = await run_command(box, channel, command, [], actions, ".", env, wait)
    finally:
        trace.over, box.debugger.trace = True, None
        await box.debugger.rebind()
    return finished, await state(box, channel) | {"trace": trace.report()}


async def attach(box: Box, channel: Channel, root: str) -> None:
    """Speak the protocol with an IDE, whose copy of the project is at `root`."""
    await Ide(box.debugger, box.workspace, box.log, box.news, channel, root).run()
