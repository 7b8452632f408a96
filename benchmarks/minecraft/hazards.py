"""Reflex times, as the server sees them, while generated code runs."""

import itertools
import math
from typing import get_args

import click

from tests.harness.minecraft_stage import Stage, until
from tests.harness.practice_world import Hazard

# What a hazard counts as when it gets no answer.
UNANSWERED_MS = 2_000
# It searches blocks again and again but stands still, so any move is a reflex's. It speaks each
# time that it is taken up again.
BUSY_CODE = """
bot.chat("at work " + Math.random());
while (true) {
  world.getNearestBlocks(bot, ["coal_ore"], 16, 100);
  await skills.wait(bot, 10);
}
"""


async def set_to_work(stage: Stage, task: str) -> int:
    """Returns how many lines the bot had said before."""
    said = len(await stage.world.ask("chat_log"))
    step = {"tool": f"{stage.name}__run_code", "arguments": {"code": BUSY_CODE}}
    await stage.order(task, "Keep busy", step)
    await _at_work_again(stage, said)
    return said


async def _at_work_again(stage: Stage, said: int) -> int:
    async def probe() -> int | None:
        lines = await stage.world.ask("chat_log")
        return len(lines) if any("at work" in line["text"] for line in lines[said:]) else None

    return await until(probe)


async def time_hazards(stage: Stage, count: int, said: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {kind: [] for kind in get_args(Hazard)}
    for kind in itertools.islice(itertools.cycle(get_args(Hazard)), count):
        said = await _at_work_again(stage, said)
        reaction = await stage.world.hazard(stage.name, kind)
        if reaction.ignored:
            click.echo(f"The bot was not still before a {kind}: {reaction.ignored}", err=True)
        times[kind].append(UNANSWERED_MS if reaction.ms is None else reaction.ms)
        if reaction.ms is None:
            # The code was not interrupted, so it will not speak again.
            said -= 1
    return times


def percentile(times: dict[str, list[float]], share: float) -> float:
    ordered = sorted(itertools.chain(*times.values()))
    return round(ordered[math.ceil(share * len(ordered)) - 1], 1)
