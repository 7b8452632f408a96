import asyncio
from contextlib import aclosing

import pytest

from bodies.telegram import api, polling
from bodies.telegram.transport import Telegram
from tests.bodies.telegram.fake import TOKEN, FakeTelegram


@pytest.fixture
def telegram():
    with FakeTelegram() as fake:
        yield fake


@pytest.fixture
async def transport(telegram, monkeypatch):
    monkeypatch.setattr(polling, "GLANCE_SECONDS", 0)
    monkeypatch.setattr(polling, "SETTLE_SECONDS", 0)
    async with aclosing(api.Api(TOKEN, telegram.url)) as client:
        yield Telegram(client)


class Ear:
    """A listener that records."""

    def __init__(self, transport, telegram):
        self.transport, self.telegram = transport, telegram
        self.heard, self.kept, self.account = [], {}, ""
        self.keep = self.kept.__setitem__

    def connected(self, account):
        self.account = account

    async def hear(self, message):
        self.heard.append(message)

    def recall(self, name):
        return self.kept.get(name, "")

    async def drain(self):
        """What is heard, by the time that Telegram has been told to forget all it holds."""
        before, listening = len(self.heard), asyncio.create_task(self.transport.listen(self))
        while self.telegram.updates and not listening.done():
            await asyncio.sleep(0.005)
        if listening.done():
            listening.result()
        listening.cancel()
        await asyncio.gather(listening, return_exceptions=True)
        return self.heard[before:]


@pytest.fixture
def ear(transport, telegram):
    return Ear(transport, telegram)
