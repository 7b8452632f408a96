"""Reading and changing memories. One that is forgotten stays as a row with no words."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, delete, func, insert, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from vagus.core.base import Value
from vagus.memory.lineage import Entry
from vagus.memory.tables import memories, memory_clock
from vagus.memory.types import Kind, Memory, State, fingerprint
from vagus.store.database import Database
from vagus.store.overtaking import begun_at, require_not_overtaken

# Well under the number of parameters that either database takes.
IDS_AT_ONCE = 5_000

_c = memories.c
_LIVE = _c.state == "live"
_OWNERS = or_(_c.origin.is_(None), _c.accepted)
_INDEXED = (
    *(_c.number, _c.id, _c.kind, _c.state, _c.revision, _c.origin, _c.accepted),
    *(_c.speaker, _c.conversation, _c.file, _c.position, _c.time, _c.terms),
)


class Record(Value):
    memory: Memory
    terms: bytes = b""
    file: str | None = None
    position: int = 0


def memory_of(row: Row[Any]) -> Memory:
    return Memory.model_validate(row._asdict())


def _pieces(ids: Collection[str]) -> list[list[str]]:
    listed = list(ids)
    return [listed[at : at + IDS_AT_ONCE] for at in range(0, len(listed), IDS_AT_ONCE)]


async def next_revision(connection: AsyncConnection) -> int:
    tick = update(memory_clock).values(revision=memory_clock.c.revision + 1)
    return int((await connection.execute(tick.returning(memory_clock.c.revision))).scalar_one())


class Change:
    """One transaction on an agent's memories, with no other writer beside it."""

    def __init__(self, connection: AsyncConnection, agent: str, revision: int) -> None:
        self.connection = connection
        self._agent = agent
        self._revision = revision

    async def _rows(self, *conditions: ColumnElement[bool]) -> Sequence[Row[Any]]:
        query = select(memories).where(_c.agent == self._agent, *conditions)
        return (await self.connection.execute(query)).all()

    async def known(self, ids: Collection[str]) -> dict[str, Row[Any]]:
        return {row.id: row for some in _pieces(ids) for row in await self._rows(_c.id.in_(some))}

    async def passages(self, file: str, state: State = "live") -> set[str]:
        query = select(_c.id, _c.kind, _c.state).where(_c.agent == self._agent, _c.file == file)
        found = await self.connection.execute(query)
        return {row.id for row in found if (row.kind, row.state) == ("document", state)}

    async def withdrawn_passages(self) -> set[str]:
        """The fingerprints of those that were forgotten or corrected."""
        query = select(_c.fingerprint).where(
            _c.agent == self._agent, _c.state.in_(["forgotten", "replaced"]), _c.kind == "document"
        )
        return set(await self.connection.scalars(query))

    async def copies(self, row: Row[Any]) -> Sequence[Row[Any]]:
        """Live memories of the same kind, words and origin, this one included."""
        same = [_c[name] == getattr(row, name) for name in ("kind", "fingerprint", "origin")]
        return await self._rows(_LIVE, *same)

    async def insert(self, records: Sequence[Record], state: State = "live") -> None:
        values = [
            record.memory.model_dump()
            | {
                "agent": self._agent,
                "state": state,
                "revision": self._revision,
                "space": None if state == "live" else "",
                "fingerprint": fingerprint(record.memory.text),
                "terms": record.terms,
                "file": record.file,
                "position": record.position,
            }
            for record in records
        ]
        if values:
            await self.connection.execute(insert(memories), values)

    async def move(self, records: Sequence[Record]) -> None:
        """Note where these now stand in their file."""
        which = (_c.agent == self._agent, _c.id == bindparam("which"))
        values = [
            {
                "which": r.memory.id,
                "file": r.file,
                "source": r.memory.source,
                "position": r.position,
            }
            for r in records
        ]
        if values:
            moving = update(memories).where(*which).values(revision=self._revision)
            await self.connection.execute(moving, values)

    async def drop(self, ids: Collection[str]) -> list[int]:
        """Only to make way for new rows with these ids. Returns the old numbers."""
        numbers: list[int] = []
        for some in _pieces(ids):
            dropping = delete(memories).where(_c.agent == self._agent, _c.id.in_(some))
            numbers += await self.connection.scalars(dropping.returning(_c.number))
        return numbers

    async def retire(self, ids: Collection[str], state: str) -> list[int]:
        """Take these out of recall, and return their numbers. Only `replaced` keeps the words."""
        erased = {} if state == "replaced" else {"text": "", "source": None}
        return await self._set(ids, state=state, space="", terms=b"", **erased)

    async def note_successor(self, ids: Collection[str], successor: str) -> None:
        await self._set(ids, replaced_by=successor)

    async def accept(self, ids: Collection[str]) -> None:
        await self._set(ids, accepted=True)

    async def _set(self, ids: Collection[str], **values: object) -> list[int]:
        numbers: list[int] = []
        for some in _pieces(ids):
            which = (_c.agent == self._agent, _c.id.in_(some), _c.state != "forgotten")
            setting = update(memories).where(*which).values(revision=self._revision, **values)
            numbers += await self.connection.scalars(setting.returning(_c.number))
        return numbers


