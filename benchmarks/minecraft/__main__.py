"""`scripts/bench minecraft`."""

import asyncio
import json
import signal
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import psutil

from benchmarks.minecraft import crafting, hazards, repeating
from benchmarks.minecraft.script import Script
from benchmarks.minecraft.task_file import Task, read_tasks
from tests.harness.cluster import Cluster, Embedded, running
from tests.harness.minecraft_stage import staged
from tests.harness.scripted_model import ScriptedModel
from vagus.errors import VagusError

PARTS = ("tasks", "repeat", "reflexes")
# With the other parts, the whole then ends within 25 minutes.
TASK_SECONDS = 12 * 60

Figures = dict[str, Any]


async def _tasks(
    cluster: Cluster,
    tasks: Sequence[Task],
    script: Script | None,
    bots: int,
    patience: float | None,
) -> Figures:
    deadline = time.monotonic() + (patience * len(tasks) if patience else TASK_SECONDS)
    remaining = iter(tasks)

    async def one_bot(name: str) -> list[crafting.Outcome]:
        async with staged(cluster, name) as stage:
            return await crafting.work_through(stage, remaining, script, deadline, patience)

    lanes = await asyncio.gather(*(one_bot(f"miner{n}") for n in range(min(bots, len(tasks)))))
    outcomes = [outcome for lane in lanes for outcome in lane]
    return {
        "tasks_passed": sum(outcome.passed for outcome in outcomes),
        "tasks_total": len(tasks),
        "tasks": [outcome.model_dump() for outcome in outcomes],
    }


async def _repeat(cluster: Cluster, script: Script) -> Figures:
    async with staged(cluster, "runner") as stage:
        first, again = await repeating.model_calls(stage, script)
    return {"repeat_model_calls": again, "first_model_calls": first}


async def _reflexes(cluster: Cluster, count: int) -> Figures:
    figures: Figures = {"hazards": count}
    async with staged(cluster, "guard") as stage:
        for ending, task in (("", "busy"), ("_brain_down", "busy-alone")):
            said = await hazards.set_to_work(stage, task)
            if ending:
                cluster.kill_all()
            times = await hazards.time_hazards(stage, count, said)
            figures[f"reflex_p99_ms{ending}"] = hazards.percentile(times, 0.99)
            figures[f"reflex_median_ms{ending}"] = hazards.percentile(times, 0.5)
            worst = {kind: round(max(ms), 1) for kind, ms in times.items() if ms}
            figures[f"reflex_worst_ms{ending}"] = worst
            if not ending:
                await stage.end(task)
    return figures


@click.command()
@click.option("--tasks", "file", type=Path, help="A Mindcraft task file.")
@click.option("--only", multiple=True, metavar="ID", help="Just this task of the file.")
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), help="Just this part.")
@click.option("--bots", default=3, show_default=True, type=click.IntRange(1, 9))
@click.option("--hazards", "count", default=200, show_default=True, type=click.IntRange(1))
@click.option("--local-model", is_flag=True, help="Only the tasks, on the real local model.")
@click.option("--patience", type=float, help="Seconds for a task, in place of its own timeout.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def main(
    file: Path | None,
    only: tuple[str, ...],
    parts: tuple[str, ...],
    bots: int,
    count: int,
    local_model: bool,
    patience: float | None,
    as_json: bool,
) -> None:
    """Play the practice world with real bots and a real brain."""
    parts = ("tasks",) if local_model else parts or PARTS
    script, figures, began = Script(), Figures(), time.monotonic()

    async def measure(folder: Path, tasks: list[Task]) -> None:
        with closing(ScriptedModel(script, keep_requests=False)) as model:
            url = None if local_model else model.url
            async with running(lambda: Embedded(folder, url)) as cluster:
                if "tasks" in parts:
                    mind, lanes = (None, 1) if local_model else (script, bots)
                    figures.update(await _tasks(cluster, tasks, mind, lanes, patience))
                if "repeat" in parts:
                    figures.update(await _repeat(cluster, script))
                if "reflexes" in parts:
                    figures.update(await _reflexes(cluster, count))

    if "tasks" in parts and file is None:
        raise click.UsageError("Give --tasks FILE, or choose another --part.")
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        tasks = [t for t in read_tasks(file) if not only or t.id in only] if file else []
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            asyncio.run(measure(Path(folder), tasks))
    except VagusError as error:
        raise click.ClickException(str(error)) from None
    figures["seconds"] = round(time.monotonic() - began)
    figures["load_average"] = round(psutil.getloadavg()[1], 1)
    lines = (f"{key}: {value}" for key, value in figures.items() if key != "tasks")
    click.echo(json.dumps(figures, indent=2) if as_json else "\n".join(lines))


if __name__ == "__main__":
    main()
