import asyncio
import json

import pytest

from bodies.mail import run, watching
from tests.harness.mail_servers import mail_servers
from tests.vagus.sdk.brain import new_id, staged
from vagus.sdk import Start
from vagus.sdk.transfers import Transfers


class Mail:
    """The body, as the brain has it."""

    def __init__(self, stage, box):
        self.stage, self.box, self.events, self.files = stage, box, {}, {}
        self.serving = None

    def settings(self, **changes):
        pairing = self.stage.pairing
        return Start("mail", values=self.box.values | changes, **pairing)

    async def start(self, **changes):
        self.serving = asyncio.create_task(run.serve(self.settings(**changes)))
        joined = asyncio.create_task(self.joined())
        await asyncio.wait([self.serving, joined], return_when=asyncio.FIRST_COMPLETED)
        if self.serving.done():
            joined.cancel()
            self.serving.result()

    async def joined(self):
        self.link = await self.stage.brain.joined()

    async def stop(self):
        if self.serving:
            self.serving.cancel()
            await asyncio.gather(self.serving, return_exceptions=True)

    async def call(self, tool, /, frame=None, **arguments):
        frame = {"id": new_id()} | (frame or {})
        await self.link.start(tool=tool, arguments=arguments, **frame)
        return await self.result(frame["id"])

    async def done(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "done", result.text
        return result

    async def failed(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "failed", result.text
        return result.text

    async def found(self, **arguments):
        return json.loads((await self.done("search", frame={"scripted": True}, **arguments)).text)

    async def subjects(self, **arguments):
        return [each["subject"] for each in await self.found(**arguments)]

    async def ids(self, **arguments):
        return {each["subject"]: each["id"] for each in await self.found(**arguments)}

    async def receive(self, message, **more):
        """Gives its id."""
        self.box.deliver(message, **more)
        return (await self.found(**more))[0]["id"]

    async def undo(self, result, status="done"):
        await self.link.send("undo", id=(id := new_id()), call=result.id)
        undone = await self.result(id)
        assert undone.status == status, undone.text
        return undone

    async def preview(self, *results):
        calls = [each.id for each in results]
        await self.link.send("inspect", id=(id := new_id()), calls=calls, wants="undo")
        return " ".join(filter(None, (await self.result(id)).findings.values()))

    async def events_until(self, subject):
        """The subjects of all events so far."""
        while subject not in (subjects := [each["subject"] for each in self.events.values()]):
            await self._receive()
        return subjects

    async def result(self, id):
        while (frame := await self._receive()).type != "result" or frame.id != id:
            pass
        return frame

    async def _receive(self):
        frame = await self.link.receive()
        if frame.type == "event":
            await self.link.send("ack", id=frame.id)
            self.events[frame.id] = frame.data
        return frame


@pytest.fixture(scope="session")
def servers():
    with mail_servers() as running:
        yield running


@pytest.fixture
def box(servers, request):
    return servers.account(capabilities=getattr(request, "param", ""))


@pytest.fixture
async def idle(box, tmp_path, monkeypatch):
    """A body that is yet to be started. What it uploads is kept in `files`."""

    async def upload(_, data, name, media_type=None):
        mail.files[name] = data
        return f"art_{len(mail.files):016}"

    monkeypatch.setattr(Transfers, "upload", upload)
    monkeypatch.setattr(watching, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(watching, "LAST_RETRY_SECONDS", 0.2)
    async with staged(tmp_path / "home", monkeypatch) as stage:
        mail = Mail(stage, box)
        yield mail
        await mail.stop()


@pytest.fixture
async def mail(idle):
    await idle.start()
    return idle
