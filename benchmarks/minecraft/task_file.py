"""Mindcraft's task files: one JSON object, from each task's id to the task."""

from pathlib import Path
from typing import Any

import pyjson5
from pydantic import field_validator

from vagus.core.base import Value, one_line, parse
from vagus.errors import VagusError


class Task(Value):
    id: str
    goal: str
    target: str
    number_of_target: int = 1
    initial_inventory: dict[str, int] = {}
    timeout: float = 300

    @field_validator("goal", "initial_inventory", mode="before")
    @classmethod
    def _of_the_first_agent(cls, given: Any) -> Any:
        return given["0"] if isinstance(given, dict) and "0" in given else given

    @property
    def order(self) -> str:
        return (
            f"{self.goal.rstrip('.')}. You must end up with {self.number_of_target} {self.target}."
        )


def read_tasks(path: Path) -> list[Task]:
    try:
        table = pyjson5.decode(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, pyjson5.Json5Exception) as error:
        cause = one_line(getattr(error, "message", str(error)))
        raise VagusError(f"{path} cannot be read ({cause}). Give a Mindcraft task file.") from None
    if not isinstance(table, dict) or not all(isinstance(task, dict) for task in table.values()):
        raise VagusError(f"{path} must be one JSON object, from each task's id to the task.")
    return [
        parse(Task, task | {"id": id}, f"The task {id} of {path}") for id, task in table.items()
    ]
