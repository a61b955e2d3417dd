"""Code reviews."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "reviews",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("session_id", sa.String, nullable=False, index=True),
        sa.Column("user_id", sa.String, nullable=False),
        sa.Column("work", sa.String),
        sa.Column("error", sa.String),
        sa.Column("agent", sa.String, nullable=False),
        sa.Column("budget", sa.Double),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("reviewed", sa.String, nullable=False),
        sa.Column("plan", sa.JSON, nullable=False),
        sa.Column("fixes", sa.JSON),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], "fk_reviews_session_id", ondelete="CASCADE"),
    )
    op.create_table(
        "review_steps",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("review_id", sa.String, nullable=False, index=True),
        sa.Column("stage", sa.String, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("subject", sa.String, nullable=False),
        sa.Column("given", sa.JSON, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("result", sa.JSON),
        sa.Column("rounds", sa.Integer, nullable=False),
        sa.Column("settled", sa.Boolean, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("run_id", sa.String, index=True),
        sa.Column("fork_id", sa.String),
        sa.Column("reserved_usd", sa.Double, nullable=False),
        sa.Column("cost_usd", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], "fk_review_steps_review_id", ondelete="CASCADE"),
    )
