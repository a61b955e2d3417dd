"""The debugger's state as compact text."""

from itertools import groupby
from textwrap import dedent

from reflexbox.models.debug import Breakpoint, DebugState, Frame, Stack, Stop, Trace, TracedCall, Variable
from reflexbox.models.logs import LogPage
from reflexbox.orchestrator.text import rendering

STACK_ROWS, THREAD_ROWS = 8, 20
LOCALS_BYTES = 900
OUTPUT_BYTES = 400
NOTABLE_SECONDS = 0.03
"""Stepping through a line varies by less than this."""


def breakpoint_row(each: Breakpoint) -> str:
    parts = [
        f"{each.id} {each.file}:{each.line} {each.status}",
        each.line != each.asked_line and f"from line {each.asked_line}",
        each.message and f"({rendering.clip(each.message, 200)})",
        each.condition and f"if {each.condition}",
        each.hit_count and f"from hit {each.hit_count}",
        each.log_message and f"logs {each.log_message!r}",
        each.prompt and f"prompt {each.prompt!r}",
        each.hits and f"[{each.hits} hit{'s' if each.hits > 1 else ''}]",
    ]
    return " ".join(part for part in parts if isinstance(part, str) and part)


def frame_row(frame: Frame) -> str:
    file = (frame.file or "").rpartition("site-packages/")[2]
    return f"#{frame.id} {frame.name}" + (f" {file}:{frame.line}" if file else "")


def stack_rows(frames: list[Frame], shown: int | None = None) -> list[str]:
    """Each run of library frames, and each recursion, is one row. Frame `shown` always has its own."""
    rows = []
    for place, run in groupby(
        frames, lambda each: None if each.library and each.id != shown else (each.name, each.line)
    ):
        first, *rest = run
        if place is None and rest:
            rows.append(f"#{first.id}-{rest[-1].id} library frames, from {first.name}")
        else:
            rows.append(frame_row(first) + (f" (and {len(rest)} more like it)" if rest else ""))
    return rows


def thread_rows(stack: Stack) -> list[str]:
    """The other threads by their place in the project, and then those that have none."""
    places: dict[str | None, list[str]] = {}
    for each in sorted(stack.threads, key=lambda each: not each.place):
        if each.id != stack.thread:
            places.setdefault(each.place, []).append(f"{each.id} {each.name[:60]}")
    rows = [f"  {place or 'Elsewhere'}: {rendering.some(names)}" for place, names in places.items()]
    more = [f"  {len(rows) - THREAD_ROWS} more places"] if len(rows) > THREAD_ROWS else []
    return [f"This is thread {stack.thread}. Others:", *rows[:THREAD_ROWS], *more] if rows else []


def variable_row(each: Variable) -> str:
    return f"{'*' if each.changed and not each.returned else ' '} {each.name} = {each.value}"


def _locals_rows(stop: Stop) -> list[str]:
    """What changed comes first to the room there is, then what the source nearby names."""
    nearby = "\n".join(line.text for line in stop.source)
    by_interest = sorted(stop.locals, key=lambda each: (not (each.changed or each.returned), each.name not in nearby))
    kept, room = [], LOCALS_BYTES
    for each in by_interest:
        if (size := len(variable_row(each).encode()) + 1) <= room:
            kept.append(each)
            room -= size
    rows = [variable_row(each) for each in stop.locals if each in kept]
    left = [each.name for each in stop.locals if each not in kept]
    if stop.more_locals:
        left.append(f"{stop.more_locals} more")
    if left:
        rows.append(f"  [debug_get_scope_variables has the rest: {rendering.clip(', '.join(left), 200)}]")
    heading = "Locals (* changed):" if any(row[0] == "*" for row in rows) else "Locals:"
    return [heading, *rows] if rows else []


