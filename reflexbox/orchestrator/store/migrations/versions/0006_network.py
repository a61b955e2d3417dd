"""What a session may connect to, and its open ports."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("allow_hosts", "reach", "ports"):
        op.add_column("sessions", sa.Column(name, sa.JSON, nullable=False, server_default="[]"))
    op.add_column("sessions", sa.Column("preview_key", sa.String))
