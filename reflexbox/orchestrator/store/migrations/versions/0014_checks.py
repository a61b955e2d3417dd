"""What a proof found beyond its command's two runs."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("proofs", sa.Column("checks", sa.JSON))
