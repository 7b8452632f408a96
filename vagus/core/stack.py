"""A LIFO stack of tasks with one turn. Only the agent holds these."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from vagus.core.base import Value
from vagus.core.task import HelpRequest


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
    help: HelpRequest | None = None
    ended: bool = False
    stamp: int = 0
    """That of the stored state which it is made from."""


class Slot(NamedTuple):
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
    stamp: int = 0
    """That of its latest claim. 0 until it has made one."""


class Instruction(NamedTuple):
    signal: Literal["turn", "stand_by"]
    task: str
    request: str


Stack = tuple[Slot, ...]


def find(stack: Stack, task: str) -> int | None:
    return next((at for at in reversed(range(len(stack))) if stack[at].task == task), None)


def push(stack: Stack, slot: Slot) -> Stack:
    """Put a new task on top, or directly above the task that claims it as a sub-task."""
    if find(stack, slot.task) is not None:
        return stack
    at = next((at + 1 for at, below in enumerate(stack) if below.child == slot.task), len(stack))
    return (*stack[:at], slot, *stack[at:])


def drop(stack: Stack, task: str) -> Stack:
    at = find(stack, task)
    return stack if at is None else stack[:at] + stack[at + 1 :]


def hear(stack: Stack, claim: Claim) -> Stack:
    if claim.ended:
        # A task that ends by being replaced names its replacement, which takes its place.
        placed = hear(stack, claim.but(ended=False)) if claim.child else stack
        return drop(placed, claim.task)
    stack = push(stack, Slot(claim.task))
    at = find(stack, claim.task)
    assert at is not None
    known = stack[at]
    same_request = claim.request is not None and claim.request == known.request
    slot = Slot(
        task=claim.task,
        goal=claim.goal,
        request=claim.request,
        holds=claim.holds or (same_request and known.holds),
        parked=claim.parked,
        child=claim.child,
        after=claim.after,
        # A holder claims only in a new run, and its last one may have missed the signal.
        stood_by=same_request and known.stood_by and not claim.holds,
        stamp=claim.stamp,
    )
    stack = (*stack[:at], slot, *stack[at + 1 :])
    if claim.child and claim.child != known.child:
        return push(stack, Slot(claim.child))
    return stack


def disowned(stack: Stack, claim: Claim) -> str | None:
    """The live sub-task that this claim gives up, as after a reset to before it began."""
    at = find(stack, claim.task)
    child = None if at is None else stack[at].child
    return child if child and child != claim.child and find(stack, child) is not None else None


def is_stale(stack: Stack, claim: Claim) -> bool:
    at = find(stack, claim.task)
    return at is not None and claim.stamp < stack[at].stamp


def rightful(stack: Stack) -> Slot | None:
    """The topmost task that is not parked and has no live sub-task."""
    for slot in reversed(stack):
        if not slot.parked and (slot.child is None or find(stack, slot.child) is None):
            return slot
    return None


def schedule(stack: Stack) -> tuple[Stack, list[Instruction]]:
    """Give the turn if it is free, and tell all others who want it to stand by."""
    owner = rightful(stack)
    free = not any(slot.holds for slot in stack)
    slots = list(stack)
    instructions: list[Instruction] = []
    for at, slot in enumerate(stack):
        if slot.request is None:
            continue
        if slot is owner and free:
            slots[at] = slot._replace(holds=True, stood_by=False)
            instructions.append(Instruction("turn", slot.task, slot.request))
        elif not slot.stood_by and not (slot is owner and slot.holds):
            slots[at] = slot._replace(stood_by=True)
            instructions.append(Instruction("stand_by", slot.task, slot.request))
    return tuple(slots), instructions


def waiting_on(stack: Stack, ended: Iterable[str]) -> list[str]:
    gone = set(ended)
    return [slot.task for slot in stack if slot.child in gone or slot.after in gone]
