"""The schema. A change here needs a migration in migrations/versions."""

import json
from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class Words(TypeDecorator[str]):
    """Text that PostgreSQL will take: it refuses NUL."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


class AsJson(TypeDecorator[object]):
    """JSON in a column of text."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: object, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> object:
        return value and json.loads(value)


class Moment(TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


Serial = BigInteger().with_variant(Integer, "sqlite")
metadata = MetaData()

transcript = Table(
    "transcript",
    metadata,
    Column("id", Words, primary_key=True),
    Column("parent", Words),
    Column("owner", Words, nullable=False, index=True),
    Column("kind", Words, nullable=False),
    Column("content", Words, nullable=False),
    Column("created", Moment, nullable=False, default=now),
)

plans = Table(
    "plans",
    metadata,
    Column("id", Words, primary_key=True),
    Column("task", Words, nullable=False, index=True),
    Column("steps", Words, nullable=False),
    Column("texts", JSON, nullable=False),
    Column("promise", Words),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Words, primary_key=True),
    Column("agent", Words, nullable=False),
    Column("family", Words, nullable=False, index=True),
    Column("goal", Words, nullable=False),
    Column("ended", Boolean, nullable=False),
    Column("plan", Words),
    Column("awaited_body", Words, index=True),
    Column("approval", Words, index=True),
    Column("view", Words, nullable=False),
    Column("state", Words),
    Column("stamp", BigInteger, nullable=False),
    Column("created", Moment, nullable=False, default=now),
    Column("updated", Moment, nullable=False, default=now),
    # Both are set only for a worker.
    Column("worker_of", Words),
    Column("status", Words),
    Index("ix_tasks_workers", "worker_of", "status"),
    Index("ix_tasks_ended_updated", "ended", "updated"),
    Index("ix_tasks_open_by_age", "ended", "agent", "created"),
)

effects = Table(
    "effects",
    metadata,
    Column("call", Words, primary_key=True),
    Column("task", Words, nullable=False, index=True),
    Column("body", Words, nullable=False),
    Column("summary", Words, nullable=False),
    Column("undoable", Boolean, nullable=False),
    Column("status", Words),
    Column("undo", Words),
    Column("note", Words, nullable=False, default=""),
    Column("changes", AsJson),
    Column("result", Words),
    Column("tool", Words, nullable=False, default=""),
    Column("kind", Words, nullable=False, default="write"),
    Column("message", Words, index=True),
    Column("untouched", Boolean, nullable=False, default=False),
    Column("bulk", AsJson, nullable=False, default=[]),
    Column("undo_data", Words),
    Column("undone_by", Words),
    Column("batch", Words, index=True),
    Column("origin", Words),
    Column("created", Moment, nullable=False, default=now),
)

approval_answers = Table(
    "approval_answers",
    metadata,
    Column("call", Words, primary_key=True),
    Column("epoch", Words, primary_key=True),
    Column("task", Words, nullable=False),
    Column("answer", Words, nullable=False),
)

spending = Table(
    "spending",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("day", Words, nullable=False, index=True),
    Column("task", Words, nullable=False),
    Column("model", Words, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("cost", Float, nullable=False),
    Column("estimated", Boolean, nullable=False),
)

# Running sums of `spending`, so that checking a limit costs the same however long the task.
totals = Table(
    "totals",
    metadata,
    Column("account", Words, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
    Column("cost", Float, nullable=False),
)

exchanges = Table(
    "exchanges",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("time", Moment, nullable=False, index=True),
    Column("task", Words, nullable=False, index=True),
    Column("occasion", Words, nullable=False),
    Column("model", Words, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("cost", Float, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("summary", Words, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)

# One row. `compacted` is the count of erasures when the database's files were last rewritten.
erasure_clock = Table(
    "erasure_clock",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("erasures", BigInteger, nullable=False),
    Column("by_owner", BigInteger, nullable=False),
    Column("compacted", BigInteger, nullable=False),
)

bodies = Table(
    "bodies",
    metadata,
    Column("name", Words, primary_key=True),
    Column("display_name", Words, nullable=False),
    Column("role", Words, nullable=False),
    Column("token_hash", Words, nullable=False, unique=True),
    Column("tools", Words),
    Column("tools_digest", Words),
    Column("last_used", Moment, index=True),
    Column("traits", JSON),
)

# One row, advanced with each change to what bodies offer, so that workers can keep a copy.
fleet_clock = Table(
    "fleet_clock",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("body", Words, primary_key=True),
    Column("id", Words, primary_key=True),
    Column("frame", Words, nullable=False),
    Column("acknowledged", Boolean, nullable=False, default=False),
    Column("undelivered", Words),
    Column("created", Moment, nullable=False, default=now),
    Index("ix_outbox_unsent", "body", "acknowledged"),
)

rules = Table(
    "rules",
    metadata,
    Column("id", Words, primary_key=True),
    Column("tool", Words, nullable=False, index=True),
    Column("like", Words, nullable=False),
    Column("created", Moment, nullable=False, default=now),
)

grants = Table(
    "grants",
    metadata,
    Column("job", Words, primary_key=True),
    Column("body", Words, primary_key=True),
    Column("name", Words, primary_key=True),
    Column("created", Moment, nullable=False, default=now),
)
