import asyncio
import itertools
import shutil

import pytest

from bodies.calendar import run
from tests.bodies.as_a_script import data_from
from tests.bodies.calendar.relay import Relay
from tests.harness.radicale import radicale
from tests.vagus.sdk.brain import new_id, staged
from vagus.sdk import Start

_ids = itertools.count()


class Agenda:
    """The body, as the brain has it."""

    def __init__(self, stage, server, relay):
        self.stage, self.server, self.relay, self.serving = stage, server, relay, None

    def settings(self, **changes):
        values = self.server.values | {"address": self.relay.url} | changes
        return Start("kitchen", values=values, **self.stage.pairing)

    async def start(self, **changes):
        await self.stop()
        self.serving = asyncio.create_task(run.serve(self.settings(**changes)))
        self.link = await self.stage.brain.joined()

    async def stop(self):
        if self.serving:
            self.serving.cancel()
            await asyncio.gather(self.serving, return_exceptions=True)

    async def call(self, tool, /, approved=False, tainted=False, room=None, **arguments):
        return await self.link.call(tool, arguments, approved=approved, tainted=tainted, room=room)

    async def done(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "done", result.text
        return result

    async def refusal(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "failed" and not result.undoable, result.text
        assert result.untouched or tool in ("list_events", "free_time")
        return result.text

    async def undo(self, result):
        undone = await self.link.undo(result.id)
        assert undone.status == "done", undone.text
        return undone

    async def preview(self, *results):
        calls = [result.id for result in results]
        await self.link.send("inspect", id=new_id(), calls=calls, wants="undo")
        return list((await self.link.receive()).findings.values())

    async def events(self, start="2041-03-01", end="2041-04-30", **more):
        return (await data_from(self.link, "list_events", start=start, end=end, **more))["events"]

    async def starts(self, **more):
        return [event["start"][5:16] for event in await self.events(**more)]

    async def id_at(self, start):
        return next(each["id"] for each in await self.events() if start in each["start"])

    def put(self, *texts, calendar="personal"):
        for text in texts:
            self.server.put(f"{calendar}/an event {next(_ids)}.ics", text)


@pytest.fixture(scope="session")
def calendar_server(tmp_path_factory):
    with radicale(tmp_path_factory.mktemp("calendar")) as server:
        yield server


@pytest.fixture
async def idle(calendar_server, tmp_path, monkeypatch):
    shutil.rmtree(calendar_server.files)
    calendar_server.make_calendar("personal", "Personal")
    relay = Relay(calendar_server.url)
    async with staged(tmp_path / "home", monkeypatch) as stage:
        yield (agenda := Agenda(stage, calendar_server, relay))
        await agenda.stop()
    relay.close()


@pytest.fixture
async def agenda(idle):
    await idle.start()
    return idle