def stop_rows(stop: Stop) -> list[str]:
    frame = next((each for each in stop.frames if each.id == stop.frame), None)
    place = f" in {frame.name} at {frame.file}:{frame.line}" if frame and frame.file else ""
    why = " ".join(filter(None, [stop.reason, stop.breakpoint]))
    texts = dedent("\n".join(line.text.expandtabs(4) for line in stop.source)).split("\n")
    source = [
        f"{'>' if frame and line.line == frame.line else ' '} {line.line} {text}".rstrip()
        for line, text in zip(stop.source, texts, strict=False)
    ]
    stack = stack_rows(stop.frames, stop.frame)
    if len(stack) > STACK_ROWS:
        stack[STACK_ROWS - 1 :] = [f"[{stop.depth} frames in all: debug_get_call_stack]"]
    notes = [stop.exception, stop.prompt and f"This breakpoint's prompt: {stop.prompt}", stop.trouble]
    tasks = ["Waiting tasks:", *(f"  {row}" for row in stop.tasks)] if stop.tasks else []
    heading = [f"Paused ({why}){place}", *filter(None, notes)]
    return [*heading, *source, *_locals_rows(stop), "Stack:", *(f"  {row}" for row in stack), *tasks]


def _took(seconds: float) -> str:
    return f"  [{seconds * 1000:.0f} ms]" if seconds >= NOTABLE_SECONDS else ""


def _argument(value: str, before: str | None) -> str:
    if len(value) <= 30 or value != before:
        return value
    return "(as before, as far as shown)" if "…" in value or "..." in value else "(as before)"


def _call_rows(trace: Trace, number: int, call: TracedCall) -> list[str]:
    before = {each.name: each.value for each in trace.calls[number - 2].arguments} if number > 1 else {}
    arguments = (f"{each.name}={_argument(each.value, before.get(each.name))}" for each in call.arguments)
    rows = [f"Call {trace.earlier + number}: {trace.function}({', '.join(arguments)})"]
    for step in call.steps:
        changes = ", ".join(f"{name}={value}" for name, value in step.changes.items())
        row = f"… {step.folded} more lines of the loop" if step.folded else f"{step.line} {step.text}"
        rows.append((f"  {row}  → {changes}" if changes else f"  {row}") + _took(step.seconds))
    if call.cut:
        rows.append("  … the rest of this long call ran unrecorded")
    unknown = "" if call.outcome == "unfinished" else "(this debugger does not show the value)"
    return [*rows, f"  {call.outcome} {call.value or unknown}".rstrip() + _took(call.seconds)]


def trace_rows(trace: Trace) -> list[str]:
    if not trace.calls:
        again = (
            " The trace stays set: http_request and exec_shell reply with what it records. So does this call, repeated."
        )
        which = f"{trace.function} with {trace.condition}" if trace.condition else trace.function
        return [f"No call of {which} was seen.{'' if trace.over else again}"]
    room = 8000 // len(trace.calls)
    calls = ("\n".join(_call_rows(trace, number, call)) for number, call in enumerate(trace.calls, 1))
    heading = f"{trace.earlier + len(trace.calls)} of {trace.wanted} calls of {trace.function} in {trace.file}:"
    old = "[None of these is new: an earlier reply had each. The trace has ended, so ask again for later calls.]"
    notes = [trace.trouble, old if trace.repeated == len(trace.calls) else None]
    return [heading, *filter(None, notes), *(rendering.clip(call, room) for call in calls)]


def output_rows(page: LogPage, after: int, limit: int = OUTPUT_BYTES) -> list[str]:
    rows = rendering.log_tail(page, after, limit)
    return ["Output:", *rows] if rows else []


def news_rows(state: DebugState) -> list[str]:
    return [*(trace_rows(state.trace) if state.trace else ()), *(stop_rows(state.stop) if state.stop else ())]


def state_rows(state: DebugState) -> list[str]:
    running = f"`{state.command}` is running." if state.command else rendering.app_state(state.app)
    is_aside = state.app.state == "idle" or (state.of_command and not state.app.alive)
    only_a_command_ran = state.after is not None and not state.command and is_aside
    rows = news_rows(state) + ([] if state.stop or only_a_command_ran else [running])
    if state.stop and state.stop.of_command and state.app.state == "paused":
        rows.insert(0, "[The app is paused too, and its stop shows once the command runs on. This is the command's.]")
    elif state.waiting:
        rows.append(f"[{state.waiting} more of the app's processes stopped too. Each shows when this one moves on.]")
    return [*rows, state.trouble] if state.trouble and not state.of_command else rows
