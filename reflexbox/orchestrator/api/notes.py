"""The note that is remembered for a session's project."""

from fastapi import APIRouter
from pydantic import Field

from reflexbox.models.sessions import Input, Text
from reflexbox.orchestrator import notes
from reflexbox.orchestrator.api.access import OwnSession, VisibleSession

router = APIRouter(prefix="/sessions/{session_id}/note", tags=["agent"])


class Note(Input):
    text: Text = Field(max_length=notes.MAX_NOTE)


@router.get("")
async def read_note(session: VisibleSession) -> Note:
    return Note(text=notes.read_note(session))


@router.put("", status_code=204)
async def write_note(session: OwnSession, note: Note) -> None:
    notes.write_note(session, note.text)
