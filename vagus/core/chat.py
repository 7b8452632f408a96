"""Conversations: what is stored of them, and the state of the workflow that answers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from vagus.core import signals
from vagus.core.base import Input, Value, Versioned, digest
from vagus.core.limits import Limits
from vagus.core.loop import Loop
from vagus.core.orders import DEFAULT_AGENT, MAX_TEXT, Name, Requester, Text
from vagus.core.scope import Scope

# In an error's text. The call and its result are filled in from the transcript.
FAILED_CALL = "{the call that failed}"

TAKEN_KEPT = 25

Quoted = Annotated[str, Field(max_length=MAX_TEXT)]


class Place(Value):
    """Where someone chats. It has one current conversation."""

    agent: str = DEFAULT_AGENT
    body: str | None = None
    chat: str | None = None
    player: str | None = None

    @property
    def key(self) -> str:
        return digest(self.agent, self.body, self.chat, self.player)

    @property
    def requester(self) -> Requester:
        if self.player and self.body:
            return Requester(kind="guest", name=self.player, bodies=(self.body,))
        return Requester()


class ConversationInfo(Value):
    id: str
    place: Place
    title: str = ""
    skills: tuple[str, ...] = ()
    """Loaded by `/skill`, for as long as it lasts."""
    archived: bool = False
    current: bool = False
    updated: datetime


class Words(Input):
    """A person's message."""

    text: Text
    id: Name | None = None
    quoted: Quoted = ""
    artifacts: Annotated[tuple[Name, ...], Field(max_length=20)] = ()
    folder: Annotated[str, Field(max_length=4_096)] | None = None


class ChatMessage(Value):
    id: str
    conversation: str
    kind: Literal["words", "reply", "error", "stopped", "notice", "news", "receipt", "undone"]
    """A person's words; one of three answers to them; a command's answer; word from a task; what
    a turn or a task has changed; or what an undo took back."""
    text: str
    quoted: str = ""
    """What the person quoted with their words. It is outside text."""
    artifacts: tuple[str, ...] = ()
    folder: str | None = None
    answers: str | None = None
    task: str | None = None
    """With `receipt` and `undone`, the id that an undo takes."""
    remarks: tuple[str, ...] = ()
    """With `undone`, the lines of its text that the undo's receipt lacks."""
    source: str | None = None
    """The outside text that it may carry."""
    private: bool = False
    """It may carry data that a task has read of the owner's."""
    asks: bool = False
    """It is a request for approval, which is for the person and not for the model. A `reply` that
    asks is followed by another answer once its `task` has ended: the model's, or the task's own
    `news`."""
    running: bool = False
    """With `asks` on a `reply`: its `task` runs a script or workers, and needs no approval yet."""
    serial: int = 0
    time: datetime | None = None


class Draft(Value):
    """The reply so far. Each replaces the last, so a lost one does no harm."""

    kind: Literal["draft"] = "draft"
    answers: str
    text: str = ""
    doing: str = ""


class Heard(Value):
    message: ChatMessage
    answer: ChatMessage | None = None
    """A command is answered at once."""


class Saved(Value):
    """What a conversation keeps while its workflow is not running."""

    head: str | None = None
    tainted_by: str | None = None
    has_private: bool = False
    unknown_outcomes: tuple[str, ...] = ()
    news_seen: int = 0


class Answering(Value):
    """The work on one message. It is in the history, so it holds none of the chat's words."""

    loop: Loop
    limits: Limits
    news_seen: int
    resumption: str | None = None
    """Its entry in the inbox, if it goes on after an approval."""
    handed_to: str | None = None
    """The task that has taken over some of its calls. Unless it soon ends, the work does."""
    is_running: bool = False
    """That task has a script or workers to run, and no question to begin with."""
    helpers: tuple[str, ...] = ()
    """The tasks whose results it has taken without a word to the person."""

    @property
    def entry(self) -> str | None:
        return self.resumption or self.loop.scope.message


class ChatState(Versioned):
    id: str
    place: Place
    inbox: tuple[str, ...] = ()
    stopped: tuple[str, ...] = ()
    """The messages that were in the inbox at the last `stop`."""
    taken: tuple[str, ...] = ()
    """The latest ends of tasks that were dealt with ahead of their signals."""
    archived: bool = False
    answering: Answering | None = None
    """Of the first message in the inbox."""


def hear(chat: ChatState, signal: str, payload: signals.Payload) -> ChatState:
    match signal:
        case "hear" if (message := signals.text(payload)) not in (*chat.inbox, *chat.taken):
            return chat.but(inbox=(*chat.inbox, message), archived=False)
        case "stop":
            # It may name one message, or the task after which one goes on.
            name = signals.text(payload)
            named = [each for each in chat.inbox if name == (resumed_by(each) or each)]
            stopped = (each for each in chat.inbox if each in chat.stopped or each in named)
            return chat.but(stopped=tuple(stopped) if named else chat.inbox)
        case "archive":
            return chat.but(archived=True)
    return chat


def take_early(chat: ChatState, entry: str) -> ChatState:
    """Whether or not its signal has come."""
    inbox = (*chat.inbox[:1], *(each for each in chat.inbox[1:] if each != entry))
    return chat.but(inbox=inbox, taken=(*chat.taken, entry)[-TAKEN_KEPT:])


def resumption(task: str, ending: str) -> str:
    """For a chat's inbox: the calls that it handed to this task have ended. A rewound task has
    another ending."""
    return f"{task}@{ending}"


def resumed_by(entry: str) -> str | None:
    """The task that an entry of the inbox names. None for a person's message."""
    return entry.rpartition("@")[0] or None


def chat_workflow(conversation: str) -> str:
    return f"chat-{conversation}"


def scope_for(conversation: str, place: Place) -> Scope:
    return Scope(
        id=chat_workflow(conversation),
        family=chat_workflow(conversation),
        kind="chat",
        agent=place.agent,
        requester=place.requester,
        body=place.body,
        chat=place.chat,
        conversation=conversation,
    )
