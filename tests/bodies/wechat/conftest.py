import itertools

import pytest

from bodies.wechat import cdn, login, polling
from tests.bodies.wechat.fake import GUEST, OWNER, FakeWeChat
from tests.harness.shelf import Shelf
from tests.vagus.sdk.brain import staged, until
from vagus.sdk.channel import delivery, intake, listening


class Bot:
    """The brain's end of a WeChat body."""

    def __init__(self, stage, wechat):
        self._stage, self._wechat, self._ids = stage, wechat, itertools.count()
        self.body = self.link = None

    async def start(self, **options):
        if self.body:
            await self._stage.stop(self.body)
        self.body = self._wechat.body(**self._stage.pairing, **options)
        self.link = await self._stage.join(self.body)
        return self

    async def heard(self, error=None):
        """The body's next frame, acknowledged."""
        frame = await self.link.receive()
        await self.link.send("ack", id=frame.id, error=error)
        return frame

    async def hears(self, *items, sender=OWNER, **fields):
        self._wechat.write(sender, *items, **fields)
        return await self.heard()

    async def admit(self, person=GUEST):
        """The owner is left with no message of it."""
        self._wechat.write(OWNER, f"/admit {person}")
        await until(lambda: any("is a guest" in text for text in self._wechat.texts()))
        self._wechat.shown.clear()
        self._wechat.calls.clear()

    async def tell(self, text, id=None, **fields):
        """Gives the body's answer: an `ack`, or `undelivered`."""
        await self.link.send("message", id=id or f"m{next(self._ids)}", text=text, **fields)
        return await self.link.receive()


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(cdn, "RETRY_SECONDS", 0)
    monkeypatch.setattr(login, "POLL_SECONDS", 0)
    monkeypatch.setattr(listening, "RETRY_SECONDS", (0.02,))
    monkeypatch.setattr(intake, "RETRY_SECONDS", 0)
    monkeypatch.setattr(polling, "IDLE_SECONDS", 0.02)
    monkeypatch.setattr(delivery, "OUTAGE_SECONDS", 0)


@pytest.fixture
def wechat():
    with FakeWeChat() as fake:
        yield fake


@pytest.fixture
async def stage(wechat, tmp_path, monkeypatch):
    async with staged(tmp_path / "home", monkeypatch) as stage:
        stage.brain.names["token"] = "wechat"
        yield stage


@pytest.fixture
def shelf(monkeypatch):
    return Shelf(monkeypatch)


@pytest.fixture
async def bot(stage, wechat, shelf):
    return await Bot(stage, wechat).start()
