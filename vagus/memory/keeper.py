"""The rules for changing memories: nothing twice, and nothing forgotten comes back."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

from sqlalchemy import Row
from sqlalchemy.ext.asyncio import AsyncConnection

from vagus.errors import NotFoundError
from vagus.memory.store import Change, Memories, Record, memory_of
from vagus.memory.terms import packed_terms
from vagus.memory.types import MAX_MEMORY_CHARACTERS, Memory, State, title_of

CORRECTION = "fix-"
"""How the id of a memory in the owner's own words begins."""

RemoveVectors = Callable[[AsyncConnection, Sequence[int]], Awaitable[None]]


class Keeper:
    def __init__(
        self, store: Memories, redact: Callable[[str], str], remove_vectors: RemoveVectors
    ) -> None:
        self._store = store
        self._redact = redact
        self._remove_vectors = remove_vectors

    async def records(self, memories: Sequence[Memory]) -> list[Record]:
        def record(memory: Memory) -> Record:
            text = self._redact(memory.text)[:MAX_MEMORY_CHARACTERS]
            clean = memory.but(text=text.replace("\0", "\ufffd").encode(errors="replace").decode())
            title = title_of(clean.source) if clean.kind == "document" else ""
            return Record(memory=clean, terms=packed_terms(clean.text, title))

        return await asyncio.to_thread(lambda: [record(memory) for memory in memories])

    async def add(self, agent: str, memories: Sequence[Memory]) -> None:
        records = await self.records(memories)
        async with self._store.change(agent) as change:
            await self._add(change, records)

    async def _add(self, change: Change, records: Sequence[Record]) -> None:
        known = await change.known({i for r in records for i in (r.memory.id, *r.memory.evidence)})
        withdrawn = {id for id, row in known.items() if row.state != "live"}
        fresh: dict[str, Record] = {}
        for record in records:
            memory = record.memory
            # A fact drawn again from turns that were withdrawn would bring them back.
            baseless = memory.evidence and withdrawn.issuperset(memory.evidence)
            if memory.id not in known and memory.text.strip() and not baseless:
                fresh.setdefault(memory.id, record)
        await change.insert(list(fresh.values()))

    async def replace(self, agent: str, old_id: str, new: Memory) -> None:
        records = await self.records([new])
        async with self._store.change(agent) as change:
            await self._add(change, records)
            known = await change.known([old_id, new.id])
            old, stored = known.get(old_id), known.get(new.id)
            if old and stored and stored.state == "live" and _may_replace(new, old):
                await self._withdraw(change, old, "replaced", keep={new.id, *new.evidence})

    async def correct(self, agent: str, old_id: str, text: str) -> Memory:
        """The owner's own words take the place of a memory."""
        async with self._store.change(agent) as change:
            old = await _require(change, old_id, "live")
            was, new_id = memory_of(old), CORRECTION + secrets.token_hex(6)
            new = was.but(id=new_id, text=text, evidence=(), accepted=was.origin is not None)
            [record] = await self.records([new])
            await self._withdraw(change, old, "replaced")
            await change.insert([record.but(file=old.file, position=old.position)])
            return record.memory

    async def forget(self, agent: str, id: str) -> None:
        async with self._store.change(agent) as change:
            row = await _require(change, id, "live", "replaced", "forgotten")
            await self._withdraw(change, row, "forgotten")

    async def retract(self, agent: str, memory: Memory) -> None:
        async with self._store.change(agent) as change:
            known = await change.known([memory.id, *memory.evidence])
            await self.retire(change, [id for id in known if known[id].state == "live"], "replaced")

    async def accept(self, agent: str, id: str) -> None:
        async with self._store.change(agent) as change:
            if (await _require(change, id, "live")).origin:
                await change.accept([id])

    async def _withdraw(
        self, change: Change, row: Row[Any], state: State, keep: Collection[str] = ()
    ) -> None:
        # The same words said in another turn are another event, but a fact or passage is one.
        copies = () if row.kind == "turn" else await change.copies(row)
        rows = [row, *(copy for copy in copies if not row.origin or copy.speaker == row.speaker)]
        ids = {id for each in rows for id in (each.id, *each.evidence)}.difference(keep)
        known = await change.known(ids)
        awaited = [Memory(id=id, text="", kind="turn") for id in ids - known.keys()]
        await change.insert([Record(memory=memory) for memory in awaited], "forgotten")
        await self.retire(change, [id for id in known if _goes_with(row, known[id])], state)

    async def retire(self, change: Change, ids: Collection[str], state: str) -> None:
        await self._remove_vectors(change.connection, await change.retire(ids, state))

    async def drop(self, change: Change, ids: Collection[str]) -> None:
        await self._remove_vectors(change.connection, await change.drop(ids))


def _may_replace(new: Memory, old: Row[Any]) -> bool:
    """A guest replaces only what they gave, and only until the owner has accepted it."""
    own = (new.origin, new.speaker) == (old.origin, old.speaker) and not old.accepted
    return old.state == "live" and old.id != new.id and (new.origin is None or own)


def _goes_with(row: Row[Any], other: Row[Any]) -> bool:
    """A guest's memory takes along only that guest's, or the turns of that guest's chat."""
    same_chat = other.kind == "turn" and row.conversation == other.conversation
    theirs = row.origin == other.origin and (row.speaker == other.speaker or same_chat)
    return bool(row.origin is None or theirs)


async def _require(change: Change, id: str, *states: State) -> Row[Any]:
    row = (await change.known([id])).get(id)
    if row is None or row.state not in states:
        raise NotFoundError(f"There is no memory {id}. `vagus memory search` gives their ids.")
    return row
