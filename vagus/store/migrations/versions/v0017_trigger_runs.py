"""The latest runs of each schedule and rule, and a count of its edits."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("triggers", sa.Column("edits", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "trigger_runs",
        sa.Column("trigger", sa.Text(), primary_key=True),
        sa.Column("ending", sa.Text(), primary_key=True),
        sa.Column("task", sa.Text(), nullable=False),
    )
