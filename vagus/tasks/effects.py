"""The record of what calls did to the world. A reset does not rewind it.

An undo is an effect too, with the undo's id in the place of a task's. Taking it back gives the
first effect's task a new effect, which stands where that one stood."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import ColumnElement, delete, func, or_, select, update

from vagus.core.base import Value, one_line
from vagus.core.files import Bulk, FileChange, FileChanges
from vagus.core.tools import CallStatus
from vagus.sdk.protocol import Result
from vagus.store.database import Database
from vagus.store.tables import effects, now, tasks

# In the place of a body's name, for a built-in tool. This table is the journal of those.
BRAIN = "(brain)"

# A call that failed and left nothing to undo is no effect. A command that failed may be.
_HAPPENED = ~effects.c.untouched & or_(
    effects.c.status.is_distinct_from("failed"),
    effects.c.undoable,
    effects.c.kind == "risky",
    effects.c.changes.isnot(None),
)
_NOT_UNDONE = effects.c.undo.is_distinct_from("done")
_IS_UNDO = effects.c.task.is_not_distinct_from(effects.c.batch)


class Effect(Value):
    call: str
    task: str
    """Or a chat's workflow, or an undo."""
    body: str
    summary: str
    undoable: bool
    tool: str = ""
    kind: Literal["write", "risky", "sends"] = "write"
    message: str | None = None
    """The words in a chat that led to it."""
    status: CallStatus | None = None
    untouched: bool = False
    """It changed nothing, or only steered a task."""
    changes: FileChanges | None = None
    bulk: tuple[Bulk, ...] = ()
    undo_data: str | None = None
    """Of a built-in tool."""
    undo: CallStatus | None = None
    note: str = ""
    undone_by: str | None = None
    """The latest try at undoing it."""
    batch: str | None = None
    """The undo that made it."""
    origin: str | None = None
    """The model's call that it takes back, or makes stand again."""
    created: datetime = Field(default_factory=now)

    @property
    def is_undo(self) -> bool:
        return self.task == self.batch

    @property
    def first_call(self) -> str:
        return self.origin or self.call

    @property
    def stands(self) -> bool:
        return self.undo != "done"


