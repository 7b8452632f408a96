"""A whole brain inside the test's process, on real servers, with helpers to drive it."""

import asyncio
import contextlib
import inspect
import time

import httpx
import pytest
from temporalio.service import RPCError
from websockets.asyncio.client import connect

from prompts.renderer import Prompts
from tests.harness.scripted_model import call
from vagus import Body, CallContext, VagusError, temporal
from vagus.core.views import ENDED
from vagus.launch.programs import temporal_program
from vagus.settings import ensure_owner_token
from workers.gateway import claim_port, run_gateway
from workers.temporal_worker import run_worker
from workers.wiring import open_brain

PATIENCE_SECONDS = 90

on_both_backends = pytest.mark.parametrize(
    "backend", ["embedded", pytest.param("servers", marks=pytest.mark.slow)], indirect=True
)


async def until(probe, what="the condition", seconds=PATIENCE_SECONDS):
    """The first true value of `probe`, which may be async."""
    deadline = time.monotonic() + seconds
    while True:
        value = probe()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        await asyncio.sleep(0.1)


def body_socket(url, token):
    """A bare connection to a gateway, for a test that speaks the protocol itself."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return connect(url.replace("http", "ws") + "/ws", additional_headers=headers, proxy=None)


def obedient(request):
    """Does the step `do X` by calling lab__act(X), and any other step by saying it is done."""
    if request.occasion != "step_done":
        return "I have nothing to add."
    if request.step.startswith("do ") and not request.results:
        return call("lab__act", what=request.step.removeprefix("do "))
    return call("step_done", result=f"Finished: {request.step}")


def working(model):
    """Decorates a script for work on steps. Where it gives None, the model is `obedient`."""

    def use(script):
        model.script = lambda r: (r.occasion == "step_done" and script(r)) or obedient(r)

    return use


def act(what, body="lab", tool="act"):
    """A literal step."""
    return {"tool": f"{body}__{tool}", "arguments": {"what": what}}


class Lab:
    """A body that records its effects. `hold(X)` makes the act X last until `release(X)`."""

    def __init__(self, body):
        self.body = body
        self.effects, self.undone, self.messages = [], [], []
        self._gates = {}
        body.on_message(self.messages.append)

        async def undo(what: str) -> None:
            self.undone.append(what)

        @body.tool(effect="write", undo=undo)
        async def act(what: str, context: CallContext) -> str:
            """Do something."""
            self.effects.append(what)
            context.undo_data = what
            if what in self._gates:
                await self._gates[what].wait()
            if what.startswith("break"):
                raise VagusError(f"the {what} went wrong")
            return f"did {what}"

        @body.tool(effect="risky", group="explosives")
        async def blast(what: str) -> str:
            """Do something risky."""
            self.effects.append(f"blast {what}")
            return f"blasted {what}"

    def hold(self, what):
        self._gates[what] = asyncio.Event()

    def release(self, what):
        self._gates.pop(what).set()

    async def reached(self, what, times=1):
        await until(lambda: self.effects.count(what) >= times, f"the effect {what}")


class Chat:
    """The owner's end of a conversation, over REST."""

    def __init__(self, rig, id):
        self._rig, self.id = rig, id

    async def send(self, text):
        return (await self._rig.post(f"conversations/{self.id}/messages", text=text))["message"][
            "id"
        ]

    async def answer(self, sent):
        async def probe():
            found = await self._rig.get(f"conversations/{self.id}/messages")
            return next((message for message in found if message["answers"] == sent), None)

        return await until(probe, "an answer")

    async def say(self, text):
        return (await self.answer(await self.send(text)))["text"]

    async def texts(self, kind, count):
        """The messages of this kind, once there are so many."""
        found = await self._rig.get(f"conversations/{self.id}/messages")
        texts = [message["text"] for message in found if message["kind"] == kind]
        return len(texts) >= count and texts


