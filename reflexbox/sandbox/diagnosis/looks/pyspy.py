"""py-spy reads a Python process from outside, whatever it is doing. It sees threads, but no tasks and no locks."""

import json
import os
from pathlib import Path

import psutil

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.processes import capture

DUMPS = 10
OUTSIDE = "Python's main thread did not answer, as in a long native call, so py-spy read it: no tasks, locks or values."


async def _threads(process: psutil.Process) -> list[Json]:
    argv = ["py-spy", "dump", "--json", "--full-filenames", "--pid", str(process.pid)]
    status, found, said = await capture(argv, cwd=Path("/"), env=dict(os.environ), seconds=5)
    if status:
        raise Problem(Code.UNAVAILABLE, said.decode(errors="replace").strip().partition("\n")[0])
    return [
        {
            "name": thread["thread_name"] or thread["os_thread_id"],
            "thread": thread["os_thread_id"],
            "active": thread["active"],
            "frames": [{"file": at["filename"], "line": at["line"], "function": at["name"]} for at in thread["frames"]],
        }
        for thread in json.loads(found)
    ]


async def waiters(process: psutil.Process) -> Json:
    try:
        return {"waiters": await _threads(process), "unseen": [OUTSIDE]}
    except Problem as problem:
        return {"unseen": [f"Python process {process.pid}: {problem.message}"]}


async def samples(process: psutil.Process, seconds: float) -> Json:
    """A few looks stand for all the time in which its probe was silent."""
    try:
        threads = [thread for _ in range(DUMPS) for thread in await _threads(process)]
    except Problem as problem:
        return {"unseen": [f"Python process {process.pid}: {problem.message}"]}
    share = round(seconds * 1e6 / DUMPS)
    first = {each["thread"] for each in threads if each["active"] or each["thread"] == process.pid}
    found = [
        each | {"cpu" if each["active"] else "wait": share, "still": each["thread"] not in first} for each in threads
    ]
    return {"samples": found, "unseen": [OUTSIDE]}
