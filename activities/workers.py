"""What the database says of one `delegate`'s workers."""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from vagus.core import stubs
from vagus.core.loop import CallRef
from vagus.core.orders import Text
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.waits import NewWorker
from vagus.core.workers import DELEGATE, worker_id
from vagus.store.store import Store

_GOALS = TypeAdapter(list[Text], config={"coerce_numbers_to_str": True})


class Report(TypedDict):
    task: str | None
    status: Literal["done", "failed", "cancelled"]
    result: str


@dataclass(frozen=True)
class Reports:
    results: list[Report]
    scopes: tuple[Scope, ...]
    all_ended: bool


async def muster(store: Store, request: stubs.Muster) -> stubs.Mustered:
    wait = request.wait
    ended = {t.view.scope.id for t in await store.tasks.named(wait.running) if t.view.outcome}
    running = tuple(id for id in wait.running if id not in ended)
    room = wait.at_once - len(running) if request.may_start else 0
    places = range(wait.started, min(wait.started + room, wait.count))
    goals = await _goals(store, wait.call) if places else []
    new = tuple(NewWorker(id=worker_id(wait.call, at), goal=goals[at]) for at in places)
    return stubs.Mustered(running=running, new=new)


async def reports(store: Store, call: str, count: int) -> Reports:
    """In the order of their goals."""
    ids = tuple(worker_id(call, at) for at in range(count))
    views = {task.view.scope.id: task.view for task in await store.tasks.named(ids)}
    return Reports(
        [_report(views.get(id)) for id in ids],
        tuple(view.scope for view in views.values()),
        all(id in views and views[id].outcome for id in ids),
    )


async def reports_of(store: Store, call: CallRef) -> Reports | None:
    """For a call that is being closed. None unless it has started a worker."""
    if call.tool != DELEGATE or not await store.tasks.get(worker_id(call.id, 0)):
        return None
    return await reports(store, call.id, len(await _goals(store, call.id)))


async def _goals(store: Store, call: str) -> list[str]:
    return _GOALS.validate_python((await store.transcripts.call(call))[0].arguments["goals"])


def _report(view: TaskView | None) -> Report:
    if view is None:
        return Report(task=None, status="cancelled", result="It was not started.")
    if view.outcome is None:
        return Report(task=view.scope.id, status="cancelled", result="It was stopped.")
    return Report(task=view.scope.id, status=view.outcome.status, result=view.outcome.text)
