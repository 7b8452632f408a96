"""All that a chat service's own code has to supply."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from vagus.sdk.arrivals import ArtifactFile

MAX_COMMAND_BYTES = 64


@dataclass(frozen=True)
class IncomingFile:
    fetch: Callable[[], Awaitable[bytes]]
    """Called only for a message that is taken. Raises VagusError, with the mend, if it cannot."""
    kind: Literal["picture", "recording", "video", "file"] = "file"
    """A `recording` is a voice note. Music is a `file`."""
    name: str = ""
    transcript: str = ""
    """The service's own, of a recording."""


@dataclass(frozen=True)
class Quote:
    """What a message replies to or forwards. It is outside text."""

    text: str = ""
    files: tuple[IncomingFile, ...] = ()
    id: str = ""
    """The quoted message's, for a service that `quotes_by_id`."""


@dataclass(frozen=True)
class Incoming:
    """A person's message, or their press of a button. Never a bot's, the bot's own included."""

    id: str
    """The same whenever it comes again, and unique in its chat."""
    chat: str
    sender: str
    """The service's lasting id, which nobody can choose."""
    sender_name: str = ""
    text: str = ""
    """Their own words, less the mention of the bot. For a press, the button's `command`."""
    files: tuple[IncomingFile, ...] = ()
    quote: Quote | None = None
    in_group: bool = False
    """Someone besides the sender and the bot can read this chat."""
    addressed: bool = False
    """In a group: it mentions the bot, replies to it, or is a command for it."""
    pressed: str | None = None
    """The id of the bot's message whose button was pressed, or that was reacted to."""
    reaction: str = ""
    """Where there are no buttons, in place of `text`: the `symbol` of the one that is meant."""


@dataclass(frozen=True)
class Button:
    label: str
    symbol: str
    """An emoji, to offer as a reaction where there are no buttons."""
    command: str
    """Up to 64 bytes, which come back as the `text` of a press."""


@dataclass(frozen=True)
class Outgoing:
    """One message's worth of text. It mentions nobody, and makes no preview of a link."""

    text: str
    """Markdown, in which HTML is text."""
    literal: bool = False
    """Then it is no Markdown, and every character must be shown as it is."""
    buttons: tuple[Button, ...] = ()


class Listener(Protocol):
    """The base, as a transport sees it."""

    def connected(self, account: str) -> None:
        """Say this, with the bot's name, whenever the service has answered a poll or a sign-in."""

    async def hear(self, message: Incoming) -> None:
        """Returns once the message is safe: only then confirm it to the service. Repeats are
        dropped. Let a LaterError end `listen`."""

    def recall(self, name: str) -> str:
        """What `keep` last stored, or ""."""

    def keep(self, name: str, value: str) -> None:
        """Store a place in the service's stream. It is on the disk when this returns."""

    def knows(self, person: str) -> bool:
        """Whether they are the owner or a guest, or nobody is the owner yet."""


class Transport(ABC):
    """Each method that sends raises one of the errors in `errors.py`, and retries nothing."""

    title: str
    """The service's name, as people write it."""
    max_text: int
    """Of one message's Markdown, in UTF-16 units."""
    max_file_bytes: int
    drops_repeats_for: float = 0
    """Seconds for which the service takes a second send with the same `key` for the first."""
    edit_seconds: float | None = None
    """The time between edits of a draft. None if a message cannot be edited."""
    typing_seconds: float = 5
    """How often the typing status must be renewed."""
    has_plain_text: bool = True
    """False if the service reads all text as Markdown, so that none can be `literal`."""
    command_prefix: str = "/"
    """As people are told to type it. In an `Incoming`, a command always starts with a slash."""
    quotes_by_id: bool = False
    """A quote may come as an id alone, so the start of each message has to be stored."""

    @abstractmethod
    async def listen(self, listener: Listener) -> None:
        """Pass on all that comes, from the place that was kept. After a LaterError it is called
        again."""

    @abstractmethod
    async def send_text(self, chat: str, text: Outgoing, key: str) -> str:
        """Gives the message's id. `key` is 16 hex digits, the same at each try."""

    @abstractmethod
    async def send_file(self, chat: str, file: ArtifactFile, key: str) -> str:
        """Likewise. Its `path` is there, and its size is within `max_file_bytes`."""

    async def edit(self, chat: str, message: str, text: Outgoing, key: str) -> None:
        """The text that it has already is no error. One that is gone is a RejectedError."""
        raise NotImplementedError

    async def drop_buttons(self, chat: str, message: str) -> None:  # noqa: B027
        """Its question has been answered."""

    async def typing(self, chat: str, on: bool) -> None:  # noqa: B027
        """Show the bot as typing, or end that."""

    def fits(self, text: Outgoing) -> bool:
        """Whether it is still one message in the service's own markup. If not, it is halved."""
        return True

    async def private_chat(self, person: str, known: str | None) -> str:
        """A chat that only they and the bot can read now. `known` is where they last wrote in
        private. Asked before each send to the owner or a guest."""
        return known or person

    def link_for(self, code: str) -> str:
        """An address that opens a chat with the bot, and fills in the code if it can. Also asked
        before `listen`."""
        return ""
