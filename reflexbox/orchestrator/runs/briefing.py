"""What a colleague would say before a question. A feature with something to say adds a function to a table here."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from sqlalchemy import select

from reflexbox.models.runs import RunKind, as_data
from reflexbox.orchestrator.changes import syncing, turns
from reflexbox.orchestrator.runs.prompting import prompt
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.notes import read_note
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import EventRow
from reflexbox.orchestrator.store.vault import CHECKPOINTS
from reflexbox.orchestrator.text import crashes
from reflexbox.orchestrator.text.rendering import app_state, clip, fitting, log_tail, published_rows, some
from reflexbox.plan import showing

CRASH_BYTES, STATE_BYTES, PLAN_BYTES, LOG_BYTES = 5000, 3000, 3000, 3000
LOG_LINES = 30
DEEDS = {"rollback": "A person rolled the files back.", "applied": "A person applied the changes to their own files."}


@dataclass
class Occasion:
    db: Database
    session: Session
    kind: RunKind
    previous: RunRow | None = None
    """The last run in which the model answered in this conversation."""
    in_browser: bool | None = None
    """Where the person is, if the question shows it."""
    has_crashed: bool = False
    """Whether the briefing has a crash of the app's present start."""


async def _app(at: Occasion) -> str:
    ports = at.session.row.ports if at.session.app.alive else []
    return app_state(at.session.app) + (f" Open ports: {', '.join(map(str, ports))}." if ports else "")


async def _newest_crash(at: Occasion) -> str | None:
    found, starts = await at.session.wake_and_ask(calls.crashes_read()), at.session.app.starts
    if not (crash := found.crash):
        return None
    at.has_crashed = crash.start >= starts
    told = at.previous and crash.last_at < at.previous.created_at
    more = f"\nget_crashes lists {len(found.crashes) - 1} more." if len(found.crashes) > 1 else ""
    return (crashes.brief(crash, starts) if told else crashes.whole(crash, starts, CRASH_BYTES)) + more


async def _published(at: Occasion) -> str | None:
    about = await at.session.wake_and_ask(calls.inside_about())
    rows = published_rows(about.state, STATE_BYTES)
    if about.tools:
        rows.append('Its own tools, for call_external_tool with server_name "app":')
        rows += [f"{tool.name}: {tool.description} {json.dumps(tool.input_schema)}" for tool in about.tools]
    return "\n".join(rows)


async def _system_prompt(at: Occasion) -> str | None:
    return (await at.session.wake_and_ask(calls.inside_about())).system_prompt


async def _note(at: Occasion) -> str | None:
    return read_note(at.db, at.session)


async def _network(at: Occasion) -> str:
    row = at.session.row
    text = "The sandbox's network is closed, and only a person can open it."
    if row.allow_hosts:
        text += f" Open over HTTP(S): {', '.join(row.allow_hosts)}."
    if row.reach:
        text += f" The user's real services, where no rollback undoes a write: {', '.join(row.reach)}."
    return text


async def _plan(at: Occasion) -> str | None:
    session = at.session
    if session.row.runtime == "attached":
        return None
    supervisor = session.sandbox.running()
    plan = await supervisor.ask(calls.plan_read(launch=session.to_plan()))
    knows = plan.installs and supervisor.knows(calls.dependencies_shortfall)
    shortfall = await supervisor.ask(calls.dependencies_shortfall()) if knows else []
    rows = [*fitting(showing.whole(plan), PLAN_BYTES), *fitting(shortfall, PLAN_BYTES)]
    if (shortfall or session.app.trouble) and "shell" in session.row.grants:
        rows.append("change_plan proposes a change to this plan.")
    return "\n".join(rows)


async def _log(at: Occasion) -> str | None:
    if at.has_crashed and not at.session.app.trouble:
        return None
    page = await at.session.wake_and_ask(calls.logs_read(after=None, count=LOG_LINES))
    return "\n".join(log_tail(page, at.session.app.first_line - 1, LOG_BYTES))


async def _since_last_turn(at: Occasion) -> str | None:
    if at.kind != RunKind.CHAT:
        return None
    changed = await turns.changed_since_answer(at.session)
    if not (at.previous and at.previous.ended_at):
        return None
    since = (EventRow.session_id == at.session.id, EventRow.id > at.previous.first_event)
    query = select(EventRow.kind).where(*since, EventRow.time > at.previous.ended_at, EventRow.kind.in_(DEEDS))
    rows = list(dict.fromkeys(DEEDS[kind] for kind in at.db.scalars(query.order_by(EventRow.id))))
    if changed:
        rows.append(f"These are no longer as you left them, so read them again: {some(changed, 20)}.")
    return "\n".join([*rows, f"Checkpoint {at.session.vault.count(CHECKPOINTS)} has the files now."]) if rows else None


async def _own_copy(at: Occasion) -> str | None:
    if names := await syncing.not_synced(at.session):
        return f"The person has edited these. The sandbox gets them when the app next starts: {some(names, 20)}."
    return None


Gather = Callable[[Occasion], Awaitable[str | None]]
FOR_ANYONE: dict[str, Gather] = {
    "app state": _app,
    "newest crash": _newest_crash,
    "what the app publishes": _published,
    "the app's system prompt": _system_prompt,
    "note": _note,
    "network": _network,
}
"""By the name of its source. Each is bounded, and marked as data."""
FOR_PEOPLE: dict[str, Gather] = {
    "plan": _plan,
    "log": _log,
    "since your last turn": _since_last_turn,
    "the person's own copy": _own_copy,
}
"""An app's own chat goes without these, since its answer may go to a stranger."""


async def context(at: Occasion, evidence: dict[str, str]) -> list[str]:
    session, for_app = at.session, at.kind == RunKind.APP
    found: dict[str, str | None] = {}
    for source, gather in (FOR_ANYONE if for_app else FOR_ANYONE | FOR_PEOPLE).items():
        with session.tolerating(source):  # a broken sandbox is a fair thing to ask about
            found[source] = await gather(at)
    blocks = [as_data(name, clip(session.row.mask.text(text))) for name, text in (found | evidence).items() if text]
    if for_app:
        return blocks
    in_browser = not session.row.linked if at.in_browser is None else at.in_browser
    return [f'<advice source="Reflexbox">\n{prompt("browser" if in_browser else "terminal")}\n</advice>', *blocks]
