"""Awaiting a body author's function, whether it is plain or async."""

import asyncio
import concurrent.futures
import inspect
import threading
from collections.abc import Callable, Coroutine
from typing import Any


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


async def invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if is_async(function):
        return await function(*args, **kwargs)
    outcome: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def work() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            outcome.set_result(function(*args, **kwargs))
        except StopIteration:
            # A future cannot carry this one, and would never end.
            outcome.set_exception(RuntimeError("StopIteration"))
        except BaseException as error:  # noqa: BLE001 - raised again in the awaiting task
            outcome.set_exception(error)

    # Not a pool: slow tools would fill it, and one that hangs would keep the process from ending.
    threading.Thread(target=work, daemon=True).start()
    value = await asyncio.wrap_future(outcome)
    return await value if inspect.isawaitable(value) else value


async def until_one_fails(*jobs: Coroutine[Any, Any, object]) -> None:
    """A task group that raises the first error as itself, so that callers can catch it by type."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
