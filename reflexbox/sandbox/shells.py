"""Shells that start before their command is known, since bash takes longer to start than many a command to run."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.sandbox.log import shown
from reflexbox.sandbox.processes import COMPILERS, Child, name_of

END_BYTES = 2**15
PIPE_BYTES = 2**14
"""What a pipe holds on every system."""
AHEAD, AHEAD_SECONDS = 2, 0.01
"""How many wait. The reply to the last command goes first, unless commands follow each other too fast for that."""
TAIL_LINES = 15
BACKTRACE = re.compile(r"\s*$|\s+(\d+: \S|at \S+\.rs:\d)|stack backtrace:|note: Some details")
"""Rust's, which would fill them."""
BUILD_SECONDS = 300
"""The time of a command that is diagnosed or debugged does not run while it compiles, for up to this long."""
STILL_COMPILING = ", while it was still compiling. Give it a longer `timeout`"
WAITING = "IFS= read -rd '' BASH_EXECUTION_STRING; exec </dev/null; SECONDS=0; eval \"$BASH_EXECUTION_STRING\""


class Ends:
    """The start and the end of an output of any size."""

    def __init__(self, each: int = END_BYTES) -> None:
        self._head, self._tail, self.size, self._each = b"", b"", 0, each

    def add(self, data: bytes) -> None:
        room = self._each - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._each :]
        self.size += len(data)

    def text(self) -> str:
        cut = self.size - len(self._head) - len(self._tail)
        data = self._head + (f"\n[…{cut} bytes cut…]\n".encode() if cut else b"") + self._tail
        return "\n".join(map(shown, data.split(b"\n")))


class Shell:
    """It runs `script`, with what is then written to `stdin`. Each is used once."""

    def __init__(self, script: str, folder: Path, env: dict[str, str], *, needed: bool = True) -> None:
        self.setting = _setting(folder, env)
        self.stdout, self.stderr = Ends(), Ends()
        source, sink = os.pipe()
        self._stdin = open(sink, "wb", buffering=0)  # noqa: SIM115 (`feed` closes it)
        with open(source, "rb", buffering=0) as stdin:
            out, err = self.stdout.add, self.stderr.add
            self.child = Child(
                ["bash", "-c", script], cwd=folder, env=env, stdin=stdin, stdout=out, stderr=err, needed=needed
            )

    def feed(self, command: bytes) -> bool:
        """False if the shell was killed while it waited."""
        with self._stdin, suppress(BrokenPipeError):
            self._stdin.write(command)
            return True
        return False

    def output(self) -> list[str]:
        self.child.drain()
        return [self.stdout.text(), self.stderr.text()]

    @property
    def is_compiling(self) -> bool:
        return not COMPILERS.isdisjoint(map(name_of, self.child.tree()))

    def timed_out(self, seconds: float) -> str:
        """Why it is about to be killed."""
        return f"timed out after {seconds:g} s{STILL_COMPILING if self.is_compiling else ''}"

    def last_words(self, told: list[str], command: str, ending: str) -> str:
        """For the log, of a command that went on after its call had returned the output that is `told`."""
        news = map(str.removeprefix, self.output(), told)
        lines = [line for text in news for line in text.splitlines() if not BACKTRACE.match(line)]
        return "\n".join([*lines[-TAIL_LINES:], f"`{command[:100]}` {ending}"])


def _setting(folder: Path, env: dict[str, str]) -> object:
    """A folder that was deleted and made again has the same name and is another."""
    return folder, folder.stat().st_ino, env


class Shells:
    def __init__(self) -> None:
        self._waiting: list[Shell] = []
        self._refill: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> list[int]:
        return [shell.child.pid for shell in self._waiting]

    def start(self, command: str, folder: Path, env: dict[str, str]) -> Shell:
        text = os.fsencode(command)
        if len(text) > PIPE_BYTES:
            shell = Shell(f"exec </dev/null; {command}", folder, env)
            shell.feed(b"")
            return shell
        while self._waiting:
            if (waiting := self._waiting.pop(0)).setting != _setting(folder, env):
                waiting.feed(b"")
            elif waiting.feed(text):
                return waiting
        shell = Shell(WAITING, folder, env)
        shell.feed(text)
        return shell

    def expect(self, folder: Path, env: dict[str, str]) -> None:
        """The next commands are likely to run where the last one did."""

        def start() -> None:
            with suppress(Problem, OSError):
                while len(self._waiting) < AHEAD:
                    self._waiting.append(Shell(WAITING, folder, env, needed=False))

        if self._refill:
            self._refill.cancel()
        if "BASH_ENV" not in env:  # which names a script that would run early
            pause = AHEAD_SECONDS if len(self._waiting) == AHEAD - 1 else 0.0001
            self._refill = asyncio.get_running_loop().call_later(pause, start)
