"""Events on their way to the journal, in the order in which they happened."""

import asyncio
import contextlib
from typing import Any, NoReturn

from vagus import Body

# They wait here only until the body's first join, which gives it a journal.
MAX_WAITING = 1_000


class Reports:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._waiting: asyncio.Queue[tuple[str, dict[str, Any]]] = asyncio.Queue(MAX_WAITING)

    def declare(self, name: str, *sentences: str) -> None:
        self._body.event(name, " ".join(sentences).strip())

    def add(self, name: str, **data: Any) -> None:
        with contextlib.suppress(asyncio.QueueFull):
            self._waiting.put_nowait((name, data))

    async def keep_emitting(self) -> NoReturn:
        while True:
            await self._body.emit(*await self._waiting.get())
