"""Long-term memory, as the rest of the brain sees it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager

from sqlalchemy import Executable

from vagus.core.orders import Requester
from vagus.memory.backlog import Backlog
from vagus.memory.embedding import Embedder, Model
from vagus.memory.imports import Imports
from vagus.memory.index import KINDS, Audience
from vagus.memory.indexer import Indexer
from vagus.memory.keeper import Keeper, no_such_memory
from vagus.memory.lineage import Lineage
from vagus.memory.recall import Meanings, Recall
from vagus.memory.store import Memories
from vagus.memory.types import MAX_BATCH, Batch, Kept, Kind, Memory, MemoryStatus, Page, Tally
from vagus.memory.vectors import Vectors, open_vectors
from vagus.store.database import Database

Kinds = Collection[Kind] | None


class LongTermMemory:
    def __init__(
        self,
        database: Database,
        vectors: Vectors,
        meanings: Meanings | None,
        redact: Callable[[str], str],
    ) -> None:
        self._store = Memories(database)
        self._vectors = vectors
        self._meanings = meanings
        self._backlog = Backlog(database, vectors)
        self._keeper = Keeper(self._store, redact, vectors.remove)
        self._imports = Imports(self._store, self._keeper)
        self._recall = Recall(self._store, meanings)

    async def add(self, memories: Sequence[Memory], embed: bool = True) -> None:
        """An id that is known or was forgotten is skipped. Embedding follows in the background."""
        for agent in {memory.agent for memory in memories}:
            await self._keeper.add(agent, [memory for memory in memories if memory.agent == agent])
        if embed:
            self.embed_soon()

    async def search(
        self,
        agent: str,
        requester: Requester,
        query: str,
        limit: int,
        kinds: Kinds = None,
        relevant_only: bool = False,
        asked_in: str | None = "",
    ) -> list[Memory]:
        """Best first. `relevant_only` leaves out weak matches, and waits for no model to start.
        Turns that only ask the query, or repeat the message that it was `asked_in`, are left out
        too, unless that is None."""
        guest = (requester.speaker, requester.bodies) if requester.speaker else None
        return await self._recall.search(
            agent, Audience(guest), query, limit, kinds or KINDS, relevant_only, asked_in
        )

    def expect(self, query: str) -> None:
        """Begin the slow part of a search that this process is about to make."""
        self._recall.expect(query)

    async def replace(self, agent: str, old_id: str, new: Memory) -> None:
        """Add `new`, and stop recalling the memory that it contradicts and that one's evidence."""
        await self._keeper.replace(agent, old_id, new)
        self.embed_soon()

    async def get(self, agent: str, id: str) -> Memory | None:
        return await self._store.get(agent, id)

    async def lineage(self, agent: str, of: Collection[str] = ()) -> Lineage:
        """With nothing gone yet. Raises NotFoundError if it has never seen one of these ids."""
        entries = await self._store.entries(agent)
        unknown = set(of) - entries.keys()
        if unknown := unknown - await self._store.withdrawn(agent, unknown):
            raise no_such_memory(min(unknown))
        return Lineage(entries)

    async def erase(
        self,
        agent: str,
        gone: Collection[Memory],
        droppable: Collection[str] = (),
        along: Sequence[Executable] = (),
    ) -> None:
        """For good, but for the `droppable`, which may be imported again. The statements `along`
        are in the same transaction."""
        await self._keeper.erase(agent, gone, droppable, along)

    async def retract(self, memory: Memory) -> None:
        """Stop recalling it and its evidence. Another memory that says the same stays."""
        await self._keeper.retract(memory.agent, memory)

    async def withdrawn(self, agent: str, ids: Collection[str]) -> set[str]:
        """Those of these that were forgotten or replaced."""
        return await self._store.withdrawn(agent, ids)

    async def latest(self, agent: str, kinds: Kinds, limit: int) -> list[Memory]:
        """The owner's, newest first."""
        return await self._store.latest(agent, kinds or KINDS, limit, guests=False, state="live")

    async def latest_of(
        self, agent: str, requester: Requester, kinds: Collection[Kind], limit: int
    ) -> list[Memory]:
        """A guest's own, or else the owner's."""
        if requester.kind != "guest":
            return await self.latest(agent, kinds, limit)
        body = requester.bodies[0]
        return await self._store.latest_from(agent, kinds, limit, body, requester.name)

    async def sample(self, agent: str, count: int, kinds: Kinds = None) -> list[Memory]:
        """Some of the owner's, at random."""
        return await self._store.sample(agent, kinds or KINDS, count)

    # What follows is for the owner's own commands, which show guests' memories too.

    async def search_all(self, agent: str, query: str, limit: int, kinds: Kinds) -> list[Memory]:
        everyone = Audience(unaccepted=True)
        return await self._recall.search(agent, everyone, query, limit, kinds or KINDS, False)

    async def listing(self, agent: str, kinds: Kinds, limit: int, replaced: bool) -> list[Memory]:
        return await self._store.latest(
            agent, kinds or KINDS, limit, guests=True, state="replaced" if replaced else "live"
        )

    async def page(self, agent: str, after: int) -> Page:
        found = await self._store.page(agent, after, MAX_BATCH)
        return Page(memories=tuple(found.values()), after=max(found, default=None))

    async def correct(
        self, agent: str, id: str, text: str, by_guest: bool = False, said_in: str | None = None
    ) -> Memory:
        corrected = await self._keeper.correct(agent, id, text, by_guest, said_in)
        self.embed_soon()
        return corrected

    async def accept(self, agent: str, id: str) -> None:
        await self._keeper.accept(agent, id)

    async def take(self, agent: str, batch: Batch) -> Tally:
        tally = await self._imports.take(agent, batch)
        self.embed_soon()
        return tally

    async def documents(self, agent: str) -> list[str]:
        return await self._store.documents(agent)

    async def keep_only(self, agent: str, kept: Kept) -> Tally:
        return await self._imports.keep_only(agent, kept)

    async def status(self, agent: str) -> MemoryStatus:
        status = MemoryStatus(memories=await self._store.count(agent), vectors=self._vectors.place)
        if self._meanings is None:
            return status
        return status.but(
            unembedded=await self._backlog.size(agent),
            model=self._meanings.model.embedder.name,
            doing=self._meanings.model.embedder.doing,
            trouble=self._meanings.indexer.trouble,
        )

    def retry_embedding(self) -> None:
        if self._meanings:
            self._meanings.indexer.retry()

    def embed_soon(self) -> None:
        if self._meanings:
            self._meanings.indexer.wake()

    async def close(self) -> None:
        await self._recall.close()


@asynccontextmanager
async def open_memory(
    database: Database, embedder: Embedder | None, redact: Callable[[str], str]
) -> AsyncIterator[LongTermMemory]:
    """With no embedder, keywords answer alone."""
    vectors = await open_vectors(database)
    if embedder is None:
        yield LongTermMemory(database, vectors, None, redact)
        return
    backlog, model = Backlog(database, vectors), Model(embedder)
    await backlog.reopen_all_but(f"{embedder.identity}/")
    indexer = Indexer(backlog, model, redact)
    memory = LongTermMemory(database, vectors, Meanings(model, vectors, indexer), redact)
    indexing = asyncio.create_task(indexer.run())
    try:
        yield memory
    finally:
        indexing.cancel()
        await asyncio.wait([indexing])
        await memory.close()
        await model.close()
