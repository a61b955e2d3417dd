"""The audit trail, which takes over the tool calls; spend that outlives its session; expiry; masking."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("user_id", sa.String),
        sa.Column("session_id", sa.String, index=True),
        sa.Column("run_id", sa.String),
        sa.Column("action", sa.String, nullable=False, server_default="tool"),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("arguments", sa.String, nullable=False),
        sa.Column("outcome", sa.String),
    )
    columns = "time, user_id, session_id, run_id, name, arguments, outcome"
    op.execute(f"INSERT INTO audit ({columns}) SELECT {columns} FROM tool_calls ORDER BY id")
    op.drop_table("tool_calls")
    op.create_table(
        "spend",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("user_id", sa.String, nullable=False),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("usd", sa.Double, nullable=False),
    )
    op.create_index("ix_spend_user_id_time", "spend", ["user_id", "time"])
    op.execute("INSERT INTO spend (user_id, time, model, usd) SELECT user_id, created_at, model, cost_usd FROM runs")
    op.add_column("sessions", sa.Column("expires_at", sa.Double))
    op.add_column("sessions", sa.Column("former_env", sa.JSON, nullable=False, server_default="[]"))
