"""Who did what, kept after the session is gone. Tool calls are written to the same table, by `toolbox.run`."""

import json
import logging
from typing import Any

from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import AuditRow, SessionRow
from reflexbox.orchestrator.text.rendering import clip

DETAIL_BYTES = 20_000

log = logging.getLogger(__name__)


def audit(
    db: Database, user_id: str | None, action: str, subject: str = "", session: SessionRow | None = None, **detail: Any
) -> None:
    """Record an action such as `user.add`. With no user, the server did it by itself. Call it outside a transaction.

    With a session, its name is the default subject, and the values of its variables are masked.
    """
    if session:
        subject, detail = session.mask.text(subject or session.name), session.mask.data(detail)
    entry = {"user_id": user_id, "session_id": session and session.id, "action": action, "name": subject}
    about = {"user_id": user_id, "session": entry["session_id"], "action": action, "subject": subject}
    log.info("%s %s", action, subject, extra=about | {"detail": detail})
    db.add(AuditRow(**entry, arguments=clip(json.dumps(detail), DETAIL_BYTES), outcome="ok"))


def terms_of(session: SessionRow) -> dict[str, Any]:
    """All that a session may do, as the detail of an entry."""
    named = {name: getattr(session, name) for name in ("grants", "allow_hosts", "reach", "runtime", "project")}
    return named | {"image": session.launch.get("image"), "env": sorted(session.env)}
