import asyncio
import contextlib
import itertools
import os

import pytest

from bodies.home_assistant import acting, link, watching
from bodies.home_assistant.options import Options
from bodies.home_assistant.run import serve_home
from bodies.home_assistant.wire import logged_in
from tests.bodies.home_assistant import real
from tests.bodies.home_assistant.fake import Fake
from tests.vagus.sdk.brain import new_id, staged, until
from vagus import Body
from vagus.sdk.saved import Saved
from vagus.sdk.status import StatusFile

_marks = itertools.count()


class Hub:
    """Home Assistant as its owner has it, and a cable to it that can be pulled."""

    def __init__(self, port, wire):
        self.ask, self.plugged_in = wire.ask, True
        self.unplug_after_sending = False
        self._port, self._open, self._made = port, set(), set()

    async def put(self, *states):
        self._made |= {state[0] for state in states}
        await self.ask("test/put", states=[[*state, {}][:3] for state in states])

    async def call(self, service, id, **data):
        domain, name = service.split(".")
        target = {"entity_id": [id]}
        await self.ask(
            "call_service", domain=domain, service=name, target=target, service_data=data
        )

    async def state(self, id):
        found = next(state for state in await self.ask("get_states") if state["entity_id"] == id)
        return found["attributes"] | {"state": found["state"]}

    async def tidy(self):
        await self.put(*((id, None) for id in self._made))

    def unplug(self):
        self.plugged_in = False
        for writer in self._open:
            writer.close()

    async def relay(self, reader, writer):
        async def pour(source, sink):
            with contextlib.closing(sink), contextlib.suppress(ConnectionError):
                while self.plugged_in and (data := await source.read(2**16)):
                    sink.write(data)
                    if self.unplug_after_sending and source is reader:
                        self.unplug()

        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._open |= {writer, far_writer}
        await asyncio.gather(pour(reader, far_writer), pour(far_reader, writer))


class Home:
    """The body, as the brain has it."""

    def __init__(self, stage, hub):
        self.stage, self.hub, self.events = stage, hub, []
        self._seen = set()

    async def start(self, **options):
        body = Body("home", **self.stage.pairing)
        self.saved = Saved(self.stage.home / "options.json", Options)
        given = Options(address=self.hub.address, token=self.hub.token, **options)
        self.inner = link.Link(body, given, self.saved, StatusFile(self.stage.home))
        self.serving = asyncio.create_task(serve_home(body, self.inner))

    async def joined(self):
        self.link = await self.stage.brain.joined()

    async def call(self, tool, /, approved=False, **arguments):
        await self.link.start(new_id(), tool, arguments, approved=approved)
        return await self.result()

    async def done(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "done", result.text
        return result.text

    async def failed(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "failed", result.text
        return result.text

    async def do(self, service, entities="", **more):
        return await self.call("call_service", service=service, entities=entities, **more)

    async def undo(self, result):
        await self.link.send("undo", id=new_id(), call=result.id)
        return await self.result()

    async def caught_up(self):
        """Once the body has seen all that has happened at the hub."""
        mark = str(next(_marks))
        await self.hub.put(("sensor.mark", mark))
        await until(lambda: self.inner.house.states.get("sensor.mark", {}).get("state") == mark)

    async def events_until(self, id, state):
        while not any((e["entity_id"], e["to"]) == (id, state) for e in self.events):
            await self._receive()
        taken, self.events = self.events, []
        return taken

    async def result(self):
        while (frame := await self._receive()).type != "result":
            pass
        return frame

    async def _receive(self):
        frame = await self.link.receive()
        if frame.type == "event":
            await self.link.send("ack", id=frame.id)
            if frame.id not in self._seen:
                self.events.append(frame.data)
            self._seen.add(frame.id)
        return frame


@pytest.fixture(scope="session")
def real_core(tmp_path_factory):
    if not os.environ.get("REAL_HOME_ASSISTANT"):
        yield None
        return
    with real.running(tmp_path_factory.mktemp("core")) as found:
        yield found


@pytest.fixture
def fake():
    return Fake()


@pytest.fixture
async def hub(real_core, fake):
    async with contextlib.AsyncExitStack() as stack:
        port, owner = real_core or await stack.enter_async_context(fake.running())
        wire = await stack.enter_async_context(logged_in(f"http://127.0.0.1:{port}", owner))
        stack.callback(asyncio.create_task(wire.listen()).cancel)
        hub = Hub(port, wire)
        stack.callback((cable := await asyncio.start_server(hub.relay, "127.0.0.1", 0)).close)
        hub.address = f"http://127.0.0.1:{cable.sockets[0].getsockname()[1]}"
        # On the real one, a user who is no administrator.
        hub.token = await hub.ask("test/token")
        yield hub
        hub.unplug()
        await hub.tidy()


@pytest.fixture
async def stage(tmp_path, monkeypatch):
    monkeypatch.delenv("HOME_ASSISTANT_TOKEN", raising=False)
    async with staged(tmp_path / "home", monkeypatch) as stage:
        yield stage


@pytest.fixture
async def idle(stage, hub, monkeypatch):
    """A body that is yet to be started."""
    monkeypatch.setattr(acting, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(link, "REREAD_SECONDS", 0)
    monkeypatch.setattr(link, "STARTING_SECONDS", 0.01)
    monkeypatch.setattr(watching, "HELD_SECONDS", 0.05)
    home = Home(stage, hub)
    yield home
    home.serving.cancel()
    await asyncio.gather(home.serving, return_exceptions=True)


@pytest.fixture
async def home(idle, request):
    await idle.start(**getattr(request, "param", {}))
    await idle.joined()
    return idle
