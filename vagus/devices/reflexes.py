"""What bodies' reflexes have done, as the bodies summed it up."""

from datetime import datetime

from sqlalchemy import Column, Index, Integer, Table, delete, select

from vagus.core.avatars import ReflexEvent
from vagus.sdk.protocol import Reflexed
from vagus.store.database import Database
from vagus.store.tables import Moment, Words, effects, metadata, now

reflex_events = Table(
    "reflex_events",
    metadata,
    Column("body", Words, primary_key=True),
    Column("id", Words, primary_key=True),
    Column("reflex", Words, nullable=False),
    Column("text", Words, nullable=False),
    Column("count", Integer, nullable=False),
    Column("task", Words, index=True),
    Column("time", Moment, nullable=False),
    Index("ix_reflex_events_in_order", "body", "time"),
)


class Reflexes:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def record(self, body: str, summary: Reflexed) -> None:
        task = select(effects.c.task).where(effects.c.call == summary.call, effects.c.body == body)
        statement = self._db.insert(reflex_events).values(
            body=body,
            task=task.scalar_subquery() if summary.call else None,
            time=min(summary.time, now()),
            **summary.model_dump(include={"id", "reflex", "text", "count"}),
        )
        await self._db.write(statement.on_conflict_do_nothing())

    async def newest(
        self, limit: int, body: str | None = None, task: str | None = None
    ) -> list[ReflexEvent]:
        query = select(reflex_events).order_by(reflex_events.c.time.desc()).limit(limit)
        if body:
            query = query.where(reflex_events.c.body == body)
        if task:
            query = query.where(reflex_events.c.task == task)
        return [ReflexEvent.model_validate(row._asdict()) for row in await self._db.rows(query)]

    async def prune(self, cutoff: datetime) -> None:
        await self._db.write(delete(reflex_events).where(reflex_events.c.time < cutoff))
