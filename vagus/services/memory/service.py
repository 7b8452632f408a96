"""Long-term memory, as the rest of the brain sees it."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import numpy as np
from sqlalchemy.ext.asyncio import AsyncConnection

from vagus.domain.memory import Kind, Memory
from vagus.domain.orders import Requester
from vagus.services.memory.index import KINDS, Audience, Index
from vagus.services.memory.keeper import Keeper
from vagus.services.memory.ranking import scores
from vagus.store.database import Database
from vagus.store.memories import Memories


async def _no_vectors(connection: AsyncConnection, numbers: Sequence[int]) -> None:
    """Keywords answer alone."""


class LongTermMemory:
    def __init__(self, database: Database, redact: Callable[[str], str]) -> None:
        self._store = Memories(database)
        self._keeper = Keeper(self._store, redact, _no_vectors)
        self._indexes: defaultdict[str, Index] = defaultdict(Index)
        self._lock = asyncio.Lock()

    async def add(self, memories: Sequence[Memory]) -> None:
        """An id that is known or was forgotten is skipped. Embedding follows in the background."""
        for agent in {memory.agent for memory in memories}:
            await self._keeper.add(agent, [memory for memory in memories if memory.agent == agent])

    async def search(
        self,
        agent: str,
        requester: Requester,
        query: str,
        limit: int,
        kinds: Collection[Kind] | None = None,
        *,
        relevant_only: bool = False,
    ) -> list[Memory]:
        """Best first."""
        if not await self._store.has_any(agent, kinds or KINDS):
            return []
        guest = (requester.name, requester.bodies) if requester.kind == "guest" else None
        async with self._lock:
            index = self._indexes[agent]
            if rows := await self._store.changed_since(agent, index.revision):
                index.update(rows)
        view = index.view(Audience(guest), kinds or KINDS)
        if not len(view):
            return []
        scored = scores(view, query)
        numbers = [int(view.numbers[at]) for at in np.argsort(-scored)[:limit] if scored[at] > 0]
        found = await self._store.numbered(numbers)
        return [found[number] for number in numbers if number in found]

    async def replace(self, agent: str, old_id: str, new: Memory) -> None:
        """Add `new`, and stop recalling the memory that it contradicts and that one's evidence."""
        await self._keeper.replace(agent, old_id, new)

    async def forget(self, agent: str, id: str) -> None:
        """Erase it and its evidence, for good. Raises NotFoundError for an id never seen."""
        await self._keeper.forget(agent, id)

    async def withdrawn(self, agent: str, ids: Collection[str]) -> set[str]:
        """Those of these that were forgotten or replaced."""
        return await self._store.withdrawn(agent, ids)

    async def latest(self, agent: str, kinds: Collection[Kind] | None, limit: int) -> list[Memory]:
        """The owner's, newest first."""
        return await self._store.latest(agent, kinds or KINDS, limit, guests=False, state="live")

    async def sample(
        self, agent: str, count: int, kinds: Collection[Kind] | None = None
    ) -> list[Memory]:
        """Some of the owner's, at random."""
        return await self._store.sample(agent, kinds or KINDS, count)
