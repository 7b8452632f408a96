"""The tool loop, for tasks and chats: ask the model, run the calls that it asks for, and again."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from vagus.core import loop as loops
from vagus.core import stubs
from vagus.core.loop import CallEnd, CallRef, Loop, Thought
from workflows import calling

# A checkpoint lists the pending calls. With this many, only every so many are worth one: a run
# that starts from an earlier checkpoint sends the same ids, and gets their stored results.
LONG_TURN = 32


class Owner(Protocol):
    """The workflow whose loop it is. It keeps the state, and decides what a result means."""

    think: stubs.Stub[stubs.Position, Thought]

    @property
    def loop(self) -> Loop: ...

    @property
    def subject(self) -> str: ...

    def position(self) -> stubs.Position: ...

    def is_interrupted(self, calls: Sequence[CallRef]) -> bool:
        """Whether to stop these calls, or with none, the model."""

    def take_thought(self, thought: Thought) -> None: ...

    def take_results(self, ends: Sequence[CallEnd]) -> None: ...

    async def goes_on(self) -> bool: ...


async def run(owner: Owner) -> None:
    last_checkpoint = None
    while True:
        if calls := loops.next_calls(owner.loop):
            at, left = owner.position(), len(owner.loop.pending) // LONG_TURN
            if left and left == last_checkpoint:
                at = at.but(checkpoint=None)
            last_checkpoint = left
            if ends := await _call(owner, at, calls):
                owner.take_results(ends)
        else:
            last_checkpoint = None
            thought = await calling.run_until(
                lambda: owner.is_interrupted(()), owner.think, owner.position(), owner.subject
            )
            if thought:
                owner.take_thought(thought)
        if not await owner.goes_on():
            return


async def _call(owner: Owner, at: stubs.Position, calls: Sequence[CallRef]) -> list[CallEnd]:
    """No ends if it was interrupted. All stay pending, and each id gets its body's true answer."""
    requests = {
        call.id: stubs.RunCall(
            scope=at.scope,
            cursor=at.cursor,
            call=call,
            approved=owner.loop.approved,
            side_by_side=len(calls),
        )
        for call in calls
    }
    ends: dict[str, CallEnd | None] = {}

    quick = [call for call in calls if call.quick]
    tries = (calling.try_local(stubs.TRY_READ, requests[call.id], call.summary) for call in quick)
    for tried in await asyncio.gather(*tries):
        if tried and tried.end:
            ends[tried.end.call] = tried.end

    rest = [call for call in calls if call.id not in ends]
    if rest:
        requests[rest[0].id] = requests[rest[0].id].but(checkpoint=at.checkpoint)
    results = await calling.run_all_until(
        lambda: owner.is_interrupted(rest),
        stubs.RUN_CALL,
        [(requests[call.id], call.summary) for call in rest],
    )
    ends |= {call.id: end for call, end in zip(rest, results, strict=True)}

    if stopped := tuple(call for call in calls if ends[call.id] is None):
        request = stubs.SomeCalls(scope=at.scope, cursor=at.cursor, calls=stopped)
        await calling.start(stubs.STOP_CALLS, request, f"Interrupt {stopped[0].summary}")
        return []
    return await _in_one_chain(at, [end for call in calls if (end := ends[call.id])])


async def _in_one_chain(at: stubs.Position, ends: list[CallEnd]) -> list[CallEnd]:
    """Each call has written its result on a branch of its own."""
    if len(ends) < 2:
        return ends
    rows = tuple(end.head for end in ends if end.head and not end.wait)
    joined = await calling.run_local(
        stubs.JOIN, stubs.Join(scope=at.scope, cursor=at.cursor, rows=rows)
    )
    return [end.but(head=joined.head) for end in ends]


async def close(owner: Owner) -> tuple[CallEnd, ...]:
    """Give each pending call that has reached its body the one result that it must have."""
    request = stubs.SomeCalls(**dict(owner.position()), calls=owner.loop.pending)
    return (await calling.start(stubs.CLOSE_CALLS, request, "Close the open calls")).ends
