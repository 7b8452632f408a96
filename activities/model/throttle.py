"""How many of a script's model calls go out at once: fewer while the provider turns them away."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from activities.model.asking import BlockedError
from vagus.core.loop import MOST_SIDE_BY_SIDE
from vagus.core.waits import ForProvider

GAIN_PER_ANSWER = 0.5
# For so long a refusal also answers the calls behind it. The task then does the waiting.
REFUSAL_SECONDS = 0.9


class Throttle:
    def __init__(self) -> None:
        self._width: float = MOST_SIDE_BY_SIDE
        self._out = 0
        self._changed = asyncio.Event()
        self._refusal: tuple[ForProvider, float] | None = None

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while self._out + 1 > self._width:
            self._changed.clear()
            await self._changed.wait()
        if self._refusal and time.monotonic() < self._refusal[1]:
            raise BlockedError(self._refusal[0])
        self._out += 1
        try:
            yield
            self._width = min(self._width + GAIN_PER_ANSWER, MOST_SIDE_BY_SIDE)
        except BlockedError as error:
            if isinstance(wait := error.wait, ForProvider):
                self._width = max(self._width / 2, 1)
                seconds = min(wait.seconds or REFUSAL_SECONDS, REFUSAL_SECONDS)
                self._refusal = wait, time.monotonic() + seconds
            raise
        finally:
            self._out -= 1
            self._changed.set()
