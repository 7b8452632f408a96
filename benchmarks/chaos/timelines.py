"""Which calls lie on one line of time, and which resets the benchmark asked for."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select

from tests.harness.cluster import Cluster
from vagus.core.transcript import call_place
from vagus.core.views import TaskInfo
from vagus.settings import Settings
from vagus.store.database import Database, database_url
from vagus.store.tables import transcript


@dataclass
class Reset:
    """A reset or a rewind of a task. Times are the clock's."""

    task: str
    asked: float
    back_to: float = 0
    """What had its effect before this is kept."""
    ended: float = math.inf
    """A command that failed may yet take effect."""


class Turn(NamedTuple):
    """A row of a transcript. A reset forks the chain of them."""

    parent: str | None
    task: str
    created: float


class Timelines:
    def __init__(self, turns: Mapping[str, Turn], tasks: Iterable[TaskInfo]) -> None:
        self._turns = turns
        self._made_by: dict[str, str] = {}
        for task in tasks:
            if task.parent:
                self._made_by[task.id] = task.parent
            if task.replaced_by:
                self._made_by[task.replaced_by] = task.id

    def turn_of(self, call: str) -> Turn:
        return self._turns[call_place(call)[0]]

    def follows(self, call: str, earlier: str) -> bool:
        """Whether `earlier` was in view when `call` was made."""
        row: str | None = call_place(call)[0]
        while row and row != call_place(earlier)[0]:
            row = self._turns[row].parent
        return row is not None

    def maker(self, task: str) -> str | None:
        """The task that it is a sub-task of, or replaces."""
        return self._made_by.get(task)


async def read_turns(cluster: Cluster) -> dict[str, Turn]:
    """From the database, since the API shows no chain that was abandoned."""
    given = {"home": cluster.settings.home, "database_url": cluster.env.get("VAGUS_DATABASE_URL")}
    database, row = Database(database_url(Settings.model_validate(given))), transcript.c
    try:
        found = await database.rows(select(row.id, row.parent, row.owner, row.created))
    finally:
        await database.close()
    return {each.id: Turn(each.parent, each.owner, each.created.timestamp()) for each in found}
