"""A bad network between one body and the gateways: it drops sockets and repeats frames."""

import asyncio
import json
import random
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from logging import CRITICAL, Logger

from websockets.asyncio.client import connect
from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed, WebSocketException

FRAMES_REMEMBERED = 12
FIRST_OWN_CLOSE_CODE = 4000

_QUIET = Logger("proxy", CRITICAL)


class Proxy:
    def __init__(self, gateways: Sequence[str], rng: random.Random) -> None:
        self.url = ""
        self._gateways, self._rng = gateways, rng
        self._link: tuple[Connection, Connection] | None = None
        self._to_body: deque[str | bytes] = deque(maxlen=FRAMES_REMEMBERED)
        self._to_brain: deque[str | bytes] = deque(maxlen=FRAMES_REMEMBERED)
        self._linger = 0.0

    @asynccontextmanager
    async def serving(self) -> AsyncIterator["Proxy"]:
        async with serve(self._carry, "127.0.0.1", 0, ping_interval=None, logger=_QUIET) as server:
            self.url = f"http://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}"
            yield self

    def drop(self, unnoticed_seconds: float = 0) -> bool:
        """Cut the body off. The gateway's side stays open for a while, as after a lost Wi-Fi."""
        if self._link is None:
            return False
        self._linger = unnoticed_seconds
        self._link[0].transport.abort()
        return True

    async def repeat(self) -> bool:
        """Send both sides their latest frames again, those of earlier connections too."""
        has_call = any(json.loads(frame)["type"] == "call" for frame in self._to_body)
        if self._link is None or not has_call:
            return False
        try:
            for socket, frames in zip(self._link, (self._to_body, self._to_brain), strict=True):
                for frame in list(frames):
                    await socket.send(frame)
        except ConnectionClosed:
            return False
        return True

    async def _carry(self, body: ServerConnection) -> None:
        assert body.request
        with suppress(OSError, EOFError, WebSocketException):
            async with connect(
                self._rng.choice(self._gateways).replace("http", "ws", 1) + "/ws",
                additional_headers={"Authorization": body.request.headers["Authorization"]},
                proxy=None,
                ping_interval=None,
                close_timeout=0,
                logger=_QUIET,
            ) as brain:
                await brain.send(await body.recv())
                await body.send(await brain.recv())
                await self._relay(body, brain)

    async def _relay(self, body: Connection, brain: Connection) -> None:
        link = self._link = (body, brain)
        pumps = [
            asyncio.create_task(_pump(body, brain, self._to_brain)),
            asyncio.create_task(_pump(brain, body, self._to_body)),
        ]
        try:
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for pump in pumps:
                pump.cancel()
            if self._link is link:
                self._link = None
        if (brain.close_code or 0) >= FIRST_OWN_CLOSE_CODE:
            await body.close(brain.close_code or 0, brain.close_reason or "")
        body.transport.abort()
        linger, self._linger = self._linger, 0
        await asyncio.sleep(linger)
        brain.transport.abort()


async def _pump(source: Connection, sink: Connection, remembered: deque[str | bytes]) -> None:
    with suppress(ConnectionClosed):
        async for frame in source:
            remembered.append(frame)
            await sink.send(frame)
