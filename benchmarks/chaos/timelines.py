"""Which calls lie on one line of time, and which resets the benchmark asked for."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select

from tests.harness.cluster import Cluster
from vagus.core.task import TaskView
from vagus.core.transcript import call_place
from vagus.core.views import TaskInfo
from vagus.settings import Settings
from vagus.store.database import Database, database_url
from vagus.store.tables import transcript
from vagus.tasks.store import Tasks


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
    """A row of a transcript. A reset forks the chain of them. A script's rows are put in the
    chain, before its result."""

    parent: str | None
    task: str
    created: float
    kind: str = ""
    completes: str | None = None
    """The call whose success it records."""


class Timelines:
    def __init__(self, turns: Mapping[str, Turn], made_by: Mapping[str, str]) -> None:
        self._turns, self._made_by = turns, made_by

    def turn_of(self, call: str) -> Turn:
        return self._turns[call_place(call)[0]]

    def follows(self, call: str, earlier: str) -> bool:
        """Whether `earlier` was in view when `call` was made."""
        return call_place(earlier)[0] in self.chain(call_place(call)[0])

    def chain(self, row: str | None) -> Iterator[str]:
        while row:
            yield row
            row = self._turns[row].parent

    def completed(self) -> set[str]:
        """The calls that succeeded, on any line of time."""
        return {turn.completes for turn in self._turns.values() if turn.completes}

    def lineage(self, task: str | None) -> Iterator[str]:
        """The task, the one that made it, and so on."""
        while task:
            yield task
            task = self.maker(task)

    def maker(self, task: str) -> str | None:
        """The task that it is a sub-task of, or replaces."""
        return self._made_by.get(task)


class Stored(NamedTuple):
    turns: dict[str, Turn]
    heads: list[str | None]
    """Where each task's transcript ends."""
    workers: set[str]
    made_by: dict[str, str]


def makers(views: Sequence[TaskView]) -> dict[str, str]:
    """A task names only its latest replacement, and a replacement of format 1 names no task."""
    made_by = {v.scope.id: maker for v in views if (maker := v.replaces or v.parent)}
    ends = ((view.scope.id, view.outcome) for view in views if view.outcome)
    return made_by | {end.replaced_by: task for task, end in ends if end.replaced_by}


async def read_stored(cluster: Cluster, tasks: Sequence[TaskInfo]) -> Stored:
    """From the database, since the API shows no chain that was abandoned."""
    given = {"home": cluster.settings.home, "database_url": cluster.env.get("VAGUS_DATABASE_URL")}
    database = Database(database_url(Settings.model_validate(given)))
    try:
        rows = await database.rows(select(transcript))
        views = [each.view for each in await Tasks(database).named(tuple(t.id for t in tasks))]
    finally:
        await database.close()
    turns = {}
    for row in rows:
        answer = json.loads(row.content) if row.kind == "answered" else {}
        completes = answer["call"] if answer.get("status") == "done" else None
        parent = answer.get("script") or row.parent
        turns[row.id] = Turn(parent, row.owner, row.created.timestamp(), row.kind, completes)
    workers = {view.scope.id for view in views if view.scope.is_worker}
    return Stored(turns, [view.head for view in views], workers, makers(views))
