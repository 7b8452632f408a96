"""What the database says of one `delegate`'s workers."""

from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict

from vagus.core import stubs
from vagus.core.base import one_line
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.waits import ForModel, ForWorkers, NewWorker, Wait
from vagus.core.workers import grants_id, is_asking, worker_id
from vagus.store.store import Store


class Report(TypedDict):
    task: str | None
    status: Literal["done", "failed", "cancelled"]
    result: str


@dataclass(frozen=True)
class Reports:
    results: list[Report]
    scopes: tuple[Scope, ...]
    all_ended: bool


@dataclass(frozen=True)
class Workers:
    store: Store

    async def muster(self, request: stubs.Muster) -> stubs.Mustered:
        scope, wait, tasks = request.scope, request.wait, self.store.tasks
        views = [task.view for task in await tasks.open_in(scope.family) if _is_of(task.view, wait)]
        at_work = [view.scope.id for view in views]
        others = await tasks.named(tuple(id for id in wait.running if id not in at_work))
        ended = {task.view.scope.id: task.view for task in others if task.view.outcome}
        running = tuple(id for id in dict.fromkeys((*wait.running, *at_work)) if id not in ended)

        behind = [v.scope.id for v in views if v.scope.shares[-1].retries != wait.share.retries]
        waiting = [view for view in views if view.status == "waiting"]
        held = _held(scope, wait, [view for view in waiting if view.scope.id not in behind])
        may_start = request.may_start and not isinstance(held, ForModel)
        first = await self._first_without_worker(wait)
        last = min(first + wait.at_once - len(running), wait.count) if may_start else first
        grants = grants_id(scope, wait)
        return stubs.Mustered(
            running=running,
            passed=first - wait.started,
            new=tuple([await self._new(wait.share.call, at) for at in range(first, last)]),
            failed=sum(view.status == "failed" for view in ended.values()),
            their_workers=sum(view.scope.workers_started for view in ended.values()),
            held=held,
            asking=any(is_asking(view.wait) for view in waiting),
            behind=tuple(behind),
            grants=await self.store.grants.of_workers(grants) if grants else (),
        )

    async def _first_without_worker(self, wait: ForWorkers) -> int:
        place = wait.started
        while place < wait.count and await self.store.tasks.goal(worker_id(wait.share.call, place)):
            place += 1
        return place

    async def _new(self, call: str, place: int) -> NewWorker:
        goal = one_line((await self.store.transcripts.goals(call))[place])
        return NewWorker(id=worker_id(call, place), place=place, goal=goal)


def _is_of(view: TaskView, wait: ForWorkers) -> bool:
    return view.scope.is_worker and view.scope.shares[-1].call == wait.share.call


def _held(scope: Scope, wait: ForWorkers, waiting: list[TaskView]) -> Wait | None:
    """The same as before while that holds, though each worker may have other words for it."""
    causes = [
        cause.but(text=cause.text.replace(view.scope.id, scope.id))
        for view in waiting
        if view.wait and (cause := view.wait.root).needs_owner and not is_asking(cause)
    ]
    if wait.held and any(cause.but(text=wait.held.text) == wait.held for cause in causes):
        return wait.held
    return next(iter(causes), None)


async def reports(store: Store, call: str) -> Reports | None:
    """In the order of their goals. None unless the call has started a worker."""
    if not await store.tasks.get(worker_id(call, 0)):
        return None
    ids = tuple(worker_id(call, at) for at in range(len(await store.transcripts.goals(call))))
    views = {task.view.scope.id: task.view for task in await store.tasks.named(ids)}
    return Reports(
        [_report(views.get(id)) for id in ids],
        tuple(view.scope for view in views.values()),
        all(id in views and views[id].outcome for id in ids),
    )


def _report(view: TaskView | None) -> Report:
    if view is None:
        return Report(task=None, status="cancelled", result="It was not started.")
    if view.outcome is None:
        return Report(task=view.scope.id, status="cancelled", result="It was stopped.")
    return Report(task=view.scope.id, status=view.outcome.status, result=view.outcome.text)
