"""What is asked to be erased, and what goes with it."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from vagus.core.base import Input, Value, one_line
from vagus.memory.types import MAX_BATCH, FileName, Memory

MemoryId = Annotated[str, Field(min_length=1, max_length=1_000)]


class Unwanted(Input):
    id: MemoryId | None = None
    ids: Annotated[tuple[MemoryId, ...], Field(max_length=MAX_BATCH)] = ()
    files: Annotated[tuple[FileName, ...], Field(max_length=100_000)] = Field(
        (), description="Imported documents, which can be imported again"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.id or self.ids or self.files):
            raise ValueError("give an id, ids or files")
        return self

    @property
    def memories(self) -> tuple[str, ...]:
        return (self.id, *self.ids) if self.id else self.ids


class Copies(Value):
    """How many records of each kind lose words."""

    messages: int = 0
    transcript_entries: int = 0
    logged_prompts: int = 0
    tasks: int = 0
    files: int = 0
    others: int = 0


class Erasure(Value):
    memories: tuple[Memory, ...] = ()
    """At most a thousand of them."""
    memory_count: int = 0
    thoughts: tuple[str, ...] = ()
    """The agent's goals, milestones and traits that go."""
    instructions: tuple[str, ...] = ()
    """The words of the standing instructions that go."""
    copies: Copies = Copies()
    cancels: tuple[str, ...] = ()
    """Open tasks that cannot go on without the words."""
    similar: tuple[Memory, ...] = ()
    """They share words with it and stay, as they were imported or say something else."""
    triggers: tuple[str, ...] = ()
    """Schedules and event rules that have its words, and stay."""
    staying_instructions: tuple[str, ...] = ()
    """The ids of those that have its words or were given in its messages, and stay."""
    backups: tuple[str, ...] = ()
    """Folders in the home with copies of the database, which stay."""

    def preview(self, most: int = 30) -> str:
        return "\n".join(["This erases for good:", *self._lines(most)])

    def outcome(self) -> str:
        """It has none of the words, so it may be kept."""
        count = self.memory_count
        lines = [f"Forgot {count:,} {'memory' if count == 1 else 'memories'}."]
        if self.instructions:
            lines.append(f"Standing instructions erased with it: {len(self.instructions)}")
        if self.cancels:
            lines.append(f"Cancelled the tasks that held the words: {', '.join(self.cancels)}")
        if self.similar:
            ids = ", ".join(each.id for each in self.similar[:30])
            lines.append(f"These memories share words with it, and stay: {ids}")
        return "\n".join([*lines, *self._remainders()])

    def _lines(self, most: int) -> Iterator[str]:
        yield from _listed(self.memories, self.memory_count, most)
        yield from (f"- goal or trait: {one_line(each, 300)}" for each in self.thoughts)
        yield from (f"- standing instruction: {one_line(each, 300)}" for each in self.instructions)
        names = {"others": "other records"}
        if counts := [f"{names.get(k, k).replace('_', ' ')}: {n:,}" for k, n in self.copies if n]:
            yield f"- words in {', '.join(counts)}"
        if self.cancels:
            yield f"\nThese open tasks hold the words, and are cancelled: {', '.join(self.cancels)}"
        if self.similar:
            yield "\nThese share words with it, and stay unless you forget them too:"
            yield from _listed(self.similar, len(self.similar), most)
        yield from (f"\n{line}" for line in self._remainders())

    def _remainders(self) -> Iterator[str]:
        if self.triggers:
            yield f"These schedules or rules have the words, and stay: {', '.join(self.triggers)}"
        if ids := ", ".join(self.staying_instructions):
            yield f"These standing instructions have the words, and stay: {ids}"
        if self.backups:
            yield f"These backups stay until you delete them: {', '.join(self.backups)}"


def confirmation(ids: Sequence[str]) -> str:
    return f"To erase it, say: /forget yes {' '.join(ids)}"


def _listed(memories: tuple[Memory, ...], count: int, most: int) -> Iterator[str]:
    for each in memories[:most]:
        yield f"- {each.kind} {each.id}: {one_line(each.text, 300)}"
    if count > most:
        yield f"- and {count - most:,} more memories"
