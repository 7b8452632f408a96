"""The routines that are kept, and what those that are scripts remember between runs."""

from datetime import datetime

from sqlalchemy import Boolean, Column, Table, delete, false, or_, select

from vagus.core.base import JsonObject, Value
from vagus.core.transcript import RoutineRun
from vagus.store.database import Database
from vagus.store.tables import Moment, Words, metadata, now
from vagus.tasks.learning import Routine
from vagus.triggers.store import triggers

routines = Table(
    "routines",
    metadata,
    Column("id", Words, primary_key=True),
    Column("said", Words, index=True),
    Column("agent", Words, nullable=False, index=True),
    Column("origin", Words),
    Column("content", Words, nullable=False),
    Column("updated", Moment, nullable=False),
    Column("is_script", Boolean, nullable=False, server_default=false()),
)

states = Table(
    "routine_states",
    metadata,
    Column("routine", Words, primary_key=True),
    Column("trigger", Words, primary_key=True),
    Column("arguments", Words, primary_key=True),
    Column("content", Words, nullable=False),
    Column("updated", Moment, nullable=False),
)


class State(Value):
    data: JsonObject = {}
    outside: bool = False
    private: bool = False


def _key(run: RoutineRun) -> dict[str, str]:
    return {"routine": run.name, "trigger": run.trigger, "arguments": run.arguments}


class Routines:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def keep(self, routine: Routine, said: str | None = None) -> None:
        """`said` is a second key: that of the words in chat which led to the order."""
        values = {"agent": routine.agent, "content": routine.model_dump_json(), "updated": now()}
        values |= {"said": said} if said else {}
        statement = self._db.insert(routines).values(
            id=routine.id, origin=routine.requester.body, is_script=bool(routine.code), **values
        )
        await self._db.write(statement.on_conflict_do_update(index_elements=["id"], set_=values))

    async def get(self, routine: str) -> Routine | None:
        row = await self._db.row(select(routines.c.content).where(routines.c.id == routine))
        return Routine.model_validate_json(row.content) if row else None

    async def saved_at(self, routine: str) -> datetime | None:
        row = await self._db.row(select(routines.c.updated).where(routines.c.id == routine))
        return row.updated if row else None

    async def find(self, key: str) -> Routine | None:
        """The one that was learnt for an order."""
        is_its = or_(routines.c.id == key, routines.c.said == key)
        query = select(routines.c.content).where(is_its, ~routines.c.is_script)
        row = await self._db.row(query.order_by(routines.c.updated.desc()).limit(1))
        return Routine.model_validate_json(row.content) if row else None

    async def newest(self, agent: str, limit: int) -> list[Routine]:
        """Of those that were learnt."""
        query = select(routines.c.content).where(routines.c.agent == agent, ~routines.c.is_script)
        found = await self._db.rows(query.order_by(routines.c.updated.desc()).limit(limit))
        return [Routine.model_validate_json(row.content) for row in found]

    async def scripts(self) -> list[Routine]:
        query = select(routines.c.content).where(routines.c.is_script).order_by(routines.c.id)
        return [Routine.model_validate_json(row.content) for row in await self._db.rows(query)]

    async def forget(self, routine: str) -> None:
        await self._db.write(
            delete(states).where(states.c.routine == routine),
            delete(routines).where(routines.c.id == routine),
        )

    async def forget_from(self, body: str) -> None:
        await self._db.write(delete(routines).where(routines.c.origin == body))

    async def state(self, run: RoutineRun) -> State:
        row = await self._db.row(select(states.c.content).filter_by(**_key(run)))
        return State.model_validate_json(row.content) if row else State()

    async def keep_state(self, run: RoutineRun, state: State) -> None:
        values = {"content": state.model_dump_json(), "updated": now()}
        entry = self._db.insert(states).values(**_key(run), **values)
        await self._db.write(
            entry.on_conflict_do_update(index_elements=list(_key(run)), set_=values)
        )

    async def forget_states_of(self, trigger: str) -> None:
        await self._db.write(delete(states).where(states.c.trigger == trigger))

    async def prune(self, cutoff: datetime) -> None:
        """A trigger's state lasts as long as the trigger does."""
        is_unused = states.c.trigger.not_in(select(triggers.c.id)) & (states.c.updated < cutoff)
        await self._db.write(delete(states).where(is_unused))
