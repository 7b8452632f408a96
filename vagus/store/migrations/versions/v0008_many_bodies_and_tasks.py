"""What keeps a step's cost the same among many bodies and many open tasks."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    clock = op.create_table(
        "fleet_clock",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.bulk_insert(clock, [{"id": 1, "revision": 0}])
    op.create_index("ix_bodies_last_used", "bodies", ["last_used"])
    op.create_index("ix_tasks_open_by_age", "tasks", ["ended", "agent", "created"])
