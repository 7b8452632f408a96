"""The memories that await a vector. It is in the database, so a restart goes on with it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, func, select, update

from vagus.memory.store import next_revision
from vagus.memory.tables import memories
from vagus.memory.vectors import Embedded, Vectors
from vagus.store.database import Database

_c = memories.c
_AWAITS = _c.space.is_(None)


class Backlog:
    def __init__(self, database: Database, vectors: Vectors) -> None:
        self._db = database
        self._vectors = vectors

    def _mark(self, space: str) -> str:
        # Vectors that are kept elsewhere are as good as none.
        return f"{type(self._vectors).__name__}:{space}"

    async def reopen_all_but(self, space_start: str) -> None:
        """Memories embedded by any other model await a vector again."""
        ours = func.substr(_c.space, 1, len(self._mark(space_start))) == self._mark(space_start)
        if await self._db.row(select(_c.space).where(_c.space > "", ~ours).limit(1)):
            async with self._db.engine.begin() as connection:
                await next_revision(connection)
                reopening = update(memories).where(_c.space > "", ~ours).values(space=None)
                await connection.execute(reopening)

    async def newest(self, limit: int) -> Sequence[Row[Any]]:
        """Newest first, so that what was just said does not wait behind a big import."""
        query = select(_c.number, _c.agent, _c.kind, _c.speaker, _c.source, _c.text).where(_AWAITS)
        return await self._db.rows(query.order_by(_c.number.desc()).limit(limit))

    async def settle(self, space: str, numbers: Sequence[int], found: Sequence[Embedded]) -> None:
        """Any that was forgotten meanwhile, or embedded by another process, is passed over."""
        async with self._db.engine.begin() as connection:
            revision = await next_revision(connection)
            marking = update(memories).where(_c.number.in_(numbers), _AWAITS)
            marking = marking.values(space=self._mark(space))
            settled = set(await connection.scalars(marking.returning(_c.number)))
            await self._vectors.remove(connection, list(settled))
            if kept := [one for one in found if one.number in settled]:
                await self._vectors.save(connection, space, revision, kept)

    async def size(self, agent: str) -> int:
        query = select(_c.agent, func.count().label("size")).where(_AWAITS).group_by(_c.agent)
        return sum(row.size for row in await self._db.rows(query) if row.agent == agent)
