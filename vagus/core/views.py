"""What the REST API answers with."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from vagus.core.avatars import ReflexSpec
from vagus.core.base import Input, JsonObject, Value
from vagus.core.orders import MAX_TEXT
from vagus.core.tools import BodyName, CallStatus, Role

TaskStatus = Literal["active", "paused", "waiting", "done", "failed", "cancelled"]
StepStatus = Literal["pending", "active", "done", "failed", "cancelled"]
WaitKind = Literal[
    "approval",
    "decision",
    "question",
    "mend",
    "budget",
    "body",
    "provider",
    "task",
    "event",
    "time",
]

ENDED: tuple[TaskStatus, ...] = ("done", "failed", "cancelled")


class StepInfo(Value):
    text: str
    status: StepStatus


class WorkerCount(Value):
    """Of all the workers that a task has delegated to, without theirs."""

    total: int
    """With those that have yet to start."""
    done: int = 0
    failed: int = 0
    cancelled: int = 0

    @property
    def ended(self) -> int:
        return self.done + self.failed + self.cancelled


class TaskInfo(Value):
    id: str
    goal: str
    status: TaskStatus
    agent: str
    stack: str
    parent: str | None
    requester: str
    steps: list[StepInfo]
    result: str | None
    doing: str = ""
    """What it is doing, or what it waits for and how to go on, in plain words."""
    waits_for: WaitKind | None = None
    needs_owner: bool = False
    replaced_by: str | None = None
    continues: str | None = None
    is_worker: bool = False
    workers: WorkerCount | None = None
    created: datetime
    updated: datetime


class Accepted(Value):
    id: str
    repeated: bool
    """The id was already taken, so the order was ignored."""


class ScriptCall(Value):
    """Long texts in it are cut short."""

    id: str
    number: int
    """Its place among the script's calls, from 1."""
    tool: str
    arguments: JsonObject
    status: CallStatus | None
    result: str | None


class ScriptInfo(Value):
    id: str
    """Names the script as far as it has come, for `GET /scripts/ID/calls`."""
    code: str
    printed: str
    """The end of what it had printed by its latest call."""
    calls: int
    unsuccessful: int
    latest: tuple[ScriptCall, ...]


class CallInfo(Value):
    id: str
    step: int
    tool: str
    arguments: JsonObject
    status: CallStatus | None
    result: str | None
    script: ScriptInfo | None = None


class AskedCall(Value):
    tool: str
    arguments: JsonObject
    device: str
    """The body's display name."""
    reason: str


class ApprovalInfo(AskedCall):
    id: str
    task: str
    like: str
    """The calls that the answer `always` would allow."""
    goal: str = ""
    """The task's, on one line."""
    starts: dict[str, str] = {}
    """Each start of its command that `always` can name instead, and what that would allow."""
    also: tuple[AskedCall, ...] = ()
    """The later calls that the same answer covers."""
    scripted: bool = False
    """A script makes the call."""
    worker_for: str | None = None
    """If its task is a worker, the order that it works for."""
    for_site: bool = False
    """A yes covers a site for the job. The answer `task` adds nothing, and is not offered."""


class RuleInfo(Value):
    id: str
    tool: str
    like: str
    created: datetime


class Pairing(Input):
    name: BodyName
    role: Role = "tools"
    display_name: str | None = None


class Paired(Value):
    name: str
    token: str
    url: str
    role: Role


class BodyInfo(Value):
    name: str
    online: bool
    tools: list[str]
    display_name: str
    role: Role
    last_used: datetime | None
    avatar: bool = False
    reflexes: tuple[ReflexSpec, ...] = ()
    undelivered: int = 0
    """Messages that it has been unable to pass on so far."""


class Rewind(Input):
    step: int
    undo: bool = False
    note: Annotated[str, Field(max_length=MAX_TEXT)] = ""
    """A correction that the step opens with."""
    paused: bool | None = None
    """If left out, a cancelled task that is undone with no note stays cancelled."""

    @property
    def only_undoes(self) -> bool:
        return self.undo and self.paused is None and not self.note.strip()


class EffectInfo(Value):
    call: str
    task: str
    body: str
    summary: str
    undoable: bool
    status: CallStatus | None = None
    """None while no result has been heard."""
    undo: CallStatus | None = None
    """How undoing it ended, once that was tried."""
    note: str = ""
    files: str = ""
    """What it did to files, in a few words."""
    problem: str = ""
    """In a preview: what its body says would not be undone, such as a file changed since."""


class UsageRow(Value):
    key: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    estimated: bool
    """Some of it is a guess: the provider reported no usage, or the model has no known price."""


class Usage(Value):
    by_task: list[UsageRow]
    by_model: list[UsageRow]
    by_day: list[UsageRow]


class Exchange(Value):
    """One model call in the prompt log. A listing leaves out `sent` and `answered`."""

    id: int
    time: datetime
    task: str
    occasion: str
    model: str
    input_tokens: int
    output_tokens: int
    cost: float
    seconds: float
    summary: str
    sent: JsonValue = None
    answered: JsonValue = None


class VariableInfo(Value):
    name: str
    description: str
    source: str


class TemplateInfo(Value):
    name: str
    path: str
    overridden: bool


class PromptsInfo(Value):
    variables: list[VariableInfo]
    templates: list[TemplateInfo]
    errors: list[str]


class BrainInfo(Value):
    version: str
    models: dict[str, str]
    """For each layer, the model and why it was chosen."""
    profiles: dict[str, str] = {}
    """For each layer, its model's figures in words, with the guesses marked."""
    model_notes: list[str] = []
    """What providers' answers have shown, and keys that go to another address than their own."""
    database: str
    bus: str
    temporal: str
    temporal_ui: str | None
    workers: int
