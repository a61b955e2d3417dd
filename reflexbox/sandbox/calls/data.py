"""Copying the data out of the sandbox and back in, and saying what is in it."""

import asyncio
import json
import os
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from itertools import chain

from reflexbox.errors import Problem
from reflexbox.files.tar import pack, unpack_ours
from reflexbox.files.trees import PLAIN, SQLITE, TABLES, Content, Tree, is_database, readable
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.services import sqlite
from reflexbox.sandbox.services.instance import Instance
from reflexbox.wire.blocking import as_file
from reflexbox.wire.channel import Channel

MAX_DATABASES, MAX_TABLES = 20, 2000
TABLE_SECONDS = 20


async def among(box: Box, channel: Channel, names: list[str]) -> list[str]:
    """Those that are there, and are SQLite databases or belong to one."""
    root = box.workspace.root
    present = (found for found in map(SQLITE.fullmatch, names) if found and os.path.lexists(root / found[0]))
    return [found[0] for found in present if is_database(root / found[1])]


async def is_whole(box: Box, channel: Channel) -> bool:
    return box.data.whole.exists()


async def tables(box: Box, channel: Channel, wait: float) -> dict[str, dict[str, tuple[int, str]] | None]:
    """By service or file. None for one that does not answer."""
    return await _tables(box, await asyncio.to_thread(box.data.databases))


async def send(box: Box, channel: Channel, last: Tree, own: Tree, max_bytes: int) -> Tree:
    """The data's tree. It first sends the contents that the `last` one lacks. `own` are the user's SQLite files."""
    data, tree = box.data, Tree()
    async with box.services.turn:
        databases = await asyncio.to_thread(data.databases)
        changed = await asyncio.to_thread(data.changed_from, own, databases)
        stamps = await asyncio.to_thread(data.stamps, changed)
        same_files = {name.rpartition("#")[0] for name in last} == {"", *stamps}
        if not (stamps or databases) or (same_files and data.known(stamps) | {TABLES: last[TABLES]} == last):
            await channel.send(b"".join(pack(())))
            return last if stamps or databases else {}
        found, _ = await asyncio.gather(_tables(box, databases), _flush(box))
        listing = Content(PLAIN, json.dumps(found).encode())
        async with AsyncExitStack() as still:
            for instance in box.services.instances.values():
                await still.enter_async_context(instance.held_still())
            stamps = await asyncio.to_thread(data.stamps, changed)
            pieces = pack(chain([(TABLES, listing)], data.read(stamps, {*last.values()}, tree, max_bytes)))
            while piece := await asyncio.to_thread(next, pieces, b""):
                await channel.send(piece)
        data.whole.touch()
    return tree | {TABLES: listing.fingerprint}


async def stage(box: Box, channel: Channel, wanted: Tree) -> None:
    """Do the part of `receive` that can be done while the services run."""

    async def write() -> None:
        async with box.data.writing:
            missing = await asyncio.to_thread(box.data.missing, wanted)
            await asyncio.to_thread(box.data.stage, await _fetched(channel, [*missing]), missing)

    await asyncio.shield(write())


async def unstage(box: Box, channel: Channel) -> None:
    async with box.data.writing:
        await asyncio.to_thread(box.data.drop_staged)


async def receive(box: Box, channel: Channel, wanted: Tree, own: list[str]) -> None:
    """Become the `wanted` tree: it sends a line of JSON that names the chunks it lacks, and reads their archive."""
    wanted.pop(TABLES, None)

    async def replace() -> None:
        async with box.services.turn:
            await box.services.stop()
            databases = await asyncio.to_thread(box.data.databases)
            async with box.data.writing:
                lacking = await asyncio.to_thread(box.data.make_way, wanted, databases, {*own})
                await asyncio.to_thread(box.data.write, await _fetched(channel, lacking), wanted)
            await box.services.resume()

    await asyncio.shield(replace())  # a caller who has gone away cannot stop a thread, so the turn stays taken


async def _fetched(channel: Channel, names: list[str]) -> Iterator[tuple[str, Content]]:
    await channel.send(json.dumps(names).encode() + b"\n")
    return unpack_ours(as_file(channel), 2**62, 2**31)


async def _flush(box: Box) -> None:
    for instance in box.services.instances.values():
        with suppress(Problem):  # its files then take longer to come up from
            if instance.state == "ready":
                await instance.run("flush")


async def _tables(box: Box, databases: list[str]) -> dict[str, sqlite.Tables | None]:
    async def of_service(instance: Instance) -> sqlite.Tables | None:
        with suppress(Problem, ValueError):
            lines = (await instance.run("tables", TABLE_SECONDS)).text().splitlines()[:MAX_TABLES]
            return {name: (int(rows), digest) for name, rows, digest in (line.rsplit("\t", 2) for line in lines)}
        return None

    async def of_file(name: str) -> sqlite.Tables | None:
        from reflexbox.sandbox.services import sqlite_reading

        with suppress(Problem):
            return await asyncio.to_thread(sqlite_reading.tables, box.data.file(name))
        return None

    jobs = {kind: of_service(each) for kind, each in box.services.instances.items()}
    jobs |= {readable(name): of_file(name) for name in databases[:MAX_DATABASES]}
    return dict(zip(jobs, await asyncio.gather(*jobs.values()), strict=True))
