"""Several servers on one database."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "servers",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("url", sa.String, nullable=False),
        sa.Column("lease_until", sa.Double, nullable=False),
    )
    op.drop_column("sessions", "lease_until")
    op.add_column("sessions", sa.Column("link_connected", sa.Boolean, nullable=False, server_default=sa.false()))
