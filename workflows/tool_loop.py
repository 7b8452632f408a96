"""Running one call of the tool loop, for any workflow that has a `Loop`."""

from collections.abc import Callable

from vagus.core import stubs
from vagus.core.loop import CallEnd, Loop, Wait
from workflows import calling


def _request(loop: Loop) -> stubs.RunCall:
    return stubs.RunCall(
        scope=loop.scope, cursor=loop.cursor, call=loop.pending[0], approved=loop.approved
    )


async def run_call(
    loop: Loop, interrupted: Callable[[], bool], progress: stubs.Progress | None = None
) -> CallEnd | None:
    """None if it was interrupted. It stays pending, and its id gets the body's true answer."""
    request = _request(loop).but(progress=progress)
    summary = request.call.summary
    if request.call.quick:
        tried = await calling.try_local(stubs.TRY_READ, request, summary)
        if tried and tried.end:
            return tried.end
    end = await calling.run_until(interrupted, stubs.RUN_CALL, request, summary)
    if end is None:
        await calling.start(stubs.STOP_CALL, request, f"Interrupt {summary}")
    return end


async def close_call(loop: Loop) -> CallEnd:
    """Give a call that may have reached its body the one result that it must have."""
    request = _request(loop)
    return await calling.start(stubs.CLOSE_CALL, request, f"Close {request.call.summary}")


async def hand_over(loop: Loop, wait: Wait) -> CallEnd:
    """For a workflow that cannot park: settle a call that would have to wait."""
    request = _request(loop).but(wait=wait)
    return await calling.start(stubs.HAND_OVER, request, f"Hand over {request.call.summary}")
