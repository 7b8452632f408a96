"""Paired bodies, with the tools that each last offered."""

import hashlib
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import delete, select, update

from vagus.domain.avatars import Traits
from vagus.domain.base import Value, digest
from vagus.domain.events import EventKind
from vagus.domain.tools import Role, ToolSpec
from vagus.domain.views import Pairing
from vagus.store.database import Database
from vagus.store.tables import bodies, now, outbox

_TOOLS: TypeAdapter[tuple[ToolSpec, ...]] = TypeAdapter(tuple[ToolSpec, ...])
_LISTED = [column for column in bodies.c if column.name != "tools"]


class PairedBody(Value):
    name: str
    display_name: str
    role: Role
    last_used: datetime | None
    tools_digest: str | None
    """None until it has connected once."""
    traits: Traits | None = None

    @property
    def is_avatar(self) -> bool:
        return bool(self.traits and self.traits.avatar)

    @property
    def event_kinds(self) -> list[EventKind]:
        declared = self.traits.events if self.traits else ()
        return [EventKind(source=self.name, **dict(spec)) for spec in declared]


def hash_token(token: str) -> str:
    # Tokens are 256 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Bodies:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._tools: dict[str, tuple[str | None, tuple[ToolSpec, ...]]] = {}

    async def pair(self, pairing: Pairing, token: str) -> None:
        values = {
            "display_name": pairing.display_name or pairing.name,
            "role": pairing.role,
            "token_hash": hash_token(token),
        }
        statement = self._db.insert(bodies).values(name=pairing.name, **values)
        await self._db.write(statement.on_conflict_do_update(index_elements=["name"], set_=values))

    async def revoke(self, name: str) -> bool:
        # Its unsent messages go too: a device paired later under this name is another device.
        forget = delete(outbox).where(outbox.c.body == name)
        return bool(await self._db.write(forget, delete(bodies).where(bodies.c.name == name)))

    async def by_token(self, token: str) -> PairedBody | None:
        row = await self._db.row(select(*_LISTED).where(bodies.c.token_hash == hash_token(token)))
        return PairedBody.model_validate(row._asdict()) if row else None

    async def get(self, name: str) -> PairedBody | None:
        row = await self._db.row(select(*_LISTED).where(bodies.c.name == name))
        return PairedBody.model_validate(row._asdict()) if row else None

    async def all(self) -> list[PairedBody]:
        found = await self._db.rows(select(*_LISTED).order_by(bodies.c.name))
        return [PairedBody.model_validate(row._asdict()) for row in found]

    async def tools(self, body: PairedBody) -> tuple[ToolSpec, ...]:
        known, tools = self._tools.get(body.name, (None, ()))
        if known != body.tools_digest:
            row = await self._db.row(select(bodies).where(bodies.c.name == body.name))
            tools = _TOOLS.validate_json(row.tools) if row and row.tools else ()
            self._tools[body.name] = (row.tools_digest if row else None, tools)
        return tools

    async def set_tools(self, name: str, tools: tuple[ToolSpec, ...]) -> None:
        stored = _TOOLS.dump_json(tools).decode()
        values = {"tools": stored, "tools_digest": digest(stored)}
        await self._db.write(update(bodies).where(bodies.c.name == name).values(values))

    async def set_traits(self, name: str, traits: Traits) -> None:
        stored = traits.model_dump(mode="json")
        await self._db.write(update(bodies).where(bodies.c.name == name).values(traits=stored))

    async def mark_used(self, name: str) -> None:
        await self._db.write(update(bodies).where(bodies.c.name == name).values(last_used=now()))
