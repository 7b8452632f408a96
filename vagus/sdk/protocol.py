"""The frames that cross a body's WebSocket. docs/protocol.md describes them."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, TypeAdapter

from vagus.core.artifacts import UNKNOWN_TYPE, Reference
from vagus.core.avatars import Brief, Traits
from vagus.core.base import JsonObject, Value
from vagus.core.chat import Quoted
from vagus.core.events import EventData
from vagus.core.files import MAX_BULK, Bulk, FileChanges
from vagus.core.orders import Answer, Name, Order, Text
from vagus.core.skills import SkillPackage
from vagus.core.tools import CallStatus, Role, ToolName, ToolSpec
from vagus.core.views import ApprovalInfo

VERSION = 1
MAX_FRAME_BYTES = 16 * 2**20
MAX_TOOLS = 1_000
MAX_SKILLS = 100
MAX_PICTURES = 100
# In a result for a script, {FILE_KEY: N} stands for the file `pictures[N]`.
FILE_KEY = "$file"
PING_SECONDS = 5.0
PING_TIMEOUT_SECONDS = 15.0

# Close codes after which connecting again cannot help.
CLOSE_UNAUTHORIZED = 4401
CLOSE_REPLACED = 4409
CLOSE_BAD_HELLO = 4400

Tools = Annotated[tuple[ToolSpec, ...], Field(max_length=MAX_TOOLS)]
Skills = Annotated[tuple[SkillPackage, ...], Field(max_length=MAX_SKILLS)]


class Hello(Value):
    """The body's first frame. Its token decides its name."""

    type: Literal["hello"] = "hello"
    protocol: int = VERSION
    tools: Tools = ()
    skills: Skills = ()
    traits: Traits = Traits()


class ToolsChanged(Value):
    type: Literal["tools"] = "tools"
    tools: Tools


class SkillsChanged(Value):
    type: Literal["skills"] = "skills"
    skills: Skills


class File(Value):
    """Its bytes, or the id that uploading them gave."""

    name: Annotated[str, Field(max_length=255)]
    media_type: Annotated[str, Field(max_length=255)] = UNKNOWN_TYPE
    base64: str = ""
    artifact_id: str | None = None


class Result(Value):
    """How a call or an undo ended. `needs_approval` means that nothing was done or journalled."""

    type: Literal["result"] = "result"
    id: Name
    status: CallStatus | Literal["needs_approval"]
    text: str = ""
    is_data: bool = False
    """`text` is the JSON of what the tool returned."""
    is_lost: bool = False
    """With `done`: what the tool returned could not be sent, and `text` says why."""
    file: File | None = None
    pictures: Annotated[tuple[File, ...], Field(max_length=MAX_PICTURES)] = ()
    """Shown to the model after the text, each under its `name`."""
    undoable: bool = False
    like: Annotated[str, Field(max_length=4_096)] | None = None
    """With `needs_approval`: the kind of call that a standing rule would cover, in words."""
    grants: Annotated[
        tuple[Annotated[str, Field(max_length=4_096)], ...], Field(max_length=50)
    ] = ()
    """With `needs_approval`: what an approval opens for the rest of the job."""
    secret: bool = False
    """With `needs_approval`: it reaches credentials."""
    untouched: bool = False
    """With `failed`: it changed nothing, so the task's other calls may still make a routine."""
    reflex: ToolName | None = None
    """With `cancelled`: the reflex that interrupted it, which is not held against the task."""
    changes: FileChanges | None = None
    """All that it did to files. None if its tool does not say."""
    bulk: Annotated[tuple[Bulk, ...], Field(max_length=MAX_BULK)] = ()
    """What it did besides, or in place of too many `changes`."""
    summary: str = ""
    """What it did, in words. A receipt shows it in place of the call's arguments."""
    findings: dict[str, str] = {}
    """The answer to an `inspect`, by call."""


class Reflexed(Value):
    """A summary of what one reflex has done since its last summary."""

    type: Literal["reflex"] = "reflex"
    id: Name
    reflex: ToolName
    text: Brief
    time: AwareDatetime
    count: Annotated[int, Field(ge=1, le=10**9)] = 1
    call: Name | None = None
    """The call that it interrupted."""


class Emit(Value):
    """Something happened at the body. Rules and waiting tasks are matched against it."""

    type: Literal["event"] = "event"
    id: Name
    name: ToolName
    data: EventData = {}
    time: AwareDatetime | None = None


class Say(Value):
    """Words from a person at the body: a guest's if it names a `player`, else the owner's."""

    type: Literal["say"] = "say"
    id: Name
    text: Text
    chat: Annotated[str, Field(max_length=200)] | None = None
    player: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    artifacts: Annotated[tuple[Name, ...], Field(max_length=20)] = ()
    """Files that go with the words, uploaded by this body."""
    quoted: Quoted = ""
    """What they quoted or forwarded. It is outside text."""


