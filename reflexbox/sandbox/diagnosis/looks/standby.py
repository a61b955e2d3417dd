"""Runs a command's Python tests again, on changed code if wanted, with no file changed and without the command.

Before its first test, a runner leaves a copy of itself, which says `{"kind": "standby", "key": ...}` and lives until
that connection closes. For each order `{"tests", "file", "source", "seconds", "filter"}` it forks, gives the file's
functions their code in `source`, and answers `{"kind": "trial", "outcomes": [{"test": ..., "failure": {...}}]}`.
A failure has the error's `type` and `message`, and the `lines` of its way through the project.
"""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reflexbox.sandbox.diagnosis.looks import seccomp
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.probes.channel import Probe, Probes

MOST_RUNNERS = 3
ANSWER_SECONDS = 2


class Standby:
    def __init__(self, probe: Probe) -> None:
        self.probe, self.answers, self._loop = probe, asyncio.Queue[Json](), asyncio.get_running_loop()

    def run(self, tests: list[str], seconds: float, file: str = "", source: str = "") -> dict[str, Json]:
        """As `controls.Runner` has it, from another thread."""
        order = {"tests": tests, "seconds": seconds, "file": file, "source": source, "filter": seccomp.program().hex()}
        return asyncio.run_coroutine_threadsafe(self._ask(order), self._loop).result()

    async def _ask(self, order: Json) -> dict[str, Json]:
        with suppress(OSError):
            async with asyncio.timeout(order["seconds"] + ANSWER_SECONDS):
                await self.probe.send(order)
                return {each["test"]: each["failure"] for each in (await self.answers.get())["outcomes"]}
        self.probe.close()  # or a late answer would be taken for the next
        return {}


class Standbys:
    def __init__(self, probes: Probes) -> None:
        self._expected: dict[str, list[Standby]] = {}
        probes.listeners |= {"standby": self._arrive, "trial": self._hear}

    @contextmanager
    def expecting(self) -> Iterator[tuple[dict[str, str], list[Standby]]]:
        """The variables for a command, and a list that its runners' copies join."""
        key = os.urandom(8).hex()
        try:
            yield {"REFLEXBOX_STANDBY": key} if seccomp.program() else {}, self._expected.setdefault(key, [])
        finally:
            for each in self._expected.pop(key):
                each.probe.close()

    def _arrive(self, probe: Probe, message: Json) -> None:
        if (found := self._expected.get(message["key"])) is not None and len(found) < MOST_RUNNERS:
            found.append(Standby(probe))
        else:
            probe.close()

    def _hear(self, probe: Probe, message: Json) -> None:
        for each in (each for found in self._expected.values() for each in found if each.probe is probe):
            each.answers.put_nowait(message)
