"""Forks, the count of pending changes, and proofs."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("forked_from", sa.String))
    op.add_column("sessions", sa.Column("throwaway", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("sessions", sa.Column("pending_changes", sa.Integer, nullable=False, server_default="0"))
    session = sa.ForeignKey("sessions.id", name="fk_proofs_session_id", ondelete="CASCADE")
    op.create_table(
        "proofs",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("session_id", sa.String, session, nullable=False, index=True),
        sa.Column("verdict", sa.String, nullable=False),
        sa.Column("reason", sa.String, nullable=False),
        sa.Column("command", sa.String, nullable=False),
        sa.Column("keep", sa.JSON, nullable=False),
        sa.Column("expect", sa.String),
        sa.Column("before", sa.JSON),
        sa.Column("after", sa.JSON),
        sa.Column("baseline", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("files", sa.JSON, nullable=False),
        sa.Column("patch", sa.LargeBinary, nullable=False),
        sa.Column("stale", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
