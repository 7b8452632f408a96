"""Typed stubs: what workflows may ask of activities, without importing them."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import Field

from vagus.core.base import Value
from vagus.core.chat import Answering, ChatState
from vagus.core.limits import Limits
from vagus.core.loop import Approved, CallEnd, CallRef, Plan, Thought
from vagus.core.orders import Decision, Order, Steps
from vagus.core.scope import Scope
from vagus.core.stack import Claim
from vagus.core.task import HelpRequest, TaskState, TaskView
from vagus.core.transcript import Cursor
from vagus.core.waits import AnyWait, ForWorkers, Look, NewWorker, Steer

Contemplation = Literal["lessons", "people", "goals", "ideas", "personality"]

In = TypeVar("In", bound=Value)
Out = TypeVar("Out", bound=Value)


@dataclass(frozen=True)
class Stub(Generic[In, Out]):
    name: str
    takes: type[In]
    gives: type[Out]


class Nothing(Value):
    pass


class Checkpoint(Value):
    """A state that another run can start from, with the signals that came after it."""

    state: TaskState | ChatState = Field(union_mode="left_to_right")
    signals_read: dict[str, int]
    """How many of each name, in this run."""
    stamp: int
    """Later than any earlier one, of this run or of one that it superseded."""


class Checkpointed(Value):
    """A task's checkpoint is stored before the work begins. A chat's is only in its history."""

    checkpoint: Checkpoint | None = None


class Report(Checkpointed):
    labels_of: str | None = None
    """A plan that the workflow has yet to show."""


class Labels(Value):
    labels: tuple[str, ...] = ()


class Begin(Value):
    scope: Scope
    parent: str | None
    goal: str
    steps: Steps


class Begun(Value):
    head: str
    plan: Plan | None
    tainted_by: str | None = None
    """Outside text among the memories and the earlier work that it was given."""
    has_private: bool = False
    unknown_outcomes: tuple[str, ...] = ()
    mends: int | None = None


class Position(Checkpointed):
    """Where a task or a chat stands, for the activity that takes it further."""

    scope: Scope
    cursor: Cursor
    plan: str | None = None
    step: int = 0


class Planned(Value):
    plan: Plan | None = None
    wait: AnyWait | None = None


class Revise(Position):
    steps: Steps


class RunCall(Position):
    call: CallRef
    approved: Approved | None = None
    side_by_side: int = 1
    """How many calls run at once, and share the room for results."""


class HandOver(RunCall):
    wait: AnyWait


class AwaitTask(Position):
    task: str
    cancel: bool = False


class Awaited(Value):
    """With no cursor, the task goes on."""

    cursor: Cursor | None = None
    scope: Scope | None = None
    resumption: str | None = None
    """Its entry for the chat's inbox. None if the task has reported by itself."""


class Tried(Value):
    end: CallEnd | None = None
    """None if the body has not answered at once."""


class SomeCalls(Position):
    calls: tuple[CallRef, ...]


class Ends(Value):
    ends: tuple[CallEnd, ...]


class Join(Position):
    rows: tuple[str, ...]


class StepScript(Position):
    """`cursor` is the script's."""

    call: CallRef
    returns_to: Cursor


class StopScript(StepScript):
    why: Literal["cancelled", "corrected", "denied"]


class Stepped(Value):
    thought: Thought | None = None
    """Its next calls, unless it has ended."""
    end: CallEnd | None = None


class Muster(Value):
    scope: Scope
    wait: ForWorkers
    may_start: bool


class Mustered(Value):
    running: tuple[str, ...]
    """Without the new ones. A reset or a rewind can bring some that their parent did not know."""
    passed: int = 0
    """Further goals that have their workers already, from before a reset."""
    new: tuple[NewWorker, ...] = ()
    failed: int = 0
    their_workers: int = 0
    """Of those that have just ended: how many failed, and how many workers they had started."""
    held: AnyWait | None = None
    asking: bool = False
    behind: tuple[str, ...] = ()
    """Those that have yet to hear of the last retry."""
    grants: tuple[str, ...] = ()


class LookAt(Value):
    wait: AnyWait
    looks: int


class Judged(Value):
    problem: str | None = None
    """Why the order is refused, or the work falls short. None means that all is well."""
    wait: AnyWait | None = None


class AskDecision(Value):
    request: HelpRequest
    stack: tuple[str, ...]


class Decided(Value):
    decision: Decision | None = None
    wait: AnyWait | None = None


class Named(Value):
    name: str


class Tend(Value):
    kind: str
    id: str
    agent: str


class Nap(Value):
    seconds: float | None = None
    """None if there is nothing to sleep for."""


