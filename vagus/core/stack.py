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
    workers: tuple[str, ...] = ()
    team: str | None = None
    """Set on workers and their parents, to the id of their order. A team shares the turn."""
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
    workers: tuple[str, ...] = ()
    team: str | None = None

    @property
    def children(self) -> tuple[str, ...]:
        return (self.child,) if self.child else self.workers


class Instruction(NamedTuple):
    signal: Literal["turn", "stand_by"]
    task: str
    request: str


Stack = tuple[Slot, ...]


def find(stack: Stack, task: str) -> int | None:
    return next((at for at in reversed(range(len(stack))) if stack[at].task == task), None)


def push(stack: Stack, slot: Slot) -> Stack:
    """Put a new task on top, or directly above the task that claims it as a child."""
    if find(stack, slot.task) is not None:
        return stack
    parents = (at for at, below in enumerate(stack) if slot.task in below.children)
    at = next(parents, len(stack) - 1) + 1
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
        workers=claim.workers,
        team=claim.team,
    )
    stack = (*stack[:at], slot, *stack[at + 1 :])
    for child in slot.children:
        if child not in known.children:
            stack = push(stack, Slot(child, team=claim.team))
    return stack


def disowned(stack: Stack, claim: Claim) -> list[str]:
    """The live children that this claim gives up, as after a reset to before they began."""
    at = find(stack, claim.task)
    had = () if at is None else stack[at].children
    given_up = (child for child in had if child not in (claim.child, *claim.workers))
    return [child for child in given_up if find(stack, child) is not None]


def is_stale(stack: Stack, claim: Claim) -> bool:
    at = find(stack, claim.task)
    return at is not None and claim.stamp < stack[at].stamp


def rightful(stack: Stack) -> Slot | None:
    """The topmost task that is not parked and has no live child."""
    for slot in reversed(stack):
        if not slot.parked and all(find(stack, child) is None for child in slot.children):
            return slot
    return None


def schedule(stack: Stack) -> tuple[Stack, list[Instruction]]:
    """Give the turn if it is free, and tell all others who want it to stand by."""
    owner = rightful(stack)

    def shares_turn(slot: Slot) -> bool:
        return owner is not None and (slot is owner or bool(slot.team and slot.team == owner.team))

    free = all(shares_turn(slot) for slot in stack if slot.holds)
    slots = list(stack)
    instructions: list[Instruction] = []
    for at, slot in enumerate(stack):
        if slot.request is None or (slot.holds and shares_turn(slot)):
            continue
        if free and shares_turn(slot):
            slots[at] = slot._replace(holds=True, stood_by=False)
            instructions.append(Instruction("turn", slot.task, slot.request))
        elif not slot.stood_by:
            slots[at] = slot._replace(stood_by=True)
            instructions.append(Instruction("stand_by", slot.task, slot.request))
    return tuple(slots), instructions


def waiting_on(stack: Stack, ended: Iterable[str]) -> list[str]:
    gone = set(ended)
    return [slot.task for slot in stack if slot.after in gone or not gone.isdisjoint(slot.children)]
