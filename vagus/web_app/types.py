"""What the routes that serve the web app take and answer with."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from vagus.core.base import Input, Value
from vagus.core.orders import Decision
from vagus.core.views import ApprovalInfo, CallInfo, TaskInfo, TaskStatus, WaitKind, WorkerCount


def _fits_a_line(word: str) -> str:
    """It ends up in `.env`, where these characters have a meaning."""
    word = word.strip()
    if not (word.isascii() and word.isprintable()) or set(word) & set(" \"'\\#$"):
        raise ValueError("holds a space, a quote or another odd character; copy it again")
    return word


Word = Annotated[str, Field(max_length=1_000), AfterValidator(_fits_a_line)]


class SignInLink(Value):
    path: str
    """To follow the address by which the browser reaches the gateway."""
    minutes: int


class SessionInfo(Value):
    address: str | None
    """Where other devices reach the gateway. None if they cannot."""
    max_upload_bytes: int


class TaskRow(Value):
    """A task as a list shows it, small however long its goal, plan and result are."""

    id: str
    goal: str
    status: TaskStatus
    agent: str
    stack: str
    parent: str | None
    requester: str
    doing: str
    waits_for: WaitKind | None
    needs_owner: bool
    is_worker: bool
    workers: WorkerCount | None
    steps: int
    steps_done: int
    created: datetime
    updated: datetime


class Update(Value):
    """One frame of the live feed. With nothing in it, it is a sign of life."""

    whole: bool = False
    """It replaces all that earlier frames said."""
    tasks: tuple[TaskRow, ...] = ()
    approvals: tuple[ApprovalInfo, ...] | None = None
    changed: tuple[Literal["bodies", "conversations", "receipt"], ...] = ()
    """Lists to fetch again."""
    erasures: int | None = None
    """How often words have been erased. When it changes, all that was fetched may be stale."""


class Spending(Value):
    tokens: int
    cost: float
    estimated: bool


class TaskDetail(Value):
    task: TaskInfo
    calls: list[CallInfo]
    decisions: list[Decision]
    """How its agent answered its help requests, for as long as the prompt log is kept."""
    spent: Spending
    """By its whole order."""
    paused: bool
    """By a person."""
    rewindable: list[int]
    conversation: str | None
    temporal_url: str | None


class ChatCall(CallInfo):
    time: datetime


class Diff(Value):
    path: str
    lines: list[str]
    """In the unified format, without the two lines that name the files."""
    kind: Literal["edit", "append", "replace", "write"]
    """With `write`, what the file holds now could not be read, or there is no such file."""


class ModelSetting(Input):
    model: Word = ""
    """Empty leaves the choice to Vagus, and `local` is the local model."""
    url: Word = ""
    key: Word = ""
    """Empty keeps the saved key, if the provider and the address are the same."""


class Offer(Value):
    models: tuple[str, ...] = ()
    cloud: tuple[str, ...] = ()
    """Those of them that Ollama would run on another host."""
    problem: str | None = None
    """Why the provider's own list could not be had."""
    key_refused: bool = False


class Trial(Value):
    seconds: float = 0
    calls_tools: bool = False
    problem: str | None = None


class SettingsInfo(Value):
    model: str
    url: str
    has_key: bool
    providers: list[str]
    """Each provider's usual model."""
    labels: dict[str, str]
    regions: dict[str, dict[str, str]]
    """For a provider whose keys are regional, its addresses by region."""
    ready: list[str]
    """Providers whose own variable holds a key, or that are signed in to."""
    limits: dict[str, float]
    pinned: list[str]
    """Variables that the environment sets, which win over `.env`."""
    own_layers: list[str]
    """Layers with a model of their own."""
    pending: bool = False
    """A setting was saved that, unlike models and limits, is read only at the start."""
    problem: str | None = None
    """Why the saved settings are not in use."""
    can_restart: bool
    file: str
