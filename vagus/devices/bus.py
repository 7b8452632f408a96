"""Where workers and gateways meet. It holds nothing that matters: senders repeat themselves."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Protocol


class Bus(Protocol):
    async def publish(self, channel: str, message: str) -> None:
        """Reaches those who listen now, and may be lost."""

    def subscribe(self, channel: str) -> AbstractAsyncContextManager[asyncio.Queue[str]]: ...

    async def mark_online(self, connections: Mapping[str, str]) -> set[str]:
        """By body, and to be repeated while they last. Gives the bodies that were not online."""

    async def mark_offline(self, body: str, connection: str) -> None:
        """Does nothing if a newer connection has taken over."""

    async def online(self, bodies: Collection[str]) -> set[str]: ...

    async def close(self) -> None: ...


class LocalBus:
    """For a gateway and a worker in one process."""

    def __init__(self) -> None:
        self.listeners: defaultdict[str, set[asyncio.Queue[str]]] = defaultdict(set)
        self._connections: dict[str, str] = {}

    async def publish(self, channel: str, message: str) -> None:
        for queue in self.listeners.get(channel, ()):
            queue.put_nowait(message)

    @asynccontextmanager
    async def subscribe(self, channel: str) -> AsyncIterator[asyncio.Queue[str]]:
        queue: asyncio.Queue[str] = asyncio.Queue()
        self.listeners[channel].add(queue)
        try:
            yield queue
        finally:
            self.listeners[channel].discard(queue)
            if not self.listeners[channel]:
                del self.listeners[channel]

    async def mark_online(self, connections: Mapping[str, str]) -> set[str]:
        were_offline = {body for body in connections if body not in self._connections}
        self._connections |= connections
        return were_offline

    async def mark_offline(self, body: str, connection: str) -> None:
        if self._connections.get(body) == connection:
            del self._connections[body]

    async def online(self, bodies: Collection[str]) -> set[str]:
        return {body for body in bodies if body in self._connections}

    async def close(self) -> None:
        self._connections.clear()
