"""py-spy reads a Python process from outside, whatever it is doing. It sees threads, but no tasks and no locks."""

import asyncio
import json
import os
import shutil
import signal
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import probes
from reflexbox.sandbox.diagnosis.looks import pipes
from reflexbox.sandbox.diagnosis.project import Place, Project, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.processes import Child, capture, has_signal

DUMPS = 10
RATE = 100
DEPTH = 40
GLANCE_SECONDS = 0.1
START_SECONDS = 0.1
"""Of CPU time, after which an interpreter has surely started."""
NOTABLE_MICROSECONDS = 200_000
MISSED = "py-spy missed most of a run, so a line's time may be counted to a later one. A longer run is exact."
ENOUGH, ENOUGH_SAMPLES = 0.5, 30
"""For its lines to count, py-spy must have seen this much of the time that the probe did, or have so many samples."""
OUTSIDE = "Python's main thread did not answer, as in a long native call, so py-spy read it: no tasks, locks or values."


async def _threads(process: psutil.Process) -> list[Json]:
    argv = ["py-spy", "dump", "--json", "--full-filenames", "--pid", str(process.pid)]
    argv += ["--nonblocking"] if await pipes.stalled([process]) else []  # a halt would cut its write short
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


async def look(process: psutil.Process, symptom: str, seconds: float) -> Json:
    """With `slow`, a few looks stand for all the `seconds` in which its probe was silent."""
    try:
        threads = [thread for _ in range(1 if symptom == "stuck" else DUMPS) for thread in await _threads(process)]
    except Problem as problem:
        return {"unseen": [f"Python process {process.pid}: {problem.message}"]}
    if symptom == "stuck":
        return {"waiters": threads, "unseen": [OUTSIDE]}
    share = round(seconds * 1e6 / DUMPS)
    first = {each["thread"] for each in threads if each["active"] or each["thread"] == process.pid}
    found = [
        each | {"cpu" if each["active"] else "wait": share, "still": each["thread"] not in first} for each in threads
    ]
    return {"samples": found, "unseen": [OUTSIDE]}


def can_read(process: psutil.Process) -> bool:
    """py-spy gives up on an interpreter that is still starting. One whose probe listens is past that."""
    with suppress(psutil.Error):
        return has_signal(process.pid, "SigCgt", signal.SIGURG) or sum(process.cpu_times()[:2]) > START_SECONDS
    return False


async def record(
    process: psutil.Process, project: Project, begun: Callable[[], None], over: asyncio.Event
) -> list[Json]:
    """Where it computes. Its own probe gets a turn only at a call or a loop's end, which is often a later line."""
    if not shutil.which("py-spy"):
        raise Problem(Code.UNAVAILABLE, "py-spy is not installed, so a line's time may be counted to a later one.")
    with tempfile.TemporaryDirectory() as folder:
        options = ["--nonblocking", "--full-filenames", f"--rate={RATE}", "--format=speedscope", "--output=profile"]
        argv = ["py-spy", "record", *options, f"--pid={process.pid}"]
        async with Child(argv, cwd=Path(folder), env=dict(os.environ), stdout=lambda _: begun(), stderr=len) as child:
            while await child.wait(GLANCE_SECONDS) is None and not over.is_set():
                with suppress(psutil.Error):
                    if process.status() == psutil.STATUS_RUNNING:  # for the probe to see which pattern it matches
                        process.send_signal(signal.SIGURG)
            child.signal_tree(signal.SIGINT)
            await child.wait(5)
        return _computing(json.loads(Path(folder, "profile").read_bytes()), project) if child.status == 0 else []


def _computing(profile: Json, project: Project) -> list[Json]:
    """Each stack has the project's frames, and the library's that those call."""
    frames = [
        {"file": each["file"], "line": each["line"], "function": each["name"].rpartition(".")[2]}
        for each in profile["shared"]["frames"]
    ]
    own = {index for index, each in enumerate(frames) if project.place(each)}
    probe = {index for index, each in enumerate(frames) if each["file"].startswith(str(probes.FOLDER))}
    ours = {index for index in probe if frames[index]["function"] in ("attend", "_run", "add")}
    sampled = (stack for thread in profile["profiles"] for stack in thread["samples"] if ours.isdisjoint(stack))
    stacks = Counter(
        tuple(inner for inner, outer in pairwise([*stack[::-1], -1]) if inner in own or outer in own)[:DEPTH]
        or (stack[-1],)
        for stack in ([index for index in each if index not in probe] for each in sampled)
        if stack
    )
    return [
        {"frames": [frames[index] for index in stack], "cpu": count * 10**6 // RATE} for stack, count in stacks.items()
    ]


def refine(sight: Sight, recorded: list[Json], pid: int, project: Project) -> None:
    """Shares out a process's computing by py-spy's samples, of which a busy machine leaves it fewer than are due."""
    own = [each for each in sight.samples if each["pid"] == pid]
    computed = sum(each.get("cpu", 0) for each in own)
    if sum(each["cpu"] for each in recorded) > computed + NOTABLE_MICROSECONDS:
        recorded = _less_waiting(recorded, own, project)
    seen = sum(each["cpu"] for each in recorded)
    if seen <= min(ENOUGH * computed, ENOUGH_SAMPLES * 10**6 / RATE):
        sight.unseen += [MISSED] if computed > NOTABLE_MICROSECONDS else []
        return
    patterns, scale = _patterns(own), max(1, computed / seen)
    exact = (
        {"pid": pid, "cpu": round(each["cpu"] * scale), "frames": [*patterns.get(where(frames[0]), ()), *frames]}
        for each in recorded
        if (frames := each["frames"])
    )
    sight.samples = [*(each | {"cpu": 0} if each["pid"] == pid else each for each in sight.samples), *exact]


def _less_waiting(recorded: list[Json], samples: list[Json], project: Project) -> list[Json]:
    """Before Python 3.11, py-spy may take a thread that waits for one that runs. The threads' own clocks tell."""

    def line(sample: Json) -> Place | None:
        return next(filter(None, map(project.place, sample["frames"])), None)

    computed, passed = Counter[Place | None](), Counter[Place | None]()
    for each in samples:
        computed[line(each)] += each.get("cpu", 0)
        passed[line(each)] += each.get("cpu", 0) + each.get("wait", 0)
    shares = {place: computed[place] / time for place, time in passed.items() if time}
    return [each | {"cpu": round(each["cpu"] * shares.get(line(each), 1))} for each in recorded]


def _patterns(samples: list[Json]) -> dict[Place, list[Json]]:
    """By line, the frame of the regular expression that the probe found there most of the time."""
    seen: dict[Place, Counter[str]] = {}
    for each in (each for each in samples if each["frames"][1:] and not each["frames"][0]["file"]):
        seen.setdefault(where(each["frames"][1]), Counter())[each["frames"][0]["function"]] += each["cpu"]
    most = ((place, name) for place, names in seen.items() for name in names if 2 * names[name] > names.total())
    return {place: [{"file": "", "line": 0, "function": name}] for place, name in most}
