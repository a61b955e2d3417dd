"""Conversations, their runs and their entries."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _belongs_to(table: str, parent: str, *, primary_key: bool = False) -> sa.Column[str]:
    key = sa.ForeignKey(f"{parent}s.id", name=f"fk_{table}_{parent}_id", ondelete="CASCADE")
    return sa.Column(f"{parent}_id", sa.String, key, nullable=False, primary_key=primary_key, index=not primary_key)


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.String, primary_key=True),
        _belongs_to("conversations", "session"),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("title", sa.String, nullable=False),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("system", sa.String, nullable=False),
        sa.Column("grants", sa.JSON, nullable=False),
        sa.Column("tools", sa.JSON, nullable=False),
        sa.Column("only_tools", sa.JSON),
        sa.Column("previous_id", sa.String),
        sa.Column("length", sa.Integer, nullable=False),
        sa.Column("summary_at", sa.Integer),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.String, primary_key=True),
        _belongs_to("runs", "session"),
        _belongs_to("runs", "conversation"),
        _belongs_to("runs", "user"),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False, index=True),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("question", sa.String, nullable=False),
        sa.Column("context", sa.JSON, nullable=False),
        sa.Column("answer", sa.String, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("caps", sa.JSON, nullable=False),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("usage", sa.JSON, nullable=False),
        sa.Column("cost_usd", sa.Double, nullable=False),
        sa.Column("first_event", sa.Integer, nullable=False),
        sa.Column("claims", sa.Integer, nullable=False),
        sa.Column("lease_until", sa.Double, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("ended_at", sa.Double),
    )
    op.create_table(
        "entries",
        _belongs_to("entries", "conversation", primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        _belongs_to("entries", "run"),
        sa.Column("body", sa.JSON, nullable=False),
    )
