"""Embeds memories in the background."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from asyncpg import PostgresError
from sqlalchemy import Row
from sqlalchemy.exc import SQLAlchemyError

from vagus.core.base import one_line
from vagus.memory.backlog import Backlog
from vagus.memory.embedding import EmbeddingError, Model, TextRefusedError
from vagus.memory.types import title_of
from vagus.memory.vectors import Embedded

EMBEDDED_CHARACTERS = 2_000
# A search may have to wait for one batch, so batches are small.
BATCH_CHARACTERS = 4_000
BATCH_MEMORIES = 50
# Another process may have added memories and died.
LOOK_SECONDS = 300
FIRST_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


def embedded_text(row: Row[Any]) -> str:
    lead = {"document": title_of(row.source), "turn": row.speaker}.get(row.kind)
    return (f"{lead}: {row.text}" if lead else str(row.text))[:EMBEDDED_CHARACTERS]


class Indexer:
    def __init__(self, backlog: Backlog, model: Model, redact: Callable[[str], str]) -> None:
        self.trouble: str | None = None
        self._backlog = backlog
        self._model = model
        self._redact = redact
        self._woken = asyncio.Event()
        self._space: str | None = None

    def wake(self) -> None:
        """While the model is failing, new memories wait for its next try."""
        if not self.trouble:
            self._woken.set()

    def retry(self) -> None:
        self.trouble = None
        self._woken.set()

    def complain(self, error: Exception) -> None:
        """Until the model answers again, searches do not wait for it."""
        trouble = self._redact(one_line(str(error), 600))
        if trouble != self.trouble:
            log.warning("Memory is searched by keywords alone for now. %s", trouble)
        self.wake()
        self.trouble = trouble

    async def run(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            self._woken.clear()
            try:
                await self.catch_up()
            except (EmbeddingError, SQLAlchemyError, PostgresError, OSError) as error:
                self.complain(error)
                self._woken.clear()
                seconds, pause = pause, min(2 * pause, LOOK_SECONDS)
            else:
                self.trouble, seconds, pause = None, LOOK_SECONDS, FIRST_RETRY_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._woken.wait()

    async def enter(self, space: str) -> None:
        """The model's width is known only once it has answered, and is part of its space."""
        if space != self._space:
            await self._backlog.reopen_all_but(space)
            self._space = space
            self._woken.set()

    async def catch_up(self) -> None:
        if self.trouble:
            space, _ = await self._model.embed(["Hello"])
            await self.enter(space.name)
        while rows := await self._backlog.newest(BATCH_MEMORIES):
            await self.enter((await self._model.space()).name)
            sizes = accumulate(len(embedded_text(row)) for row in rows)
            await self._embed(rows[: sum(size <= BATCH_CHARACTERS for size in sizes)])
            self.trouble = None

    async def _embed(self, rows: Sequence[Row[Any]]) -> None:
        numbers = [row.number for row in rows]
        try:
            space, vectors = await self._model.embed([embedded_text(row) for row in rows])
        except TextRefusedError as error:
            if len(rows) > 1:
                await self._embed(rows[: len(rows) // 2])
                await self._embed(rows[len(rows) // 2 :])
                return
            # If it refuses this too, the fault is not the text's.
            space, _ = await self._model.embed(["Hello"])
            log.warning("One memory will be found by keywords only. %s", self._redact(str(error)))
            await self._backlog.settle(space.name, numbers, ())
        else:
            found = [Embedded(r.number, r.agent, v) for r, v in zip(rows, vectors, strict=True)]
            await self._backlog.settle(space.name, numbers, found)