class Memories:
    def __init__(self, database: Database) -> None:
        self._db = database

    @asynccontextmanager
    async def change(self, agent: str) -> AsyncIterator[Change]:
        async with self._db.engine.begin() as connection:
            revision = await next_revision(connection)
            await connection.run_sync(require_not_overtaken, begun_at.get())
            yield Change(connection, agent, revision)

    async def has_any(self, agent: str, kinds: Collection[Kind]) -> bool:
        query = select(_c.number).where(_c.agent == agent, _LIVE, _c.kind.in_(kinds))
        return await self._db.row(query.limit(1)) is not None

    async def changed_since(self, agent: str, revision: int) -> Sequence[Row[Any]]:
        query = select(*_INDEXED).where(_c.agent == agent, _c.revision > revision)
        return await self._db.rows(query)

    async def numbered(self, numbers: Sequence[int]) -> dict[int, Memory]:
        rows = await self._db.rows(select(memories).where(_c.number.in_(numbers)))
        return {row.number: memory_of(row) for row in rows if row.state == "live"}

    async def entries(self, agent: str) -> dict[str, Entry]:
        """All that have words."""
        shown = (column for column in _c if column.name != "terms")
        query = select(*shown).where(_c.agent == agent, _c.state.in_(["live", "replaced"]))
        rows = await self._db.rows(query.order_by(_c.number))
        return await asyncio.to_thread(
            lambda: {
                row.id: Entry(memory_of(row), row.file, row.replaced_by, row.state == "live")
                for row in rows
            }
        )

    async def get(self, agent: str, id: str) -> Memory | None:
        """A replaced one too."""
        row = await self._db.row(select(memories).where(_c.agent == agent, _c.id == id))
        return memory_of(row) if row and row.text else None

    async def withdrawn(self, agent: str, ids: Collection[str]) -> set[str]:
        query = select(_c.id, _c.state).where(_c.agent == agent, _c.id.in_(ids))
        return {row.id for row in await self._db.rows(query) if row.state != "live"}

    async def latest(
        self, agent: str, kinds: Collection[Kind], limit: int, *, guests: bool, state: State
    ) -> list[Memory]:
        query = select(memories).where(_c.agent == agent, _c.state == state, _c.kind.in_(kinds))
        query = query if guests else query.where(_OWNERS)
        rows = await self._db.rows(query.order_by(_c.time.desc(), _c.number.desc()).limit(limit))
        return [memory_of(row) for row in rows]

    async def latest_from(
        self, agent: str, kinds: Collection[Kind], limit: int, body: str, guest: str
    ) -> list[Memory]:
        query = select(memories).where(_c.agent == agent, _c.state == "live", _c.kind.in_(kinds))
        query = query.where(_c.origin == body, _c.speaker == guest).order_by(_c.time.desc())
        return [memory_of(row) for row in await self._db.rows(query.limit(limit))]

    async def sample(self, agent: str, kinds: Collection[Kind], count: int) -> list[Memory]:
        query = select(_c.number).where(_c.agent == agent, _LIVE, _OWNERS, _c.kind.in_(kinds))
        rows = await self._db.rows(query.order_by(func.random()).limit(count))
        return list((await self.numbered([row.number for row in rows])).values())

    async def page(self, agent: str, after: int, limit: int) -> dict[int, Memory]:
        """Live memories by number, in the order that they were stored."""
        # Filtered here, so that the database walks its key and sorts nothing.
        found: dict[int, Memory] = {}
        while not found:
            query = select(memories).where(_c.number > after).order_by(_c.number).limit(limit)
            if not (rows := await self._db.rows(query)):
                break
            found = {r.number: memory_of(r) for r in rows if (r.agent, r.state) == (agent, "live")}
            after = rows[-1].number
        return found

    async def documents(self, agent: str) -> list[str]:
        query = select(_c.file).where(_c.agent == agent, _LIVE, _c.kind == "document")
        return sorted(row.file for row in await self._db.rows(query.distinct()) if row.file)

    async def count(self, agent: str) -> int:
        query = select(func.count()).where(_c.agent == agent, _LIVE)
        return int((await self._db.rows(query))[0][0])
