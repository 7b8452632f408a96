import asyncio
import socket
from contextlib import asynccontextmanager

import pytest

from bodies.discord import gateway
from bodies.discord.api import Api
from bodies.discord.transport import Discord
from tests.bodies.discord.fake import OWNER, TOKEN, fake_discord
from tests.harness.rig import until


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """No name is looked up, so nothing can have gone to Discord."""
    names, look_up = [], socket.getaddrinfo

    def guarded(host, *more, **options):
        if host not in ("127.0.0.1", "localhost", "::1", None):
            names.append(host)
            raise socket.gaierror
        return look_up(host, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setattr(gateway, "RESUME_SECONDS", 0)
    monkeypatch.setattr(gateway, "SESSION_SECONDS", 0)
    yield
    assert not names


@pytest.fixture
async def fake():
    async with fake_discord() as fake:
        yield fake


@pytest.fixture
async def discord(fake):
    async with Api(TOKEN, fake.url, "vagus connect discord") as api, Discord(api) as transport:
        yield transport


class Listener:
    """It drops no repeats, so that a test sees them."""

    def __init__(self, fake):
        self.fake, self.heard, self.kept = fake, [], {}
        self.account, self.trouble, self.job = None, None, None

    def connected(self, account):
        self.account = account

    async def hear(self, message):
        if self.trouble:
            await self.trouble(message)
        self.heard.append(message)

    def recall(self, name):
        return self.kept.get(name, "")

    def keep(self, name, value):
        self.kept[name] = value

    def knows(self, person):
        return person == OWNER

    def listen(self, transport):
        self.account, self.job = None, asyncio.create_task(transport.listen(self))

    @asynccontextmanager
    async def running(self, owner=None):
        """One life of the body."""
        api = Api(TOKEN, self.fake.url, "vagus connect discord")
        async with api, Discord(api, owner) as transport:
            self.listen(transport)
            try:
                await self.until(lambda: self.account)
                yield transport
            finally:
                self.job.cancel()
                await asyncio.gather(self.job, return_exceptions=True)

    async def until(self, probe):
        return await until(lambda: probe() or (self.job.done() and self.job.result()))

    async def up_to(self, text):
        await self.until(lambda: text in self.texts)
        return self.heard

    @property
    def texts(self):
        return [message.text for message in self.heard]


@pytest.fixture
def listener(fake):
    return Listener(fake)