class PlaceOrder(Value):
    type: Literal["order"] = "order"
    id: Name
    order: Order


class RelayAnswer(Value):
    type: Literal["answer"] = "answer"
    id: Name
    answer: Answer


class Ack(Value):
    """The frame with this id is stored, or refused for good; its sender may forget it."""

    type: Literal["ack"] = "ack"
    id: str
    task: str | None = None
    error: str | None = None


class Undelivered(Value):
    """The message with this id cannot reach its person for now. It is still sent again."""

    type: Literal["undelivered"] = "undelivered"
    id: str
    reason: Brief


class Welcome(Value):
    type: Literal["welcome"] = "welcome"
    protocol: int = VERSION
    name: str
    display_name: str
    role: Role


class Call(Value):
    """Sent again every few seconds until its result arrives."""

    type: Literal["call"] = "call"
    id: str
    tool: str
    arguments: JsonObject
    folder: str | None = None
    """Where the order was given: relative paths start here."""
    approved: bool = False
    tainted: bool = False
    """The model has read outside text."""
    confined: bool = False
    """Nothing proves that the owner gave the order, so all beyond the workspace needs approval."""
    granted: tuple[str, ...] = ()
    """The `grants` that the owner has approved for this job."""
    strand: str = ""
    """Equal for the calls of one task, worker or conversation, and for no others."""
    mask_key: str = ""
    """For a tool that `unmasks`, if its arguments hold a mask: what the tags were made with."""
    check_only: bool = False
    """Do nothing, and only say whether it needs approval. Sent only for a tool that `checks`."""
    artifacts: tuple[Reference, ...] = ()
    """Those that the arguments name, which the body may now download."""
    skill: Reference | None = None
    """A zip file of the skill that the arguments name, which the body may now download."""
    own_files: tuple[str, ...] | None = None
    """If given, deleting or overwriting any other file needs approval."""
    scripted: bool = False
    """A script made it, and wants data."""
    room: int | None = None
    """For a model's read: the `weight` of text that it is shown at once."""
    picture_room: int | None = None
    """Likewise, how many pictures. 0 if it cannot see."""
    age: Annotated[float, Field(ge=0)] = 0
    """Seconds since the brain first sent it, which count against the tool's timeout."""
    sent_before: Annotated[float, Field(ge=0)] | None = None
    """If an earlier try was broken off: how many seconds before this one it began."""


class Cancel(Value):
    """Interrupt the call with this id, if it is running."""

    type: Literal["cancel"] = "cancel"
    id: str


class Undo(Value):
    """Undo the call `call`. Repeated, journalled and answered under `id`, as a call is."""

    type: Literal["undo"] = "undo"
    id: str
    call: str


class Inspect(Value):
    """Asks what undoing these calls in this order would leave alone, or for their diffs."""

    type: Literal["inspect"] = "inspect"
    id: str
    calls: tuple[str, ...]
    wants: Literal["undo", "diff"]


class Message(Value):
    """Words for a person at the body. Sent until acknowledged."""

    type: Literal["message"] = "message"
    id: str
    text: str
    chat: str | None = None
    player: str | None = None
    task: str | None = None
    literal: bool = False
    """`text` is no Markdown, but Vagus's own words, which may hold a diff or files' names."""
    answers: str | None = None
    """It ends the drafts that have the same."""
    approval: ApprovalInfo | None = None
    artifacts: tuple[str, ...] = ()
    """Files that the text names, which the body may download."""
    receipt: str = ""
    """What was changed. It comes with an order's result; in a chat it is a message of its own,
    whose `text` is the same."""


class Draft(Value):
    """A reply so far, or what is being done for it. Never acknowledged; a Message follows."""

    type: Literal["draft"] = "draft"
    text: str = ""
    doing: str = ""
    answers: str | None = None
    """The brain's id of the person's message."""
    chat: str | None = None
    player: str | None = None


class Problem(Value):
    """A frame could not be read. The connection stays open."""

    type: Literal["error"] = "error"
    text: str


Kept = Say | PlaceOrder | RelayAnswer | Reflexed | Emit
"""What a body stores until the brain has acknowledged it."""
BodyFrame = Hello | ToolsChanged | SkillsChanged | Result | Kept | Ack | Undelivered
BrainFrame = Welcome | Call | Cancel | Undo | Inspect | Message | Draft | Ack | Problem

BODY_FRAME: TypeAdapter[BodyFrame] = TypeAdapter(Annotated[BodyFrame, Field(discriminator="type")])
BRAIN_FRAME: TypeAdapter[BrainFrame] = TypeAdapter(
    Annotated[BrainFrame, Field(discriminator="type")]
)
