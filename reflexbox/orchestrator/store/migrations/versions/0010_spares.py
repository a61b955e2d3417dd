"""The warm pool."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "spares",
        sa.Column("sandbox_id", sa.String, primary_key=True),
        sa.Column("recipe", sa.String, nullable=False),
        sa.Column("ready", sa.Boolean, nullable=False),
        sa.Column("maker", sa.String, nullable=False),
        sa.Column("kept_until", sa.Double, nullable=False),
    )
