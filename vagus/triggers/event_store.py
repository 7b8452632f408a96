"""Events, the rules that each has matched, and the tasks that wait for one."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Index,
    Row,
    Select,
    Table,
    delete,
    literal,
    select,
    update,
)

from vagus.core.base import Value
from vagus.core.events import Event, EventPattern
from vagus.store.database import Database
from vagus.store.tables import Moment, Serial, Words, metadata, tasks

READ_AT_ONCE = 1_000

events = Table(
    "events",
    metadata,
    Column("serial", Serial, primary_key=True),
    Column("source", Words, nullable=False),
    Column("id", Words, nullable=False),
    Column("name", Words, nullable=False),
    Column("content", Words, nullable=False),
    Column("received", Moment, nullable=False, index=True),
    Index("ix_events_once", "source", "id", unique=True),
    Index("ix_events_of_a_kind", "source", "name", "received"),
)

hits = Table(
    "event_hits",
    metadata,
    Column("rule", Words, primary_key=True),
    Column("event", BigInteger, primary_key=True),
    Column("task", Words),
    Index("ix_event_hits_of_a_task", "rule", "task"),
)

waits = Table(
    "event_waits",
    metadata,
    Column("call", Words, primary_key=True),
    Column("task", Words, nullable=False, index=True),
    Column("source", Words, nullable=False),
    Column("name", Words, nullable=False),
    Column("pattern", JSON, nullable=False),
    Column("deadline", Moment, nullable=False),
    Column("event", Words),
    Index("ix_event_waits_pattern", "source", "name"),
)


class EventWait(Value):
    call: str
    task: str
    pattern: EventPattern
    deadline: datetime
    event: Event | None = None


def _wait(row: Row[Any]) -> EventWait:
    event = Event.model_validate_json(row.event) if row.event else None
    return EventWait.model_validate(row._asdict() | {"event": event})


class Events:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, event: Event, rules: Collection[str]) -> Event:
        """Store it with the rules that it matches. A repeated id gives the first of that id."""
        this = (events.c.source == event.source, events.c.id == event.id)
        if known := await self._read(select(events).where(*this)):
            return next(iter(known.values()))
        values = event.model_dump(include={"source", "id", "name", "received"})
        stored = self._db.insert(events).values(content=event.model_dump_json(), **values)
        matched = (
            self._db.insert(hits)
            .from_select(["rule", "event"], select(literal(rule), events.c.serial).where(*this))
            .on_conflict_do_nothing()
            for rule in rules
        )
        await self._db.write(stored.on_conflict_do_nothing(), *matched)
        return event

    async def newest(self, limit: int, source: str | None = None) -> list[Event]:
        query = select(events).order_by(events.c.serial.desc()).limit(limit)
        found = await self._read(query.where(events.c.source == source) if source else query)
        return list(found.values())

    async def since(self, pattern: EventPattern, moment: datetime) -> list[Event]:
        query = select(events).where(
            events.c.source == pattern.source,
            events.c.name == pattern.event,
            events.c.received >= moment,
        )
        found = await self._read(query.order_by(events.c.serial.desc()).limit(READ_AT_ONCE))
        return [event for event in reversed(found.values()) if pattern.matches(event)]

    async def hits_of(self, rule: str, task: str | None = None) -> dict[int, Event]:
        """By serial, oldest first: those that were handed to this task, or else to none yet."""
        query = select(events).join(hits, hits.c.event == events.c.serial)
        query = query.where(hits.c.rule == rule, hits.c.task == task)
        return await self._read(query.order_by(events.c.serial).limit(READ_AT_ONCE))

    async def start_waiting(self, wait: EventWait) -> None:
        statement = self._db.insert(waits).values(
            call=wait.call,
            task=wait.task,
            source=wait.pattern.source,
            name=wait.pattern.event,
            pattern=wait.pattern.model_dump(mode="json"),
            deadline=wait.deadline,
        )
        await self._db.write(statement.on_conflict_do_nothing())

    async def wait(self, call: str) -> EventWait | None:
        row = await self._db.row(select(waits).where(waits.c.call == call))
        return _wait(row) if row else None

    async def waits_of(self, task: str) -> list[EventWait]:
        return list(map(_wait, await self._db.rows(select(waits).where(waits.c.task == task))))

    async def waits_for(self, event: Event) -> list[EventWait]:
        """Those that it ends, or has ended already."""
        query = select(waits).where(
            waits.c.source == event.source,
            waits.c.name == event.name,
            waits.c.deadline >= event.received,
            waits.c.event.is_(None) | (waits.c.event == event.model_dump_json()),
        )
        return [w for w in map(_wait, await self._db.rows(query)) if w.pattern.matches(event)]

    async def open_tasks_that_had_one(self) -> list[str]:
        query = select(tasks.c.id).join(waits, waits.c.task == tasks.c.id).distinct()
        query = query.where(~tasks.c.ended, waits.c.event.isnot(None))
        return [row.id for row in await self._db.rows(query)]

    async def end_wait(self, call: str, event: Event) -> None:
        still_open = update(waits).where(waits.c.call == call, waits.c.event.is_(None))
        await self._db.write(still_open.values(event=event.model_dump_json()))

    async def prune(self, cutoff: datetime) -> None:
        """An event that a rule has yet to act on stays."""
        is_open = hits.c.task.in_(select(tasks.c.id).where(~tasks.c.ended))
        unheard = select(hits.c.event).where(hits.c.task.is_(None) | is_open)
        await self._db.write(
            delete(events).where(events.c.received < cutoff, events.c.serial.not_in(unheard)),
            delete(hits).where(hits.c.event.not_in(select(events.c.serial))),
            delete(waits).where(waits.c.task.not_in(select(tasks.c.id))),
        )

    async def _read(self, query: Select[Any]) -> dict[int, Event]:
        found = await self._db.rows(query)
        return {row.serial: Event.model_validate_json(row.content) for row in found}
