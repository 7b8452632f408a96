"""The record of what calls did to the world. A reset does not rewind it."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import delete, func, or_, select, update

from vagus.core.base import one_line
from vagus.core.files import FileChange, FileChanges
from vagus.core.tools import CallStatus
from vagus.core.views import EffectInfo
from vagus.sdk.protocol import Result
from vagus.store.database import Database
from vagus.store.tables import effects, tasks

_CHANGES: TypeAdapter[FileChanges] = TypeAdapter(FileChanges)
# In the place of a body's name, for a built-in tool. This table is the journal of those.
BRAIN = "(brain)"


class Standing(NamedTuple):
    call: str
    body: str
    status: CallStatus | None
    created: datetime
    changes: FileChanges
    reports_changes: bool


class Effects:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def begin(self, effect: EffectInfo) -> bool:
        """Written before the call starts, so no effect goes unrecorded. False for a repeat."""
        entry = self._db.insert(effects).values(effect.model_dump())
        return bool(await self._db.write(entry.on_conflict_do_nothing()))

    async def give_up(self, effect: EffectInfo) -> bool:
        """Journal a call as never to start, which a run that was terminated may yet try.
        False if it has started."""
        result = Result(id=effect.call, status="failed", text="It was not run.", untouched=True)
        values = effect.model_dump() | {"status": "failed", "result": result.model_dump_json()}
        return bool(
            await self._db.write(self._db.insert(effects).values(values).on_conflict_do_nothing())
        )

    async def result(self, call: str) -> Result | None:
        row = await self._db.row(select(effects.c.result).where(effects.c.call == call))
        return Result.model_validate_json(row.result) if row and row.result else None

    async def was_sent(self, call: str) -> bool:
        return bool(await self._db.row(select(effects.c.call).where(effects.c.call == call)))

    async def latest(self, task: str) -> datetime | None:
        row = await self._db.row(select(func.max(effects.c.created)).where(effects.c.task == task))
        return row[0] if row else None

    async def settle(self, result: Result, keep: bool = False) -> None:
        this = effects.c.call == result.id
        if result.status == "needs_approval":
            await self._db.write(delete(effects).where(this))
        else:
            changes = (
                None if result.changes is None else _CHANGES.dump_json(result.changes).decode()
            )
            values = {"status": result.status, "undoable": result.undoable, "changes": changes}
            kept = {"result": result.model_dump_json()} if keep else {}
            await self._db.write(update(effects).where(this).values(values | kept))

    async def settle_undo(self, call: str, result: Result) -> None:
        status = "failed" if result.status == "needs_approval" else result.status
        values = {"undo": status, "note": one_line(result.text, 2_000)}
        await self._db.write(update(effects).where(effects.c.call == call).values(values))

    async def standing(self, family: str) -> list[Standing]:
        """Of an order's tasks, or of a chat, oldest first: all on bodies that were not undone."""
        members = select(tasks.c.id).where(tasks.c.family == family)
        query = select(effects).where(
            or_(effects.c.task == family, effects.c.task.in_(members)),
            effects.c.undo.is_distinct_from("done"),
            effects.c.body != BRAIN,
        )
        return [
            Standing(
                row.call,
                row.body,
                row.status,
                row.created,
                _CHANGES.validate_json(row.changes or "[]"),
                row.changes is not None,
            )
            for row in await self._db.rows(query.order_by(effects.c.created))
        ]

    async def changes(self, family: str, body: str | None = None) -> list[FileChange]:
        """What those did to files, on one body or on all."""
        standing = await self.standing(family)
        return [c for each in standing if body in (None, each.body) for c in each.changes]

    async def between(
        self, members: Collection[str], start: datetime, end: datetime
    ) -> list[EffectInfo]:
        """Newest first. A call that failed and left nothing to undo is no effect."""
        query = select(effects).where(
            effects.c.task.in_(members),
            effects.c.created.between(start, end),
            or_(effects.c.status.is_(None), effects.c.status != "failed", effects.c.undoable),
        )
        found = await self._db.rows(query.order_by(effects.c.created.desc()))
        return [EffectInfo.model_validate(row._asdict()) for row in found]
