"""A session's services: starting them, seeding them, and saving their data at the moments that matter."""

import asyncio
import re
from collections.abc import AsyncIterable
from dataclasses import asdict

from reflexbox.errors import Code, Problem
from reflexbox.models.services import Services, Table
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.changes.data import START_SECONDS, TABLE_SECONDS
from reflexbox.orchestrator.changes.transfer import at_most
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import DATA, FIRST_DATA
from reflexbox.plan.model import Plan

SETTLE_SECONDS = 30
"""What a server has to come up."""
HEAD_START_TICKS, TICK_SECONDS = 20, 0.05
"""Most apps have no data, and their start should not share the machine with a search for some."""
FIRST_SECONDS = 2
"""What a request or a command waits for the first data to be saved, so that its writes are no part of that."""
MIGRATES = re.compile(r"(?i)migrat|alembic|aerich|goose|dbmate|\bdb[ :](upgrade|push)\b|\b(alter|create) table\b")


async def start(session: Session, plan: Plan) -> None:
    """One that fails says why in the log, and the app starts without it."""
    if session.toolchain.services:
        wanted = list(map(asdict, plan.services))
        if wanted and session.app.state == "idle":
            session.progress(f"Starting {', '.join(each.value for each in plan.services)}")
        for trouble in await session.wake_and_ask(
            calls.services_start(services=wanted, env=session.row.env, wait=START_SECONDS)
        ):
            session.progress(trouble)


async def save_before_migrating(session: Session, plan: Plan) -> None:
    """A proof of a migration needs the data as it was."""
    migrates = plan.services or any(step.writes_data for step in plan.prepare)
    if migrates and session.vault.mark(FIRST_DATA) and not session.row.throwaway:
        await states.save_data(session)


async def save_before_command(session: Session, command: str) -> None:
    """Likewise, if a command in the shell looks like a migration."""
    if session.row.ports:
        await before_writing(session)
    if MIGRATES.search(command) and session.vault.mark(DATA) and not session.row.throwaway:
        await session.wake()
        await states.save_data(session)


def mark_first_soon(session: Session) -> None:
    """Once the app has come up, since it may make its tables itself."""

    async def later() -> None:
        for _ in range(0 if session.toolchain.services else HEAD_START_TICKS):
            await asyncio.sleep(0 if session.row.ports else TICK_SECONDS)
        supervisor = session.sandbox.running()
        while (await supervisor.ask(calls.app_built(wait=SETTLE_SECONDS))).state == "starting":
            pass
        await supervisor.ask(calls.app_settle(wait=SETTLE_SECONDS))
        await states.mark_first_data(session)

    if not (session.row.throwaway or session.vault.mark(FIRST_DATA)):
        session.start_chore(FIRST_DATA, later)


async def await_first(session: Session) -> None:
    if session.toolchain.services and (chore := session.chores.get(FIRST_DATA)):
        await asyncio.shield(chore)


async def before_writing(session: Session) -> None:
    if chore := session.chores.get(FIRST_DATA):
        await asyncio.wait([chore], timeout=FIRST_SECONDS)


async def seed(session: Session, name: str, dump: AsyncIterable[bytes], max_bytes: int) -> None:
    """A dump that fails leaves the data as it was."""
    too_large = Problem(Code.TOO_LARGE, f"The dump is over {max_bytes >> 20} MB (REFLEXBOX_DISK_MB).")
    dump = at_most(dump, max_bytes, too_large)
    supervisor = await session.wake()
    await await_first(session)
    before = await states.save_data(session)
    try:
        kind = await supervisor.upload(calls.services_load(name=name, wait=START_SECONDS), dump)
    except Problem as problem:
        if before and session.sandbox.connected:
            await states.restore_data(session, before)
        raise Problem(problem.code, f"{name} was not loaded. {problem.message}") from None
    await session.note(f"Loaded {name} into {kind}")
    if session.app.state == "idle":
        session.vault.drop(FIRST_DATA)


async def overview(session: Session, log_lines: int) -> Services:
    found = await session.wake_and_ask(calls.data_tables(wait=TABLE_SECONDS))
    tables = [
        Table(service=service, name=name, rows=rows)
        for service, each in found.items()
        for name, (rows, _) in (each or {}).items()
        if not name.endswith("(schema)")
    ]
    return Services(services=await session.wake_and_ask(calls.services_states(lines=log_lines)), tables=tables)
