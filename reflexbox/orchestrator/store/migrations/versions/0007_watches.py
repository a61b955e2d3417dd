"""Watches."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("session_id", sa.String, nullable=False, index=True),
        sa.Column("user_id", sa.String, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("pattern", sa.String),
        sa.Column("regex", sa.Boolean, nullable=False),
        sa.Column("metric", sa.String),
        sa.Column("threshold", sa.Double),
        sa.Column("stay", sa.Boolean, nullable=False),
        sa.Column("prompt", sa.String, nullable=False),
        sa.Column("cooldown", sa.Double, nullable=False),
        sa.Column("max_usd", sa.Double, nullable=False),
        sa.Column("spent_usd", sa.Double, nullable=False),
        sa.Column("fired", sa.Integer, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("cursor", sa.JSON),
        sa.Column("trigger", sa.JSON),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], "fk_watches_session_id", ondelete="CASCADE"),
    )
