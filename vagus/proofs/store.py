"""The key is in the database, which all of a brain's processes share.

It is not drawn from the owner's token: runs must still replay when that is replaced."""

import secrets

from sqlalchemy import Column, Integer, Table, select

from vagus.proofs.key import Key
from vagus.store.database import Database
from vagus.store.tables import Moment, Words, metadata, now

signing_key = Table(
    "signing_key",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("secret", Words, nullable=False),
    Column("created", Moment, nullable=False),
)


async def stored_key(database: Database) -> Key | None:
    row = await database.row(select(signing_key))
    return Key(row.secret, row.created) if row else None


async def ensure_key(database: Database) -> Key:
    """Of several processes that start together, the first makes it."""
    while not (key := await stored_key(database)):
        fresh = {"id": 1, "secret": secrets.token_hex(32), "created": now()}
        await database.write(database.insert(signing_key).values(fresh).on_conflict_do_nothing())
    return key
