"""Looking into the project's databases."""

from typing import Annotated

from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.launching import services
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.text.rendering import BODY_BYTES, clip, fitting, plain
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool

ROWS, SECONDS, CELL_BYTES = 100, 10, 300


@tool("view", in_reviews="running")
async def query_database(
    call: Call,
    query: Annotated[
        Text, doc("One SQL statement, a Redis command, or a MongoDB command as JSON.", max_length=20_000)
    ] = "",
    service: Annotated[Text | None, doc("As in redis, postgresql/other_db or app.sqlite3.", max_length=500)] = None,
) -> Reply:
    """Read from a database in the sandbox, at most 100 rows in 10 s. With no query: the services and their tables."""
    if not query.strip():
        return await _overview(call)
    found = await call.ask(calls.services_query(query=query, service=service, rows=ROWS, wait=SECONDS))
    table = [found.columns, *found.rows] if found.columns else found.rows
    room = BODY_BYTES // 2 if len(found.rows) < 3 else CELL_BYTES
    lines = fitting(" | ".join(clip(plain(cell), room).replace("\n", "\\n") for cell in row) for row in table)
    shown = len(lines) - bool(found.columns)
    cut = found.more or shown < len(found.rows)
    end = f"[The first {shown} rows. Narrow the query for others.]" if cut else f"[{shown} rows]"
    return Reply(text="\n".join([*lines, *([end] if cut or found.columns or not lines else [])]), data=found)


async def _overview(call: Call) -> Reply:
    found = await services.overview(call.session, 8)
    rows = [each.summary + ("" if each.state == "ready" else f"\n{clip(each.log, 1000)}") for each in found.services]
    rows += [f"{table.service} {table.name}: {table.rows} rows" for table in found.tables]
    return Reply(text="\n".join(fitting(rows)) or "This session has no database.", data=found)
