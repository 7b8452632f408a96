"""A schedule or an event rule: it sleeps until it is due or woken, and gives its order."""

from typing import Any

from temporalio import workflow

from vagus.core import stubs
from workflows import calling


@workflow.defn(name="Trigger")
class Trigger:
    def __init__(self) -> None:
        self._woken = False

    @workflow.run
    async def run(self, trigger: stubs.Tend) -> None:
        while not calling.has_grown():
            self._woken = False
            nap = await calling.run_local(stubs.TEND_TRIGGER, trigger)
            if nap.seconds is None and not self._woken:
                return
            await calling.wait(lambda: self._woken, nap.seconds, "Until its next run")
        workflow.continue_as_new(trigger)

    @workflow.signal(description="Read the schedule or the rule afresh. No input")
    def wake(self, *_: Any) -> None:
        self._woken = True
