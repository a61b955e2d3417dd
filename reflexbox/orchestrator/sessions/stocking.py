"""Puts an install, an upload or data into a sandbox."""

import json
from collections.abc import Iterable
from pathlib import Path

from starlette.concurrency import iterate_in_threadpool

from reflexbox.errors import Code, Problem
from reflexbox.files.tar import pack
from reflexbox.files.trees import Tree
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.requests import Request, parsed
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.cache import Stock, pieces_of
from reflexbox.orchestrator.store.vault import Vault


async def hold(supervisor: Supervisor, upload: Path, limits: list[int]) -> None:
    try:
        await supervisor.upload(calls.workspace_hold(name=upload.stem, limits=limits), pieces_of(upload))
    except FileNotFoundError:
        raise Problem(Code.NOT_FOUND, "That upload has left the cache.") from None


async def give_data(supervisor: Supervisor, vault: Vault, wanted: Tree, own: Iterable[str] = ()) -> None:
    """Only the chunks that the sandbox lacks are sent. The databases that are the user's `own` files stay."""
    await send_chunks(supervisor, vault, wanted, calls.data_receive(wanted=wanted, own=[*own]))


async def send_chunks(supervisor: Supervisor, vault: Vault, wanted: Tree, request: Request[None]) -> None:
    """For a call that first names those that it wants."""
    with vault.unpruned(), supervisor.open(request) as channel:
        line, most = b"", len(json.dumps([*wanted]))
        while not line.endswith(b"\n") and len(line) <= most and (more := await channel.receive()):
            line += more
        lacking = {name: wanted[name] for name in parsed(list[str], line) if name in wanted}
        request.checked(await channel.send_all(iterate_in_threadpool(pack(vault.contents(lacking)))))


async def unpack(supervisor: Supervisor, stock: Stock, *, downloads: bool = False) -> None:
    """If it is an archive. Only another install has a use for the `downloads` that it was made from."""
    if stock.archive:
        try:
            await supervisor.upload(calls.stock_receive(key=stock.key, downloads=downloads), pieces_of(stock.archive))
        except FileNotFoundError:
            raise Problem(Code.CONFLICT, "The install has just left the cache. Start the app again.") from None
