"""Format 2: each task's state, the results of built-in tools, answers, and plainer names."""

import json
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from vagus.store.migrations import format2

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("state", sa.Text(), nullable=True))
    op.add_column("effects", sa.Column("result", sa.Text(), nullable=True))
    op.create_table(
        "approval_answers",
        sa.Column("call", sa.Text(), primary_key=True),
        sa.Column("epoch", sa.Text(), primary_key=True),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
    )
    op.drop_index("ix_errands_trigger", "errands")
    op.drop_index("ix_errands_last_run", "errands")
    op.drop_index("ix_event_waits_trigger", "event_waits")
    op.rename_table("errands", "triggers")
    op.alter_column("event_waits", "trigger", new_column_name="pattern")
    op.create_index("ix_triggers_pattern", "triggers", ["source", "event"])
    op.create_index("ix_triggers_last_run", "triggers", ["last_run"])
    op.create_index("ix_event_waits_pattern", "event_waits", ["source", "name"])
    _rewrite("triggers", sa.column("content", sa.JSON()), format2.trigger)
    _rewrite("tasks", sa.column("view"), _as_text(format2.view))
    _rewrite("conversations", sa.column("saved"), _as_text(format2.renamed))


def _as_text(change: Callable[[format2.Json], format2.Json]) -> Callable[[str], str]:
    return lambda text: json.dumps(change(json.loads(text)))


def _rewrite(name: str, column: sa.ColumnClause[Any], change: Callable[[Any], Any]) -> None:
    table, connection = sa.table(name, sa.column("id"), column), op.get_bind()
    for id, old in connection.execute(sa.select(table)).all():
        connection.execute(sa.update(table).where(table.c.id == id).values({column: change(old)}))
