"""The open tasks that a requester may hear of."""

from vagus.core.base import one_line
from vagus.core.orders import Requester
from vagus.core.waits import AfterFault, ForReply
from vagus.mind.context import StackedTask
from vagus.store.store import Store
from vagus.tasks.store import StoredTask

TASKS_SHOWN = 12


def is_theirs(requester: Requester, task: StoredTask) -> bool:
    return requester.kind == "owner" or task.view.scope.requester == requester


def may_see(requester: Requester, task: StoredTask) -> bool:
    """What an agent does of its own accord at a body is no secret from the guests there."""
    whose = task.view.scope.requester
    is_public = whose.kind == "agent" and whose.bodies == requester.bodies
    return is_public or is_theirs(requester, task)


async def open_tasks(store: Store, agent: str, requester: Requester) -> list[StoredTask]:
    """Their own before any other's, and newest first."""
    found = await store.tasks.newest_open(agent, TASKS_SHOWN)
    if len(found) == TASKS_SHOWN and any(t.view.scope.requester != requester for t in found):
        found = await store.tasks.newest_open(agent, 20 * TASKS_SHOWN)
    found.sort(key=lambda task: task.view.scope.requester != requester)
    return [task for task in found if may_see(requester, task)][:TASKS_SHOWN]


def summary(task: StoredTask, requester: Requester) -> StackedTask:
    view = task.view
    step = (
        f"step {view.step + 1} of {len(task.steps)}, {one_line(task.steps[view.step], 100)}. "
        if task.steps
        else ""
    )
    # Why a task waits can name the owner's set-up.
    hidden = requester.kind == "guest" and view.wait and not isinstance(view.wait, ForReply)
    return StackedTask(
        id=view.scope.id,
        goal=one_line(task.goal),
        status=view.status,
        doing=step + ("" if hidden else one_line(view.doing, 300)),
    )


def summary_for_model(
    task: StoredTask, requester: Requester, is_tainted: bool = False
) -> StackedTask:
    """A guest's words, even their name, and whatever outside text may have shaped, must not reach
    a model as trusted text."""
    view, scope = task.view, task.view.scope
    if scope.requester.kind == "guest" and scope.requester != requester:
        return StackedTask(id=scope.id, goal=f"A guest's order on {scope.body}", status=view.status)
    # A fault's words come through Temporal unsealed.
    is_fault = view.wait is not None and isinstance(view.wait.root, AfterFault)
    if is_tainted or not (scope.tainted_by or is_fault):
        return summary(task, requester)
    is_own = scope.trusted_goal and (scope.id == scope.family or not scope.tainted_by)
    goal = one_line(task.goal) if is_own else "A task that follows outside text"
    doing = [f"step {view.step + 1} of {len(task.steps)}."] if task.steps else []
    if view.wait and requester.kind != "guest":
        doing.append(f"It waits for: {view.wait.root.kind}.")
    return StackedTask(id=scope.id, goal=goal, status=view.status, doing=" ".join(doing))
