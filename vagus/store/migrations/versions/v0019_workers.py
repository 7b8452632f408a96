"""Whose worker a task is, and its status, so that a thousand workers are counted unread."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("worker_of", sa.Text()))
    op.add_column("tasks", sa.Column("status", sa.Text()))
    op.create_index("ix_tasks_workers", "tasks", ["worker_of", "status"])
