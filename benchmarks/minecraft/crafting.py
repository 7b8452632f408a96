"""Tasks from a file, each in a new world, judged by the server's inventory."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress

import click

from benchmarks.minecraft.script import Script
from benchmarks.minecraft.solver import solve
from benchmarks.minecraft.task_file import Task
from tests.harness.minecraft_stage import Stage, until
from vagus.core.base import Value, digest, one_line
from vagus.errors import VagusError


class Outcome(Value):
    id: str
    passed: bool
    seconds: float = 0
    note: str = ""

    def __str__(self) -> str:
        verdict = "passed" if self.passed else "FAILED"
        return f"{self.id:<42}{verdict}{self.seconds:>6.0f} s  {self.note}".rstrip()


async def attempt(stage: Stage, task: Task, script: Script | None, seconds: float) -> Outcome:
    """With no script, the brain has a real model."""
    await stage.new_world()
    # Two tasks may share a goal, and each is to be done from nothing.
    for routine in await stage.api("GET", f"routines?agent={stage.name}"):
        await stage.api("DELETE", f"routines/{routine['id']}")
    try:
        await stage.world.ask("set_inventory", player=stage.name, items=task.initial_inventory)
        if script:
            wanted = (task.target, task.number_of_target, task.initial_inventory)
            script.plans[stage.name] = await asyncio.to_thread(solve, *wanted)
    except VagusError as error:
        return Outcome(id=task.id, passed=False, note=one_line(str(error)))
    began, id = time.monotonic(), digest(task.id)
    await stage.order(id, task.order)
    with suppress(TimeoutError):
        await until(lambda: stage.has_ended(id), seconds)
    took = time.monotonic() - began
    held = (await stage.world.inventory(stage.name)).get(task.target, 0)
    seen = await stage.api("GET", f"tasks/{id}")
    await stage.end(id)
    passed = held >= task.number_of_target
    note = "" if passed else one_line(f"{seen['status']}: {seen['result'] or seen['doing']}")
    return Outcome(id=task.id, passed=passed, seconds=round(took, 1), note=note)


async def work_through(
    stage: Stage,
    tasks: Iterator[Task],
    script: Script | None,
    deadline: float,
    patience: float | None,
) -> list[Outcome]:
    """Several bots may draw on the same `tasks`."""
    outcomes = []
    for task in tasks:
        if (left := deadline - time.monotonic()) <= 0:
            outcomes.append(Outcome(id=task.id, passed=False, note="The benchmark's time ran out."))
            continue
        outcomes.append(await attempt(stage, task, script, min(patience or task.timeout, left)))
        click.echo(outcomes[-1], err=True)
    return outcomes
