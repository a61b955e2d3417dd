"""The debugger. A tool that moves the app replies with the next stop, whole."""

from contextlib import suppress
from typing import Annotated

from reflexbox.errors import Code, Problem
from reflexbox.models.debug import DebugState, Variable
from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.changes.syncing import sync
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.calls import debug_collect_trace, debug_start_trace, debug_trace_command
from reflexbox.orchestrator.text import debugging, diagnosis, rendering
from reflexbox.orchestrator.tools.guarding import guard_actions
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.orchestrator.tools.watches import create as add_watch
from reflexbox.orchestrator.watches import table as watches

File = Annotated[Text, doc("From the project's root, or an installed one such as flask/app.py.")]
Condition = Annotated[Text | None, doc("An expression in the app's language.", max_length=2000)]
FrameId = Annotated[int | None, doc("A frame's # in the stack. By default, the one that the stop shows.", ge=0)]
Wait = Annotated[int, doc("Milliseconds to wait for the next stop.", ge=0, le=600_000)]
COMMAND_SECONDS = 120
TRACED_BYTES = 1000
"""Of the output of a command that was traced."""


async def _reply(call: Call, state: DebugState) -> Reply:
    rows = debugging.state_rows(state)
    if state.after is not None and state.newest > state.after:
        page = await call.ask(calls.logs_read(after=None, count=20))
        rows += debugging.output_rows(page, state.after, debugging.OUTPUT_BYTES if state.stop else 3000)
    rows += filter(None, [diagnosis.evidence(state.evidence)])
    return Reply(text="\n".join(rows), data=state)


async def traced(call: Call) -> list[str]:
    """The calls that a trace which was left set has recorded, for the reply of the tool that provoked them."""
    with suppress(Problem):  # an older sandbox keeps them for debug_trace
        if call.has("debug") and (state := await call.ask(calls.debug_take_trace())) and state.trace:
            return debugging.trace_rows(state.trace)
    return []


async def _move(call: Call, command: str, wait: int) -> Reply:
    return await _reply(call, await call.ask(calls.debug_move(command=command, wait=wait / 1000)))


@tool("control", "debug")
async def debug_set_breakpoint(
    call: Call,
    file: File,
    line: Annotated[int, doc("Counted from 1.", ge=1)],
    condition: Condition = None,
    hit_count: Annotated[int | None, doc("Pass over the hits before this one.", ge=1)] = None,
    log_message: Annotated[
        Text | None, doc("Log this and go on, instead of stopping. `{expression}` is filled in.", max_length=2000)
    ] = None,
    prompt: Annotated[Text | None, doc("A hit starts an agent run with this and the stop.", max_length=2000)] = None,
    stay: Annotated[bool, doc("Stay paused when that run ends.")] = False,
) -> Reply:
    """Set a breakpoint, before or while the app runs. It survives restarts and follows its line through edits."""
    if not call.by_agent:  # a person counts lines in their own copy
        await sync(call.session)
    options = {"condition": condition, "hit_count": hit_count, "log_message": log_message, "prompt": prompt}
    wanted = [{"file": file, "line": line} | options]
    [placed] = await call.ask(calls.debug_set_breakpoints(wanted=wanted))
    watches.remove(call.parts.db, call.session, kind="breakpoint", pattern=placed.id)
    if prompt:
        await add_watch(call, kind="breakpoint", pattern=placed.id, prompt=prompt, stay=stay, cooldown=0)
    state = await call.ask(calls.debug_state())
    note = state.trouble if state.app.alive else "It binds when the app starts."
    return Reply(text="\n".join(filter(None, [debugging.breakpoint_row(placed), note])), data=placed)


@tool("control", "debug")
async def debug_remove_breakpoint(call: Call, breakpointId: Annotated[Text, doc("Such as `bp1`.")]) -> Reply:
    """Remove a breakpoint."""
    removed = await call.ask(calls.debug_remove_breakpoint(name=breakpointId))
    watches.remove(call.parts.db, call.session, kind="breakpoint", pattern=removed.id)
    return Reply(text=f"Removed {removed.id} at {removed.file}:{removed.line}.", data=removed)


@tool("view", "debug")
async def debug_list_breakpoints(call: Call) -> Reply:
    """The breakpoints, each bound, pending or moved, with its hits since the app started."""
    state = await call.ask(calls.debug_state())
    text = "\n".join(map(debugging.breakpoint_row, state.breakpoints)) or "No breakpoints."
    return Reply(text=text, data={"breakpoints": state.breakpoints})


@tool("control", "debug")
async def debug_resume(call: Call, wait: Wait = 3000) -> Reply:
    """Let the paused app run on. Replies with the next stop, or says that it has ended or still runs."""
    return await _move(call, "continue", wait)


@tool("control", "debug", halts="pause")
async def debug_pause(call: Call, wait: Wait = 5000) -> Reply:
    """Pause the app wherever it is, as when it hangs. Replies with the stop."""
    reply = await _move(call, "pause", wait)
    if not reply.data.stop and reply.data.app.state == "running":
        reply.text += "\nIt is blocked where the debugger cannot reach it, and will pause when it next runs code."
    return reply


