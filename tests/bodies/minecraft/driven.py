"""The real driver process, as the tests of its wire see it."""

import asyncio
import contextlib

import pytest_asyncio

from bodies.minecraft.node import node_command
from bodies.minecraft.wire import Peer
from tests.harness.practice_world import PracticeWorld
from tests.harness.servers import shared_cache

BOT = "andy"
PATIENCE = 60


class Driven:
    def __init__(self):
        self.events = []
        self._news = asyncio.Event()

    def hear(self, event):
        self.events.append(event)
        self._news.set()

    def all(self, kind):
        return [event for event in self.events if event["event"] == kind]

    async def next(self, kind, wanted=lambda _: True):
        """The first such event. It and the earlier ones of its kind are then forgotten."""
        async with asyncio.timeout(PATIENCE):
            while True:
                for event in self.all(kind):
                    self.events.remove(event)
                    if wanted(event):
                        return event
                self._news.clear()
                await self._news.wait()

    async def ask(self, op, **args):
        return await self.peer.ask(op, **args)

    async def run(self, code, **args):
        return await self.ask("run", code=code, **{"seconds": PATIENCE} | args)

    async def start(self, code):
        """Returns a run's future once it has begun, so that the world's next move finds it."""
        run = self.peer.begin("run", {"code": code, "seconds": PATIENCE})
        # The driver takes requests in order.
        await self.ask("sight")
        return run.answer

    async def logs(self, code):
        result = await self.run(code)
        assert result["ok"], result
        return result["logs"]

    async def error(self, code, **args):
        result = await self.run(code, **args)
        assert not result["ok"], result
        return result["error"]


@contextlib.asynccontextmanager
async def driver(port, **setup):
    """With no port, give `lan_port`, which keeps the search on loopback."""
    assert port or setup["lan_port"]
    command = await asyncio.to_thread(node_command, shared_cache(), "main.ts")
    driven = Driven()
    driven.peer = await Peer.start(command, driven.hear)
    usual = {"host": "127.0.0.1", "version": None, "auth": "offline", "username": BOT}
    driven.peer.send(usual | {"port": port, "auth_folder": ""} | setup)
    try:
        yield driven
    finally:
        await driven.peer.close()


async def eventually(look):
    async with asyncio.timeout(PATIENCE):
        while not (seen := await look()):
            await asyncio.sleep(0.05)
    return seen


class Yard:
    """A bot on a stone floor in the sky, where nothing is near but what a test puts there."""

    Y = 110

    def __init__(self, world, bot):
        self.world, self.bot = world, bot

    async def tell(self, op, **args):
        return await self.world.ask(op, player=BOT, **args)

    async def put(self, name, x, y, z, to=None):
        corner = to and {"x": to[0], "y": self.Y + to[1], "z": to[2]}
        await self.world.ask("set_block", name=name, x=x, y=self.Y + y, z=z, to=corner)

    async def spawn(self, kind, x, z):
        return await self.world.ask("spawn", kind=kind, x=x + 0.5, y=self.Y, z=z + 0.5)

    async def sense(self, wanted):
        async def look():
            senses = await self.bot.ask("senses")
            return wanted(senses) and senses

        return await eventually(look)

    async def settle(self):
        """Returns once the bot has heard all that the server has been told."""
        await asyncio.wait_for(self.tell("ping"), PATIENCE)

    async def carry(self, **items):
        await self.tell("set_inventory", items=items)
        await self.settle()

    async def clear(self):
        await self.world.ask("clear_mobs")
        await self.put("air", -6, 0, -6, to=(6, 2, 6))
        await self.put("stone", -6, -1, -6, to=(6, -1, 6))
        await self.tell("teleport", x=0.5, y=self.Y, z=0.5)
        await self.tell("set_health", health=20)
        await self.tell("set_food", food=20)
        await self.carry()
        self.bot.events.clear()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_yard():
    async with await PracticeWorld.start() as world, driver(world.port) as bot:
        await bot.next("joined")
        yield Yard(world, bot)


@pytest_asyncio.fixture(loop_scope="module")
async def yard(shared_yard):
    await shared_yard.clear()
    return shared_yard
