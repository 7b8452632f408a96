"""The task stack in mind_state.json."""

from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, ValidationError, model_validator

from bodies.minecraft.importer.bot import Bot
from bodies.minecraft.importer.files import Saved
from bodies.minecraft.importer.records import Needed, When, Word, Words, labelled
from vagus import VagusError
from vagus.host import MAX_TASKS, Unfinished, order_for
from vagus.sdk import one_line

ENDED = ("completed", "failed", "discarded", "abandoned", "cancelled")


class Step(Saved):
    description: Needed
    status: Word = "pending"
    last_error: Words = ""

    @model_validator(mode="before")
    @classmethod
    def _from_plain_text(cls, data: Any) -> Any:
        return {"description": data} if isinstance(data, str) else data


class Task(Saved):
    goal: Needed
    steps: list[Step] = []
    current_step_index: NonNegativeInt = 0
    status: Word = "active"
    source: Word = ""
    player_name: Words = ""
    strategic_guidance: Words = ""
    created_at: When = None

    @property
    def done(self) -> int:
        """A crash can come between marking a step and moving on from it."""
        at = self.current_step_index
        while at < len(self.steps) and self.steps[at].status == "completed":
            at += 1
        return at if self.steps else 0


def read_stack(bot: Bot, path: Path, data: object) -> None:
    tasks = bot.notes.each(Task, data, path, "task")
    if len(tasks) > MAX_TASKS:
        bot.notes.fault(path, VagusError(f"It has over {MAX_TASKS:,} tasks. Take some out."))
        return
    seen: Counter[object] = Counter()
    for task in tasks:
        named = f'The task "{one_line(task.goal, 80)}"'
        if task.status in ENDED or (task.steps and task.done >= len(task.steps)):
            bot.notes.leave(path, named, "it had ended.")
            continue
        player = None if task.source == "internal" else task.player_name or None
        made = task.created_at and task.created_at.isoformat()
        seen[made, task.goal, player] += 1
        try:
            unfinished = Unfinished(
                key=f"{made} {seen[made, task.goal, player]}",
                goal=task.goal,
                steps=tuple(step.description for step in task.steps),
                done=task.done,
                player=player,
            )
            order_for(unfinished, bot.body)
        except ValidationError as error:
            bot.notes.fault(path, error, named)
            continue
        bot.tasks.append(unfinished)
        error_met = task.steps[task.done].last_error if task.steps else ""
        if advice := labelled(("Guidance", task.strategic_guidance), ("Last error", error_met)):
            text = f'On "{one_line(task.goal)}":\n{advice}'
            bot.remember("notes on tasks", "fact", text, [made, task.goal], task.created_at, player)
