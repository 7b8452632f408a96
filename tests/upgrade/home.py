"""A home on real processes, in which many cases go through one upgrade side by side.

A case is an async function of a `Case`. It brings its work to some state, waits for the phases
that it cares about, and says at its end which effects there must be.
"""

import asyncio
import re
import threading
import time
import traceback
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import httpx

from tests.harness import rig
from tests.harness.device import joined
from tests.harness.forgetful import forgetful, literal
from tests.harness.scripted_model import call, error
from vagus.core.views import ENDED
from vagus.temporal import connect

# All the cases share one worker, so on a busy machine each may wait minutes for its turn.
PATIENCE_SECONDS = 300
BODIES = ("alpha", "beta", "gamma")
SETTINGS = {"VAGUS_MAX_HELP_REQUESTS": "1"}


class Model:
    """The forgetful model, with a few more kinds of step, and trouble where a case wants it."""

    def __init__(self):
        self.trouble = {}
        """By (case, occasion or step): an error to answer with, or None to give no answer."""
        self.met = set()
        self.mended = threading.Event()

    def __call__(self, request):
        if request.occasion == "start_task":
            return self._chat(request)
        named = re.findall(r"^Order(?: from [^:\n]+)?: (\S+):", request.text, re.MULTILINE)
        case = named[-1] if named else ""
        working = request.occasion == "step_done"
        if refusal := self._trouble(case, request.step if working else request.occasion):
            return refusal
        if request.occasion == "judge_order":
            return call("judge_order", accept=True, reply="Gladly.")
        return (working and self._work(case, request)) or forgetful(request)

    def _trouble(self, *place):
        if place in self.trouble and not self.mended.is_set():
            self.met.add(place)
            if self.trouble[place] is None:
                self.mended.wait()
            return self.trouble[place]

    def _work(self, case, request):
        for label in re.findall(rf"Also mark ({case}\.\w+)", request.text):
            if f"did {label}." not in request.text:
                return call("alpha__mark", label=label)
        if request.step == "hopeless":
            return call("ask_for_help", reason="It is hopeless.")
        if request.step == "ask" and not request.results:
            return call("ask_person", question="What else?")
        if request.step == "ask" or any("Leave it." in result for result in request.results):
            return call("step_done", result="Finished.")

    def _chat(self, request):
        case, number = re.findall(r"Please mark ([\w-]+)\.(\w+)", request.text)[-1]
        if f"did {case}.{number}." not in request.text:
            return call("alpha__mark", label=f"{case}.{number}")
        return self._trouble(case, number) or f"Marked {number}."


class Home:
    def __init__(self, cluster, temporal, devices, model):
        self.cluster, self.temporal, self.devices, self.model = cluster, temporal, devices, model
        self.tasks = {}
        """As last listed."""
        self.phases = defaultdict(asyncio.Event)
        self.cases = {}

    async def ask(self, method, path, body=None):
        url = f"{self.cluster.urls[0]}/api/{path}"
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            response = await self.cluster.http.request(method, url, json=body, timeout=60)
            # "Try again shortly", as when a worker is still starting.
            if response.status_code != 503 or time.monotonic() > deadline:
                break
            await asyncio.sleep(0.5)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    async def keep_listing(self):
        while True:
            with suppress(httpx.TransportError, AssertionError):
                self.tasks = {task["id"]: task for task in await self.ask("GET", "tasks")}
            await asyncio.sleep(0.3)

    async def running(self, query=""):
        """The ids of the open workflows, each with its run's."""
        query = " AND ".join(filter(None, ["ExecutionStatus = 'Running'", query]))
        return {each.id: each.run_id async for each in self.temporal.list_workflows(query)}

    async def begin(self, phase):
        """Let the cases go on, until each has ended or waits for a later phase."""
        self.phases[phase].set()
        while not all(job.done() or case.is_waiting for case, job in self.cases.items()):
            await asyncio.sleep(0.1)

    def check(self):
        """Fails with every case that has gone wrong so far."""
        problems = [
            f"{case.id}: {problem}\n    {case.describe()}"
            for case, job in self.cases.items()
            if job.done() and (problem := _failure(job) or case.wrong_effects())
        ]
        assert not problems, "\n".join([f"The logs are in {self.cluster.folder}", *problems])

    async def finish(self):
        await asyncio.wait(self.cases.values())
        self.check()

        async def is_idle():
            return not await self.running("WorkflowType = 'Task'")

        await rig.until(is_idle, "the last task's workflow to end")

        async def stacks_are_empty():
            return not await self.ask("GET", "stacks")

        await rig.until(stacks_are_empty, "empty stacks")
        assert [task for task in self.tasks.values() if task["status"] not in ENDED] == []
        # Again, for a repeat that came late.
        self.check()


def _failure(job):
    if (raised := job.exception()) is None:
        return None
    frames = traceback.extract_tb(raised.__traceback__)
    lines = [frame.line for frame in frames if frame.filename.endswith("cases.py")]
    return f"{type(raised).__name__}: {raised}\n    at: {' > '.join(lines)}"


