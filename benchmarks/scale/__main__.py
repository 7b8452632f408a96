"""What one more step costs among many bodies, many waiting tasks and long transcripts."""

import asyncio
import json
import signal
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, closing
from pathlib import Path

import click
from temporalio.client import Client

from benchmarks.scale.crowd import Crowd
from benchmarks.scale.probe import SAMPLES, Probe, Script, median_ms
from tests.harness.cluster import Cluster, Embedded, running
from tests.harness.scripted_model import ScriptedModel

PARTS = ("bodies", "waiting", "length")
USUAL_LENGTH = 50
ORDERS_AT_ONCE = 50
STALL_SECONDS = 300

Figures = dict[str, float]
Rows = AsyncIterator[tuple[int, Figures]]


async def among_bodies(probe: Probe, crowd: Crowd, sizes: Sequence[int]) -> Rows:
    for size in (1, *sizes):
        await crowd.grow_to(size)
        figures = await probe.figures()
        assert crowd.connected == size, "The gateway dropped some bodies."
        yield size, figures


async def among_waiting(probe: Probe, cluster: Cluster, sizes: Sequence[int]) -> Rows:
    """Each waits for an approval, on the stack that the timed task runs on."""
    temporal, given = await Client.connect(cluster.settings.temporal_target), 0
    order = {"text": "Unlock the door", "steps": [{"tool": "house0__unlock", "arguments": {}}]}
    for size in (0, *sizes):
        while given < size:
            for _ in range(batch := min(ORDERS_AT_ONCE, size - given)):
                sent = await cluster.http.post(f"{cluster.urls[0]}/api/orders", json=order)
                sent.raise_for_status()
            await _until_waiting(temporal, given)
            given += batch
        await _until_waiting(temporal, size)
        yield size, await probe.figures()


async def _until_waiting(temporal: Client, count: int) -> None:
    async with asyncio.timeout(STALL_SECONDS):
        while (await temporal.count_workflows("TaskStatus = 'waiting'")).count < count:
            await asyncio.sleep(1)


async def at_length(probe: Probe) -> Rows:
    """The last steps of one task, and the last turns of one conversation."""
    for length in (USUAL_LENGTH, 10 * USUAL_LENGTH):
        steps, turns = await probe.steps(length), await probe.turns(length)
        timed = {"step_ms": median_ms(steps[-SAMPLES:]), "chat_ms": median_ms(turns[-SAMPLES:])}
        yield length, timed | probe.megabytes()


def _cluster(folder: str, model_url: str) -> Cluster:
    cluster = Embedded(Path(folder), model_url, VAGUS_MAX_STACK_HEIGHT=str(10**6))
    cluster.http.timeout = STALL_SECONDS
    return cluster


async def measure(part: str, bodies: Sequence[int], waiting: Sequence[int]) -> dict[int, Figures]:
    script, began = Script(), time.monotonic()
    measured: dict[int, Figures] = {}
    async with AsyncExitStack() as ending:
        folder = ending.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        model = ending.enter_context(closing(ScriptedModel(script, keep_requests=False)))
        cluster = await ending.enter_async_context(running(lambda: _cluster(folder, model.url)))
        probe, crowd = Probe(cluster, script), Crowd(cluster, ending)
        await crowd.grow_to(1)
        # The first calls load libraries.
        await probe.steps(5)
        await probe.turns(5)
        rows: dict[str, Rows] = {
            "bodies": among_bodies(probe, crowd, bodies),
            "waiting": among_waiting(probe, cluster, waiting),
            "length": at_length(probe),
        }
        async for size, figures in rows[part]:
            measured[size] = figures
            print(f"{time.monotonic() - began:5.0f} s  {part} {size}: {figures}", file=sys.stderr)
    return measured


def table(part: str, measured: dict[int, Figures]) -> str:
    keys = next(iter(measured.values()))
    rows = [[part, *keys]]
    rows += ([*map(str, (size, *found.values()))] for size, found in measured.items())
    return "\n".join("".join(f"{cell:>18}" for cell in row) for row in rows)


@click.command(help=__doc__)
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), help="Just this part.")
@click.option("--bodies", multiple=True, type=click.IntRange(2), default=(100, 1_000))
@click.option("--waiting", multiple=True, type=click.IntRange(1), default=(1_000, 10_000))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def main(parts: Sequence[str], bodies: list[int], waiting: list[int], as_json: bool) -> None:
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    measured = {
        part: asyncio.run(measure(part, sorted(bodies), sorted(waiting))) for part in parts or PARTS
    }
    tables = (table(part, found) for part, found in measured.items())
    click.echo(json.dumps(measured, indent=2) if as_json else "\n\n".join(tables))


if __name__ == "__main__":
    main(prog_name="scripts/bench scale")
