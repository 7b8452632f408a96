"""A standing instruction, and the rules for a list of them. Pure."""

from collections.abc import Sequence
from datetime import datetime

from vagus.core.base import Input, Value
from vagus.core.orders import DEFAULT_AGENT, Name
from vagus.core.scope import Scope
from vagus.errors import ConflictError, VagusError
from vagus.memory.types import fingerprint

# Every request to a model holds them all.
MOST_INSTRUCTIONS = 100
MOST_CHARACTERS = 2_000
MOST_CHARACTERS_IN_ALL = 10_000

_MAKE_ROOM = "Remove or shorten one first; `vagus instructions` lists them."


class Instruction(Value):
    id: str
    agent: str
    text: str
    created: datetime
    said_in: tuple[str, ...] = ()
    """The messages in chat that asked for it."""


class Wording(Input):
    text: str


class NewInstruction(Wording):
    agent: Name = DEFAULT_AGENT


def apply_to(scope: Scope) -> bool:
    """They are the owner's words, for the owner's work. What contemplation writes, guests meet."""
    return scope.requester.kind == "owner" and scope.kind != "reflection" and not scope.confined


def is_same(one: str, other: str) -> bool:
    return fingerprint(one.rstrip(" .!。！")) == fingerprint(other.rstrip(" .!。！"))


def tidy(text: str) -> str:
    text = "\n".join(line.rstrip() for line in text.replace("\0", "").strip().splitlines())
    if not text:
        raise VagusError("The instruction is empty. Say in words what Vagus should keep to.")
    if len(text) > MOST_CHARACTERS:
        raise VagusError(
            f"The instruction has {len(text):,} characters, and the limit is "
            f"{MOST_CHARACTERS:,}. Shorten it, or make it a skill."
        )
    return text


def require_room(text: str, others: Sequence[Instruction]) -> None:
    if len(others) >= MOST_INSTRUCTIONS:
        raise ConflictError(
            f"There are {len(others)} standing instructions, which is the limit. {_MAKE_ROOM}"
        )
    if (total := len(text) + sum(len(each.text) for each in others)) > MOST_CHARACTERS_IN_ALL:
        raise ConflictError(
            f"The standing instructions would have {total:,} characters in all, and the limit is "
            f"{MOST_CHARACTERS_IN_ALL:,}. {_MAKE_ROOM}"
        )
