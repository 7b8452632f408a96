"""Contemplation in idle time. It gives way to any order or message."""

from typing import Any

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import stubs
from workflows import calling

SUMMARIES = {
    "lessons": "Learn from successes and failures",
    "people": "Think about people",
    "goals": "Review the life goals",
    "ideas": "Join unrelated memories",
    "personality": "Think about its character",
    "goal": "Set itself a goal",
}


@workflow.defn(name="Reflection")
class Reflection:
    def __init__(self) -> None:
        self._stopped = False

    @workflow.run
    async def run(self, job: stubs.Reflect) -> stubs.Contemplated:
        written: tuple[str, ...] = ()
        for kind in job.kinds:
            request = stubs.Contemplate(agent=job.agent, kind=kind, run=workflow.uuid4().hex[:8])
            try:
                done = await calling.run_until(
                    lambda: self._stopped, stubs.CONTEMPLATE, request, SUMMARIES[kind]
                )
            except ActivityError as error:
                return stubs.Contemplated(written=written, blocked=calling.cause(error))
            written += done.written if done else ()
            if done is None or self._stopped:
                return stubs.Contemplated(written=written, blocked="It gave way to an order.")
            if done.blocked and "goal" not in job.kinds:
                return stubs.Contemplated(written=written, blocked=done.blocked)
        return stubs.Contemplated(written=written)

    @workflow.signal(description="Give way now. No input")
    def stop(self, *_: Any) -> None:
        self._stopped = True
