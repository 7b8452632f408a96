"""Long work through continue-as-new: one task of many calls, and one agent with many orders."""

import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import click
import psutil
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter

from tests.harness.cluster import Cluster, Embedded, running
from tests.harness.scripted_model import Answer, Request, ScriptedModel, call
from vagus import Body

CALLS_IN_A_STEP = 500
# Orders keep arriving while earlier ones are open, so that some cross each continue-as-new.
OPEN_ORDERS = 30
STALL_SECONDS = 180


def script(request: Request) -> Answer:
    """A step is "FIRST LAST". It counts on from its latest result, as older ones get cut."""
    if request.occasion != "step_done":
        return "Counting."
    first, last = map(int, request.step.split())
    number = int(request.results[-1]) + 1 if request.results else first
    return call("tally__mark", number=number) if number <= last else call("step_done", result="OK")


class Trial:
    def __init__(self, cluster: Cluster, temporal: Client, marks: list[int]) -> None:
        self._cluster, self._temporal, self._marks = cluster, temporal, marks

    async def long_task(self, calls: int) -> dict[str, float]:
        starts = range(0, calls, CALLS_IN_A_STEP)
        steps = [f"{first} {min(first + CALLS_IN_A_STEP, calls) - 1}" for first in starts]
        started = time.monotonic()
        await self._order({"text": "Count", "id": "long", "steps": steps})
        return await self._judge(calls, "task-long", started)

    async def many_orders(self, orders: int) -> dict[str, float]:
        started = time.monotonic()
        for number in range(orders):
            await self._until_marked(number - OPEN_ORDERS)
            step = {"tool": "tally__mark", "arguments": {"number": number}}
            await self._order({"text": "Mark", "id": f"o{number}", "steps": [step]})
        return await self._judge(orders, "agent-vagus", started)

    async def _order(self, order: dict[str, object]) -> None:
        await self._cluster.signal(self._temporal, "agent-vagus", "order", order)

    async def _until_marked(self, count: int) -> None:
        seen, since = len(self._marks), time.monotonic()
        while len(self._marks) < count and time.monotonic() - since < STALL_SECONDS:
            await asyncio.sleep(0.1)
            if len(self._marks) != seen:
                seen, since = len(self._marks), time.monotonic()

    async def _judge(self, count: int, workflow: str, started: float) -> dict[str, float]:
        await self._until_marked(count)
        seconds = round(time.monotonic() - started)
        await asyncio.sleep(5)
        listed = await self._cluster.http.get(f"{self._cluster.urls[0]}/api/tasks?ended=0")
        marks = Counter(self._marks)
        self._marks.clear()
        return {
            "asked": count,
            "lost": len(set(range(count)) - marks.keys()),
            "repeated": marks.total() - len(marks),
            "left_open": len(listed.raise_for_status().json()),
            "runs": (await self._temporal.count_workflows(f"WorkflowId = '{workflow}'")).count,
            "seconds": seconds,
            "load_average": round(psutil.getloadavg()[1], 1),
        }


async def measure(calls: int, orders: int, folder: Path) -> dict[str, dict[str, float]]:
    marks: list[int] = []

    async def mark(number: int) -> int:
        """Make a mark."""
        marks.append(number)
        return number

    with closing(ScriptedModel(script, keep_requests=False)) as model:
        async with running(lambda: Embedded(folder, model.url, desktop=False)) as cluster:
            url = cluster.urls[0]
            paired = await cluster.http.post(f"{url}/api/bodies", json={"name": "tally"})
            body = Body("tally", url=url, token=paired.json()["token"], home=folder / "tally")
            body.tool(mark, effect="write")
            serving = asyncio.create_task(body.serve())
            while not (await cluster.http.get(f"{url}/api/bodies")).json()[0]["online"]:
                await asyncio.sleep(0.2)
            address = f"127.0.0.1:{cluster.env['VAGUS_TEMPORAL_PORT']}"
            temporal = await Client.connect(address, data_converter=pydantic_data_converter)
            trial, figures = Trial(cluster, temporal, marks), {}
            try:
                if calls:
                    figures["calls"] = await trial.long_task(calls)
                if orders:
                    figures["orders"] = await trial.many_orders(orders)
            finally:
                serving.cancel()
    return figures


@click.command(help=__doc__)
@click.option("--calls", default=2_000, show_default=True)
@click.option("--orders", default=5_000, show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(calls: int, orders: int, as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(calls, orders, Path(folder)))
    lines = (
        f"{name}: " + ", ".join(f"{k} {v}" for k, v in found.items())
        for name, found in figures.items()
    )
    print(json.dumps(figures) if as_json else "\n".join(lines))
    sys.exit(
        any(found[key] for found in figures.values() for key in ("lost", "repeated", "left_open"))
    )


if __name__ == "__main__":
    main()
