"""A loopback WebSocket server that stands for the brain, frame by frame."""

import asyncio
import contextlib
import json
import os
import sys
import uuid

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from vagus.sdk import calls
from vagus.sdk.protocol import BODY_FRAME, MAX_FRAME_BYTES

PATIENCE = 120


def new_id():
    """Not a count, which would meet a test's own ids after some number of earlier tests."""
    return uuid.uuid4().hex


class Link:
    """One connection, after its Hello and Welcome."""

    def __init__(self, socket, hello):
        self.socket = socket
        self.hello = hello

    async def send(self, type, **fields):
        await self.socket.send(json.dumps({"type": type, **fields}))

    async def receive(self):
        return BODY_FRAME.validate_json(await asyncio.wait_for(self.socket.recv(), PATIENCE))

    async def start(self, id, tool, arguments=None, **fields):
        await self.send("call", id=id, tool=tool, arguments=arguments or {}, **fields)

    async def call(self, tool, arguments=None, id=None, **fields):
        await self.start(id or new_id(), tool, arguments, **fields)
        return await self.receive()

    async def undo(self, call, id=None):
        await self.send("undo", id=id or new_id(), call=call)
        return await self.receive()

    async def assert_quiet(self):
        """Nothing arrives before the answers to two more calls."""
        for _ in range(2):
            id = new_id()
            assert (await self.call("no-such-tool", id=id)).id == id


class Brain:
    def __init__(self):
        self.names = {"token": "kitchen"}
        self.port = 0
        self._links = asyncio.Queue()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    async def start(self):
        self._server = await serve(
            self._handle,
            "127.0.0.1",
            self.port,
            process_request=self._admit,
            max_size=MAX_FRAME_BYTES,
        )
        self.port = self._server.sockets[0].getsockname()[1]

    async def stop(self):
        self._server.close()
        await self._server.wait_closed()

    async def joined(self):
        return await asyncio.wait_for(self._links.get(), PATIENCE)

    def _name(self, request):
        return self.names.get(request.headers["Authorization"].removeprefix("Bearer "))

    def _admit(self, socket, request):
        return None if request.path == "/ws" and self._name(request) else socket.respond(403, "")

    async def _handle(self, socket):
        with contextlib.suppress(ConnectionClosed):
            link = Link(socket, BODY_FRAME.validate_json(await socket.recv()))
            link.name = self._name(socket.request)
            await link.send("welcome", name=link.name, display_name=link.name, role="owner")
            self._links.put_nowait(link)
            await socket.wait_closed()


class Stage:
    """A brain, and the bodies that a test runs against it, as tasks or as processes."""

    def __init__(self, home):
        self.home = home
        self.brain = Brain()
        self._tasks = {}
        self._processes = []

    @property
    def pairing(self):
        return {"url": self.brain.url, "token": "token", "home": self.home}

    def serve(self, body):
        self._tasks[body] = asyncio.create_task(body.serve())
        return self._tasks[body]

    async def join(self, body):
        self.serve(body)
        return await self.brain.joined()

    async def stop(self, body):
        task = self._tasks.pop(body)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    async def restart(self, body):
        await self.stop(body)
        return await self.join(body)

    async def spawn(self, *arguments, prefix=(), **variables):
        pairing = {f"VAGUS_{name.upper()}": str(value) for name, value in self.pairing.items()}
        pipe = asyncio.subprocess.PIPE
        environment = os.environ | pairing | variables
        process = await asyncio.create_subprocess_exec(
            *prefix, sys.executable, "-P", *arguments, env=environment, stdin=pipe, stderr=pipe
        )
        self._processes.append(process)
        return process

    async def close(self):
        for body in list(self._tasks):
            await self.stop(body)
        for process in self._processes:
            if process.returncode is None:
                process.kill()
            await process.communicate()
        await self.brain.stop()


@contextlib.asynccontextmanager
async def staged(home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("VAGUS_")]:
        monkeypatch.delenv(name)
    # This brain sends a call once, where the real one repeats it for as long as it waits.
    monkeypatch.setattr(calls, "ABANDONED_SECONDS", PATIENCE)
    stage = Stage(home)
    await stage.brain.start()
    monkeypatch.setenv("VAGUS_PORT", str(stage.brain.port))
    try:
        yield stage
    finally:
        await stage.close()


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)
