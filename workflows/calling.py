"""How workflows run activities. The timeouts here set how fast a crash is noticed."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import cast

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, FailureError
from temporalio.exceptions import TimeoutError as ActivityTimeoutError

from vagus.core.base import one_line
from vagus.core.faults import plain_words
from vagus.core.stubs import In, Out, Stub

HEARTBEAT_TIMEOUT = timedelta(seconds=4)
# Model calls and tool calls keep their own, shorter deadlines.
LONGEST_ACTIVITY = timedelta(days=8)
# Short histories replay well inside a workflow task's timeout.
MAX_HISTORY_EVENTS = 1_500

# Their messages speak of the code, and say nothing to a person.
_BUGS = (
    "AssertionError",
    "AttributeError",
    "IndexError",
    "KeyError",
    "TypeError",
    "ValidationError",
)
_FOR_EVER = RetryPolicy(
    initial_interval=timedelta(seconds=0.2), maximum_interval=timedelta(seconds=10)
)
_BOUNDED = RetryPolicy(
    initial_interval=timedelta(seconds=0.2),
    maximum_interval=timedelta(seconds=5),
    maximum_attempts=25,
)


def start(stub: Stub[In, Out], request: In, summary: str) -> workflow.ActivityHandle[Out]:
    return workflow.start_activity(
        stub.name,
        request,
        result_type=stub.gives,
        summary=one_line(summary, 120),
        start_to_close_timeout=LONGEST_ACTIVITY,
        heartbeat_timeout=HEARTBEAT_TIMEOUT,
        retry_policy=_BOUNDED,
        cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    )


async def run_until(
    interrupted: Callable[[], bool], stub: Stub[In, Out], request: In, summary: str
) -> Out | None:
    """The activity's result, or None if it was interrupted first."""
    return (await run_all_until(interrupted, stub, [(request, summary)]))[0]


async def run_all_until(
    interrupted: Callable[[], bool], stub: Stub[In, Out], requests: Sequence[tuple[In, str]]
) -> list[Out | None]:
    """As `run_until`, side by side. A failure is raised only once none of them is running."""
    running = [start(stub, request, summary) for request, summary in requests]
    await workflow.wait_condition(lambda: all(each.done() for each in running) or interrupted())
    cancelled = [each for each in running if each.cancel()]
    outcomes = await asyncio.gather(*running, return_exceptions=True)
    for each, outcome in zip(running, outcomes, strict=True):
        if isinstance(outcome, BaseException) and each not in cancelled:
            raise outcome
    return [None if isinstance(outcome, BaseException) else outcome for outcome in outcomes]


async def run_local(stub: Stub[In, Out], request: In) -> Out:
    """For quick work that is harmless to repeat: a crash can erase it from the history."""
    result = await workflow.execute_local_activity(
        stub.name,
        request,
        result_type=stub.gives,
        start_to_close_timeout=timedelta(seconds=30),
        retry_policy=_FOR_EVER,
        local_retry_threshold=timedelta(seconds=2),
    )
    return cast(Out, result)


async def try_local(stub: Stub[In, Out], request: In, summary: str) -> Out | None:
    """As `run_local`, but only once. None if it fails."""
    try:
        result = await workflow.execute_local_activity(
            stub.name,
            request,
            result_type=stub.gives,
            summary=one_line(summary, 120),
            start_to_close_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=RetryPolicy(maximum_attempts=1),
        )
    except FailureError:
        return None
    return cast(Out, result)


async def signal(workflow_id: str, name: str, *payload: object) -> bool:
    """False if that workflow is not running."""
    try:
        await workflow.get_external_workflow_handle(workflow_id).signal(name, args=payload)
    except FailureError:
        return False
    return True


async def wait(condition: Callable[[], bool], seconds: float | None, summary: str) -> bool:
    """False if the time ran out first."""
    if condition():
        return True
    try:
        await workflow.wait_condition(
            condition, timeout=seconds, timeout_summary=one_line(summary, 120)
        )
    except TimeoutError:
        return False
    return True


def has_grown() -> bool:
    info = workflow.info()
    return (
        info.get_current_history_length() > MAX_HISTORY_EVENTS
        or info.is_continue_as_new_suggested()
    )


def cause(error: ActivityError) -> str:
    """In words for a person. Temporal's Web UI and the log have the exception itself."""
    if isinstance(error.cause, ActivityTimeoutError):
        return "its worker stopped answering"
    if isinstance(error.cause, ApplicationError):
        if error.cause.type == "VagusError":
            return one_line(error.cause.message, 300).removesuffix(".")
        if error.cause.type not in _BUGS and (words := plain_words(error.cause.message)):
            return words.removesuffix(".")
    return "an error of its own, which is in its log"