class Case:
    """Its name is the id of its task and its stack, and begins the label of each of its effects."""

    def __init__(self, home, id):
        self.home, self.id = home, id
        self.alpha, self.beta, self.gamma = home.devices
        self._awaited = None
        self._expected = None

    @property
    def is_waiting(self):
        return self._awaited is not None and not self._awaited.is_set()

    async def phase(self, name):
        self._awaited = self.home.phases[name]
        await self._awaited.wait()

    async def until(self, probe, what):
        return await rig.until(probe, what, PATIENCE_SECONDS)

    def step(self, number, tool="alpha__mark"):
        return f"{tool} {self.id}.{number}"

    def literal(self, number):
        return literal(self.step(number)).model_dump()

    def wording(self, *steps, id=None, **more):
        """An order. A step may be given as just its effect's number."""
        steps = [self.step(step) if isinstance(step, int) else step for step in steps]
        text = "; ".join(step if isinstance(step, str) else step["tool"] for step in steps)
        return {
            "id": id or self.id,
            "text": f"{self.id}: {text}",
            "steps": steps,
            "stack": self.id,
        } | more

    async def order(self, *steps, **more):
        await self.post("orders", **self.wording(*steps, **more))

    async def get(self, path):
        return await self.home.ask("GET", path)

    async def post(self, path, /, **body):
        return await self.home.ask("POST", path, body or None)

    async def steer(self, action, /, **body):
        return await self.post(f"tasks/{self.id}/{action}", **body)

    async def signal(self, name, *payload, to=None):
        await self.home.cluster.signal(self.home.temporal, to or f"task-{self.id}", name, *payload)

    def trouble(self, place, refusal=None):
        """Until the upgrade, the model hangs or fails at this occasion or step."""
        self.home.model.trouble[self.id, place] = refusal and error(*refusal)

    async def meets_trouble(self):
        met = self.home.model.met
        await self.until(lambda: any(case == self.id for case, _ in set(met)), "the model")

    async def shows(self, id=None, **fields):
        def probe():
            task = self.home.tasks.get(id or self.id, {})
            return fields.items() <= task.items() and task

        return await self.until(probe, f"{id or self.id} to show {fields}")

    async def find(self, **fields):
        """The id of a task that was not ordered by id."""

        def probe():
            return next((t for t in self.home.tasks.values() if fields.items() <= t.items()), None)

        return (await self.until(probe, f"a task with {fields}"))["id"]

    async def approval(self):
        await self.shows(waits_for="approval")

        async def probe():
            return next((a for a in await self.get("approvals") if a["task"] == self.id), None)

        return await self.until(probe, "an approval")

    def recorded(self, kind="effect"):
        """The numbers of its effects, in the order in which they came."""
        entries = [entry for device in self.home.devices for entry in device.entries(kind)]
        labels = (entry.label.partition(".") for entry in sorted(entries, key=lambda e: e.time))
        return [number for case, _, number in labels if case == self.id]

    async def reaches(self, number, times=1):
        await self.until(lambda: self.recorded().count(str(number)) >= times, f"effect {number}")

    async def ends(self, *effects, status="done", id=None):
        def probe():
            task = self.home.tasks.get(id or self.id)
            return task and task["status"] in ENDED and task

        task = await self.until(probe, f"{id or self.id} to end")
        assert task["status"] == status, f"it ended as {task['status']}, not {status}"
        self.expect(*effects)

    def expect(self, *effects):
        self._expected = list(map(str, effects))

    def wrong_effects(self):
        if self.recorded() != self._expected:
            return f"the effects should be {self._expected}"

    def describe(self):
        tasks = [
            f"{task['id']} is {task['status']}: {task['doing'] or task['result']}"
            for task in self.home.tasks.values()
            if task["id"] == self.id or task["stack"] == self.id
        ]
        return "; ".join([f"effects {self.recorded()}", *tasks])


@asynccontextmanager
async def living(cluster, scripted, source, cases):
    """The home, once every case has brought its work to where the upgrade is to find it."""
    model = scripted.script = Model()
    async with AsyncExitStack() as stack:
        stack.callback(model.mended.set)
        devices = [
            await stack.enter_async_context(joined(cluster, name, cluster.urls[0], source=source))
            for name in BODIES
        ]
        home = Home(cluster, await connect(cluster.settings), devices, model)

        async def have_joined():
            return sum(bool(body["tools"]) for body in await home.ask("GET", "bodies")) == len(
                BODIES
            )

        await rig.until(have_joined, "the bodies")
        for function in cases:
            case = Case(home, function.__name__.replace("_", "-"))
            home.cases[case] = asyncio.create_task(function(case))
        jobs = [asyncio.create_task(home.keep_listing()), *home.cases.values()]
        try:
            await home.begin("start")
            home.check()
            yield home
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.wait(jobs)
