"""Paired bodies, with the tools that each last offered."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import bindparam, delete, literal, select, update

from vagus.core.avatars import Traits
from vagus.core.base import Value, digest
from vagus.core.events import EventKind
from vagus.core.tools import Role, ToolSpec
from vagus.core.views import Pairing
from vagus.devices.tables import revoked_bodies
from vagus.devices.types import RevokedBody
from vagus.store.database import Database
from vagus.store.tables import Moment, bodies, fleet_clock, now, outbox

_TOOLS: TypeAdapter[tuple[ToolSpec, ...]] = TypeAdapter(tuple[ToolSpec, ...])
_LISTED = [column for column in bodies.c if column.name != "tools"]
_KEPT = [column.name for column in revoked_bodies.c if column.name in bodies.c]
_TICK = update(fleet_clock).values(revision=fleet_clock.c.revision + 1)
_REVISION = select(fleet_clock.c.revision)
_NAMED = select(*_LISTED).where(bodies.c.name == bindparam("name"))
_USED_LATELY = (
    select(bodies.c.name)
    .where(bodies.c.last_used.isnot(None))
    .order_by(bodies.c.last_used.desc())
    .limit(bindparam("count"))
)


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


@dataclass(frozen=True, eq=False)
class Fleet:
    """Every paired body, by name. Their `last_used` may be old."""

    revision: int
    bodies: Mapping[str, PairedBody]
    tools: Mapping[str, tuple[ToolSpec, ...]]


def hash_token(token: str) -> str:
    # Tokens are 256 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Bodies:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._tools: dict[str, tuple[str | None, tuple[ToolSpec, ...]]] = {}
        self._fleet: Fleet | None = None

    async def pair(self, pairing: Pairing, token: str) -> None:
        """A name that is revoked stays so, and has this token once it is restored."""
        values = {
            "display_name": pairing.display_name or pairing.name,
            "role": pairing.role,
            "token_hash": hash_token(token),
        }
        held = update(revoked_bodies).where(revoked_bodies.c.name == pairing.name)
        if await self._db.write(held.values(values)):
            return
        statement = self._db.insert(bodies).values(name=pairing.name, **values)
        entry = statement.on_conflict_do_update(index_elements=["name"], set_=values)
        await self._db.write(_TICK, entry)

    async def revoke(self, name: str) -> bool:
        # Its unsent messages go too: a device paired later under this name is another device.
        forget = delete(outbox).where(outbox.c.body == name)
        removal = delete(bodies).where(bodies.c.name == name)
        row = select(*bodies.c[*_KEPT], literal(now(), Moment)).where(bodies.c.name == name)
        keep = self._db.insert(revoked_bodies).from_select([*_KEPT, "revoked"], row)
        return bool(await self._db.write(_TICK, forget, keep.on_conflict_do_nothing(), removal))

    async def restore(self, name: str) -> bool:
        named = revoked_bodies.c.name == name
        row = select(*revoked_bodies.c[*_KEPT]).where(named)
        back = self._db.insert(bodies).from_select(_KEPT, row).on_conflict_do_nothing()
        return bool(await self._db.write(_TICK, back, delete(revoked_bodies).where(named)))

    async def forget_revoked(self, name: str) -> bool:
        return bool(
            await self._db.write(delete(revoked_bodies).where(revoked_bodies.c.name == name))
        )

    async def revoked(self) -> list[RevokedBody]:
        listed = select(*revoked_bodies.c[*RevokedBody.model_fields]).order_by("name")
        return [RevokedBody.model_validate(row._asdict()) for row in await self._db.rows(listed)]

    async def by_token(self, token: str) -> PairedBody | None:
        row = await self._db.row(select(*_LISTED).where(bodies.c.token_hash == hash_token(token)))
        return PairedBody.model_validate(row._asdict()) if row else None

    async def token_hashes(self) -> set[str]:
        return {row.token_hash for row in await self._db.rows(select(bodies.c.token_hash))}

    async def get(self, name: str) -> PairedBody | None:
        row = await self._db.row(_NAMED, name=name)
        return PairedBody.model_validate(row._asdict()) if row else None

    async def all(self) -> list[PairedBody]:
        found = await self._db.rows(select(*_LISTED).order_by(bodies.c.name))
        return [PairedBody.model_validate(row._asdict()) for row in found]

    async def fleet(self) -> Fleet:
        """The same object until something in it has changed."""
        ((revision,),) = await self._db.few(_REVISION)
        if self._fleet is None or self._fleet.revision != revision:
            paired = {body.name: body for body in await self.all()}
            tools = {name: await self.tools(body) for name, body in paired.items()}
            self._fleet = Fleet(revision, paired, tools)
        return self._fleet

    async def used_lately(self, count: int) -> list[str]:
        """Latest first."""
        return [row.name for row in await self._db.few(_USED_LATELY, count=count)]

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
        if (body := await self.get(name)) and body.tools_digest != values["tools_digest"]:
            await self._db.write(_TICK, update(bodies).where(bodies.c.name == name).values(values))

    async def set_traits(self, name: str, traits: Traits) -> None:
        stored = traits.model_dump(mode="json")
        change = update(bodies).where(bodies.c.name == name).values(traits=stored)
        await self._db.write(_TICK, change)

    async def mark_used(self, name: str) -> None:
        await self._db.write(update(bodies).where(bodies.c.name == name).values(last_used=now()))
