"""Fixes of reported errors."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "fixes",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("session_id", sa.String, nullable=False, index=True),
        sa.Column("user_id", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("reason", sa.String),
        sa.Column("agent", sa.String, nullable=False),
        sa.Column("budget", sa.Double),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("suite", sa.String),
        sa.Column("report", sa.JSON, nullable=False),
        sa.Column("base", sa.String, nullable=False),
        sa.Column("proof_id", sa.String),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], "fk_fixes_session_id", ondelete="CASCADE"),
    )
    op.create_table(
        "fix_steps",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("fix_id", sa.String, nullable=False, index=True),
        sa.Column("stage", sa.String, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("tried", sa.JSON, nullable=False),
        sa.Column("result", sa.JSON),
        sa.Column("settled", sa.Boolean, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("run_id", sa.String, index=True),
        sa.Column("fork_id", sa.String),
        sa.Column("conversation_id", sa.String),
        sa.Column("cost_usd", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["fix_id"], ["fixes.id"], "fk_fix_steps_fix_id", ondelete="CASCADE"),
    )
