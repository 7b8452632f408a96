"""Browsers' sessions, and the one-time links that open them. Only hashes are stored."""

import hmac
from datetime import timedelta
from typing import Literal

from sqlalchemy import Column, ColumnElement, Table, delete, insert, select

from vagus.settings import new_token
from vagus.store.database import Database
from vagus.store.tables import Moment, Words, metadata, now

Kind = Literal["link", "session"]

LIFETIMES: dict[Kind, timedelta] = {"link": timedelta(minutes=10), "session": timedelta(days=90)}

sessions = Table(
    "sessions",
    metadata,
    Column("secret_hash", Words, primary_key=True),
    Column("kind", Words, nullable=False),
    Column("expires", Moment, nullable=False),
)


class Sessions:
    """The hashes are keyed by the owner's token, so a new token signs every browser out."""

    def __init__(self, database: Database, owner_token: str) -> None:
        self._db = database
        self._key = owner_token.encode()

    async def issue(self, kind: Kind) -> str:
        secret = new_token()
        entry = {"secret_hash": self.hash(secret), "kind": kind, "expires": now() + LIFETIMES[kind]}
        expired = delete(sessions).where(sessions.c.expires <= now())
        await self._db.write(expired, insert(sessions).values(entry))
        return secret

    async def is_open(self, session: str) -> bool:
        return bool(await self._db.row(select(sessions).where(self._live("session", session))))

    async def spend(self, kind: Kind, secret: str) -> bool:
        """Of several who try the same secret at once, it is true for one."""
        return bool(await self._db.write(delete(sessions).where(self._live(kind, secret))))

    async def end_all(self) -> None:
        await self._db.write(delete(sessions))

    def page_key(self, session: str) -> str:
        """What the page keeps beside its cookie. Its last part, alone, opens only files."""
        return ".".join(self.hash(f"{use} {session}")[:32] for use in ("all", "files"))

    def hash(self, secret: str) -> str:
        return hmac.new(self._key, secret.encode(errors="replace"), "sha256").hexdigest()

    def _live(self, kind: Kind, secret: str) -> ColumnElement[bool]:
        is_this = (sessions.c.secret_hash == self.hash(secret)) & (sessions.c.kind == kind)
        return is_this & (sessions.c.expires > now())
