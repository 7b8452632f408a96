import itertools

import httpx
import pytest

from bodies.wechat import cdn, login, polling, replies
from bodies.wechat.artifacts import Artifacts, BrainAwayError
from tests.bodies.wechat.fake import OWNER, FakeWeChat
from tests.vagus.sdk.brain import staged
from vagus import VagusError
from vagus.sdk.transfers import Transfers


class Shelf:
    """The brain's artifacts, which the frame-by-frame brain does not serve."""

    def __init__(self, monkeypatch):
        self.files, self.is_away, self.misses = {}, False, 0
        monkeypatch.setattr(Transfers, "upload", self._upload)
        monkeypatch.setattr(Transfers, "download", self._download)
        monkeypatch.setattr(Artifacts, "_get", self._get)

    def put(self, name, data):
        id = f"art_{len(self.files):016x}"
        self.files[id] = (name, data)
        return id

    def reference(self, id):
        name, data = self.files[id]
        return {"artifact_id": id, "kind": "file", "name": name, "size": len(data), "source": "x"}

    async def _upload(self, data, name):
        if self.is_away:
            raise VagusError("the brain is silent")
        return self.put(name, data)

    async def _download(self, id, to):
        to.write_bytes(self.files[id][1])

    async def _get(self, path):
        if self.is_away:
            self.misses += 1
            raise BrainAwayError
        id = path.removeprefix("api/artifacts/").removesuffix("/info")
        return (
            httpx.Response(200, json=self.reference(id))
            if id in self.files
            else httpx.Response(404)
        )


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

    async def tell(self, text, id=None, **fields):
        """Gives the body's answer: an `ack`, or `undelivered`."""
        await self.link.send("message", id=id or f"m{next(self._ids)}", text=text, **fields)
        return await self.link.receive()


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(cdn, "RETRY_SECONDS", 0)
    monkeypatch.setattr(login, "POLL_SECONDS", 0)
    monkeypatch.setattr(polling, "RETRY_SECONDS", (0.02,))
    monkeypatch.setattr(polling, "IDLE_SECONDS", 0.02)
    monkeypatch.setattr(replies, "OUTAGE_SECONDS", 0)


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
