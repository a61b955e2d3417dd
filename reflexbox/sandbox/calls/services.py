import asyncio
import csv
import importlib
import io
import re
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.images.services import kind_of
from reflexbox.plan import leads
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.services import sqlite_reading
from reflexbox.sandbox.services.instance import Instance
from reflexbox.sandbox.services.manager import Json, completed
from reflexbox.wire.channel import Channel


async def start(box: Box, channel: Channel, services: list[Json], env: dict[str, str], wait: float) -> list[str]:
    """Returns what went wrong."""

    async def run() -> list[str]:
        async with box.services.turn:
            return await box.services.run([completed(each, env) for each in services])

    return await asyncio.shield(run())


async def stand_by(box: Box, channel: Channel, names: list[str], wait: float) -> None:
    """For a spare. Most of a fork's data is as the servers create it, and then need not be sent."""
    await box.services.create(names)
    await asyncio.to_thread(box.data.learn)
    box.data.whole.unlink(missing_ok=True)  # data that it was given ahead may be old by the time of its fork
    importlib.import_module("yaml")  # a project with services most likely has a compose file


async def resume(box: Box, channel: Channel, wait: float) -> None:
    async with box.services.turn:
        if not box.services.instances:
            await box.services.resume()


async def migrate(box: Box, channel: Channel, launch: Json, env: dict[str, str], wait: float) -> str | None:
    """Run the preparing steps that work on data. Returns how one failed."""
    return await box.runner.migrate(launch, env)


async def states(box: Box, channel: Channel, lines: int) -> list[Json]:
    return [
        {
            "name": each.kind,
            "server": str(each.server),
            "state": each.state,
            "port": each.port,
            "restarts": each.restarts,
            "databases": list(dict.fromkeys(account.database for account in each.accounts)),
            "log": each.log_end(lines),
        }
        for each in box.services.instances.values()
    ]


async def load(box: Box, channel: Channel, name: str, wait: float) -> str:
    """Load the dump on the channel into the first service that takes files of that name, and return its kind."""
    instances = box.services.instances.values()
    chosen = next((each for each in instances if re.search(each.server.entry.get("dumps", "$^"), name)), None)
    if not chosen:
        there = ", ".join(box.services.instances) or "none: add one with --service"
        known = ".sql, .dump (PostgreSQL), .rdb (Redis) or .archive (MongoDB)"
        raise Problem(Code.INVALID, f"No service takes {name}. A dump ends in {known}. The services: {there}.")
    with tempfile.NamedTemporaryFile(dir=box.state) as dump:
        async for data in channel:
            dump.write(data)
        dump.flush()
        await chosen.load(Path(dump.name))
    return chosen.kind


async def query(box: Box, channel: Channel, query: str, service: str | None, rows: int, wait: float) -> Json:
    """One row more than `rows` tells that there are more."""
    source, database = await _source(box, service)
    try:
        return await _answer(box, source, database, query, rows, wait)
    except Problem as problem:
        if service or len(names := await _names(box)) < 2:
            raise
        which = f"That is from the first of these, and `service` names another: {', '.join(names)}."
        raise Problem(problem.code, f"{problem.message}\n{which}") from None


async def _answer(box: Box, source: Instance | str, database: str, query: str, rows: int, wait: float) -> Json:
    if isinstance(source, str):
        text = await asyncio.to_thread(sqlite_reading.query, box.data.file(source), query, rows + 1, wait)
    else:
        await source.expect_ready(wait)
        account = replace(source.accounts[0], database=database or source.accounts[0].database)
        limits = {"ROWS": str(rows + 1), "SECONDS_LEFT": str(int(wait))}
        text = (await source.run("query", wait + 2, account, QUERY=query, **limits)).text()
    if isinstance(source, Instance) and source.server.entry.get("plain"):
        columns, found = [], [[line] for line in text.splitlines()[: rows + 1]]
    else:
        csv.field_size_limit(2**22)
        columns, *found = [row or [""] for row in islice(csv.reader(io.StringIO(text)), rows + 2)] or [[]]
    name = source if isinstance(source, str) else source.kind
    cells = [[cell[:2000] for cell in row] for row in found[:rows]]
    return {"service": name, "columns": columns, "rows": cells, "more": len(found) > rows}


def _instances(box: Box) -> list[Instance]:
    return sorted(box.services.instances.values(), key=lambda each: bool(each.server.entry.get("plain")))


async def _names(box: Box) -> list[str]:
    served = (f"{each.kind}/{account.database}".rstrip("/") for each in _instances(box) for account in each.accounts)
    return [*dict.fromkeys(served), *(await asyncio.to_thread(box.data.databases))[:20]]


async def _source(box: Box, name: str | None) -> tuple[Instance | str, str]:
    """A service with one of its databases, or an SQLite file."""
    first, _, database = (name or "").partition("/")
    for each in _instances(box):
        named = (
            first in (each.kind, *(lead.host for lead in each.service.leads)) or kind_of("images", first) == each.kind
        )
        if (not name or (first and named)) and re.fullmatch(leads.NAME, database):
            return each, database
    files = await asyncio.to_thread(box.data.databases)
    if chosen := [file for file in files if name in (None, "sqlite", file, str(box.data.file(file)))]:
        if len([file for file in chosen if not file.startswith("$")] or chosen) == 1:  # the workspace's come first
            return chosen[0], ""
        raise Problem(Code.INVALID, f"Name one of the databases as `service`: {', '.join(chosen[:20])}.")
    there = ", ".join(await _names(box)) or "none. --service adds one"
    raise Problem(Code.NOT_FOUND, f"There is no database{f' {name}' if name else ''}. The session has: {there}.")
