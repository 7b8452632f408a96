"""The bus on Redis, for any number of gateways and workers. An outage only delays them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.client import PubSub
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from vagus.devices.bus import LocalBus
from vagus.telemetry import instruments

PRESENCE_SECONDS = 8
OUTAGE = (RedisError, OSError)

log = logging.getLogger(__name__)


class RedisBus:
    def __init__(self, url: str, namespace: str) -> None:
        pool = BlockingConnectionPool.from_url(
            url,
            decode_responses=True,
            socket_connect_timeout=2,
            socket_timeout=10,
            health_check_interval=5,
            retry=Retry(NoBackoff(), 1),
        )
        self.redis = Redis.from_pool(pool)
        self._prefix = f"vagus:{namespace}:"
        # One connection listens for the whole process, and hands messages to this.
        self._local = LocalBus()
        self._pubsub: PubSub | None = None
        self._confirmed: dict[str, asyncio.Event] = {}
        self._listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        was_up = True
        while True:
            try:
                async with self.redis.pubsub() as pubsub:
                    await pubsub.subscribe(self._prefix)
                    self._pubsub, was_up = pubsub, True
                    instruments().redis.set(1)
                    await pubsub.subscribe(self._prefix, *self._local.listeners)
                    while True:
                        message = await pubsub.get_message(timeout=5)
                        if message and message["type"] == "message":
                            await self._local.publish(message["channel"], message["data"])
                        elif message and message["type"] == "subscribe":
                            self._confirmed.pop(message["channel"], asyncio.Event()).set()
            except OUTAGE as error:
                if was_up:
                    log.warning("Redis is not answering (%s). Calls wait until it is back.", error)
                self._pubsub, was_up = None, False
                instruments().redis.set(0)
                await asyncio.sleep(0.5)

    async def publish(self, channel: str, message: str) -> None:
        with suppress(*OUTAGE):
            await self.redis.publish(self._prefix + channel, message)

    @asynccontextmanager
    async def subscribe(self, channel: str) -> AsyncIterator[asyncio.Queue[str]]:
        channel = self._prefix + channel
        try:
            async with self._local.subscribe(channel) as queue:
                confirmed = self._confirmed.setdefault(channel, asyncio.Event())
                with suppress(*OUTAGE):
                    if self._pubsub:
                        await self._pubsub.subscribe(channel)
                    await asyncio.wait_for(confirmed.wait(), 1)
                yield queue
        finally:
            if channel not in self._local.listeners:
                self._confirmed.pop(channel, None)
                with suppress(*OUTAGE):
                    if self._pubsub:
                        await self._pubsub.unsubscribe(channel)

    def _presence(self, body: str) -> str:
        return f"{self._prefix}online:{body}"

    async def mark_online(self, connections: Mapping[str, str]) -> set[str]:
        marks = self.redis.pipeline(transaction=False)
        for body, connection in connections.items():
            marks.set(self._presence(body), connection, ex=PRESENCE_SECONDS, get=True)
        try:
            before = await marks.execute()
        except OUTAGE:
            return set()
        return {body for body, earlier in zip(connections, before, strict=True) if earlier is None}

    async def mark_offline(self, body: str, connection: str) -> None:
        with suppress(*OUTAGE):
            if await self.redis.get(self._presence(body)) == connection:
                await self.redis.delete(self._presence(body))

    async def online(self, bodies: Collection[str]) -> set[str]:
        try:
            found = await self.redis.mget([self._presence(body) for body in bodies] or [""])
        except OUTAGE:
            return set()
        return {body for body, connection in zip(bodies, found, strict=False) if connection}

    async def close(self) -> None:
        self._listening.cancel()
        await asyncio.wait([self._listening])
        await self.redis.aclose()
