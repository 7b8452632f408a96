import itertools

import pytest

from tests.harness.shelf import Shelf
from tests.vagus.sdk.brain import staged
from tests.vagus.sdk.channel.service import GUEST, OWNER, Service
from vagus.sdk import Channel, Start
from vagus.sdk.channel import delivery, listening


class Bot:
    """The brain's end of a channel."""

    def __init__(self, stage, service):
        self._stage, self._service, self._ids = stage, service, itertools.count()
        self._start = Start("kitchen", values={}, **stage.pairing)
        self.body = self.link = None

    @property
    def status(self):
        return self._start.status.read()

    async def start(self, owner=OWNER):
        if self.body:
            await self._stage.stop(self.body)
        self.body = Channel(self._service, self._start, owner)
        self.link = await self._stage.join(self.body)
        return self

    async def heard(self):
        frame = await self.link.receive()
        await self.link.send("ack", id=frame.id)
        await self._service.settled()
        return frame

    async def admit(self, person=GUEST):
        self._service.write(f"/admit {person}")
        await self._service.settled()
        self._service.shown.clear()

    async def tell(self, text, id=None, **fields):
        """Gives the body's answer: an `ack`, or `undelivered`."""
        await self.link.send("message", id=id or f"m{next(self._ids)}", text=text, **fields)
        return await self.link.receive()


@pytest.fixture
def service():
    return Service()


@pytest.fixture
def shelf(monkeypatch):
    return Shelf(monkeypatch)


@pytest.fixture
async def idle_bot(service, tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "RETRY_SECONDS", (0.02,))
    monkeypatch.setattr(delivery, "OUTAGE_SECONDS", 0)
    async with staged(tmp_path / "home", monkeypatch) as stage:
        yield Bot(stage, service)


@pytest.fixture
async def bot(idle_bot):
    return await idle_bot.start()
