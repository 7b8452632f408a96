"""A LIFO stack of tasks with one turn. Only the agent holds these."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from vagus.domain.base import Value


class Claim(Value):
    """All that a task tells its agent. It is a whole statement, so a repeat changes nothing."""

    task: str
    stack: str
    goal: str = ""
    request: str | None = None
    """Its request for the turn, while it wants or holds it."""
    holds: bool = False
    parked: bool = False
    child: str | None = None
    after: str | None = None
    help: str | None = None
    ended: bool = False


class Entry(NamedTuple):
    # A tuple, because thousands of these must fit in one continue-as-new payload.
    task: str
    goal: str = ""
    request: str | None = None
    holds: bool = False
    parked: bool = False
    child: str | None = None
    after: str | None = None
    stood_by: bool = False
    """It has been told that the turn is not its own, for this request."""
    heard: bool = True
    """False while the agent cannot know whether it holds the turn."""


class Instruction(NamedTuple):
    signal: Literal["turn", "stand_by"]
    task: str
    request: str


Stack = tuple[Entry, ...]


def find(stack: Stack, task: str) -> int | None:
    return next((at for at in reversed(range(len(stack))) if stack[at].task == task), None)


def push(stack: Stack, entry: Entry) -> Stack:
    """Put a new task on top, or directly above the task that claims it as a sub-task."""
    if find(stack, entry.task) is not None:
        return stack
    at = next((at + 1 for at, below in enumerate(stack) if below.child == entry.task), len(stack))
    return (*stack[:at], entry, *stack[at:])


def drop(stack: Stack, task: str) -> Stack:
    at = find(stack, task)
    return stack if at is None else stack[:at] + stack[at + 1 :]


def hear(stack: Stack, claim: Claim) -> Stack:
    if claim.ended:
        # A task that ends by being replaced names its replacement, which takes its place.
        placed = hear(stack, claim.but(ended=False)) if claim.child else stack
        return drop(placed, claim.task)
    stack = push(stack, Entry(claim.task))
    at = find(stack, claim.task)
    assert at is not None
    known = stack[at]
    same_request = claim.request is not None and claim.request == known.request
    entry = Entry(
        task=claim.task,
        goal=claim.goal,
        request=claim.request,
        holds=claim.holds or (same_request and known.holds),
        parked=claim.parked,
        child=claim.child,
        after=claim.after,
        stood_by=same_request and known.stood_by,
    )
    stack = (*stack[:at], entry, *stack[at + 1 :])
    if claim.child and claim.child != known.child:
        return push(stack, Entry(claim.child))
    return stack


def disowned(stack: Stack, claim: Claim) -> str | None:
    """The live sub-task that this claim gives up, as after a reset to before it began."""
    at = find(stack, claim.task)
    child = None if at is None else stack[at].child
    return child if child and child != claim.child and find(stack, child) is not None else None


def doubt(stack: Stack) -> Stack:
    """After the agent's own reset: grant nothing until every task has spoken again."""
    return tuple(entry._replace(heard=False, holds=False, stood_by=False) for entry in stack)


def rightful(stack: Stack) -> Entry | None:
    """The topmost task that is not parked and has no live sub-task."""
    for entry in reversed(stack):
        if not entry.parked and (entry.child is None or find(stack, entry.child) is None):
            return entry
    return None


def schedule(stack: Stack) -> tuple[Stack, list[Instruction]]:
    """Give the turn if it is free, and tell all others who want it to stand by."""
    owner = rightful(stack)
    free = all(entry.heard and not entry.holds for entry in stack)
    entries = list(stack)
    instructions: list[Instruction] = []
    for at, entry in enumerate(stack):
        if entry.request is None or not entry.heard:
            continue
        if entry is owner and free:
            entries[at] = entry._replace(holds=True, stood_by=False)
            instructions.append(Instruction("turn", entry.task, entry.request))
        elif not entry.stood_by and not (entry is owner and entry.holds):
            entries[at] = entry._replace(stood_by=True)
            instructions.append(Instruction("stand_by", entry.task, entry.request))
    return tuple(entries), instructions


def waiting_on(stack: Stack, ended: Iterable[str]) -> list[str]:
    gone = set(ended)
    return [entry.task for entry in stack if entry.child in gone or entry.after in gone]


def in_the_way(stack: Stack) -> list[str]:
    """The tasks that others wait for. One that died without a word would hold them for ever."""
    owner = rightful(stack)
    return [
        entry.task
        for entry in stack
        if not entry.heard or (len(stack) > 1 and (entry is owner or entry.holds))
    ]
