"""What the agent remembers about a project."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "notes",
        sa.Column("user_id", sa.String, primary_key=True),
        sa.Column("project", sa.String, primary_key=True),
        sa.Column("text", sa.String, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_notes_user_id", ondelete="CASCADE"),
    )
