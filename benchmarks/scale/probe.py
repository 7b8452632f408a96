"""The work that is timed, and the brain's memory and idle CPU."""

import asyncio
import itertools
import json
import statistics
import time
from collections.abc import Sequence

import psutil
from websockets.asyncio.client import connect

from tests.harness.cluster import Cluster
from tests.harness.scripted_model import Answer, Request, call
from vagus.core.views import ENDED
from vagus.launch import record
from vagus.running.run_folder import RunFolder

SAMPLES = 30
ORDERS = 5
SETTLE_SECONDS = 10
IDLE_SECONDS = 20
MEGABYTE = 10**6


def median_ms(seconds: Sequence[float]) -> float:
    return round(1_000 * statistics.median(seconds), 1)


class Script:
    """In a task it switches a light so many times, and notes when it is asked."""

    def __init__(self) -> None:
        self.calls = 0
        self.asked: list[float] = []

    def __call__(self, request: Request) -> Answer:
        if request.occasion != "step_done":
            return "All is well at home."
        self.asked.append(time.perf_counter())
        if len(self.asked) > self.calls:
            return call("step_done", result="The light is switched.")
        return call("house0__switch")


class Probe:
    def __init__(self, cluster: Cluster, script: Script) -> None:
        self._cluster, self._script = cluster, script
        self._http, self._api = cluster.http, f"{cluster.urls[0]}/api"

    async def figures(self) -> dict[str, float]:
        await asyncio.sleep(SETTLE_SECONDS)
        idle = await self._idle_cpu_percent()
        return {
            "step_ms": median_ms(await self.steps(SAMPLES)),
            "chat_ms": median_ms(await self.turns(SAMPLES)),
            "order_ms": median_ms([await self._task(0) for _ in range(ORDERS)]),
            "idle_cpu_percent": idle,
        } | self.megabytes()

    async def steps(self, count: int) -> list[float]:
        """From each request to the model to the next, with an effect on a body between."""
        await self._task(count)
        asked = self._script.asked
        assert len(asked) == count + 1, "The task did not make all its calls."
        return [later - earlier for earlier, later in itertools.pairwise(asked)]

    async def _task(self, calls: int) -> float:
        """Seconds from the order to the model's first request."""
        self._script.calls, self._script.asked = calls, []
        text, started = "Switch the light in the kitchen of house 0", time.perf_counter()
        order = await self._http.post(f"{self._api}/orders", json={"text": text, "steps": [text]})
        task = f"{self._api}/tasks/{order.raise_for_status().json()['id']}"
        while True:
            await asyncio.sleep(1)
            if (await self._http.get(task)).json().get("status") in ENDED:
                return self._script.asked[0] - started

    async def turns(self, count: int) -> list[float]:
        """In a new conversation, from sending each message to its reply."""
        made = (await self._http.post(f"{self._api}/conversations")).raise_for_status().json()
        chat, seconds = f"{self._api}/conversations/{made['id']}", []
        bearer = {"Authorization": self._http.headers["Authorization"]}
        live = f"ws{chat.removeprefix('http')}/live"
        async with connect(live, additional_headers=bearer, proxy=None) as socket:
            for number in range(count):
                started, kinds = time.perf_counter(), set[str]()
                words = {"text": f"How is the garden of house {number}?"}
                (await self._http.post(f"{chat}/messages", json=words)).raise_for_status()
                while "reply" not in kinds:
                    lines = (await socket.recv(decode=True)).split("\n")
                    kinds = {json.loads(line)["kind"] for line in lines if line}
                    assert "error" not in kinds, lines
                seconds.append(time.perf_counter() - started)
        return seconds

    def megabytes(self) -> dict[str, float]:
        parts = self._parts().items()
        return {f"{name}_mb": round(part.memory_info().rss / MEGABYTE) for name, part in parts}

    async def _idle_cpu_percent(self) -> float:
        """Of one core, by the brain and Temporal together."""
        parts = self._parts().values()
        before = sum(sum(part.cpu_times()[:2]) for part in parts)
        await asyncio.sleep(IDLE_SECONDS)
        after = sum(sum(part.cpu_times()[:2]) for part in parts)
        return round(100 * (after - before) / IDLE_SECONDS, 1)

    def _parts(self) -> dict[str, psutil.Process]:
        running = record.read_record(RunFolder(self._cluster.settings.home))
        assert running
        return {name: psutil.Process(running.parts[name].pid) for name in self._cluster.parts}
