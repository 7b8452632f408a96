"""A search: keywords and embeddings joined, or keywords alone while the model cannot answer."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from vagus.core.base import first_of_each
from vagus.memory.echoes import Echoes
from vagus.memory.embedding import EmbeddingError, Model, without
from vagus.memory.index import Audience, Flags, Floats, Index, View
from vagus.memory.indexer import Indexer
from vagus.memory.query import Query, understand
from vagus.memory.ranking import FAINTLY_CLOSE, rank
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
        asked_in: str | None = "",
    ) -> list[Memory]:
        if limit < 1 or not text.strip() or not await self._store.has_any(agent, kinds):
            return []
        # Shielded, so that a cancelled search never leaves the index half changed.
        view = await asyncio.shield(self._view(agent, audience, kinds))
        if not len(view):
            return []
        query = understand(_trimmed(text), view.speakers)
        echoes = await self._echoes(view, query, asked_in)
        holders = (view.places(term) for term in (*query.words, *query.pairs))
        is_alone = not relevant_only and all(echoes[places].all() for places in holders)
        closeness = await self._closeness(agent, view, query, not relevant_only, is_alone)
        ranking = partial(rank, limit=2 * limit, relevant_only=relevant_only)
        numbers = await asyncio.to_thread(ranking, view, query, closeness, echoes, now().date())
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

    async def _echoes(self, view: View, query: Query, asked_in: str | None) -> Flags:
        if asked_in is None:
            return np.zeros(len(view), np.bool_)
        echoes = Echoes(query.text, asked_in)
        numbers = await asyncio.to_thread(echoes.candidates, view)
        return echoes.among(await self._store.numbered(numbers) if numbers else {}, view)

    async def _closeness(
        self, agent: str, view: View, query: Query, patient: bool, is_alone: bool
    ) -> Floats | None:
        """`is_alone` if no memory has any of the query's words, so that meaning must decide."""
        if self._meanings is None:
            return None
        embedder, failing = self._meanings.model.embedder, self._meanings.indexer.trouble
        waits = embedder.awake or (patient and embedder.installed and not failing)
        if not waits and (self._embedding or failing):
            return None
        # It goes on if the search gives up on it, so that the model is awake for the next.
        task = asyncio.create_task(self._compare(self._meanings, agent, view, query, is_alone))
        self._embedding.add(task)
        task.add_done_callback(self._embedding.discard)
        if waits:
            await asyncio.wait([task], timeout=ASKED_SECONDS if patient else UNASKED_SECONDS)
        return task.result() if task.done() else None

    async def _compare(
        self, meanings: Meanings, agent: str, view: View, query: Query, is_alone: bool
    ) -> Floats | None:
        try:
            space, vectors = await meanings.model.embed(sorted({query.text, query.as_said}))
        except EmbeddingError as error:
            meanings.indexer.complain(error)
            return None
        await meanings.indexer.enter(space.name)
        asked, nonsense = vectors.mean(0), meanings.model.nonsense
        compare = partial(meanings.vectors.similarities, agent, space.name, numbers=view.numbers)
        closeness = space.closeness(await compare(asked))
        if not is_alone:
            return closeness
        # It must be close in more than what the query shares with nonsense.
        beyond = await compare(without(asked, nonsense.centre)) - nonsense.ceiling
        return closeness.clip(max=FAINTLY_CLOSE + space.closeness(space.unrelated + beyond))


def _trimmed(text: str) -> str:
    return text.strip()[:MAX_QUERY_CHARACTERS].encode(errors="replace").decode()


def _identity(memory: Memory) -> Hashable:
    """A passage that is in two files, or a fact that was kept twice, is given once."""
    if memory.kind == "turn":
        return memory.id
    return memory.kind, memory.origin, memory.speaker, fingerprint(memory.text)
