"""Webhooks, each with a token that opens nothing else."""

from sqlalchemy import Column, Table, delete, select

from vagus.devices.store import hash_token
from vagus.store.database import Database
from vagus.store.tables import Words, metadata

webhooks = Table(
    "webhooks",
    metadata,
    Column("name", Words, primary_key=True),
    Column("token_hash", Words, nullable=False),
)


class Webhooks:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def set(self, name: str, token: str) -> None:
        values = {"token_hash": hash_token(token)}
        statement = self._db.insert(webhooks).values(name=name, **values)
        await self._db.write(statement.on_conflict_do_update(index_elements=["name"], set_=values))

    async def admits(self, name: str, token: str) -> bool:
        query = select(webhooks.c.name).where(
            webhooks.c.name == name, webhooks.c.token_hash == hash_token(token)
        )
        return bool(await self._db.row(query))

    async def names(self) -> list[str]:
        found = await self._db.rows(select(webhooks.c.name).order_by(webhooks.c.name))
        return [row.name for row in found]

    async def remove(self, name: str) -> bool:
        return bool(await self._db.write(delete(webhooks).where(webhooks.c.name == name)))
