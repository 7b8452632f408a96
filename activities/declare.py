"""Binds a method to its stub, and keeps Temporal informed that it is alive."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError

from vagus.domain.stubs import In, Out, Stub
from vagus.errors import VagusError

# Cancellation reaches an activity only in the answer to a heartbeat.
HEARTBEAT_SECONDS = 0.25

Activity = Callable[[Any], Awaitable[Any]]


def implement(stub: Stub[In, Out], work: Callable[[In], Awaitable[Out]]) -> Activity:
    async def run(request: In) -> Out:
        beating = asyncio.create_task(_beat())
        try:
            return await work(request)
        except VagusError as error:
            raise ApplicationError(str(error), type="VagusError", non_retryable=True) from None
        finally:
            beating.cancel()

    run.__annotations__ = {"request": stub.takes, "return": stub.gives}
    return activity.defn(name=stub.name)(run)


async def _beat() -> None:
    while not activity.info().is_local:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        activity.heartbeat()
