"""Real bots, started by `vagus body minecraft`, beside a real brain."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import httpx

from tests.harness.cluster import Cluster
from tests.harness.practice_world import PracticeWorld
from tests.harness.processes import Process, python
from vagus.core.views import ENDED

PATIENCE_SECONDS = 120

T = TypeVar("T")


async def until(probe: Callable[[], Awaitable[T | None]], seconds: float = PATIENCE_SECONDS) -> T:
    async with asyncio.timeout(seconds):
        while True:
            with suppress(httpx.TransportError):
                if found := await probe():
                    return found
            await asyncio.sleep(0.25)


class Stage:
    """One bot, in a practice world of its own."""

    def __init__(self, cluster: Cluster, world: PracticeWorld, name: str, *options: str) -> None:
        self.cluster, self.world, self.name = cluster, world, name
        place = ("--port", str(world.port), "--username", name)
        command = python("vagus", "body", "minecraft", *place, *options)
        self.bot = Process(command, cluster.env, cluster.folder / f"{name}.log")

    async def api(self, method: str, path: str, **body: object) -> Any:
        url = f"{self.cluster.urls[0]}/api/{path}"
        answer = await self.cluster.http.request(method, url, json=body or None, timeout=60)
        return answer.raise_for_status().json() if answer.content else answer.raise_for_status()

    async def without_autonomy(self) -> None:
        await self.api("POST", "bodies", name=self.name, role="guests")
        await self.api("POST", "agents", name=self.name, bodies=[self.name])

    async def playing(self) -> None:
        async def probe() -> bool:
            if self.bot.has_quit:
                raise RuntimeError(f"The bot ended:\n{self.bot.log.read_text()[-2_000:]}")
            if self.name not in await self.world.ask("players"):
                return False
            return any(
                b["name"] == self.name and b["online"] for b in await self.api("GET", "bodies")
            )

        await until(probe)

    async def new_world(self) -> None:
        await self.world.stop()
        self.world = await PracticeWorld.start(port=self.world.port)
        await self.playing()

    async def order(self, id: str, text: str, *steps: object) -> None:
        await self.api("POST", "orders", id=id, text=text, steps=steps, agent=self.name)

    async def has_ended(self, task: str) -> bool:
        return (await self.api("GET", f"tasks/{task}"))["status"] in ENDED

    async def end(self, task: str) -> None:
        if not await self.has_ended(task):
            with suppress(httpx.HTTPStatusError):
                await self.api("POST", f"tasks/{task}/cancel")
        await until(lambda: self.has_ended(task))


@asynccontextmanager
async def staged(
    cluster: Cluster, name: str, *options: str, autonomy: bool = False
) -> AsyncIterator[Stage]:
    stage = Stage(cluster, await PracticeWorld.start(), name, *options)
    try:
        if not autonomy:
            await stage.without_autonomy()
        stage.bot.start()
        await stage.playing()
        yield stage
    finally:
        stage.bot.kill()
        await stage.world.stop()
