"""Starting, stopping and feeding the app."""

from typing import Annotated

from pydantic import ValidationError

from reflexbox.errors import Code, Problem
from reflexbox.files.languages import language_of_file
from reflexbox.models.debug import NewBreakpoint
from reflexbox.models.sessions import Launch, Replaced, Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.changes.syncing import sync
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.text import debugging, rendering
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool

Settle = Annotated[int, doc("Milliseconds to watch for output or an early exit before replying.", ge=0, le=60_000)]
OUTPUT_LINES = 40
FIRST_STOP_MS = 8000


async def outcome(call: Call, after: int, wait: int) -> Reply:
    """How the app stands after up to `wait` ms, with the newest of what it printed after line `after`."""
    app = await call.ask(calls.app_status(wait=wait / 1000))
    page = await call.ask(calls.logs_read(after=None, count=OUTPUT_LINES))
    if app.state == "paused" and call.has("debug"):
        state = await call.ask(calls.debug_state())
        rows = [*debugging.state_rows(state), *debugging.output_rows(page, after)]
        return Reply(text="\n".join(rows), data=app.model_dump() | {"stop": state.stop})
    rows = rendering.log_tail(page, after, limit=6000)
    return Reply(text="\n".join([rendering.app_state(app), *rows]), data=app)


async def _start(call: Call, launch: Launch | None, wait: int) -> Reply:
    app = await call.parts.launcher.start_app(call.session, launch)
    return await outcome(call, app.first_line - 1, wait)


def _project_path(path: str) -> str:
    try:
        return Launch(entry=path).entry or "."
    except ValidationError:
        raise Problem(Code.DENIED, f"{path} is outside the project. Give a path from its root.") from None


@tool("view")
async def get_process_state(call: Call) -> Reply:
    """Whether the app is running; if it has ended, its exit code and why."""
    app = await call.ask(calls.app_status())
    return Reply(text=rendering.app_state(app), data=app)


@tool("control", in_reviews="running")
async def run_app(
    call: Call,
    path: Annotated[
        Text | None, doc("A file, or a folder whose manifest says how to start, from the project's root.")
    ] = None,
    args: Annotated[list[Text] | None, doc("The app's arguments.")] = None,
    command: Annotated[Text | None, doc("A shell command to run as the app. Needs the shell grant.")] = None,
    breakpoints: Annotated[
        list[NewBreakpoint] | None, doc("Set these first, and reply with the first stop. Needs the debug grant.")
    ] = None,
    wait: Settle | None = None,
) -> Reply:
    """Run an app in the sandbox, in place of the current one. Replies with its state and first output."""
    current = call.session.launch
    if command:
        call.need("shell", "A free command")
    elif not path:
        raise Problem(Code.INVALID, "Give a path, or a command.")
    entry = path and _project_path(path)
    launch = current.model_copy(update={"entry": entry, "command": command, "args": args or []})
    if call.by_agent and launch != current:
        call.need("shell", "Running anything but the entry and arguments that a person chose")
    usual = current.in_place_of or Replaced(entry=current.entry, command=current.command, services=current.services)
    if (entry, command) == (usual.entry, usual.command):
        launch.services, launch.in_place_of = usual.services, None
    else:  # its own plan may find none of the services, and they hold the session's data
        launch.services = list(map(str, call.session.toolchain.services)) or current.services
        launch.in_place_of = usual if command or language_of_file(entry or "") else None
    if breakpoints:
        call.need("debug", "Setting breakpoints")
        await sync(call.session)  # their lines are those of the files as the user has them now
        wanted = [each.model_dump() | {"file": call.session.relative(each.file)} for each in breakpoints]
        await call.ask(calls.debug_set_breakpoints(wanted=wanted, bind=False))
    return await _start(call, launch, (FIRST_STOP_MS if breakpoints else 1000) if wait is None else wait)


@tool("control")
async def start_process(call: Call, wait: Settle = 1000) -> Reply:
    """Start the app if it is not running. Replies with its state and first output."""
    app = await call.ask(calls.app_status())
    if app.alive:
        return Reply(text=f"{rendering.app_state(app)} restart_process starts it afresh.", data=app)
    return await _start(call, None, wait)


@tool("control")
async def restart_process(call: Call, wait: Settle = 1000) -> Reply:
    """Stop the app and start it again on the current files. Replies with its state and first output."""
    return await _start(call, None, wait)


@tool("control", in_reviews="running")
async def stop_process(call: Call) -> Reply:
    """Stop the app and every process that it started."""
    app = await call.ask(calls.app_stop())
    call.session.update(app=app.model_dump())
    return Reply(text=rendering.app_state(app), data=app)


@tool("control")
async def send_input(
    call: Call, input: Annotated[str, doc("A newline is added.", max_length=2**20)], wait: Settle = 300
) -> Reply:
    """Type a line on the app's stdin. Replies with what it printed in answer."""
    if call.by_agent and not call.session.launch.interactive:
        call.need("shell", "Writing to an app that was not started with --interactive")
    before = await call.ask(calls.app_write(text=input + "\n"))
    return await outcome(call, before, wait)
