"""The routines that agents have kept."""

from sqlalchemy import Column, Table, delete, or_, select

from vagus.store.database import Database
from vagus.store.tables import Moment, Words, metadata, now
from vagus.tasks.learning import Routine

routines = Table(
    "routines",
    metadata,
    Column("id", Words, primary_key=True),
    Column("said", Words, index=True),
    Column("agent", Words, nullable=False, index=True),
    Column("origin", Words),
    Column("content", Words, nullable=False),
    Column("updated", Moment, nullable=False),
)


class Routines:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def keep(self, routine: Routine, said: str | None) -> None:
        """`said` is a second key: that of the words in chat which led to the order."""
        values = {"content": routine.model_dump_json(), "updated": now()}
        values |= {"said": said} if said else {}
        statement = self._db.insert(routines).values(
            id=routine.id, agent=routine.agent, origin=routine.requester.body, **values
        )
        await self._db.write(statement.on_conflict_do_update(index_elements=["id"], set_=values))

    async def find(self, key: str) -> Routine | None:
        query = select(routines.c.content).where(or_(routines.c.id == key, routines.c.said == key))
        row = await self._db.row(query.order_by(routines.c.updated.desc()).limit(1))
        return Routine.model_validate_json(row.content) if row else None

    async def newest(self, agent: str, limit: int) -> list[Routine]:
        query = select(routines.c.content).where(routines.c.agent == agent)
        found = await self._db.rows(query.order_by(routines.c.updated.desc()).limit(limit))
        return [Routine.model_validate_json(row.content) for row in found]

    async def forget(self, routine: str) -> bool:
        return bool(await self._db.write(delete(routines).where(routines.c.id == routine)))

    async def forget_from(self, body: str) -> None:
        await self._db.write(delete(routines).where(routines.c.origin == body))
