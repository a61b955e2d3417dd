"""What a place must offer for sandboxes to live there. `tests/orchestrator/test_runtimes.py` holds it to this."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from reflexbox.images.catalog import Toolchain
from reflexbox.wire.peer import Read, Write

Progress = Callable[[str], None]

# For the runtimes with containers.
INSTALL_LABEL = "reflexbox.install"
SUPERVISOR = ["/opt/reflexbox/bin/supervisor", "-I", "-m", "reflexbox.sandbox", "/sandbox", "@supervisor"]
RELAY = ["socat", "-b", "65536", "-t", "0", "-", "ABSTRACT-CONNECT:supervisor,retry=4000,interval=0.005"]


class Stream(NamedTuple):
    read: Read
    write: Write
    close: Callable[[], None]


class Runtime(Protocol):
    """A sandbox is anonymous: it has an id and storage of its own, and knows nothing of sessions.

    Every method is harmless to repeat, raises only `Problem`, and touches only this install's sandboxes.
    """

    async def start(self, sandbox: str, toolchain: Toolchain, progress: Progress) -> str | None:
        """Have the supervisor running, creating the sandbox if it is new. One that runs is left alone.

        If the place itself had ended the sandbox, and tells why, that is returned once.
        """

    async def connect(self, sandbox: str) -> Stream:
        """Open a stream to a started supervisor. Closing it ends nothing in the sandbox."""

    async def stop(self, sandbox: str) -> None:
        """End every process and keep the files. The next start may name another toolchain."""

    async def destroy(self, sandbox: str) -> None:
        """End every process and delete the files."""

    async def sandboxes(self) -> set[str]:
        """Every sandbox that exists, running or not."""

    async def check(self) -> None:
        """Raise if the place does not answer. Its cost does not grow with the number of sandboxes."""

    async def close(self) -> None:
        """Let go of any connections. Sandboxes keep running."""
