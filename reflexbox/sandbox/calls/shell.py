"""The diagnosis takes a tenth of a supervisor's memory, so it is loaded only once a command needs it."""

import asyncio
import re
import signal
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import mode_at
from reflexbox.sandbox import endings
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.crashes.commands import Reports
from reflexbox.sandbox.processes import Child
from reflexbox.sandbox.shells import Shell
from reflexbox.wire.channel import Channel

TIMED_OUT = 124
"""As `timeout` exits. What the command caught meanwhile is not why."""
CURL_GAVE_UP = 28
LOOK_SECONDS = 20
"""At a command that has timed out, or at a failed test of Go's or Rust's."""

_ending: set[asyncio.Task[None]] = set()


async def run(
    box: Box, channel: Channel, command: str, cwd: str, env: dict[str, str], wait: float, until_paused: bool = False
) -> dict[str, Any]:
    """Returns when the shell does. What it left in the background lives on, and its output is dropped.

    With `until_paused` it also returns, and leaves the command running, when the debugger stops the app.
    """
    folder = folder_of(box, cwd)
    oom_kills, started, whole = endings.oom_kills(), time.monotonic(), box.probes.for_command(box.environment(env))
    is_timed = "timeout" in command
    shell = box.shells.start(command, folder, _readable(command, whole) if is_timed else whole)
    child, evidence = shell.child, None
    looking = asyncio.create_task(_at_its_own_timeout(box, command, child, folder, env)) if is_timed else None
    with box.failures.of(child.mark) as reports:
        try:
            in_time = await _wait(box, child, wait, until_paused)
        finally:
            if looking and looking.cancel():
                await asyncio.wait([looking])
        box.probes.drain()
    if (status := child.status) is not None:
        reason = endings.describe(status, oom_kills)
    elif in_time:
        reason = "goes on in the background, as the debugger has paused the app. The log will have its end"
        _ending.add(task := asyncio.create_task(_note_end(box, shell, command, shell.output(), oom_kills)))
        task.add_done_callback(_ending.discard)
    else:
        reason = shell.timed_out(wait)
    reply = finished(shell, reason, time.monotonic() - started)
    try:
        with suppress(Exception):  # a command can send anything as its evidence
            if status is None and not in_time:
                evidence = await _why_stuck(box, command, child, folder, env, shell)
            elif status == CURL_GAVE_UP and re.search(r"\bcurl\b.*(localhost|127\.0\.0\.1)", command):
                evidence = await _why_stuck(box, command, child, folder, env, None, gave_up=True)
            if looking and not (evidence or looking.cancelled()):
                evidence = looking.result()
                reply |= _without_the_inspectors_words(reply)
            evidence = evidence or await _why_failed(box, command, reply, reports, folder, env, whole)
    finally:
        if status is None and not in_time:
            await child.end_tree()
    box.shells.expect(folder, whole)
    return reply | {"evidence": evidence}


async def _note_end(box: Box, shell: Shell, command: str, told: list[str], oom_kills: int) -> None:
    if (status := await shell.child.wait()) is not None:
        box.log.note(shell.last_words(told, command, endings.describe(status, oom_kills)))


def _readable(command: str, env: dict[str, str]) -> dict[str, str]:
    from reflexbox.sandbox.diagnosis.timeouts import readable

    return readable(command, env)


async def _at_its_own_timeout(
    box: Box, command: str, child: Child, folder: Path, env: dict[str, str]
) -> dict[str, Any] | None:
    from reflexbox.sandbox.diagnosis.timeouts import expiry

    with suppress(Exception):
        async with expiry(child):
            return await _why_stuck(box, command, child, folder, env, None)
    return None


def _without_the_inspectors_words(reply: dict[str, Any]) -> dict[str, str]:
    from reflexbox.sandbox.diagnosis.looks.inspector import SAID

    return {name: SAID.sub("", reply[name]) for name in ("stdout", "stderr")}


async def _why_stuck(
    box: Box,
    command: str,
    child: Child,
    folder: Path,
    env: dict[str, str],
    shell: Shell | None,
    *,
    gave_up: bool = False,
) -> dict[str, Any] | None:
    from reflexbox.sandbox.diagnosis import examiner, project, routes

    question = examiner.Question(
        "stuck", 0, project.Project(box.workspace.root, folder, env), env, routes.paths_in(command)
    )
    look = box.examiner.why_stuck(child, question, shell, gave_up=gave_up)
    return await asyncio.wait_for(look, LOOK_SECONDS)


async def _why_failed(
    box: Box,
    command: str,
    reply: dict[str, Any],
    reports: Reports,
    folder: Path,
    env: dict[str, str],
    whole: dict[str, str],
) -> dict[str, Any] | None:
    code, began = reply["exit_code"], time.time() - reply["seconds"]
    await box.crashes.hear_out()
    crashes = box.crashes.since(began)
    if not (reports or crashes or " test" in command):
        return None
    from reflexbox.sandbox.diagnosis import evidence
    from reflexbox.sandbox.diagnosis.project import Project

    project, printed = Project(box.workspace.root, folder, env), f"{reply['stdout']}\n{reply['stderr']}"
    found = evidence.why_failed(reports.chosen(printed, failed=code not in (None, 0, TIMED_OUT)), project)
    if not found and code is not None:
        found = await asyncio.wait_for(evidence.why_test_failed(command, printed, project, whole), LOOK_SECONDS)
    return found or (evidence.why_the_app_failed(crashes[0], project) if crashes else None)


def why_reported(box: Box, shell: Shell, reports: Reports, env: dict[str, str]) -> dict[str, Any] | None:
    """Of a command under the debugger, once it has ended."""
    if not reports or shell.child.status is None:
        return None
    from reflexbox.sandbox.diagnosis import evidence
    from reflexbox.sandbox.diagnosis.project import Project

    with suppress(Exception):  # a command can send anything as its evidence
        chosen = reports.chosen("\n".join(shell.output()), failed=bool(shell.child.status))
        return evidence.why_failed(chosen, Project(box.workspace.root, box.workspace.root, env))
    return None


def folder_of(box: Box, cwd: str) -> Path:
    if cwd == "." and stat.S_ISDIR(mode_at(box.workspace.root)):  # one look-up, which is slow on some storage drivers
        return box.workspace.root
    box.workspace.root.mkdir(parents=True, exist_ok=True)
    if not (folder := box.workspace.resolve(cwd)).is_dir():
        raise Problem(Code.NOT_FOUND, f"{cwd} is not a folder in the workspace.")
    return folder


def finished(shell: Shell, reason: str, seconds: float) -> dict[str, Any]:
    status = shell.child.status
    return {
        "exit_code": None if status is None else endings.exit_code(status),
        "reason": reason,
        "stdout": shell.stdout.text(),
        "stderr": shell.stderr.text(),
        "output_bytes": shell.stdout.size + shell.stderr.size,
        "seconds": round(seconds, 3),
    }


async def _wait(box: Box, child: Child, wait: float, until_paused: bool) -> bool:
    """Whether the command ended, or the app was paused, in time."""
    waits: list[asyncio.Task[object]] = [asyncio.create_task(child.wait())]
    if until_paused and box.app.status.state != "paused":
        waits.append(asyncio.create_task(box.news.until(lambda: box.app.status.state == "paused", wait + 1)))
    try:
        ended, _ = await asyncio.wait(waits, timeout=wait, return_when=asyncio.FIRST_COMPLETED)
    except BaseException:
        child.signal_tree(signal.SIGKILL)
        raise
    finally:
        for task in waits:
            task.cancel()
    return bool(ended)
