"""Many bodies in one process, each on a socket of its own, speaking the wire protocol."""

import asyncio
from contextlib import AsyncExitStack

from websockets.asyncio.client import ClientConnection, connect

from tests.harness.cluster import Cluster
from vagus.core.tools import ToolSpec
from vagus.sdk.protocol import BRAIN_FRAME, Call, Hello, Result

PLACES = ("kitchen", "garage", "office", "garden", "attic", "cellar", "porch")
NO_ARGUMENTS = {"type": "object", "properties": {}}


def _tools(number: int) -> tuple[ToolSpec, ...]:
    place = f"the {PLACES[number % len(PLACES)]} of house {number}"
    return tuple(
        ToolSpec.model_validate(
            {"name": name, "description": about, "effect": effect, "parameters": NO_ARGUMENTS}
        )
        for name, about, effect in (
            ("measure", f"Read the temperature in {place}.", "read"),
            ("switch", f"Switch the light in {place}.", "write"),
            ("unlock", f"Unlock the door to {place}.", "risky"),
        )
    )


class Crowd:
    def __init__(self, cluster: Cluster, closing: AsyncExitStack) -> None:
        self._cluster, self._closing = cluster, closing
        self._serving: list[asyncio.Task[None]] = []

    async def grow_to(self, size: int) -> None:
        url = self._cluster.urls[0]
        for number in range(len(self._serving), size):
            pairing = {"name": f"house{number}"}
            paired = await self._cluster.http.post(f"{url}/api/bodies", json=pairing)
            bearer = {"Authorization": f"Bearer {paired.raise_for_status().json()['token']}"}
            socket = await self._closing.enter_async_context(
                connect(f"ws{url.removeprefix('http')}/ws", additional_headers=bearer, proxy=None)
            )
            await socket.send(Hello(tools=_tools(number)).model_dump_json())
            await socket.recv()
            self._serving.append(asyncio.create_task(_serve(socket)))
            self._closing.callback(self._serving[-1].cancel)

    @property
    def connected(self) -> int:
        return sum(not serving.done() for serving in self._serving)


async def _serve(socket: ClientConnection) -> None:
    async for data in socket:
        if isinstance(call := BRAIN_FRAME.validate_json(data), Call):
            # The answers differ, or the task would be stopped for going round in circles.
            await socket.send(Result(id=call.id, status="done", text=call.id).model_dump_json())
