"""Keeps a finished install, hands it to sessions, and compiles in the background what no start waits for."""

import asyncio
import logging

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.changes.transfer import TRANSFER_SECONDS, Side, in_time
from reflexbox.orchestrator.dependencies.settings import InstallSettings
from reflexbox.orchestrator.dependencies.workshop import workshop
from reflexbox.orchestrator.sessions import calls, stocking
from reflexbox.orchestrator.sessions.fleet import Fleet, Loan
from reflexbox.orchestrator.sessions.replies import Needs
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.cache import Cache, Stock, project_key
from reflexbox.orchestrator.store.tables import new_id
from reflexbox.orchestrator.store.vault import SYNCED
from reflexbox.plan.installers import ecosystem

LATER_SECONDS = 5
"""The start that made the install gets the machine first."""

log = logging.getLogger(__name__)


def cache_of(session: Session) -> Cache:
    return Cache(session.row.owner_id, InstallSettings.load().install_cache_mb << 20)


async def keep(cache: Cache, entry: str, loan: Loan, stock: Stock, under: Stock | None) -> Stock:
    """Put the install in a lent sandbox into the cache. That sandbox was started with the stock `under`."""
    shared, secrets = await loan.runtime.can_be_base(loan.sandbox), InstallSettings.load().secrets()
    size = await loan.supervisor.ask(
        calls.stock_shelve(
            key=stock.key, max_bytes=cache.max_bytes, secrets=secrets, alone=shared, wait=TRANSFER_SECONDS
        )
    )
    if size > cache.max_bytes:
        raise cache.too_large()
    if shared:
        await loan.runtime.stop(loan.sandbox)
        layers = {loan.sandbox: max(size, 0)} | (under.layers if under else {})
        stock = stock.model_copy(update={"base": loan.sandbox, "layers": layers, "archive": None})
    else:
        archive = await cache.write(f"{new_id()}.tar", loan.supervisor.download(calls.stock_send(key=stock.key)))
        stock = stock.model_copy(update={"base": None, "layers": {}, "archive": archive})
    await cache.keep(entry, stock)
    loan.kept = shared
    return stock


class Stocks:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._warming: dict[str, asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()

    async def hand_over(self, session: Session, stock: Stock) -> bool:
        """Make it the session's install, by the cheapest way that ends nothing. False if it is gone."""
        take = calls.stock_take(key=stock.key, wait=TRANSFER_SECONDS)
        answer = await session.wake_and_ask(take)
        if answer == "lacking" and stock.base:
            await session.sandbox.lay_over(stock.base)
            answer = await session.wake_and_ask(take)
        if answer != "taken":
            try:
                async with in_time():
                    await self._copy(session, stock)
            except Problem as problem:
                if problem.code != Code.NOT_FOUND:
                    raise
            answer = await session.wake_and_ask(take)
        return answer == "taken"

    async def note_use(self, session: Session, entry: str, stock: Stock, needs: Needs) -> None:
        """The project's next sessions and forks are likely to need the same."""
        cache = cache_of(session)
        if not session.row.throwaway and cache.recall(project_key(session.row)) != entry:
            await cache.remember(project_key(session.row), entry)
        due = not stock.warm and any("later" in ecosystem(step.language) for step in needs.steps)
        if due and not session.row.throwaway and (job := session.row.owner_id + entry) not in self._warming:
            self._warming[job] = asyncio.create_task(self._warm_in_turn(session, entry, needs))
            self._warming[job].add_done_callback(lambda _: self._warming.pop(job))

    async def close(self) -> None:
        for task in self._warming.values():
            task.cancel()
        await asyncio.gather(*self._warming.values(), return_exceptions=True)

    async def _copy(self, session: Session, stock: Stock) -> None:
        supervisor = await session.sandbox.wake()
        if stock.archive:
            await stocking.unpack(supervisor, stock)
            return
        async with workshop(self._fleet, session, stock=stock, online=False) as loan:
            archive = loan.supervisor.download(calls.stock_send(key=stock.key))
            await supervisor.upload(calls.stock_receive(key=stock.key, downloads=False), archive)

    async def _warm_in_turn(self, session: Session, entry: str, needs: Needs) -> None:
        await asyncio.sleep(LATER_SECONDS)
        async with self._one_at_a_time:
            cache = cache_of(session)
            if session.removed or not (stock := cache.stock(entry)) or stock.warm:
                return
            try:
                warm = await self._warm(session, entry, stock, needs)
            except (Problem, OSError) as problem:  # as when the session is removed meanwhile; its next use tries again
                log.info("An install of session %s was not compiled: %s", session.id, problem)
                return
        self._fleet.pool.restock(stock, warm)

    async def _warm(self, session: Session, entry: str, stock: Stock, needs: Needs) -> Stock:
        """It sees the person's own files only, and so no edit of an agent's gets into what others are given."""
        settings, cache = InstallSettings.load(), cache_of(session)
        async with workshop(self._fleet, session, stock=stock, online=False) as loan:
            shop = loan.supervisor
            if await shop.ask(calls.stock_take(key=stock.key, wait=TRANSFER_SECONDS)) != "taken":
                raise Problem(Code.NOT_FOUND, "The cached install is gone.")
            if any("compiled" in ecosystem(step.language) for step in needs.steps):
                with session.vault.unpruned():
                    files = await states.marked(session.vault, SYNCED)
                    await Side(session, shop.peer).write({}, files, unless_changed=False)
            request = calls.dependencies_warm(steps=needs.model_dump()["steps"], wait=settings.install_minutes * 60)
            async for _ in shop.download(request):
                pass
            return await keep(cache, entry, loan, stock.model_copy(update={"warm": True}), stock)
