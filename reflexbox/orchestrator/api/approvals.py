"""The questions that wait for a person. No tool and no agent's token reaches these routes."""

from fastapi import APIRouter

from reflexbox.models.approvals import Approval, ApprovalState, Decision
from reflexbox.orchestrator import approvals
from reflexbox.orchestrator.api.access import OwnSession, Person, VisibleSession

router = APIRouter(prefix="/sessions/{session_id}/approvals", tags=["approvals"])


@router.get("")
async def list_approvals(session: VisibleSession, state: ApprovalState | None = None) -> list[Approval]:
    """Oldest first. Each change is also an `approval` event."""
    return approvals.listed(session, state=state) if state else approvals.listed(session)


@router.post("/{approval_id}")
async def decide_approval(session: OwnSession, caller: Person, approval_id: str, decision: Decision) -> Approval:
    """After a yes, this returns when what was waiting for it is done."""
    return await approvals.decide(session, approval_id, caller.user_id, approve=decision.approve)