@tool("control", "debug", halts="step")
async def debug_step_over(call: Call, wait: Wait = 10_000) -> Reply:
    """Run the current line. Replies with the next stop. To follow a whole call, prefer debug_trace."""
    return await _move(call, "next", wait)


@tool("control", "debug", halts="step")
async def debug_step_into(call: Call, wait: Wait = 10_000) -> Reply:
    """Enter the project's function that the current line calls. Replies with the next stop."""
    return await _move(call, "stepIn", wait)


@tool("control", "debug", halts="step")
async def debug_step_out(call: Call, wait: Wait = 10_000) -> Reply:
    """Run until the current function returns. Replies with the next stop."""
    return await _move(call, "stepOut", wait)


@tool("view", "debug")
async def debug_get_state(call: Call, wait: Wait = 0) -> Reply:
    """The current stop with its source, locals and stack, or how the app stands; and the breakpoints."""
    state = await call.ask(calls.debug_state(wait=wait / 1000))
    listed = [f"  {debugging.breakpoint_row(each)}" for each in state.breakpoints]
    rows = debugging.state_rows(state)
    return Reply(text="\n".join([*rows, "Breakpoints:", *listed] if listed else rows), data=state)


@tool("view", "debug")
async def debug_get_call_stack(
    call: Call,
    threadId: Annotated[int | None, doc("Another thread or goroutine than the one that stopped.")] = None,
    libraries: Annotated[bool, doc("List library frames one by one.")] = False,
) -> Reply:
    """The paused app's stack, newest frame first, and its threads."""
    stack = await call.ask(calls.debug_stack(thread=threadId))
    rows = list(map(debugging.frame_row, stack.frames)) if libraries else debugging.stack_rows(stack.frames)
    rows += debugging.thread_rows(stack)
    return Reply(text="\n".join(rows) or "This thread has no frames.", data=stack)


@tool("view", "debug", access="control")  # reading a value runs its repr, or its getter
async def debug_get_scope_variables(
    call: Call,
    callFrameId: FrameId = None,
    scopeType: Annotated[Text, doc("`local`, `global`, `closure`, or another that the language has.")] = "local",
    reference: Annotated[int | None, doc("List the children of the variable with this @number instead.", ge=1)] = None,
    start: Annotated[int, doc("How many to skip.", ge=0)] = 0,
) -> Reply:
    """The variables of a frame of the paused app, two levels deep."""
    page = await call.ask(
        calls.debug_variables(frame=callFrameId, scope=scopeType.lower(), reference=reference, start=start)
    )
    rows = rendering.fitting(map(_expandable, page.variables), 6000)
    if start + len(rows) < page.total:
        rows.append(f"[{page.total} in all. Continue with start={start + len(rows)}.]")
    return Reply(text="\n".join(rows) or "No variables.", data=page)


def _expandable(each: Variable) -> str:
    return f"{each.name} = {each.value}" + (f" @{each.reference}" if each.reference else "")


@tool("control", "debug")
async def debug_evaluate(
    call: Call,
    expression: Annotated[Text, doc("In the app's language.", min_length=1, max_length=10_000)],
    callFrameId: FrameId = None,
) -> Reply:
    """Evaluate an expression, or several lines, in a paused frame. It can change the app's state."""
    result = await call.ask(calls.debug_evaluate(expression=expression, frame=callFrameId))
    return Reply(text=result.value + (f" @{result.reference}" if result.reference else "") or "Done.", data=result)


@tool("control", "debug")
async def debug_trace(
    call: Call,
    file: File,
    function: Annotated[Text, doc("Its name, or `Class.method`.", min_length=1, max_length=200)],
    condition: Annotated[Text | None, doc("Only calls whose arguments make this true.", max_length=2000)] = None,
    calls: Annotated[int, doc("How many calls to record.", ge=1, le=20)] = 3,
    restart: Annotated[bool, doc("Start the app afresh, to see calls that it makes by itself.")] = False,
    wait: Annotated[int, doc("Milliseconds to wait for the calls.", ge=0, le=600_000)] = 5000,
    command: Annotated[Text | None, doc("Trace in this, such as a test. Needs shell.", max_length=4000)] = None,
) -> Reply:
    """Record the next calls of a function: arguments, each line run with the values it changed, and the outcome.

    A paused app runs on. If no call comes, the trace stays set, and arrives with the request that causes one.
    """
    if command and restart:
        raise Problem(Code.INVALID, "`restart` is for the app. A `command` always starts afresh: give only that.")
    if restart or (command and not call.by_agent):
        await sync(call.session)
    if command:
        call.need("shell", "A trace of a command")
        request = debug_trace_command(
            file=file,
            function=function,
            condition=condition,
            calls=calls,
            command=command,
            actions=guard_actions()[0],
            env=call.session.command_env,
            wait=max(wait / 1000, COMMAND_SECONDS),
        )
        finished, state = await call.ask(request)
        return Reply(text="\n".join([*debugging.news_rows(state), finished.render(TRACED_BYTES)]), data=state)
    await call.ask(debug_start_trace(file=file, function=function, condition=condition, calls=calls, restart=restart))
    if restart:
        await call.parts.launcher.start_app(call.session, synced=True)
    return await _reply(call, await call.ask(debug_collect_trace(wait=wait / 1000)))
