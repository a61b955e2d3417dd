"""Opening conversations and reading them back."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import ColumnElement, select

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Conversation, Entry, Exchange, Item, Run, RunKind, Transcript
from reflexbox.orchestrator.runs import core, prompting, transcript
from reflexbox.orchestrator.runs.catalog import Catalog, offered
from reflexbox.orchestrator.runs.tables import ConversationRow, EntryRow, RunRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow


class Conversations:
    def __init__(self, db: Database, catalog: Catalog) -> None:
        self._db, self._catalog = db, catalog

    def open(
        self,
        session: Session,
        kind: RunKind,
        model: str,
        only_tools: Collection[str] | None = None,
        previous: ConversationRow | None = None,
    ) -> ConversationRow:
        tools = offered(self._catalog, session.row.grants, agent=True, only=only_tools)
        shown = core.fold(tools, session.row.grants, agent=True, whole=only_tools is not None)
        row = ConversationRow(
            session_id=session.id,
            kind=kind,
            model=model,
            system=prompting.system_prompt(session, kind, [tool.name for tool in tools]),
            grants=session.row.grants,
            tools=[tool.model_dump(include={"name", "description", "input_schema"}) for tool in shown],
            only_tools=None if only_tools is None else sorted(only_tools),
            previous_id=previous.id if previous else None,
        )
        self._db.add(row)
        session.publish("conversation", Conversation.model_validate(row).model_dump())
        return row

    def continued(self, session: Session, row: ConversationRow, model: str) -> ConversationRow:
        """Where a question for `row` goes: to its last successor, or a new one if that is out of date."""
        while successors := self.where(ConversationRow.session_id == session.id, ConversationRow.previous_id == row.id):
            row = successors[0]
        if (row.grants, row.model) == (session.row.grants, model):
            return row
        return self.open(session, row.kind, model, row.only_tools, previous=row)

    def where(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[ConversationRow]:
        """Newest first."""
        query = select(ConversationRow).join(SessionRow).where(*conditions)
        return self._db.scalars(query.order_by(ConversationRow.created_at.desc()).limit(limit))

    def get(self, conversation_id: str, *conditions: ColumnElement[bool]) -> ConversationRow:
        if found := self.where(ConversationRow.id == conversation_id, *conditions):
            return found[0]
        raise Problem(Code.NOT_FOUND, f"There is no conversation {conversation_id}.")

    def lineage(self, row: ConversationRow) -> list[ConversationRow]:
        """The earlier conversations that `row` has yet to summarise, oldest first."""
        found: list[ConversationRow] = []
        while row.summary_at is None and row.previous_id:
            row = self.get(row.previous_id)
            found.insert(0, row)
        return found

    def window(self, row: ConversationRow) -> list[Entry]:
        """What the model is sent."""
        return self.entries(EntryRow.conversation_id == row.id, EntryRow.position >= (row.summary_at or 0))

    def entries(self, *conditions: ColumnElement[bool]) -> list[Entry]:
        query = select(EntryRow.body).where(*conditions).order_by(EntryRow.position)
        return [Entry.model_validate(body) for body in self._db.scalars(query)]

    def transcript(self, row: ConversationRow) -> Transcript:
        items: dict[str, list[Item]] = defaultdict(list)
        for item in filter(None, map(transcript.item, self.entries(EntryRow.conversation_id == row.id))):
            items[item.run_id].append(item)
        runs = self._db.scalars(select(RunRow).filter_by(conversation_id=row.id).order_by(RunRow.created_at))
        exchanges = [Exchange(run=Run.model_validate(run), items=items[run.id]) for run in runs]
        return Transcript(conversation=Conversation.model_validate(row), exchanges=exchanges)
