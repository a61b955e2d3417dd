"""Moves files between a session's vault and the two places that hold its project: the sandbox and the link."""

import asyncio
import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import IO, Any

from starlette.concurrency import iterate_in_threadpool

from reflexbox.errors import Code, Problem
from reflexbox.files.folder import Expected
from reflexbox.files.tar import pack, unpack
from reflexbox.files.trees import TAR_OVERHEAD, Tree, check_name, in_git
from reflexbox.orchestrator.changes.merging import differing, overlaid
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.requests import Request, validated
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer

TRANSFER_SECONDS = 900
SCAN_SECONDS = 120
FINGERPRINT = re.compile(r"(100644|100755|120000) [0-9a-f]{40}")


def checked(listing: object, known: Tree | None = None) -> Tree:
    """What is `known` has been checked before."""
    tree = validated(dict[str, str], listing)
    for name, fingerprint in tree.items() - (known or {}).items():
        if not FINGERPRINT.fullmatch(fingerprint):
            raise Problem(Code.INTERNAL, "A listing of files had a bad fingerprint.")
        if in_git(name):
            del tree[name]
        else:
            check_name(name)
    return tree


async def scan(
    session: Session, supervisor: Supervisor, known: Tree, also: Iterable[str] = ()
) -> tuple[Tree, list[str]]:
    """The workspace's files, and those past the limits. The `known` ones and those in `also` are never ignored."""
    listing, left_out = await supervisor.ask(
        calls.workspace_scan(tracked=[*{*known, *also}], limits=session.vault.limits, wait=SCAN_SECONDS)
    )
    return checked(listing, known), left_out


@asynccontextmanager
async def in_time(seconds: float = TRANSFER_SECONDS) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise Problem(Code.TIMEOUT, f"Copying the files took over {seconds} s.") from None


async def at_most(pieces: AsyncIterable[bytes], max_bytes: int, too_large: Problem) -> AsyncIterator[bytes]:
    """Raises in place of the piece that would pass the limit."""
    async for data in pieces:
        if (max_bytes := max_bytes - len(data)) < 0:
            raise too_large
        yield data


async def spooled(session: Session, archive: AsyncIterable[bytes], spool: IO[bytes]) -> AsyncIterator[bytes]:
    """The archive's pieces, which are written to the spool as they pass."""
    max_bytes, max_files = session.vault.limits
    too_large = Problem(Code.TOO_LARGE, f"The upload is over {max_bytes >> 20} MB.")
    async for data in at_most(archive, max_bytes + max_files * TAR_OVERHEAD, too_large):
        spool.write(data)
        yield data


async def store(session: Session, archive: AsyncIterable[bytes]) -> Tree:
    with session.vault.spool() as spool:
        async with in_time():
            async for _ in spooled(session, archive, spool):
                pass
        return await session.vault.keep(unpack(spool, *session.vault.limits))


@dataclass
class Side:
    """The sandbox or the link. They answer the same two calls, under their own `prefix`."""

    session: Session
    peer: Peer
    prefix: str = "workspace"
    over: str | None = None
    """The upload that an empty sandbox holds, if what it is sent are edits to that."""

    def _open(self, request: Request[Any]) -> AbstractContextManager[Channel]:
        return self.peer.open(request.method.name.replace("workspace", self.prefix), **request.params)

    async def fetch(self, listed: Tree, known: Tree, *, by_hand: bool = False) -> Tree:
        """Bring a listing's contents into the vault. A file that changed meanwhile is taken as it arrived."""
        news = dict(listed.items() - known.items())
        # The vault is all but sure to lack a person's one new edit, and to ask it takes longer than the file does.
        is_one_edit = by_hand and len(news) == 1 and news.keys() <= known.keys()
        if not (wanted := list(news) if is_one_edit else await self.session.vault.lacking(news)):
            return listed
        with self._open(calls.workspace_send(paths=wanted)) as source:
            return overlaid(listed, await store(self.session, source), wanted)

    async def write(self, old: Tree, new: Tree, *, unless_changed: bool = True, seal: int = 0) -> list[str]:
        """Turn the files `old` into `new`, all or none, and return the paths that this touched.

        A `seal` is delivered even if no file differs.
        """
        if (names := differing(old, new)) or seal:
            contents = self.session.vault.contents({name: new[name] for name in names if name in new})
            deleted = [name for name in names if name not in new]
            expected = {name: old.get(name) for name in names if unless_changed}
            await self.deliver(iterate_in_threadpool(pack(contents)), deleted, expected, seal)
        return names

    async def deliver(
        self, archive: AsyncIterable[bytes], deleted: list[str], expected: Expected, seal: int
    ) -> list[str]:
        """A `seal` of 0 is not sent, since a link and a first supervisor know of none."""
        limits = self.session.vault.limits
        request = calls.workspace_receive(deleted=deleted, expected=expected, limits=limits)
        request.params.update({"seal": seal} if seal else {})
        if self.over:
            request = calls.workspace_receive_over(name=self.over, deleted=deleted, limits=limits, seal=seal)
        async with in_time():
            with self._open(request) as sink:
                return request.checked(await sink.send_all(archive))
