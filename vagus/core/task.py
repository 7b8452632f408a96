"""A task's whole state. A run of the Task workflow can start from any such value."""

from typing import Annotated, Literal

from pydantic import Field

from vagus.core.base import Value, Versioned
from vagus.core.limits import Limits
from vagus.core.loop import Loop, Plan
from vagus.core.orders import Decision, Order, Provenance, Steps
from vagus.core.scope import Scope, scope_of
from vagus.core.views import TaskStatus
from vagus.core.waits import AnyWait, ForApproval, ForBody, ForDecision, ForWorkers, Wait


class Outcome(Value):
    status: Literal["done", "failed", "cancelled"]
    text: str
    call: str | None = None
    """The call whose result ended it, and holds the whole of `text`."""
    replaced_by: str | None = None
    quiet: bool = False
    """A run of a schedule or a rule that reports to nobody."""


class HelpRequest(Value):
    id: str
    scope: Scope
    plan: str
    step: int
    errors: tuple[str, ...]
    head: str | None = None
    for_owner: bool = False
    """The task has had all the help that its agent may give."""

    def left_to_owner(self, why: str) -> ForDecision:
        return ForDecision.on(self.scope.id, self.step, self.errors[-1], why)


class Hold(Value):
    """The agent's word that a help request will not be decided at once."""

    request: str
    wait: AnyWait


class Starting(Value):
    name: Literal["starting"] = "starting"
    steps: Steps = ()
    then: "Phase"


class Queued(Value):
    name: Literal["queued"] = "queued"
    after: str


class Judging(Value):
    name: Literal["judging"] = "judging"


class Planning(Value):
    """A task that has a plan already goes straight on to its step."""

    name: Literal["planning"] = "planning"


class Opening(Value):
    """An attempt at a step is about to begin."""

    name: Literal["opening"] = "opening"


class Working(Value):
    name: Literal["working"] = "working"
    literal: bool = False
    """The pending call is the step itself, and no model has been asked."""
    done_refused: bool = False


class Checking(Value):
    name: Literal["checking"] = "checking"
    result: Outcome


class AskingForHelp(Value):
    name: Literal["asking_for_help"] = "asking_for_help"
    request: HelpRequest


class Obeying(Value):
    name: Literal["obeying"] = "obeying"
    decision: Decision


class Delegating(Value):
    name: Literal["delegating"] = "delegating"
    child: str
    goal: str
    steps: Steps = ()
    replaces: bool = False
    started: bool = False
    told_to_pause: bool | None = False
    """None if the sub-task may be either paused or not."""


class Waiting(Value):
    name: Literal["waiting"] = "waiting"
    wait: AnyWait
    then: "Phase"
    due: bool = False
    """It is time to ask the model again."""


class Ended(Value):
    name: Literal["ended"] = "ended"
    outcome: Outcome
    interrupted: "Phase | None" = None
    """Where a cancel found it, and a reset takes it back to."""


Phase = Annotated[
    Starting
    | Queued
    | Judging
    | Planning
    | Opening
    | Working
    | Checking
    | AskingForHelp
    | Obeying
    | Delegating
    | Waiting
    | Ended,
    Field(discriminator="name"),
]


class StepState(Value):
    index: int = 0
    attempt: int = 1
    opened: bool = False
    """Its first opening is stored, with the state that a rewind starts from."""
    errors: tuple[str, ...] = ()
    verified_failure: str | None = None
    """The step is not done while this stands, whatever the model says."""


class Tally(Value):
    revisions: int = 0
    helps: int = 0
    model_worked: bool = False
    acted: bool = False


class Turn(Value):
    """Its standing with its stack's one turn."""

    request: str | None = None
    holds: bool = False
    stood_by: bool = False
    """The agent has said that another task comes first."""
    ahead: "Turn | None" = None
    """The agent's answer to a request that has yet to be made. A workflow task that timed out may
    have stored that request, and its next attempt makes the same one after hearing the answer."""


