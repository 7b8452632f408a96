"""What the owner has opened for one job, and rules that name a folder and a command's start."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    for name in ("folder", "starting"):
        op.add_column("rules", sa.Column(name, sa.Text(), nullable=True))
    op.create_table(
        "grants",
        sa.Column("job", sa.Text(), primary_key=True),
        sa.Column("body", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("created", sa.DateTime(), nullable=False),
    )
