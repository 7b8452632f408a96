"""The table of standing instructions."""

from collections.abc import Collection

from sqlalchemy import JSON, Column, Executable, Table, bindparam, delete, insert, select

from vagus.instructions.types import Instruction
from vagus.store.database import Database
from vagus.store.tables import Moment, Words, metadata

instructions = Table(
    "instructions",
    metadata,
    Column("id", Words, primary_key=True),
    Column("agent", Words, nullable=False, index=True),
    Column("text", Words, nullable=False),
    Column("said_in", JSON, nullable=False),
    Column("created", Moment, nullable=False),
)

_OF_AGENT = (
    select(instructions)
    .where(instructions.c.agent == bindparam("agent"))
    .order_by(instructions.c.created, instructions.c.id)
)
_BY_ID = select(instructions).where(instructions.c.id == bindparam("id"))


def deleting(gone: Collection[Instruction]) -> Executable:
    return delete(instructions).where(instructions.c.id.in_([each.id for each in gone]))


class Instructions:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def of(self, agent: str) -> list[Instruction]:
        """Oldest first."""
        found = await self._db.few(_OF_AGENT, agent=agent)
        return [Instruction.model_validate(row._asdict()) for row in found]

    async def get(self, id: str) -> Instruction | None:
        row = await self._db.row(_BY_ID, id=id)
        return Instruction.model_validate(row._asdict()) if row else None

    async def save(self, new: Instruction) -> None:
        await self._db.write(deleting([new]), insert(instructions).values(new.model_dump()))

    async def remove(self, old: Instruction) -> None:
        await self._db.write(deleting([old]))
