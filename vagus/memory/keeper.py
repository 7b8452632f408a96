"""The rules for changing memories: nothing twice, and nothing forgotten comes back."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

from sqlalchemy import Executable, Row
from sqlalchemy.ext.asyncio import AsyncConnection

from vagus.errors import NotFoundError
from vagus.memory.store import Change, Memories, Record, memory_of
from vagus.memory.terms import packed_terms
from vagus.memory.types import MAX_MEMORY_CHARACTERS, Memory, State, goes_with, title_of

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
        memories = [record.memory for record in records]
        known = await change.known({i for m in memories for i in (m.id, *m.evidence, *m.sources)})
        forgotten = {id for id, row in known.items() if row.state == "forgotten"}
        withdrawn = {id for id, row in known.items() if row.state != "live"}
        fresh: dict[str, Record] = {}
        for record in records:
            memory = record.memory
            # A fact drawn again from turns that were withdrawn would bring them back.
            baseless = memory.evidence and withdrawn.issuperset(memory.evidence)
            baseless = baseless or not forgotten.isdisjoint(memory.sources)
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
                await self._withdraw(change, old, new.id, keep={new.id, *new.evidence})

    async def correct(
        self, agent: str, old_id: str, text: str, by_guest: bool, said_in: str | None
    ) -> Memory:
        """A person's own words take the place of a memory."""
        async with self._store.change(agent) as change:
            old = await _require(change, old_id, "live")
            was, new_id = memory_of(old), CORRECTION + secrets.token_hex(6)
            accepted = was.origin is not None and not by_guest
            evidence = (said_in,) if said_in else ()
            new = was.but(id=new_id, text=text, evidence=evidence, sources=(), accepted=accepted)
            [record] = await self.records([new])
            await self._withdraw(change, old, new_id)
            await change.insert([record.but(file=old.file, position=old.position)])
            return record.memory

    async def erase(
        self,
        agent: str,
        gone: Collection[Memory],
        droppable: Collection[str],
        along: Sequence[Executable],
    ) -> None:
        async with self._store.change(agent) as change:
            ids = {memory.id for memory in gone}
            await _bar(change, ids.union(*(memory.evidence for memory in gone)))
            await self.retire(change, ids.difference(droppable), "forgotten")
            await self.retire(change, droppable, "removed")
            for statement in along:
                await change.connection.execute(statement)

    async def retract(self, agent: str, memory: Memory) -> None:
        async with self._store.change(agent) as change:
            known = await change.known([memory.id, *memory.evidence])
            await self.retire(change, [id for id in known if known[id].state == "live"], "replaced")

    async def accept(self, agent: str, id: str) -> None:
        async with self._store.change(agent) as change:
            if (await _require(change, id, "live")).origin:
                await change.accept([id])

    async def _withdraw(
        self, change: Change, row: Row[Any], successor: str, keep: Collection[str] = ()
    ) -> None:
        # The same words said in another turn are another event, but a fact or passage is one.
        copies = () if row.kind == "turn" else await change.copies(row)
        rows = [row, *(copy for copy in copies if not row.origin or copy.speaker == row.speaker)]
        ids = {id for each in rows for id in (each.id, *each.evidence)}.difference(keep)
        known = await _bar(change, ids)
        along = [id for id in known if goes_with(memory_of(row), memory_of(known[id]))]
        await self.retire(change, along, "replaced")
        await change.note_successor([each.id for each in rows if each.id in along], successor)

    async def retire(self, change: Change, ids: Collection[str], state: str) -> None:
        await self._remove_vectors(change.connection, await change.retire(ids, state))

    async def drop(self, change: Change, ids: Collection[str]) -> None:
        await self._remove_vectors(change.connection, await change.drop(ids))


def _may_replace(new: Memory, old: Row[Any]) -> bool:
    """A guest replaces only what they gave, and only until the owner has accepted it."""
    own = (new.origin, new.speaker) == (old.origin, old.speaker) and not old.accepted
    return old.state == "live" and old.id != new.id and (new.origin is None or own)


async def _bar(change: Change, ids: set[str]) -> dict[str, Row[Any]]:
    """Those that have not come yet never may. Gives the others."""
    known = await change.known(ids)
    awaited = [Memory(id=id, text="", kind="turn") for id in ids - known.keys()]
    await change.insert([Record(memory=memory) for memory in awaited], "forgotten")
    return known


def no_such_memory(id: str) -> NotFoundError:
    return NotFoundError(f"There is no memory {id}. `vagus memory search` gives their ids.")


async def _require(change: Change, id: str, *states: State) -> Row[Any]:
    row = (await change.known([id])).get(id)
    if row is None or row.state not in states:
        raise no_such_memory(id)
    return row
