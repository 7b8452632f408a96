"""A search: keywords and embeddings joined, or keywords alone while the model cannot answer."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass

from vagus.core.base import first_of_each
from vagus.memory.embedding import EmbeddingError, Model
from vagus.memory.index import Audience, Floats, Index, View
from vagus.memory.indexer import Indexer
from vagus.memory.query import Query, understand
from vagus.memory.ranking import rank
from vagus.memory.store import Memories
from vagus.memory.types import MAX_QUERY_CHARACTERS, Kind, Memory, fingerprint
from vagus.memory.vectors import Vectors
from vagus.store.tables import now

# How long a search waits for the model: one that was asked for, and one made for a prompt.
ASKED_SECONDS = 20.0
UNASKED_SECONDS = 1.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Meanings:
    model: Model
    vectors: Vectors
    indexer: Indexer


class Recall:
    def __init__(self, store: Memories, meanings: Meanings | None) -> None:
        self._store = store
        self._meanings = meanings
        self._indexes: defaultdict[str, Index] = defaultdict(Index)
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._embedding: set[asyncio.Task[Floats | None]] = set()

    async def search(
        self,
        agent: str,
        audience: Audience,
        text: str,
        limit: int,
        kinds: Collection[Kind],
        relevant_only: bool,
    ) -> list[Memory]:
        if limit < 1 or not text.strip() or not await self._store.has_any(agent, kinds):
            return []
        # Shielded, so that a cancelled search never leaves the index half changed.
        view = await asyncio.shield(self._view(agent, audience, kinds))
        if not len(view):
            return []
        query = understand(_trimmed(text), view.speakers)
        closeness = await self._closeness(agent, view, query, patient=not relevant_only)
        numbers = await asyncio.to_thread(
            rank, view, query, closeness, now().date(), limit=2 * limit, relevant_only=relevant_only
        )
        found = await self._store.numbered(numbers)
        ranked = (found[number] for number in numbers if number in found)
        return first_of_each(ranked, _identity)[:limit]

    def expect(self, text: str) -> None:
        if self._meanings and (trimmed := _trimmed(text)):
            self._meanings.model.expect(trimmed)

    async def close(self) -> None:
        for task in self._embedding:
            task.cancel()
        await asyncio.gather(*self._embedding, return_exceptions=True)

    async def _view(self, agent: str, audience: Audience, kinds: Collection[Kind]) -> View:
        async with self._locks[agent]:
            index = self._indexes[agent]
            if rows := await self._store.changed_since(agent, index.revision):
                await asyncio.to_thread(index.update, rows)
            return index.view(audience, kinds)

    async def _closeness(
        self, agent: str, view: View, query: Query, patient: bool
    ) -> Floats | None:
        if self._meanings is None:
            return None
        embedder, failing = self._meanings.model.embedder, self._meanings.indexer.trouble
        waits = embedder.awake or (patient and embedder.installed and not failing)
        if not waits and (self._embedding or failing):
            return None
        # It goes on if the search gives up on it, so that the model is awake for the next.
        task = asyncio.create_task(self._compare(self._meanings, agent, view, query))
        self._embedding.add(task)
        task.add_done_callback(self._embedding.discard)
        if waits:
            await asyncio.wait([task], timeout=ASKED_SECONDS if patient else UNASKED_SECONDS)
        return task.result() if task.done() else None

    async def _compare(
        self, meanings: Meanings, agent: str, view: View, query: Query
    ) -> Floats | None:
        try:
            space, vectors = await meanings.model.embed(sorted({query.text, query.as_said}))
        except EmbeddingError as error:
            meanings.indexer.complain(error)
            return None
        await meanings.indexer.enter(space.name)
        alike = await meanings.vectors.similarities(
            agent, space.name, vectors.mean(0), view.numbers
        )
        return space.closeness(alike)


def _trimmed(text: str) -> str:
    return text.strip()[:MAX_QUERY_CHARACTERS].encode(errors="replace").decode()


def _identity(memory: Memory) -> Hashable:
    """A passage that is in two files, or a fact that was kept twice, is given once."""
    if memory.kind == "turn":
        return memory.id
    return memory.kind, memory.origin, memory.speaker, fingerprint(memory.text)
