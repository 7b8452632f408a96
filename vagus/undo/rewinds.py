"""Where a rewind goes, and which effects lie after that point, on any branch of the transcript."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from vagus.core.stubs import RewindPoint
from vagus.core.transcript import call_place
from vagus.errors import VagusError
from vagus.store.store import Store
from vagus.tasks.effects import Effect
from vagus.tasks.service import TaskService
from vagus.tasks.store import StoredTask
from vagus.tasks.transcripts import Link


class Branches:
    """All the rows that a task has written, in every run."""

    def __init__(self, links: list[Link]) -> None:
        self._links = {link.id: link for link in links}
        self._openings: dict[str | None, Link | None] = {None: None}
        """The nearest at or before each row."""
        for link in links:
            # Rows that were written together may share a time, and so come in any order.
            new = takewhile(lambda each: each.id not in self._openings, self.chain(link.id))
            for each in reversed(list(new)):
                self._openings[each.id] = each if each.opening else self._openings.get(each.parent)

    def chain(self, head: str | None) -> Iterator[Link]:
        """Latest first."""
        while link := self._links.get(head or ""):
            yield link
            head = link.parent

    def step_of(self, row: str | None) -> int:
        link = self._openings.get(row)
        return link.opening.step if link and link.opening else 0

    def step_that_started(self, sub_task: StoredTask) -> int:
        earlier = (
            link for link in reversed(self._links.values()) if link.created <= sub_task.created
        )
        return self.step_of(next((link.id for link in earlier), None))

    def points(self, head: str | None) -> dict[int, str]:
        """By step, the latest opening that can be rewound to. A task that was rewound and has
        stayed paused has yet to open its step, so the opening that it left is still one."""
        last = self._openings.get(head)
        ahead = [
            link
            for link in self._links.values()
            if self._openings.get(link.parent) == last
            and self.step_of(link.id) > self.step_of(head)
        ]
        return {
            link.opening.step: link.id
            for link in [*ahead, *reversed(list(self.chain(head)))]
            if link.opening and link.opening.can_be_rewound_to
        }


@dataclass(frozen=True)
class Rewinds:
    store: Store
    tasks: TaskService

    async def branches(self, task: str) -> Branches:
        return Branches(await self.store.transcripts.links(task))

    async def find_point(self, task: str, step: int) -> RewindPoint:
        stored = await self.tasks.require(task)
        points = (await self.branches(task)).points(stored.view.head)
        if step in points:
            return RewindPoint(task=task, step=step, row=points[step])
        if not points:
            raise VagusError(f"Task {task} has not begun a step, so there is nothing to rewind to.")
        raise VagusError(
            f"Task {task} has not reached step {step}. Choose a step from 1 to {max(points)}."
        )

    async def later_tasks(self, point: RewindPoint) -> list[StoredTask]:
        """The sub-tasks of that step and of later ones, and whatever replaced the task."""
        return await self._later_tasks(point, await self.branches(point.task))

    async def _later_tasks(self, point: RewindPoint, branches: Branches) -> list[StoredTask]:
        earlier, later = set[str | None](), []
        for member in (await self.tasks.with_successors(point.task))[1:]:
            parent = member.view.parent
            is_child = parent == point.task
            if parent in earlier or (is_child and branches.step_that_started(member) < point.step):
                earlier.add(member.view.scope.id)
            else:
                later.append(member)
        return later

    async def later_effects(self, point: RewindPoint) -> list[Effect]:
        """Newest first, and undone or not."""
        branches = await self.branches(point.task)
        others = [member.view.scope.id for member in await self._later_tasks(point, branches)]
        return [
            effect
            for effect in reversed(await self.store.effects.of_tasks([point.task, *others]))
            if effect.task != point.task or branches.step_of(row_of(effect)) >= point.step
        ]


def row_of(effect: Effect) -> str:
    """Where in the transcript the model asked for it."""
    return call_place(effect.first_call)[0]
