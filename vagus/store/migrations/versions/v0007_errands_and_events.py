"""Schedules, event rules, events, webhooks, and messages that could not be delivered."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("undelivered", sa.Text(), nullable=True))
    op.create_table(
        "errands",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=True),
        sa.Column("player", sa.Text(), nullable=True),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("next_run", sa.DateTime(), nullable=True),
        sa.Column("progress", sa.JSON(), nullable=False),
        sa.Column("last_run", sa.DateTime(), nullable=True),
        sa.Column("created", sa.DateTime(), nullable=False),
    )
    op.create_index("ix_errands_trigger", "errands", ["source", "event"])
    op.create_index("ix_errands_last_run", "errands", ["last_run"])
    op.create_table(
        "events",
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("received", sa.DateTime(), nullable=False),
    )
    op.create_index("ix_events_once", "events", ["source", "id"], unique=True)
    op.create_index("ix_events_of_a_kind", "events", ["source", "name", "received"])
    op.create_index("ix_events_received", "events", ["received"])
    op.create_table(
        "event_hits",
        sa.Column("rule", sa.Text(), primary_key=True),
        sa.Column("event", sa.BigInteger(), primary_key=True),
        sa.Column("task", sa.Text(), nullable=True),
    )
    op.create_index("ix_event_hits_of_a_task", "event_hits", ["rule", "task"])
    op.create_table(
        "event_waits",
        sa.Column("call", sa.Text(), primary_key=True),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("trigger", sa.JSON(), nullable=False),
        sa.Column("deadline", sa.DateTime(), nullable=False),
        sa.Column("event", sa.Text(), nullable=True),
    )
    op.create_index("ix_event_waits_task", "event_waits", ["task"])
    op.create_index("ix_event_waits_trigger", "event_waits", ["source", "name"])
    op.create_table(
        "webhooks",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("token_hash", sa.Text(), nullable=False),
    )