class Found(Value):
    exists: bool
    ended: TaskView | None = None


class Repair(Value):
    agent: str
    stamps: dict[str, dict[str, int]]
    """Of the tasks that the agent knows, by stack."""
    unread: tuple[str, ...]


class Missed(Value):
    claims: tuple[Claim, ...]
    orders: tuple[Order, ...]
    has_more: bool


class Refuse(Value):
    task: TaskState
    reason: str


class RewindJob(Value):
    task: str
    step: int
    undo: bool
    id: str
    """It becomes the task's epoch, which shows that this rewind has been made."""
    note: str = ""
    restarts: bool = True
    then: Steer = "resume"


class RewindPoint(Value):
    task: str
    step: int
    row: str
    """The step's first opening, in the transcript."""


class Halted(Value):
    point: RewindPoint
    was_open: bool = False
    is_made: bool = False
    """An earlier run of this rewind has started the task again, so what stands now is new work."""


class Rewound(Value):
    job: RewindJob
    halted: Halted


class Undone(Value):
    is_whole: bool


class Restarted(Value):
    cancelled: bool
    """The run that it took the place of was cancelled during the rewind."""


class Release(Value):
    point: RewindPoint
    signal: Steer


class UndoJob(Value):
    id: str
    target: str
    calls: tuple[str, ...] | None = None
    """Only these, and then its tasks are paused, not cancelled."""
    answers: str | None = None
    """The message in a chat that asked for it."""
    asker: str | None = None
    """The chat or the task whose model asked for it, and waits for it."""
    failure: str = ""


class OpenMessage(Value):
    conversation: str
    message: str


class Opened(Value):
    answering: Answering | None = None
    """None if the message has been answered already."""


class SendAnswer(Value):
    scope: Scope
    cursor: Cursor
    news_seen: int
    kind: Literal["reply", "error", "stopped"]
    text: str = ""
    """An error's. A reply's is in the transcript."""
    resumption: str | None = None
    handed_to: str | None = None
    is_running: bool = False
    helpers: tuple[str, ...] = ()


class Drawn(Value):
    wait: AnyWait | None = None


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
REPORT = Stub("report_task", Report, Labels)
JUDGE = Stub("judge_order", Position, Judged)
PLAN = Stub("plan", Position, Planned)
REVISE = Stub("revise_plan", Revise, Plan)
OPEN_STEP = Stub("open_step", Position, Thought)
CHECK = Stub("check_result", Position, Judged)
LOOK = Stub("look_at_wait", LookAt, Look)
FIND_TASK = Stub("find_task", Named, Found)

THINK = Stub("think", Position, Thought)
CONVERSE = Stub("converse", Position, Thought)
RUN_CALL = Stub("call_tool", RunCall, CallEnd)
TRY_READ = Stub("try_read", RunCall, Tried)
JOIN = Stub("join_results", Join, Cursor)
STOP_CALLS = Stub("stop_calls", SomeCalls, Nothing)
CLOSE_CALLS = Stub("close_calls", SomeCalls, Ends)
STEP_SCRIPT = Stub("step_script", StepScript, Stepped)
STOP_SCRIPT = Stub("stop_script", StopScript, CallEnd)
MUSTER = Stub("muster_workers", Muster, Mustered)

OPEN_MESSAGE = Stub("open_message", OpenMessage, Opened)
HAND_OVER = Stub("hand_over", HandOver, CallEnd)
AWAIT_TASK = Stub("await_task", AwaitTask, Awaited)
SEND_ANSWER = Stub("send_answer", SendAnswer, Nothing)
DRAW_FACTS = Stub("draw_facts", Named, Drawn)

REPAIR = Stub("repair_stacks", Repair, Missed)
REFUSE = Stub("refuse_order", Refuse, Nothing)
DECIDE = Stub("decide", AskDecision, Decided)
USE_IDLE_TIME = Stub("use_idle_time", Idle, Nothing)
CONTEMPLATE = Stub("contemplate", Contemplate, Contemplated)
TEND_TRIGGER = Stub("tend_trigger", Tend, Nap)

HALT = Stub("halt_task", RewindJob, Halted)
UNDO_LATER = Stub("undo_later_effects", Rewound, Undone)
RESTART = Stub("restart_task", Rewound, Restarted)
RELEASE = Stub("release_task", Release, Nothing)

STOP_WORK = Stub("stop_work", UndoJob, Nothing)
TAKE_BACK = Stub("undo_effects", UndoJob, Nothing)
TELL_UNDONE = Stub("tell_of_undo", UndoJob, Nothing)
