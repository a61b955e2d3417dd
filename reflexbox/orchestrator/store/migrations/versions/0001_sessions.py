"""Users, tokens, sessions, events and tool calls."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("install", sa.Column("id", sa.String, primary_key=True))
    op.create_table(
        "users",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("admin", sa.Boolean, nullable=False),
        sa.UniqueConstraint("name", name="uq_users_name"),
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("owner_id", sa.String, sa.ForeignKey("users.id", name="fk_sessions_owner_id"), nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("project", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("grants", sa.JSON, nullable=False),
        sa.Column("launch", sa.JSON, nullable=False),
        sa.Column("env", sa.JSON, nullable=False),
        sa.Column("linked", sa.Boolean, nullable=False),
        sa.Column("runtime", sa.String, nullable=False),
        sa.Column("sandbox_id", sa.String),
        sa.Column("language", sa.String, nullable=False),
        sa.Column("version", sa.String),
        sa.Column("app", sa.JSON, nullable=False),
        sa.Column("event_cursor", sa.BigInteger, nullable=False),
        sa.Column("holder", sa.String),
        sa.Column("lease_until", sa.Double, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.UniqueConstraint("sandbox_id", name="uq_sessions_sandbox_id"),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("user_id", sa.String, nullable=False),
        sa.Column("session_id", sa.String),
        sa.Column("run_id", sa.String, index=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_tokens_user_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], "fk_tokens_session_id", ondelete="CASCADE"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("session_id", sa.String, nullable=False, index=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tool_calls",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("session_id", sa.String, nullable=False, index=True),
        sa.Column("user_id", sa.String, nullable=False),
        sa.Column("run_id", sa.String),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("arguments", sa.String, nullable=False),
        sa.Column("outcome", sa.String),
    )
