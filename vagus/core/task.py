"""A task's whole state. It is the Task workflow's input, and crosses continue-as-new."""

from typing import Literal

from vagus.core.base import Value
from vagus.core.limits import Limits
from vagus.core.loop import Loop, Plan, Wait
from vagus.core.orders import Decision, Order, Provenance, Steps
from vagus.core.scope import Scope, scope_of
from vagus.core.views import TaskStatus


class Outcome(Value):
    status: Literal["done", "failed", "cancelled"]
    text: str
    call: str | None = None
    """The call that holds the whole of `text`."""
    replaced_by: str | None = None


class HelpRequest(Value):
    id: str
    scope: Scope
    plan: str
    step: int
    errors: tuple[str, ...]
    head: str | None = None
    for_owner: bool = False
    """The task has had all the help that its agent may give."""


class Hold(Value):
    """The agent's word that a help request will not be decided at once."""

    request: str
    wait: Wait


class Turn(Value):
    request: str | None = None
    holds: bool = False
    stood_by: bool = False


class Child(Value):
    id: str
    goal: str
    steps: Steps = ()
    replaces: bool = False
    started: bool = False


class TaskState(Value):
    goal: str
    """Whole until the task has begun and stored it; a short line after that."""
    loop: Loop
    given: Steps = ()
    parent: str | None = None
    depth: int = 0
    after: str | None = None
    limits: Limits = Limits()
    limits_fresh: bool = False
    settings_changed: bool = False
    accepted: bool = True

    plan: Plan | None = None
    step: int = 0
    """Counted from 0."""
    stage: Literal["opening", "literal", "working", "checking"] = "opening"
    attempt: int = 1
    marked: bool = False
    """This step has its reset point."""
    errors: tuple[str, ...] = ()
    done_refused: bool = False
    failed_act: str | None = None
    """An avatar's step is not done while its last act stands failed, whatever the model says."""
    revisions: int = 0
    model_worked: bool = False
    acted: bool = False
    result: Outcome | None = None

    help: HelpRequest | None = None
    helps: int = 0
    epoch: int = 0
    """Changes at each reset."""
    decision: Decision | None = None
    child: Child | None = None

    corrections: tuple[str, ...] = ()
    """Not yet heard by the model."""

    turn: Turn = Turn()
    paused: bool = False
    cancelled: bool = False
    outcome: Outcome | None = None
    refused_signals: tuple[str, ...] = ()

    @property
    def scope(self) -> Scope:
        return self.loop.scope

    @property
    def id(self) -> str:
        return self.loop.scope.id

    @property
    def wait(self) -> Wait | None:
        return self.loop.wait

    def waiting(self, wait: Wait | None) -> "TaskState":
        return self.but(loop=self.loop.but(wait=wait))


class TaskView(Value):
    """The database's copy of a task, rewritten whole at each change."""

    scope: Scope
    parent: str | None
    status: TaskStatus
    doing: str
    head: str | None = None
    plan: str | None = None
    step: int = 0
    errors: tuple[str, ...] = ()
    paused: bool = False
    wait: Wait | None = None
    outcome: Outcome | None = None
    order: Order | None = None
    """Kept until the task has started, as an agent's reset can drop the signal that held it."""


def task_for(order: Order, task: str, agent: str) -> TaskState:
    scope = scope_of(order, task, agent)
    is_guest = scope.requester.kind == "guest"
    origin = order.origin or Provenance()
    wait = None
    if origin.accepted and (body := scope.requester.body):
        # It moved in with a bot, whose body has no tools to offer until it first connects.
        wait = Wait.for_body(body)
    return TaskState(
        goal=order.text,
        loop=Loop(scope=scope, wait=wait),
        given=order.steps,
        after=None if is_guest else order.after,
        accepted=origin.accepted or not is_guest,
        step=origin.done,
    )


def child_of(task: TaskState, child: Child) -> TaskState:
    return TaskState(
        goal=child.goal,
        loop=Loop(scope=task.scope.but(id=child.id)),
        given=child.steps,
        parent=task.parent if child.replaces else task.id,
        depth=task.depth if child.replaces else task.depth + 1,
        # A replacement carries the count on, or replacing could go on for ever.
        helps=task.helps if child.replaces else 0,
    )
