"""A chat's hold on tasks: starting them and steering them."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic_core import to_jsonable_python

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in, in_chat
from vagus.core.base import digest, one_line, parse
from vagus.core.orders import Order, Provenance, Steps
from vagus.core.scope import Scope
from vagus.core.transcript import call_place
from vagus.errors import VagusError
from vagus.mind.agents import Agents
from vagus.store.store import Store
from vagus.tasks import standing
from vagus.tasks.service import TaskService

When = Literal["now", "afterwards", "alongside"]

_RUNS = {
    "now": "It runs now, and any other task waits for it",
    "afterwards": "It runs after the tasks that are open",
    "alongside": "It runs alongside any other task",
}


async def order_from_chat(
    store: Store,
    agents: Agents,
    tasks: TaskService,
    scope: Scope,
    goal: str,
    when: When,
    steps: Steps = (),
    handed: tuple[str, ...] = (),
    chat_row: str | None = None,
    continues: str | None = None,
) -> str:
    """The same request twice for one message is one task, whether by a retry or by the model."""
    _require_chat(scope)
    about = (*handed, continues) if continues else handed
    task = digest(scope.message, goal, to_jsonable_python(steps), *about)[:8]
    after = await _last_to_end(store, agents, scope, task) if when == "afterwards" else None
    order = {
        "text": goal,
        "id": task,
        "steps": steps,
        "agent": scope.agent,
        "body": scope.body,
        "chat": scope.chat,
        "player": scope.requester.name if scope.requester.kind == "guest" else None,
        "folder": scope.folder,
        "stack": f"beside-{task}" if when == "alongside" else None,
        "after": after,
        "allow": scope.grants if handed else (),
        "continues": continues,
        "origin": Provenance(
            conversation=scope.conversation,
            message=scope.message,
            handed=handed,
            chat_row=chat_row,
            tainted_by=scope.tainted_by,
            has_private=scope.has_private,
            unknown_outcomes=scope.unknown_outcomes,
        ),
    }
    return (await tasks.give_order(parse(Order, order, "The task"))).id


async def _last_to_end(store: Store, agents: Agents, scope: Scope, new: str) -> str | None:
    """The newest of the tasks that wait in line, or else the one at the bottom of the stack."""
    found = await standing.open_tasks(store, scope.agent, scope.requester)
    stack = await agents.usual_stack(scope.agent)
    views = [task.view for task in found if task.view.scope.stack == stack]
    views = [view for view in views if view.scope.id != new and view.parent is None]
    in_line = [view for view in views if view.status == "waiting" and view.wait is None]
    return next((view.scope.id for view in [*in_line, *views[-1:]]), None)


def _require_chat(scope: Scope) -> None:
    if scope.kind != "chat":
        raise VagusError("This tool is for chats. Use the tools that you are offered.")


@built_in(effect="write", resumable=True, steers=True, offered=in_chat)
async def start_task(
    goal: str,
    context: BrainContext,
    when: When = "now",
    continues: Annotated[str, Field(description="Id of an ended task that it follows up")] = "",
) -> str:
    """Start a job of several steps. The goal must stand alone, with every name and detail."""
    task = await order_from_chat(
        context.services.store,
        context.services.agents,
        context.services.tasks,
        context.scope,
        goal,
        when,
        chat_row=call_place(context.id)[0],
        continues=continues.strip() or None,
    )
    when = "now" if context.scope.requester.kind == "guest" else when
    return f"Task {task} is accepted. {_RUNS[when]}. Its result will be reported here."


@built_in(effect="write", steers=True, offered=in_chat)
async def steer_task(
    task: str,
    action: Literal["pause", "resume", "cancel", "correct", "reply"],
    context: BrainContext,
    text: str = "",
) -> str:
    """Steer an open task by its id. `text` is their correction, or their reply to its question."""
    services, scope = context.services, context.scope
    _require_chat(scope)
    stored = await services.store.tasks.get(task.strip())
    if stored is None or not standing.may_see(scope.requester, stored):
        raise VagusError(f"There is no task {one_line(task, 40)}. Use an id of an open task.")
    profile = (await services.store.minds.get(scope.agent)).profile
    may_stop = profile.friend(scope.requester).may_stop and action not in ("correct", "reply")
    if not (may_stop or standing.is_theirs(scope.requester, stored)):
        raise VagusError("That task is not theirs to steer. Tell them so.")
    task = stored.view.scope.id
    if action in ("correct", "reply"):
        steer = services.tasks.correct if action == "correct" else services.tasks.reply
        await steer(task, text, tainted_by=scope.tainted_by)
    else:
        await services.tasks.signal_task(task, action)
    return f"Done: {action} task {task}."
