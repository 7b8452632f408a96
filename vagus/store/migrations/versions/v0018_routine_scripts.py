"""Routines that are scripts, and what they remember between runs."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column(
        "routines", sa.Column("is_script", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "routine_states",
        sa.Column("routine", sa.Text(), primary_key=True),
        sa.Column("trigger", sa.Text(), primary_key=True),
        sa.Column("arguments", sa.Text(), primary_key=True),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("updated", sa.DateTime(), nullable=False),
    )
