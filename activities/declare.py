"""Binds a method to its stub, and keeps Temporal informed that it is alive."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError

from vagus.core.stubs import Checkpoint, Checkpointed, In, Out, Stub
from vagus.errors import VagusError
from vagus.telemetry import activity_ended, scope_in, working_for

# Cancellation reaches an activity only in the answer to a heartbeat.
HEARTBEAT_SECONDS = 0.5
RETRY_EXPECTED_SECONDS = 20

Activity = Callable[[Any], Awaitable[Any]]
Work = Callable[[In], Coroutine[Any, Any, Out]]


def implement(
    stub: Stub[In, Out], work: Work[In, Out], save: Callable[[Checkpoint], Awaitable[None]]
) -> Activity:
    async def run(request: In) -> Out:
        # Each activity has an asyncio task of its own, in which Temporal also logs its failure.
        working_for.set(scope_in(request))
        beating, started = asyncio.create_task(_beat()), time.monotonic()
        try:
            if isinstance(request, Checkpointed) and request.checkpoint:
                await save(request.checkpoint)
            result = await work(request)
        except VagusError as error:
            # A local activity keeps a workflow's books: it is tried until the cause is fixed.
            final = not activity.info().is_local
            raise ApplicationError(str(error), type="VagusError", non_retryable=final) from None
        finally:
            beating.cancel()
        activity_ended(request, result, time.monotonic() - started)
        return result

    run.__annotations__ = {"request": stub.takes, "return": stub.gives}
    return activity.defn(name=stub.name)(run)


async def _beat() -> None:
    while not activity.info().is_local:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        activity.heartbeat()


def joinable(work: Work[In, Out]) -> Work[In, Out]:
    """For a model call. A busy computer misses heartbeats; the retry then takes the same call
    up, where starting afresh could go on for ever and pay each time."""
    abandoned: dict[tuple[str | None, str], asyncio.Task[Out]] = {}

    def give_up(key: tuple[str | None, str], running: asyncio.Task[Out]) -> None:
        if abandoned.get(key) is running:
            abandoned.pop(key).cancel()

    async def run(request: In) -> Out:
        key = activity.info().workflow_run_id, activity.info().activity_id
        running = abandoned.pop(key, None) or asyncio.create_task(work(request))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            why = activity.cancellation_details()
            if why and (why.timed_out or why.not_found) and not why.cancel_requested:
                abandoned[key] = running
                asyncio.get_running_loop().call_later(RETRY_EXPECTED_SECONDS, give_up, key, running)
            else:
                running.cancel()
            raise

    return run
