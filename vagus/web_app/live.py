"""What has changed since a watcher last looked. It reads the database, so nothing can be lost."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from vagus.core.base import one_line
from vagus.core.views import TaskInfo
from vagus.devices.bus import Bus
from vagus.store.store import Store
from vagus.tasks.approvals import Approvals
from vagus.tasks.listing import Listing
from vagus.tasks.store import StoredTask
from vagus.web_app.overview import Overview
from vagus.web_app.types import TaskRow, Update

ENDED_AT_FIRST = 1_000
ENDED_BETWEEN_LOOKS = 100


@dataclass(eq=False)
class Watcher:
    store: Store
    bus: Bus
    approvals: Approvals

    def __post_init__(self) -> None:
        self._overview = Overview(self.store.database)
        self._marks: dict[str, tuple[datetime, str | None]] | None = None
        self._erasures: int | None = None
        self._asking: set[str] | None = None
        self._lists: dict[Literal["bodies", "conversations", "receipt"], object] = {}

    async def look(self) -> Update:
        store, erasures = self.store, await self.store.erasures.count()
        if is_erased := erasures != self._erasures:
            self._erasures, self._marks, self._asking = erasures, None, None
        earlier, listing = self._marks, Listing(store)
        marks = self._marks = await self._overview.task_marks(ENDED_BETWEEN_LOOKS)
        if earlier is None:
            found = await listing.tasks(ENDED_AT_FIRST, folded=True)
        else:
            # One that has left the marks may have ended in a crowd.
            ids = [task for task in marks | earlier if marks.get(task) != earlier.get(task)]
            found = await store.tasks.named(tuple(ids)) if ids else []
        # A long plan's steps are only counted.
        infos = await listing.described([task.but(steps=[]) for task in found])
        update = Update(whole=earlier is None, tasks=tuple(map(_row, found, infos)))
        if (asking := {call for _, call in marks.values() if call}) != self._asking:
            self._asking = asking
            waiting = await store.tasks.awaiting_approval()
            described = [await self.approvals.describe(each.view) for each in waiting]
            update = update.but(approvals=tuple(described))
        bodies, before = await store.bodies.all(), self._lists
        self._lists = {
            "bodies": (bodies, await self.bus.online([body.name for body in bodies])),
            "conversations": await self._overview.last_chat_change(),
            "receipt": await self._overview.undos_ended(),
        }
        changed = [name for name, mark in before.items() if self._lists[name] != mark]
        return update.but(changed=tuple(changed), erasures=erasures if is_erased else None)


def _row(stored: StoredTask, info: TaskInfo) -> TaskRow:
    shortened = {
        "goal": one_line(stored.goal, 300),
        "steps": len(stored.steps),
        "steps_done": min(stored.view.step, len(stored.steps)),
    }
    return TaskRow.model_validate(dict(info) | shortened)
