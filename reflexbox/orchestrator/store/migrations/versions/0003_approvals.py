"""The questions that wait for a person."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    session = sa.ForeignKey("sessions.id", name="fk_approvals_session_id", ondelete="CASCADE")
    op.create_table(
        "approvals",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("session_id", sa.String, session, nullable=False, index=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("kind", "subject", "question", "detail", "state")),
        sa.Column("decided_by", sa.String),
        sa.Column("created_at", sa.Double, nullable=False),
    )
