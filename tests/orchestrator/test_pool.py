"""The warm pool. Servers that share a database and a runtime are here objects in one process."""

import asyncio
import time

import pytest
from sqlalchemy import select, update

from reflexbox.images.catalog import Toolchain
from reflexbox.models.sessions import Launch, NewSession
from reflexbox.orchestrator.runs.queue import ThreadQueue
from reflexbox.orchestrator.sessions import calls, pool
from reflexbox.orchestrator.sessions.pool import Recipe, SpareRow
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.wiring import Orchestrator
from tests.support.needs import need

pytestmark = pytest.mark.anyio


class Server:
    def __init__(self, **settings):
        self.settings = ServerSettings.load(**{"warm_sandboxes": 1, "runtime": "local"} | settings)
        whole = Orchestrator(self.settings, "token", ThreadQueue(print, {}))
        self.sweep, self.close, self.name = whole.sweep, whole.close, self.settings.runtime
        self.db, self.sessions, self.caller = whole.parts.db, whole.parts.sessions, whole.parts.auth.identify("token")
        self.fleet = whole.parts.fleet
        self.pool, self.runtime = self.fleet.pool, self.fleet.runtimes[self.name]

    def spares(self):
        with self.db.transaction() as sql:
            return set(sql.scalars(select(SpareRow.sandbox_id).filter_by(ready=True)))

    async def warm(self, language="base"):
        """The id of a new spare."""
        before = self.spares()
        self.pool.expect(Recipe(self.name, Toolchain(language)))
        await until(lambda: self.spares() - before)
        return (self.spares() - before).pop()

    async def session(self, **launch):
        session = self.sessions.create(self.caller, NewSession(launch=Launch(**launch)))
        await session.sandbox.wake()
        return session


async def until(probe):
    async with asyncio.timeout(800):
        while not probe():
            await asyncio.sleep(0.02)


async def sh(session, command):
    return (await session.wake_and_ask(calls.shell_run(command=command, cwd=".", env={}, wait=30))).stdout


@pytest.fixture
async def server(tmp_path, monkeypatch):
    """Makes servers of one install."""
    monkeypatch.setattr(pool, "REFILL_SECONDS", 0)
    monkeypatch.setenv("REFLEXBOX_DATA_DIR", str(tmp_path))
    made = []

    def make(**settings):
        made.append(Server(**settings))
        return made[-1]

    yield make
    for each in made:
        await each.close()
    for sandbox in await made[0].runtime.sandboxes():
        await made[0].runtime.destroy(sandbox)


async def test_a_spare_is_used_once_by_its_own_language_and_none_outlives_the_server(server):
    need("docker")
    one = server(runtime="docker")
    spare = await one.warm("python")
    for other in (Toolchain("node"), Toolchain("python", "3.11")):
        assert one.pool.claim(one.sessions.create(one.caller, NewSession()).row, Recipe("docker", other)) is None
    await one.sweep()
    assert await one.runtime.sandboxes() == one.spares() == {spare}

    session = await one.session(entry="app.py")
    assert session.row.sandbox_id == spare
    assert await session.wake_and_ask(calls.stock_take(key="none", wait=10)) == "lacking"  # nothing of it goes on
    assert await sh(session, "python -c 'print(6 * 7)'") == "42\n"
    await one.sessions.remove(session)
    await one.close()  # while the next spare is being made
    assert await one.runtime.sandboxes() == one.spares() == set()


async def test_servers_share_spares_of_the_same_limits_and_never_claim_the_same(server):
    maker, other, stricter = server(), server(), server(memory_mb=64)
    spare = await maker.warm()
    assert (await stricter.session()).row.sandbox_id != spare
    first, second = await asyncio.gather(other.session(), maker.session())
    assert first.row.sandbox_id == spare != second.row.sandbox_id

    await sh(first, "echo mine > note")
    await maker.pool.reconcile()
    await maker.pool.close()
    await maker.sweep()
    assert await sh(first, "cat note") == "mine\n"


async def test_a_spare_that_died_still_serves_and_an_unwanted_one_goes(server):
    one = server()
    spare = await one.warm()
    await one.runtime.stop(spare)
    await until(lambda: one.pool._spares[spare].supervisor.peer.closed)
    session = await one.session()
    assert (session.row.sandbox_id, await sh(session, "echo here")) == (spare, "here\n")

    await until(one.spares)
    one.settings.idle_minutes = 0
    await one.pool.reconcile()
    assert await one.runtime.sandboxes() == {spare}


async def test_the_spare_of_a_killed_server_ends_itself_and_is_swept(server, monkeypatch):
    monkeypatch.setattr(pool, "KEPT_SECONDS", 0.1)
    killed, survivor = server(), server(warm_sandboxes=0)
    spare = await killed.warm()
    witness = await killed.runtime.connect(spare)
    await killed.pool._spares.pop(spare).supervisor.close()
    assert await witness.read() == b""
    witness.close()

    with killed.db.transaction() as sql:
        sql.execute(update(SpareRow).values(kept_until=time.time() - 1))
    await survivor.sweep()
    assert await survivor.runtime.sandboxes() == survivor.spares() == set()


async def test_an_install_borrows_a_spare_which_no_sweep_or_session_takes_and_which_then_goes(server):
    one = server()
    spare, session = await one.warm(), one.sessions.create(one.caller, NewSession())
    async with one.fleet.lend(session, Toolchain(), None, 60, print) as loan:
        assert loan.sandbox == spare
        assert one.pool.claim(session.row, Recipe("local", Toolchain())) is None
        assert not session.row.sandbox_id
        await one.pool.reconcile()
        await one.sweep()
        assert (
            await loan.supervisor.ask(calls.shell_run(command="echo up", cwd=".", env={}, wait=30))
        ).stdout == "up\n"
    await one.close()
    assert await one.runtime.sandboxes() == one.pool.kept() == set()
