"""Each agent's self, its relationships, and the experiences that shaped them."""

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from sqlalchemy import BigInteger, Column, Table, bindparam, delete, select, update

from vagus.core.base import Value
from vagus.core.orders import DEFAULT_AGENT
from vagus.mind.types import (
    Experience,
    Mind,
    Profile,
    Relationship,
    deal_with,
    live_through,
    person_of,
    stranger,
)
from vagus.store.database import Database
from vagus.store.tables import Moment, Serial, Words, metadata

ITSELF = ""

# An agent's Mind under the subject ITSELF, and a Relationship under each person.
minds = Table(
    "minds",
    metadata,
    Column("agent", Words, primary_key=True),
    Column("subject", Words, primary_key=True),
    Column("content", Words, nullable=False),
    Column("revision", BigInteger, nullable=False),
)

experiences = Table(
    "experiences",
    metadata,
    Column("serial", Serial, primary_key=True),
    Column("id", Words, nullable=False, unique=True),
    Column("agent", Words, nullable=False, index=True),
    Column("content", Words, nullable=False),
    Column("time", Moment, nullable=False),
    sqlite_autoincrement=True,
)

_SUBJECT = select(minds).where(
    minds.c.agent == bindparam("agent"), minds.c.subject == bindparam("subject")
)

T = TypeVar("T", bound=Value)


class Minds:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def get(self, agent: str) -> Mind:
        return (await self._read(agent, ITSELF, _newborn(agent)))[0]

    async def all(self) -> list[Mind]:
        """The default agent first."""
        found = await self._db.rows(select(minds).where(minds.c.subject == ITSELF))
        known = {row.agent: Mind.model_validate_json(row.content) for row in found}
        return list(({DEFAULT_AGENT: _newborn(DEFAULT_AGENT)} | known).values())

    async def change(self, agent: str, change: Callable[[Mind], Mind]) -> Mind:
        return await self._change(agent, ITSELF, _newborn(agent), change)

    async def relationship(self, agent: str, person: str) -> Relationship:
        return (await self._read(agent, person, stranger(person)))[0]

    async def relationships(self, agent: str) -> list[Relationship]:
        query = select(minds).where(minds.c.agent == agent, minds.c.subject != ITSELF)
        return [Relationship.model_validate_json(row.content) for row in await self._db.rows(query)]

    async def change_relationship(
        self, agent: str, person: str, change: Callable[[Relationship], Relationship]
    ) -> Relationship:
        return await self._change(agent, person, stranger(person), change)

    async def record(self, experience: Experience) -> None:
        """An experience that is recorded twice changes the agent once."""
        agent = experience.agent
        values = experience.model_dump(include={"id", "agent", "time"})
        entry = self._db.insert(experiences).values(**values, content=experience.model_dump_json())
        if await self._db.write(entry.on_conflict_do_nothing()):
            await self.change(agent, lambda mind: live_through(mind, experience))
            if person := person_of(experience.requester):
                await self.change_relationship(agent, person, lambda r: deal_with(r, experience))

    async def experiences(self, agent: str, after: int, limit: int) -> list[Experience]:
        """The latest of those after the serial `after`, oldest first."""
        query = select(experiences).where(
            experiences.c.agent == agent, experiences.c.serial > after
        )
        found = await self._db.rows(query.order_by(experiences.c.serial.desc()).limit(limit))
        return [Experience.model_validate_json(r.content).but(serial=r.serial) for r in found[::-1]]

    async def prune(self, cutoff: datetime) -> None:
        await self._db.write(delete(experiences).where(experiences.c.time < cutoff))

    async def _read(self, agent: str, subject: str, default: T) -> tuple[T, int]:
        row = await self._db.row(_SUBJECT, agent=agent, subject=subject)
        return (
            (type(default).model_validate_json(row.content), row.revision) if row else (default, 0)
        )

    async def _change(self, agent: str, subject: str, default: T, change: Callable[[T], T]) -> T:
        """Tried again if another worker wrote in between."""
        while True:
            before, revision = await self._read(agent, subject, default)
            after = change(before)
            values = {"content": after.model_dump_json(), "revision": revision + 1}
            first = self._db.insert(minds).values(agent=agent, subject=subject, **values)
            this = (
                minds.c.agent == agent,
                minds.c.subject == subject,
                minds.c.revision == revision,
            )
            later = update(minds).where(*this).values(values)
            if await self._db.write(later if revision else first.on_conflict_do_nothing()):
                return after


def _newborn(agent: str) -> Mind:
    return Mind(profile=Profile(name=agent))