class Rig:
    def __init__(self, settings, model):
        self.settings, self.model = settings, model
        self.http = httpx.AsyncClient(
            base_url=settings.local_url,
            headers={"Authorization": f"Bearer {ensure_owner_token(settings)}"},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            verify=False,
        )
        self.tokens = {}
        self._running = None
        self._serving = {}

    async def start(self, **changes):
        self.settings = self.settings.but(**changes)
        self._stop, ready = asyncio.Event(), asyncio.Event()

        async def run():
            listener = claim_port(self.settings)
            async with open_brain(self.settings) as self.brain:
                prompts = Prompts(self.settings.home)
                await self.brain.agents.wake("vagus")
                listener.listen()
                ready.set()
                await asyncio.gather(
                    run_worker(self.brain, prompts, self._stop),
                    run_gateway(self.brain, prompts, listener, self._stop),
                )

        self._running = asyncio.create_task(run())
        await until(lambda: ready.is_set() or self._running.done(), "the brain")
        if self._running.done():
            self._running.result()
        return self

    async def stop(self):
        if running := self._running:
            self._running = None
            self._stop.set()
            await running

    async def restart(self, **changes):
        await self.stop()
        await self.start(**changes)

    async def close(self):
        for name in list(self._serving):
            await self.disconnect(name)
        await self.http.aclose()
        if self._running:
            async for workflow in self.brain.temporal.list_workflows("ExecutionStatus='Running'"):
                with contextlib.suppress(RPCError):
                    await self.workflow(workflow.id).terminate()
        await self.stop()

    async def get(self, path, **params):
        return (await self.http.get(f"/api/{path}", params=params)).raise_for_status().json()

    async def post(self, path, /, **body):
        response = await self.http.post(f"/api/{path}", json=body or None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    async def pair(self, name, role="tools", **more):
        self.tokens[name] = (await self.post("bodies", name=name, role=role, **more))["token"]
        home = self.settings.home.parent / "bodies"
        return Body(name, url=self.settings.local_url, token=self.tokens[name], home=home)

    async def connect(self, body):
        self._serving[body.name] = asyncio.create_task(body.serve())
        await until(lambda: self.brain.router.is_online(body.name), f"{body.name} to join")

    async def disconnect(self, name):
        serving = self._serving.pop(name)
        serving.cancel()
        await asyncio.gather(serving, return_exceptions=True)

    async def has_tool(self, body, tool):
        async def probe():
            return any(b["name"] == body and tool in b["tools"] for b in await self.get("bodies"))

        await until(probe, f"{body} to offer {tool}")

    async def lab(self, name="lab", role="tools"):
        lab = Lab(await self.pair(name, role))
        await self.connect(lab.body)
        return lab

    async def order(self, id, *steps, text=None, **more):
        await self.post("orders", id=id, text=text or f"Order {id}", steps=steps, **more)

    async def chat(self):
        return Chat(self, (await self.post("conversations/current"))["id"])

    async def task(self, id):
        return next((task for task in await self.get("tasks") if task["id"] == id), None)

    async def becomes(self, id, *statuses, **fields):
        """The task, once it has one of these statuses and these fields."""
        seen = None

        async def probe():
            nonlocal seen
            seen = await self.task(id)
            return seen and seen["status"] in statuses and fields.items() <= seen.items() and seen

        try:
            return await until(probe)
        except AssertionError:
            raise AssertionError(f"{id} never became {statuses} {fields}: {seen}") from None

    async def says(self, id, words):
        async def probe():
            task = await self.task(id)
            return task and words in task["doing"] and task

        return await until(probe, f"{id} to say {words!r}")

    async def done(self, id):
        task = await self.becomes(id, *ENDED)
        assert task["status"] == "done", task
        return task

    async def approval(self, other_than=None):
        async def probe():
            return next((a for a in await self.get("approvals") if a["id"] != other_than), None)

        return await until(probe, "an approval")

    async def stacks_are_empty(self):
        async def probe():
            return not await self.get("stacks")

        await until(probe, "empty stacks")

    def workflow(self, id):
        """Its signals have the owner's proof."""
        return self.brain.temporal.get_workflow_handle(id)

    async def stranger(self):
        """Any other program's connection to Temporal."""
        return await temporal.connect(self.settings)

    async def temporal(self, *arguments):
        """Run Temporal's own CLI against this brain, with no proof."""
        process = await asyncio.create_subprocess_exec(
            temporal_program(self.settings),
            *arguments,
            f"--address={self.settings.temporal_target}",
            f"--namespace={self.settings.temporal_namespace}",
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output = (await process.communicate())[0].decode()
        assert process.returncode == 0, output
        return output
