import asyncio

import pytest

from bodies.google_photos import LOGIN_FILE, google, picks, uploading
from bodies.google_photos.account import Client, Login
from bodies.google_photos.run import serve_library
from tests.bodies.google_photos.fake import FakeGoogle
from tests.vagus.sdk.brain import new_id, staged
from vagus import Body, VagusError
from vagus.sdk.saved import Saved
from vagus.sdk.transfers import Transfers


class Photos:
    """The body as the brain has it, with the artifacts that the frame-by-frame brain lacks."""

    def __init__(self, stage, fake):
        self.stage, self.fake = stage, fake
        self.folder = stage.home / "bodies" / "photos"
        self.files, self.events, self.most_bytes = {}, {}, 2**30
        self._serving = None

    def log_in(self):
        login = Login(client=Client(**self.fake.client), refresh_token=self.fake.log_in())
        Saved(self.folder / LOGIN_FILE, Login).write(login)

    async def start(self, url=None):
        body, url = Body("photos", **self.stage.pairing), url or self.fake.url
        serving = serve_library(body, self.folder, f"{url}/library", f"{url}/picker")
        self._serving = asyncio.create_task(serving)
        self.link = await self.stage.brain.joined()

    async def stop(self):
        self._serving.cancel()
        await asyncio.gather(self._serving, return_exceptions=True)

    def put(self, name, data):
        self.files[id := f"art_{len(self.files):016x}"] = name, data
        return id

    async def call(self, tool, /, *, scripted=False, **arguments):
        handed = [
            {"artifact_id": id, "kind": "file", "name": name, "size": len(data), "source": "x"}
            for id, (name, data) in self.files.items()
        ]
        await self.link.start(new_id(), tool, arguments, artifacts=handed, scripted=scripted)
        while (frame := await self.receive()).type != "result":
            pass
        return frame

    async def ends(self, status, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == status, result.text
        return result.text

    async def done(self, tool, /, **arguments):
        return await self.ends("done", tool, **arguments)

    async def failed(self, tool, /, **arguments):
        return await self.ends("failed", tool, **arguments)

    async def receive(self):
        if (frame := await self.link.receive()).type == "event":
            await self.link.send("ack", id=frame.id)
            self.events[frame.id] = frame
        return frame

    async def upload(self, path, name):
        if path.stat().st_size > self.most_bytes:
            raise VagusError(f"{name} was not uploaded: it is too big.")
        return self.put(name, path.read_bytes())

    async def download(self, id, to):
        to.write_bytes(self.files[id][1])


@pytest.fixture
def fake():
    with FakeGoogle() as fake:
        yield fake


@pytest.fixture
async def stage(fake, tmp_path, monkeypatch):
    async with staged(tmp_path / "home", monkeypatch) as stage:
        stage.brain.names["token"] = "photos"
        yield stage


@pytest.fixture
async def photos(stage, fake, monkeypatch):
    monkeypatch.setattr(google, "RETRY_SECONDS", (0, 0, 0))
    monkeypatch.setattr(google, "QUOTA_SECONDS", 0)
    monkeypatch.setattr(picks, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(uploading, "RESUME_SECONDS", (0, 0))
    photos = Photos(stage, fake)
    monkeypatch.setattr(Transfers, "upload", photos.upload)
    monkeypatch.setattr(Transfers, "download", photos.download)
    photos.log_in()
    await photos.start()
    yield photos
    await photos.stop()