class Effects:
    def __init__(self, database: Database) -> None:
        self._db = database

    def _entry(self, effect: Effect, **more: str) -> Any:
        return self._db.insert(effects).values(effect.model_dump() | more).on_conflict_do_nothing()

    async def begin(self, effect: Effect) -> bool:
        """Written before the call starts, so no effect goes unrecorded. False for a repeat."""
        return bool(await self._db.write(self._entry(effect)))

    async def give_up(self, effect: Effect) -> bool:
        """Journal a call as never to start, which a run that was terminated may yet try.
        False if it has started."""
        result = Result(id=effect.call, status="failed", text="It was not run.", untouched=True)
        entry = self._entry(
            effect.but(status="failed", untouched=True), result=result.model_dump_json()
        )
        return bool(await self._db.write(entry))

    async def result(self, call: str) -> Result | None:
        row = await self._db.row(select(effects.c.result).where(effects.c.call == call))
        return Result.model_validate_json(row.result) if row and row.result else None

    async def get(self, call: str) -> Effect | None:
        return next(iter(await self._find(effects.c.call == call)), None)

    async def named(self, calls: Collection[str]) -> list[Effect]:
        return await self._find(effects.c.call.in_(calls))

    async def latest(self, task: str) -> datetime | None:
        row = await self._db.row(select(func.max(effects.c.created)).where(effects.c.task == task))
        return row[0] if row else None

    async def settle(
        self, result: Result, keep: bool = False, undo_data: str | None = None, summary: str = ""
    ) -> None:
        if result.status == "needs_approval":
            await self._db.write(delete(effects).where(effects.c.call == result.id))
        else:
            kept = {"result": result.model_dump_json()} if keep else {}
            if summary:
                kept["summary"] = summary
            await self._db.write(_settled(result, undo_data).values(kept))

    async def begin_undo(self, effect: Effect, attempt: Effect) -> None:
        """An attempt that an earlier undo began is this one's from now on."""
        owner = {"batch": attempt.batch, "task": attempt.task}
        await self._db.write(
            self._entry(attempt),
            _update(attempt.call).values(owner),
            _update(effect.call).values(undone_by=attempt.call),
        )

    async def settle_undo(self, effect: Effect, result: Result, undo_data: str | None) -> None:
        if result.status == "needs_approval":
            result = result.but(status="failed")
        result = result.but(untouched=result.status != "done" and not result.undoable)
        values: dict[str, object] = {"undo": result.status, "note": one_line(result.text, 2_000)}
        if result.status != "done" and result.changes and effect.changes:
            undone = {change.path for change in result.changes}
            values["changes"] = [dict(each) for each in effect.changes if each.path not in undone]
        await self._db.write(_settled(result, undo_data), _update(effect.call).values(values))

    async def leave_undo_open(self, effect: Effect, why: str) -> None:
        await self._db.write(_update(effect.call).values(undo="unknown", note=why))

    async def standing_in(self, family: str) -> list[Effect]:
        """Of an order's tasks, or of a chat, oldest first: all calls that were not undone."""
        members = select(tasks.c.id).where(tasks.c.family == family)
        is_theirs = or_(effects.c.task == family, effects.c.task.in_(members))
        return await self._find(is_theirs, _NOT_UNDONE)

    async def standing_of(self, members: Collection[str]) -> list[Effect]:
        return await self._find(effects.c.task.in_(members), _NOT_UNDONE)

    async def changes(self, family: str, body: str | None = None) -> list[FileChange]:
        """What those did to files, on one body or on all."""
        found = await self.standing_in(family)
        return [c for each in found if body in (None, each.body) for c in each.changes or ()]

    async def of_tasks(self, members: Collection[str]) -> list[Effect]:
        """Oldest first, and undone or not, as with the next three."""
        return await self._find(effects.c.task.in_(members), _HAPPENED)

    async def of_turn(self, message: str) -> list[Effect]:
        return await self._find(effects.c.message == message, _HAPPENED)

    async def of_turns(self, messages: Collection[str]) -> list[Effect]:
        return await self._find(effects.c.message.in_(messages), _HAPPENED)

    async def of_undo(self, batch: str) -> list[Effect]:
        return await self._find(effects.c.batch == batch, _HAPPENED)

    async def has_undo(self, batch: str) -> bool:
        return bool(
            await self._db.row(select(effects.c.call).where(effects.c.batch == batch).limit(1))
        )

    async def tried_by(self, batch: str) -> list[Effect]:
        """Those that this undo was the latest to try."""
        attempts = effects.alias()
        made = select(attempts.c.call).where(attempts.c.batch == batch)
        return await self._find(effects.c.undone_by.in_(made), ~effects.c.untouched)

    async def latest_makers(self, count: int) -> list[tuple[str, str | None]]:
        """The task and the message of what stands, newest first."""
        maker = (effects.c.task, effects.c.message)
        query = select(*maker).where(_HAPPENED, _NOT_UNDONE, ~_IS_UNDO).group_by(*maker)
        found = await self._db.rows(query.order_by(func.max(effects.c.created).desc()).limit(count))
        return [(row.task, row.message) for row in found]

    async def latest_undo(self, origins: Collection[str] | None = None) -> str | None:
        """That stands. With `origins`, one of theirs that can be taken back."""
        query = select(effects.c.batch).where(
            effects.c.batch > "", _IS_UNDO, _NOT_UNDONE, _HAPPENED
        )
        if origins is not None:
            query = query.where(effects.c.origin.in_(origins), effects.c.undoable)
        row = await self._db.row(query.order_by(effects.c.created.desc()).limit(1))
        return row.batch if row else None

    async def _find(self, *conditions: ColumnElement[bool]) -> list[Effect]:
        query = select(effects).where(*conditions).order_by(effects.c.created)
        return [Effect.model_validate(row._asdict()) for row in await self._db.rows(query)]


def _update(call: str) -> Any:
    return update(effects).where(effects.c.call == call)


def _settled(result: Result, undo_data: str | None) -> Any:
    reports_nothing = result.changes == () and not (result.bulk or result.undoable)
    # Only a tool that has an undo is taken to report all that it does.
    is_inferred = reports_nothing and not result.untouched
    untouched = effects.c.undoable | effects.c.untouched if is_inferred else result.untouched
    values = result.model_dump(include={"status", "undoable", "changes", "bulk"})
    return _update(result.id).values(**values, untouched=untouched, undo_data=undo_data)
