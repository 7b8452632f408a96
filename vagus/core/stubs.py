"""Typed stubs: what workflows may ask of activities, without importing them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

from vagus.core.base import Value
from vagus.core.chat import ChatTurn
from vagus.core.limits import Limits
from vagus.core.loop import Approved, CallEnd, CallRef, Plan, Thought, Wait
from vagus.core.orders import Decision, Steps
from vagus.core.scope import Scope
from vagus.core.task import HelpRequest, TaskView
from vagus.core.transcript import Cursor, Note
from vagus.mind.types import Contemplation

In = TypeVar("In", bound=Value)
Out = TypeVar("Out", bound=Value)


@dataclass(frozen=True)
class Stub(Generic[In, Out]):
    name: str
    takes: type[In]
    gives: type[Out]


class Nothing(Value):
    pass


class Begin(Value):
    scope: Scope
    parent: str | None
    goal: str
    steps: Steps


class Begun(Value):
    head: str
    plan: Plan | None
    tainted_by: str | None = None
    """Outside text among the memories that it was given."""


class Publish(Value):
    view: TaskView
    stamp: int
    """Later than any earlier write, of this run or of one that a reset superseded."""
    notes: tuple[Note, ...] = ()


class Progress(Value):
    """All that has changed in a working task's view. It rides on the next activity."""

    head: str | None
    doing: str
    source: str | None
    stamp: int

    def shown_in(self, view: TaskView) -> TaskView:
        return view.but(
            head=self.head, doing=self.doing, scope=view.scope.but(tainted_by=self.source)
        )


class Position(Value):
    """Where a task stands, for the activity that takes it further."""

    scope: Scope
    cursor: Cursor
    plan: str | None = None
    step: int = 0
    progress: Progress | None = None


class Planned(Value):
    plan: Plan | None = None
    wait: Wait | None = None


class Revise(Value):
    position: Position
    steps: Steps


class OpenStep(Value):
    position: Position
    attempt: int
    errors: tuple[str, ...]
    reset_event: int | None


class RunCall(Value):
    scope: Scope
    cursor: Cursor
    call: CallRef
    approved: Approved | None
    wait: Wait | None = None
    progress: Progress | None = None


class Tried(Value):
    end: CallEnd | None = None
    """None if the body has not answered at once."""


class Judged(Value):
    problem: str | None = None
    """Why the order is refused, or the work falls short. None means that all is well."""
    wait: Wait | None = None


class AskDecision(Value):
    request: HelpRequest
    stack: tuple[str, ...]


class Decided(Value):
    decision: Decision | None = None
    wait: Wait | None = None


class Named(Value):
    name: str


class Online(Value):
    online: bool


class Nap(Value):
    seconds: float | None = None
    """None if there is nothing to sleep for."""


class Looked(Value):
    exists: bool
    ended: TaskView | None = None


class Survey(Value):
    agent: str
    known: tuple[str, ...]
    search: bool
    """Also look for tasks that the agent does not know."""


class Surveyed(Value):
    closed: tuple[str, ...]
    unknown: tuple[tuple[str, str], ...]
    """(task, stack), oldest first."""


class Refuse(Value):
    begin: Begin
    reason: str


class RewindJob(Value):
    task: str
    step: int
    undo: bool


class RewindPoint(Value):
    task: str
    run: str
    event: int
    opened: datetime
    found: datetime
    """The effects to undo lie between these two times."""


class OpenTurn(Value):
    conversation: str
    message: str


class OpenedTurn(Value):
    turn: ChatTurn | None = None
    """None if the message has been answered already."""


class CloseTurn(Value):
    scope: Scope
    cursor: Cursor
    news_seen: int
    kind: Literal["reply", "error", "stopped"]
    text: str = ""
    """An error's. A reply's is in the transcript."""


class Drawn(Value):
    wait: Wait | None = None


class Idle(Value):
    agent: str
    woken: bool
    """False if only its stacks have emptied, which matters only with autonomy."""


class Reflect(Value):
    agent: str
    kinds: tuple[Contemplation | Literal["goal"], ...]


class Contemplate(Value):
    agent: str
    kind: Contemplation | Literal["goal"]
    run: str


class Contemplated(Value):
    written: tuple[str, ...] = ()
    blocked: str | None = None


LOAD_LIMITS = Stub("load_limits", Nothing, Limits)
BEGIN = Stub("begin_task", Begin, Begun)
PUBLISH = Stub("publish_task", Publish, Nothing)
REFUSE = Stub("refuse_order", Refuse, Nothing)
JUDGE = Stub("judge_order", Position, Judged)
PLAN = Stub("plan", Position, Planned)
REVISE = Stub("revise_plan", Revise, Plan)
OPEN_STEP = Stub("open_step", OpenStep, Thought)
THINK = Stub("think", Position, Thought)
RUN_CALL = Stub("call_tool", RunCall, CallEnd)
TRY_READ = Stub("try_read", RunCall, Tried)
STOP_CALL = Stub("stop_call", RunCall, Nothing)
CLOSE_CALL = Stub("close_call", RunCall, CallEnd)
CHECK = Stub("check_result", Position, Judged)
DECIDE = Stub("decide", AskDecision, Decided)
IS_ONLINE = Stub("is_online", Named, Online)
LOOK_AT_TASK = Stub("look_at_task", Named, Looked)
LOOK_FOR_EVENT = Stub("look_for_event", Named, Nap)
TEND_TRIGGER = Stub("tend_trigger", Named, Nap)
START_AGENT = Stub("start_agent", Named, Nothing)
SURVEY = Stub("survey_tasks", Survey, Surveyed)
HALT = Stub("halt_task", RewindJob, RewindPoint)
UNDO = Stub("undo_effects", RewindPoint, Nothing)
RESET = Stub("reset_task", RewindPoint, Nothing)
OPEN_TURN = Stub("open_turn", OpenTurn, OpenedTurn)
CONVERSE = Stub("converse", Position, Thought)
HAND_OVER = Stub("hand_over", RunCall, CallEnd)
CLOSE_TURN = Stub("close_turn", CloseTurn, Nothing)
DRAW_FACTS = Stub("draw_facts", Named, Drawn)
USE_IDLE_TIME = Stub("use_idle_time", Idle, Nothing)
CONTEMPLATE = Stub("contemplate", Contemplate, Contemplated)
