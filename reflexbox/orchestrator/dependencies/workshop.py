"""The sandbox that an install runs in. It has the network, so it gets none of a session's variables or tunnels."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.images.catalog import Toolchain
from reflexbox.images.settings import ImageSettings
from reflexbox.orchestrator.changes.transfer import TRANSFER_SECONDS, Side
from reflexbox.orchestrator.dependencies.settings import InstallSettings
from reflexbox.orchestrator.network.proxy import only_proxy
from reflexbox.orchestrator.policy.hosts import AllowList
from reflexbox.orchestrator.sessions.fleet import Fleet, Loan
from reflexbox.orchestrator.sessions.requests import Request
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.cache import Stock
from reflexbox.orchestrator.text.rendering import plain

PROGRESS_LINES = 400
ERROR_LINES = 30
LINE_BYTES = 500


@asynccontextmanager
async def workshop(
    fleet: Fleet, session: Session, toolchain: Toolchain | None = None, stock: Stock | None = None, online: bool = True
) -> AsyncIterator[Loan]:
    settings = InstallSettings.load()
    seconds = settings.install_minutes * 60 + TRANSFER_SECONDS
    serve = only_proxy(settings.allow_list() if online else AllowList([]))
    try:
        async with fleet.lend(session, toolchain or session.toolchain, stock, seconds, serve) as loan:
            yield loan
    except TimeoutError:
        raise Problem(Code.TIMEOUT, f"The install took over {seconds:g} s.") from None


class Workshops:
    """Those of one start. Asking the index runs no code of the project's, so the install may go on in the same one."""

    def __init__(self, fleet: Fleet, session: Session) -> None:
        self._fleet, self._session = fleet, session
        self._waiting = AsyncExitStack()
        self._unused: tuple[Toolchain, Tree, Loan] | None = None

    @asynccontextmanager
    async def holding(
        self, files: Tree, toolchain: Toolchain, stock: Stock | None = None, *, only_asking: bool = False
    ) -> AsyncIterator[Loan]:
        unused, self._unused = self._unused, None
        fits = unused and not stock and toolchain.shares_image_with(unused[0]) and unused[1] == files
        if not fits:
            await self.aclose()
        async with self._waiting.pop_all() as held:
            if unused and fits:
                loan = unused[2]
            else:
                loan = await held.enter_async_context(workshop(self._fleet, self._session, toolchain, stock))
                await Side(self._session, loan.supervisor.peer).write({}, files, unless_changed=False)
            yield loan
            if only_asking:
                self._waiting, self._unused = held.pop_all(), (toolchain, files, loan)

    async def aclose(self) -> None:
        await self._waiting.aclose()


def certificates() -> str:
    return (ImageSettings.load().certificates() or b"").decode(errors="replace")


async def run_installer(session: Session, shop: Supervisor, request: Request[str]) -> None:
    """Its output becomes the session's progress, and the end of that the error if it fails."""
    tail: deque[str] = deque(maxlen=ERROR_LINES)
    unfinished, count, told_at = b"", 0, 0.0
    with shop.open(request) as output:
        data = b"start"
        while data:
            if not session.sandbox.connected:
                raise Problem(Code.CONFLICT, "The session was stopped during its install.")
            try:
                data = await asyncio.wait_for(output.receive(), 1)
            except TimeoutError:
                continue
            *lines, unfinished = (unfinished[-LINE_BYTES:] + (data or b"\n")).split(b"\n")
            for line in filter(None, (plain(raw[:LINE_BYTES].decode(errors="replace")).rstrip() for raw in lines)):
                tail.append(line)
                count += 1
                if count <= PROGRESS_LINES or time.monotonic() > told_at + 2:
                    session.progress(f"  {line}")
                    told_at = time.monotonic()
        if ending := request.checked(await output.result()):
            raise Problem(Code.UNAVAILABLE, "\n".join([f"The installer {ending[:200]}:", *tail]))