class TaskState(Versioned):
    goal: str
    """Whole until the task has begun and stored it; a short line after that."""
    parent: str | None = None
    replaces: str | None = None
    depth: int = 0
    phase: Phase
    loop: Loop
    plan: Plan | None = None
    step: StepState = StepState()
    tally: Tally = Tally()
    turn: Turn = Turn()
    limits: Limits = Limits()
    epoch: str = ""
    """Changes at each reset and rewind."""

    # What signals have recorded, whatever the phase.
    paused: bool = False
    cancelled: str | None = None
    """Why, in words."""
    corrections: tuple[str, ...] = ()
    settings_changed: bool = True
    refused_signals: tuple[str, ...] = ()
    proofs_used: tuple[str, ...] = ()

    @property
    def scope(self) -> Scope:
        return self.loop.scope

    @property
    def id(self) -> str:
        return self.loop.scope.id

    @property
    def at(self) -> Phase:
        """Its phase, or the one that it waits in."""
        return self.phase.then if isinstance(self.phase, Waiting) else self.phase

    @property
    def wait(self) -> Wait | None:
        return self.phase.wait if isinstance(self.phase, Waiting) else None

    @property
    def workers(self) -> ForWorkers | None:
        return self.wait if isinstance(self.wait, ForWorkers) else None

    @property
    def help(self) -> HelpRequest | None:
        return self.at.request if isinstance(self.at, AskingForHelp) else None

    @property
    def outcome(self) -> Outcome | None:
        return self.phase.outcome if isinstance(self.phase, Ended) else None

    def waiting(self, wait: Wait | None) -> "TaskState":
        return self.but(phase=Waiting(wait=wait, then=self.at) if wait else self.at)

    def with_scope(self, scope: Scope) -> "TaskState":
        return self.but(loop=self.loop.but(scope=scope))

    def confine(self) -> "TaskState":
        """Words that anyone may have sent must not borrow what the owner gave the task."""
        scope, usual = self.scope.confine(), self.limits.max_task_cost
        if (scope.budget or usual) * scope.allowances > usual:
            scope = scope.but(budget=None, allowances=1)
        return self.with_scope(scope)


for _nesting in (Starting, Waiting, Ended):
    _nesting.model_rebuild()


class TaskView(Value):
    """What is shown of a task. It is stored beside the state, and outlasts its format."""

    scope: Scope
    parent: str | None
    status: TaskStatus
    doing: str
    replaces: str | None = None
    head: str | None = None
    script: str | None = None
    """The last row of the script that it is running."""
    plan: str | None = None
    step: int = 0
    errors: tuple[str, ...] = ()
    paused: bool = False
    epoch: str = ""
    help: str | None = None
    wait: AnyWait | None = None
    outcome: Outcome | None = None
    order: Order | None = None
    """Kept until the task has started, so that the agent finds it even if its signal is lost."""

    @property
    def needs_owner(self) -> bool:
        """Workers' parent speaks for them, or the owner would hear the same from each."""
        if self.status != "waiting" or self.wait is None:
            return False
        if self.scope.is_worker:
            return isinstance(self.wait, ForApproval)
        return self.wait.root.needs_owner


def task_for(order: Order, task: str, agent: str) -> TaskState:
    scope, provenance = scope_of(order, task, agent), order.origin or Provenance()
    then: Phase = Planning()
    if provenance.accepted and scope.requester.body:
        # It was imported with its agent, whose body has no tools until it first connects.
        then = Waiting(wait=ForBody.named(scope.requester.body), then=then)
    elif scope.requester.kind == "guest":
        then = Judging()
    elif order.after:
        then = Queued(after=order.after)
    return TaskState(
        goal=order.text,
        phase=Starting(steps=order.steps, then=then),
        loop=Loop(scope=scope),
        step=StepState(index=provenance.done),
    )


def child_of(task: TaskState, child: Delegating) -> TaskState:
    return TaskState(
        goal=child.goal,
        phase=Starting(steps=child.steps, then=Planning()),
        loop=Loop(scope=task.scope.but(id=child.child)),
        parent=task.parent if child.replaces else task.id,
        replaces=task.id if child.replaces else None,
        depth=task.depth if child.replaces else task.depth + 1,
        # A replacement carries the count on, or replacing could go on for ever.
        tally=Tally(helps=task.tally.helps if child.replaces else 0),
    )
