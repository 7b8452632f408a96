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
    delegation: str | None = None
    """The id of the `delegate` that it is making."""
    workers: tuple[str, ...] = ()
    works_for: str | None = None
    """The `delegation` that started it."""
    team: str | None = None
    """Set on workers and their parents, to the id of their order. A team shares the turn."""
    stuck: bool = False
    """It is a worker that cannot go on without the owner."""
    after: str | None = None
    help: HelpRequest | None = None
    ended: bool = False
    stamp: int = 0
    """That of the stored state which it is made from."""


class Teamwork(NamedTuple):
    """That part of a claim which only workers and their parents make."""

    team: str
    delegation: str | None = None
    workers: tuple[str, ...] = ()
    works_for: str | None = None
    stuck: bool = False


_ALONE = Teamwork("")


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
    teamwork: Teamwork | None = None

    @property
    def work(self) -> Teamwork:
        return self.teamwork or _ALONE

    @property
    def workers(self) -> tuple[str, ...]:
        return self.work.workers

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
    parents = (at for at, below in enumerate(stack) if _is_parent(below, slot))
    at = next(parents, len(stack) - 1) + 1
    return (*stack[:at], slot, *stack[at:])


def _is_parent(slot: Slot, of: Slot) -> bool:
    works_for = of.work.works_for
    return of.task in slot.children or bool(works_for and works_for == slot.work.delegation)


def _teamwork(claim: Claim) -> Teamwork | None:
    if claim.team is None:
        return None
    return Teamwork(claim.team, claim.delegation, claim.workers, claim.works_for, claim.stuck)


def drop(stack: Stack, task: str) -> Stack:
    at = find(stack, task)
    return stack if at is None else stack[:at] + stack[at + 1 :]


def hear(stack: Stack, claim: Claim) -> Stack:
    if claim.ended:
        # A task that ends by being replaced names its replacement, which takes its place.
        placed = hear(stack, claim.but(ended=False)) if claim.child else stack
        return drop(placed, claim.task)
    stack = push(stack, Slot(claim.task, teamwork=_teamwork(claim)))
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
        teamwork=_teamwork(claim),
    )
    stack = (*stack[:at], slot, *stack[at + 1 :])
    for worker in set(known.workers) - set(slot.workers):
        # After a reset, it may have named one that had long ended.
        if (at := find(stack, worker)) is not None and not stack[at].stamp:
            stack = drop(stack, worker)
    theirs = Teamwork(claim.team, works_for=claim.delegation) if claim.team else None
    for child in slot.children:
        if child not in known.children:
            stack = push(stack, Slot(child, teamwork=theirs))
    return stack


def disowned(stack: Stack, claim: Claim) -> list[str]:
    """The live children that this claim gives up, as after a reset to before they began.
    Workers go with their call: a parent that is reset within it finds them again."""
    if (at := find(stack, claim.task)) is None:
        return []
    child, call = stack[at].child, stack[at].work.delegation
    if call and call != claim.delegation:
        return [slot.task for slot in stack if slot.work.works_for == call]
    return [child] if child and child != claim.child and find(stack, child) is not None else []


def must_muster(stack: Stack, claim: Claim) -> list[str]:
    """The parent of a worker that has ended, is back after a rewind, or has got stuck or free."""
    if claim.works_for is None:
        return []
    at = find(stack, claim.task)
    is_news = claim.ended or at is None or stack[at].work.stuck != claim.stuck
    return [slot.task for slot in stack if is_news and slot.work.delegation == claim.works_for]


def is_stale(stack: Stack, claim: Claim) -> bool:
    at = find(stack, claim.task)
    return at is not None and claim.stamp < stack[at].stamp


def rightful(stack: Stack) -> Slot | None:
    """The topmost task that is not parked, and does not just wait for its children. A parent
    that has lost a worker may start the next, and no task below must slip in meanwhile."""
    for slot in reversed(stack):
        if slot.parked:
            continue
        if not slot.children or any(find(stack, child) is None for child in slot.children):
            return slot
    return None


def schedule(stack: Stack) -> tuple[Stack, list[Instruction]]:
    """Give the turn if it is free, and tell all others who want it to stand by."""
    owner = rightful(stack)
    team = owner.work.team if owner else None

    def shares_turn(slot: Slot) -> bool:
        return slot is owner or bool(team and slot.work.team == team)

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
