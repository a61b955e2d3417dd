"""A question that only a person may answer."""

from typing import Literal

from pydantic import BaseModel

from reflexbox.models.sessions import Input

ApprovalState = Literal["pending", "approved", "denied", "withdrawn"]


class Approval(BaseModel):
    id: str
    session_id: str
    kind: str
    question: str
    detail: str
    """What the person agrees to, such as a diff. It is plain text, and an agent may have written it."""
    state: ApprovalState
    decided_by: str | None
    """The id of the user who answered."""
    created_at: float


class Decision(Input):
    approve: bool
