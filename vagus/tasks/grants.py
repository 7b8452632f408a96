"""What an approval has opened for the rest of one job, such as a folder or the screen."""

from collections.abc import Iterable

from sqlalchemy import select

from vagus.store.database import Database
from vagus.store.tables import grants

# In the place of a body's name, for the tools that an order's workers are allowed.
_WORKERS = "(workers)"


class Grants:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, job: str, body: str, names: Iterable[str]) -> None:
        for name in names:
            row = {"job": job, "body": body, "name": name}
            await self._db.write(self._db.insert(grants).values(row).on_conflict_do_nothing())

    async def at(self, job: str, body: str) -> tuple[str, ...]:
        query = select(grants.c.name).where(grants.c.job == job, grants.c.body == body)
        return tuple(row.name for row in await self._db.rows(query))

    async def add_for_workers(self, id: str, tool: str) -> None:
        await self.add(id, _WORKERS, [tool])

    async def of_workers(self, id: str) -> tuple[str, ...]:
        return await self.at(id, _WORKERS)
