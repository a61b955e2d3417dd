"""The tool table. The agent, MCP, the REST API, the dashboard and the reference all come from it."""

import asyncio
import importlib
import json
import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError
from sqlalchemy import Engine, bindparam, insert, update

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Access, Grant
from reflexbox.models.tools import Reply, ToolInfo, ToolSet
from reflexbox.orchestrator.changes.snapshots import recount_soon
from reflexbox.orchestrator.changes.syncing import catch_up
from reflexbox.orchestrator.dependencies import extensions
from reflexbox.orchestrator.fixes.manager import Fixes
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.launching.launcher import Launcher
from reflexbox.orchestrator.metrics import TOOL_CALLS
from reflexbox.orchestrator.outside import Outside
from reflexbox.orchestrator.people.auth import Auth, allows
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.reviews.manager import Reviews
from reflexbox.orchestrator.runs import core
from reflexbox.orchestrator.runs.catalog import Catalog, Effect, Tool, offered
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.requests import Request
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import AuditRow
from reflexbox.orchestrator.text.rendering import clip
from reflexbox.sections import explain

T = TypeVar("T")

RUN_COMMANDS = ("exec_shell", "diagnose", "debug_trace")
PATH_ARGUMENTS = {"path", "file", "cwd"}
"""An MCP client knows files by their paths on the user's machine, so these arguments take those too."""
_RECORD = insert(AuditRow).returning(AuditRow.id)
_CONCLUDE = update(AuditRow).where(AuditRow.id == bindparam("record"))


@dataclass(frozen=True)
class ToolParts:
    """What a tool may use beside its session."""

    catalog: Catalog
    db: Database
    auth: Auth
    policy: PolicySettings
    sessions: Sessions
    launcher: Launcher
    forks: Forks
    outside: Outside
    runs: Runs
    reviews: Reviews
    fixes: Fixes


@dataclass(frozen=True)
class Call:
    parts: ToolParts
    session: Session
    caller: Caller
    own_machine: bool = False
    """Whether the call comes from a person's own command line or stdio MCP client."""
    syncs: bool = False
    """Whether the caller may have just edited the user's own copy, and expects to find that here."""

    @property
    def by_agent(self) -> bool:
        return self.caller.run_id is not None

    async def ask(self, request: Request[T]) -> T:
        """A tool call wakes a stopped sandbox, but never its app."""
        return await self.session.wake_and_ask(request)

    def has(self, grant: Grant) -> bool:
        return grant in self.session.row.grants

    def need(self, grant: Grant, what: str) -> None:
        if not self.has(grant):
            raise Problem(Code.DENIED, f"{what} needs the {grant} grant. A person can give it with --{grant}.")

    def offered(self, chosen: ToolSet = "all") -> list[ToolInfo]:
        row = self.session.row
        access = self.parts.auth.access(self.caller, row.id, row.owner_id)
        granted = offered(self.parts.catalog, row.grants, agent=self.by_agent, own_machine=self.own_machine)
        allowed = [info for info in granted if allows(access, self.parts.catalog[info.name].access)]
        return core.fold(allowed, row.grants, agent=self.by_agent) if chosen == "core" else allowed


def tool(
    effect: Effect, grant: Grant | None = None, *, access: Access | None = None, **traits: Any
) -> Callable[[Callable[..., Awaitable[Reply]]], Tool]:
    """Declare `async def name(call: Call, ...) -> Reply`. Its signature and docstring are what callers see.

    The traits are the fields of `Tool`.
    """
    needed = access or ("own" if traits.get("own_machine") else "view" if effect == "view" else "control")
    return lambda handler: Tool(handler, effect, grant, needed, **traits)


def doc(description: str, **constraints: Any) -> Any:
    """Describes an argument, inside `Annotated`."""
    return Field(description=description, **constraints)


def table() -> Catalog:
    """Every tool in the modules beside this one."""
    names = (f"{__package__}.{found.name}" for found in pkgutil.iter_modules([str(Path(__file__).parent)]))
    members = (member for name in names for member in vars(importlib.import_module(name)).items())
    return dict(sorted((name, each) for name, each in members if isinstance(each, Tool)))


async def run(call: Call, name: str, arguments: dict[str, Any]) -> Reply:
    """The one way in: record the call, check it against the grants, run it, and bound its reply."""
    name, arguments = core.unfold(name, arguments)
    if not (chosen := call.parts.catalog.get(name)):
        known = ", ".join(item.name for item in call.offered("core" if call.by_agent else "all"))
        raise Problem(Code.NOT_FOUND, f"There is no tool {name}. This session has: {known}.")
    engine = call.parts.db.engine
    record = cache(partial(_record, call, name, arguments))
    outcome: str | None = None
    try:
        with call.session.in_use():
            reply = await _run(call, chosen, arguments, record)
        outcome = "ok"
    except Problem as problem:
        outcome = problem.code
        raise
    finally:
        TOOL_CALLS.labels(name, outcome or "unknown").inc()
        if chosen.effect != "view" and chosen.grant != "debug":  # a step must not cost a scan
            recount_soon(call.session)
        asyncio.get_running_loop().call_soon(_conclude, engine, record(), outcome)  # the reply need not wait for it
    return reply.model_copy(update={"text": clip(reply.text)})


def _record(call: Call, name: str, arguments: dict[str, Any]) -> int | None:
    who = {"session_id": call.session.id, "user_id": call.caller.user_id, "run_id": call.caller.run_id}
    shown = clip(json.dumps(call.session.row.mask.data(arguments)), 2000)
    with call.parts.db.engine.begin() as sql:
        number: int | None = sql.scalar(_RECORD, who | {"name": name, "arguments": shown})
    return number


def _conclude(engine: Engine, record: int | None, outcome: str | None) -> None:
    with engine.begin() as sql:
        sql.execute(_CONCLUDE, {"record": record, "outcome": outcome})


async def _run(call: Call, chosen: Tool, arguments: dict[str, Any], record: Callable[[], object]) -> Reply:
    """`record` writes only once. That is before the tool runs, and if it can be, while the user's machine is asked."""
    name = chosen.handler.__name__
    call.parts.auth.require(call.caller, call.session.row, chosen.access)
    if chosen.grant:
        call.need(chosen.grant, name)
    if call.by_agent and not chosen.for_agent:
        raise Problem(Code.DENIED, f"{name} is not for the built-in agent.")
    if chosen.own_machine and not call.own_machine:
        raise Problem(Code.DENIED, f"{name} is only for a client on the person's own machine.")
    try:
        checked = chosen.arguments.model_validate(arguments)
    except ValidationError as error:
        takes = ", ".join(chosen.info.input_schema["properties"]) or "no arguments"
        raise Problem(Code.INVALID, f"{explain(error)}. {name} takes {takes}.") from None
    values = dict(checked)
    for key in PATH_ARGUMENTS.intersection(values):
        values[key] = values[key] and call.session.relative(values[key])
    is_fresh = chosen.fresh and call.syncs and call.caller.user_id == call.session.row.owner_id
    news = await catch_up(call.session, meanwhile=record) if is_fresh else []
    record()
    if name in RUN_COMMANDS and values.get("command"):
        rebuilt = await extensions.refresh(call.session)
        news += filter(None, [rebuilt.news, rebuilt.failure])
    reply = await chosen.handler(call, **values)
    reply.text = "".join(f"[{each}]\n" for each in news) + reply.text
    return reply
