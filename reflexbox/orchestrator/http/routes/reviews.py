"""Code reviews. Follow one by the `review` events of its session."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from reflexbox.models.reviews import NewFixes, NewReview, Plan, Replay, Resume, Review, ReviewSummary
from reflexbox.models.sessions import Access
from reflexbox.orchestrator.http.access import ControlledSession, Person, TheParts
from reflexbox.orchestrator.reviews.record import ReviewRecord
from reflexbox.orchestrator.sessions.guests import require_grant
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.review import reports
from reflexbox.review.sarif import sarif

router = APIRouter(tags=["reviews"])


async def _review(review_id: str, parts: TheParts, caller: Person) -> ReviewRecord:
    return parts.reviews.get(caller, review_id)


TheReview = Annotated[ReviewRecord, Depends(_review)]


def _review_for(needed: Access) -> Callable[..., Awaitable[ReviewRecord]]:
    async def find(review: TheReview, parts: TheParts, caller: Person) -> ReviewRecord:
        parts.auth.require(caller, review.session.row, needed)
        return review

    return find


ControlledReview = Annotated[ReviewRecord, Depends(_review_for("control"))]
ManagedReview = Annotated[ReviewRecord, Depends(_review_for("manage"))]


@router.post("/sessions/{session_id}/reviews/plan")
async def plan_review(parts: TheParts, session: ControlledSession, wanted: NewReview) -> Plan:
    """The profile, the files and a cost estimate. No model is called."""
    return (await parts.reviews.plan(session, wanted))[0]


@router.post("/sessions/{session_id}/reviews", status_code=201)
async def start_review(parts: TheParts, session: ControlledSession, caller: Person, wanted: NewReview) -> Review:
    """Review the workspace as it is now. Returns at once."""
    if wanted.shell:
        require_grant(parts.auth, caller, session, "shell")
    return (await parts.reviews.start(session, caller, wanted)).review()


@router.get("/reviews")
async def list_reviews(
    parts: TheParts, caller: Person, session: str | None = None, project: str | None = None
) -> list[ReviewSummary]:
    """Newest first."""
    narrowed = [column == value for column, value in ((SessionRow.id, session), (SessionRow.project, project)) if value]
    return [record.summary() for record in parts.reviews.where(caller.sees(), *narrowed)]


@router.get("/reviews/{review_id}")
async def get_review(review: TheReview) -> Review:
    """With what it has found so far."""
    return review.review()


@router.get("/reviews/{review_id}/progress")
async def get_progress(review: TheReview) -> ReviewSummary:
    return review.summary()


@router.get("/reviews/{review_id}/sarif")
async def get_sarif(review: TheReview) -> dict[str, Any]:
    return sarif(review.review())


@router.get("/reviews/{review_id}/summary")
async def get_summary(review: TheReview) -> Response:
    """`reports/summary.md`."""
    return Response(reports.folder(review.review())["reports/summary.md"], media_type="text/markdown")


@router.post("/reviews/{review_id}/cancel")
async def cancel_review(parts: TheParts, review: ControlledReview) -> ReviewSummary:
    """Returns once its runs have stopped. What is done is kept."""
    await parts.reviews.cancel(review)
    return review.summary()


@router.post("/reviews/{review_id}/resume")
async def resume_review(parts: TheParts, review: ControlledReview, wanted: Resume | None = None) -> ReviewSummary:
    """Do the steps that were missed."""
    return parts.reviews.resume(review, wanted.budget if wanted else None).summary()


@router.post("/reviews/{review_id}/fixes", status_code=202)
async def fix_findings(parts: TheParts, review: ControlledReview, caller: Person, wanted: NewFixes) -> ReviewSummary:
    """Returns at once. When the review is no longer `fixing`, the kept fixes are among the session's changes."""
    require_grant(parts.auth, caller, review.session, "write")
    return (await parts.reviews.fix(review, caller, wanted)).summary()


@router.post("/reviews/{review_id}/findings/{finding}/replay")
async def replay_finding(
    parts: TheParts, review: ControlledReview, caller: Person, finding: str, as_reviewed: bool = False
) -> Replay:
    """Run the stored reproduction in a fresh sandbox, on the project as it is now or as it was reviewed."""
    require_grant(parts.auth, caller, review.session, "shell")
    return await parts.reviews.replay(review, caller, finding, as_reviewed)


@router.delete("/reviews/{review_id}", status_code=204)
async def remove_review(parts: TheParts, review: ManagedReview, caller: Person) -> None:
    await parts.reviews.remove(review)
    review.session.audit(caller.user_id, "review.remove", review=review.id)
