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

    async def start(
        self, sandbox: str, toolchain: Toolchain, progress: Progress, base: str | None = None
    ) -> str | None:
        """Have the supervisor running, creating the sandbox if it is new. One that runs is left alone.

        With a `base`, its files lie over that stopped sandbox's from now on, in place of any other's. It sees those
        and can change only its own view of them. A base must never start again; one that is gone is done without.

        If the place itself had ended the sandbox, and tells why, that is returned once.
        """

    async def can_be_base(self, sandbox: str) -> bool:
        """Whether others could be laid over this one, which runs."""
        return False

    async def connect(self, sandbox: str) -> Stream:
        """Open a stream to a started supervisor. Closing it ends nothing in the sandbox."""

    async def stop(self, sandbox: str) -> None:
        """End every process and keep the files. The next start may name another toolchain."""

    async def destroy(self, sandbox: str) -> None:
        """End every process and delete the files."""

    async def sandboxes(self) -> set[str]:
        """Every sandbox that exists, running or not, but for the bases that others lie over."""

    async def check(self) -> None:
        """Raise if the place does not answer. Its cost does not grow with the number of sandboxes."""
        return

    async def close(self) -> None:
        """Let go of any connections. Sandboxes keep running."""
        return
