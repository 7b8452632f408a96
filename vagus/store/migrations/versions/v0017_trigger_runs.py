"""What editing a schedule or a rule needs, and the latest runs of each."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op
from pydantic import TypeAdapter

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
    _mark_first_times()


def _mark_first_times() -> None:
    """An interval that was given no first time starts one interval after it was made."""
    triggers = sa.table(
        "triggers",
        sa.column("id", sa.Text()),
        sa.column("content", sa.JSON()),
        sa.column("created", sa.DateTime()),
    )
    for id, content, created in op.get_bind().execute(sa.select(triggers)).all():
        timing = content.get("timing")
        if not (timing and timing.get("every")):
            continue
        every = TypeAdapter(timedelta).validate_python(timing["every"])
        start = datetime.fromisoformat(timing["start"])
        timing["is_anchored"] = abs(start - every - created.replace(tzinfo=UTC)).total_seconds() > 5
        op.execute(triggers.update().where(triggers.c.id == id).values(content=content))
