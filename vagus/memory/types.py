"""What an agent remembers, and the messages about it."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from vagus.core.base import Input, Value, digest
from vagus.core.orders import DEFAULT_AGENT, Name

MAX_MEMORY_CHARACTERS = 100_000
MAX_QUERY_CHARACTERS = 2_000
MAX_FILE_MEMORIES = 100_000
MAX_BATCH = 1_000

Kind = Literal["turn", "fact", "document", "lesson", "idea"]
State = Literal["live", "replaced", "forgotten"]


def _in_utc(time: datetime) -> datetime:
    try:
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except OverflowError:
        raise ValueError("is outside the calendar") from None


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


Time = Annotated[datetime, AfterValidator(_in_utc)]
Label = Annotated[str, Field(min_length=1, max_length=200)]
Words = Annotated[str, Field(max_length=MAX_MEMORY_CHARACTERS), AfterValidator(_has_words)]
FileName = Annotated[str, Field(min_length=1, max_length=4_096)]


class Memory(Value):
    id: str
    text: str
    agent: str = DEFAULT_AGENT
    kind: Kind = "fact"
    origin: str | None = None
    """None for the owner's; else the body through which a guest gave it."""
    accepted: bool = False
    """The owner has taken a guest's memory as their own."""
    speaker: str | None = None
    """For a guest's memory, the guest's name."""
    conversation: str | None = None
    source: str | None = None
    """The file and the place in it."""
    time: Time = Field(default_factory=lambda: datetime.now(UTC))
    evidence: tuple[str, ...] = ()
    """The turns that state it, which are forgotten or replaced along with it."""
    sources: tuple[str, ...] = ()
    """Other memories that it was drawn from. It is forgotten along with any of them."""


def goes_with(memory: Memory, other: Memory) -> bool:
    """A guest's memory takes along only that guest's, or the turns of that guest's chat."""
    same_chat = other.kind == "turn" and memory.conversation == other.conversation
    theirs = memory.origin == other.origin and (memory.speaker == other.speaker or same_chat)
    return memory.origin is None or theirs


def fingerprint(text: str) -> str:
    """The same for the same words, however they are spaced."""
    return digest(unicodedata.normalize("NFKC", text).casefold().split())


def title_of(source: str | None) -> str:
    """The file's name and the headings in a passage's source, which tell what it is about."""
    titled = re.sub(r", (lines?|page|part) [\d-]+$", "", source or "")
    named = re.search(r"([^/\\]{1,255})\.\w+(, .*)?$", titled)
    return f"{named[1]}{named[2] or ''}" if named else titled


class NewMemory(Input):
    """One memory read from a file."""

    id: Label
    text: Words
    kind: Kind
    speaker: Label | None = None
    conversation: Label | None = None
    source: Annotated[str, Field(max_length=5_000)] | None = None
    time: Time | None = None
    origin: Name | None = None
    accepted: bool = False
    evidence: Annotated[tuple[Label, ...], Field(max_length=1_000)] = ()
    sources: Annotated[tuple[Label, ...], Field(max_length=1_000)] = ()


class Batch(Input):
    """Some of a file's entries, in the file's order."""

    file: FileName
    start: Annotated[int, Field(ge=0, lt=2**31 - MAX_BATCH)] = 0
    """How many of its entries came before these."""
    entries: Annotated[tuple[NewMemory, ...], Field(max_length=MAX_BATCH)]


class Kept(Input):
    """All the passages that a document now has."""

    file: FileName
    ids: Annotated[tuple[Label, ...], Field(max_length=MAX_FILE_MEMORIES)] = ()


class Tally(Value):
    """What an import did."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    forgotten: int = 0
    """Left out, having been forgotten or corrected."""
    renamed: int = 0
    """Of those added, how many got a longer id because another memory has theirs."""
    unmatched: int = 0
    """Forgotten passages that their document no longer has as such. Others may hold their words."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: count + getattr(other, name) for name, count in self})


class Choice(Input):
    id: Annotated[str, Field(min_length=1, max_length=1_000)]


class Correction(Choice):
    text: Words


class Page(Value):
    memories: tuple[Memory, ...]
    after: int | None
    """Where the next page starts. None if this one is empty."""


class MemoryStatus(Value):
    memories: int
    unembedded: int = 0
    model: str | None = None
    """None if embeddings are off."""
    vectors: str
    """Where they are kept."""
    doing: str | None = None
    trouble: str | None = None
    """Why embedding has stopped for now."""
