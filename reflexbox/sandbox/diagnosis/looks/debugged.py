"""A Go or Rust app that the session's debugger has, and that therefore nothing else can attach to."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.looks.attached import DEBUGGED
from reflexbox.sandbox.diagnosis.looks.goroutines import as_waiter
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Json, Sight

Stacks = Callable[[], Awaitable[list[Json]]]
ONLY_THREADS = "Rust's async tasks and who holds its locks, since the debugger has the app. A `command` has those too."
WAITS_IN = ("runtime.gopark", "syscall.", "internal/runtime/syscall", "runtime.notetsleepg")


async def look(stacks: Stacks, sight: Sight, project: Project) -> None:
    """Puts its waiters in the place of the note that it could not be seen."""
    if not (note := next((each for each in sight.unseen if each.endswith(DEBUGGED)), None)):
        return
    with suppress(Problem):
        if threads := await stacks():
            sight.unseen.remove(note)
            if note.startswith("Go"):
                sight.take({"waiters": [as_waiter(_goroutine(each), project) for each in threads]}, 0)
            else:
                named = [{"name": str(each["id"]), "frames": each["frames"]} for each in threads]
                sight.take({"waiters": named, "unseen": [ONLY_THREADS]}, 0)


def _goroutine(thread: Json) -> Json:
    waits = any(each["function"].startswith(WAITS_IN) for each in thread["frames"][:2])
    return {"name": str(thread["id"]), "state": "" if waits else "running", "frames": thread["frames"]}
