"""Users who can be disabled, named tokens, tickets and shares."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("users", sa.Column("disabled", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("users", sa.Column("invited", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("users", sa.Column("subject", sa.String))
    op.create_index("ix_users_subject", "users", ["subject"], unique=True)
    op.add_column("tokens", sa.Column("id", sa.String, nullable=False, server_default=""))
    op.add_column("tokens", sa.Column("name", sa.String, nullable=False, server_default=""))
    op.add_column("tokens", sa.Column("from_sign_in", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("tokens", sa.Column("expires_at", sa.Double))
    op.add_column("tokens", sa.Column("used_at", sa.Double))
    op.execute("UPDATE tokens SET id = substr(digest, 1, 12)")
    op.create_index("ix_tokens_id", "tokens", ["id"], unique=True)
    op.create_table(
        "tickets",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("user_id", sa.String, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_tickets_user_id", ondelete="CASCADE"),
    )
    op.create_table(
        "shares",
        sa.Column("session_id", sa.String, primary_key=True),
        sa.Column("user_id", sa.String, primary_key=True, index=True),
        sa.Column("access", sa.String, nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], "fk_shares_session_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_shares_user_id", ondelete="CASCADE"),
    )
