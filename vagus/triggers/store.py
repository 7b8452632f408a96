"""Schedules and event rules. People change `content` and `paused`; workflows, the progress."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    Table,
    delete,
    select,
    update,
)

from vagus.store.database import Database
from vagus.store.tables import Moment, Words, metadata, now
from vagus.triggers.event_store import hits
from vagus.triggers.types import Ending, LastRun, Trigger, TriggerKind

triggers = Table(
    "triggers",
    metadata,
    Column("id", Words, primary_key=True),
    Column("kind", Words, nullable=False),
    Column("source", Words),
    Column("event", Words),
    Column("body", Words),
    Column("player", Words),
    Column("content", JSON, nullable=False),
    Column("paused", Boolean, nullable=False),
    Column("next_run", Moment),
    Column("progress", JSON, nullable=False),
    Column("last_run", Moment, index=True),
    Column("created", Moment, nullable=False, default=now),
    Column("edits", Integer, nullable=False, server_default="0"),
    Index("ix_triggers_pattern", "source", "event"),
)

# The latest run that ended in each way. Those tasks outlast the retention.
runs = Table(
    "trigger_runs",
    metadata,
    Column("trigger", Words, primary_key=True),
    Column("ending", Words, primary_key=True),
    Column("task", Words, nullable=False),
)
_CHANGING = {"paused", "next_run", "progress", "edits"}


def _progress(progress: LastRun) -> dict[str, Any]:
    return {"progress": progress.model_dump(mode="json"), "last_run": progress.last_run}


def _definition(trigger: Trigger) -> dict[str, Any]:
    return {
        "source": trigger.pattern and trigger.pattern.source,
        "event": trigger.pattern and trigger.pattern.event,
        "body": trigger.wish.body,
        "content": trigger.model_dump(mode="json", exclude=_CHANGING),
    }


class Triggers:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, trigger: Trigger) -> None:
        statement = self._db.insert(triggers).values(
            id=trigger.id,
            kind=trigger.kind,
            player=trigger.maker.player,
            **_definition(trigger),
            paused=trigger.paused,
            next_run=trigger.next_run,
            **_progress(trigger.progress),
        )
        await self._db.write(statement.on_conflict_do_nothing())

    async def replace(self, old: Trigger, new: Trigger) -> bool:
        """False if it has been edited or removed since `old` was read."""
        values = _definition(new) | {"edits": old.edits + 1}
        if new.timing != old.timing:
            values["next_run"] = new.next_run
        unchanged = (triggers.c.id == old.id, triggers.c.edits == old.edits)
        return bool(await self._db.write(update(triggers).where(*unchanged).values(values)))

    async def drop_hits(self, trigger: str, serials: list[int]) -> None:
        waiting = (hits.c.rule == trigger, hits.c.task.is_(None), hits.c.event.in_(serials))
        await self._db.write(delete(hits).where(*waiting))

    async def get(self, trigger: str) -> Trigger | None:
        return next(iter(await self._find(triggers.c.id == trigger)), None)

    async def all(self, kind: TriggerKind | None = None) -> list[Trigger]:
        return await (self._find(triggers.c.kind == kind) if kind else self._find())

    async def of_guest(self, body: str, player: str) -> list[Trigger]:
        return await self._find(triggers.c.body == body, triggers.c.player == player)

    async def listening_for(self, source: str, event: str) -> list[Trigger]:
        return await self._find(
            triggers.c.source == source, triggers.c.event == event, ~triggers.c.paused
        )

    async def rules_that_have_run(self) -> list[Trigger]:
        return await self._find(triggers.c.kind == "rule", triggers.c.last_run.isnot(None))

    async def latest_runs(self, trigger: str) -> dict[Ending, str]:
        found = await self._db.rows(select(runs).where(runs.c.trigger == trigger))
        return {row.ending: row.task for row in found}

    async def end_run(self, trigger: str, ending: Ending, task: str) -> None:
        entry = self._db.insert(runs).values(trigger=trigger, ending=ending, task=task)
        await self._db.write(
            entry.on_conflict_do_update(index_elements=["trigger", "ending"], set_={"task": task})
        )

    async def forget_run(self, trigger: str, ending: Ending) -> None:
        await self._db.write(delete(runs).filter_by(trigger=trigger, ending=ending))

    async def advance(self, due: Trigger, progress: LastRun, next_run: datetime | None) -> None:
        """If an edit has set another next run since `due` was read, that one stands."""
        this = update(triggers).where(triggers.c.id == due.id)
        await self._db.write(
            this.values(_progress(progress)),
            this.where(triggers.c.next_run == due.next_run).values(next_run=next_run),
        )

    async def note(self, trigger: str, progress: LastRun) -> None:
        await self._change(trigger, **_progress(progress))

    async def claim(self, trigger: str, progress: LastRun, serials: list[int], task: str) -> None:
        """Hand a rule's waiting events to one task, all at once."""
        await self._db.write(
            update(hits).where(hits.c.rule == trigger, hits.c.event.in_(serials)).values(task=task),
            update(triggers).where(triggers.c.id == trigger).values(_progress(progress)),
        )

    async def release(self, trigger: str, task: str, serials: list[int]) -> None:
        """These events wait for a run again. The task gives up its others too, or a repeat would
        miscount them and release some that it has dealt with."""
        claimed = update(hits).where(hits.c.rule == trigger, hits.c.event.in_(serials))
        await self._db.write(
            claimed.values(task=None), delete(hits).filter_by(rule=trigger, task=task)
        )

    async def pause(self, trigger: str) -> None:
        await self._change(trigger, paused=True)

    async def resume(self, trigger: str, progress: LastRun, next_run: datetime | None) -> None:
        """What fell due or came meanwhile is not made up for."""
        values = {"paused": False, "next_run": next_run, **_progress(progress)}
        await self._db.write(
            delete(hits).where(hits.c.rule == trigger, hits.c.task.is_(None)),
            delete(runs).filter_by(trigger=trigger, ending="broke"),
            update(triggers).where(triggers.c.id == trigger).values(values),
        )

    async def remove(self, trigger: str) -> None:
        """A run that has begun keeps its events."""
        await self._db.write(
            delete(hits).where(hits.c.rule == trigger, hits.c.task.is_(None)),
            delete(runs).where(runs.c.trigger == trigger),
            delete(triggers).where(triggers.c.id == trigger),
        )

    async def prune(self, cutoff: datetime) -> None:
        has_ended = (triggers.c.kind == "schedule") & triggers.c.next_run.is_(None)
        await self._db.write(
            delete(triggers).where(has_ended, triggers.c.last_run < cutoff),
            delete(runs).where(runs.c.trigger.not_in(select(triggers.c.id))),
        )

    async def _change(self, trigger: str, **values: Any) -> None:
        await self._db.write(update(triggers).where(triggers.c.id == trigger).values(values))

    async def _find(self, *conditions: ColumnElement[bool]) -> list[Trigger]:
        found = await self._db.rows(
            select(triggers).where(*conditions).order_by(triggers.c.created)
        )
        return [
            Trigger.model_validate(row.content | {name: getattr(row, name) for name in _CHANGING})
            for row in found
        ]
