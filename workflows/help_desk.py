"""Answers an agent's help requests, side by side, while the agent goes on taking orders."""

import asyncio
from itertools import count

from temporalio import workflow
from temporalio.exceptions import ActivityError, is_cancelled_exception

from vagus.core import stubs
from vagus.core.agent import GOALS_CARRIED, AgentState
from vagus.core.base import Value
from vagus.core.task import HelpRequest, Hold
from vagus.core.waits import ForModel, backoff
from vagus.temporal import task_workflow
from workflows import calling


class HelpDesk:
    def __init__(self) -> None:
        self._answering: dict[str, asyncio.Task[None]] = {}

    def is_behind(self, agent: AgentState) -> bool:
        return self._answering.keys() != {request.id for request in agent.helps.values()}

    def attend(self, agent: AgentState) -> None:
        """Work on exactly the open requests. A task closes its own, by its next claim."""
        requests = {request.id: request for request in agent.helps.values()}
        for closed in [key for key in self._answering if key not in requests]:
            self._answering.pop(closed).cancel()
        for key, request in requests.items():
            if key not in self._answering:
                stack = agent.stacks.get(request.scope.stack, ())[-GOALS_CARRIED:]
                question = stubs.AskDecision(request=request, stack=tuple(e.task for e in stack))
                self._answering[key] = asyncio.create_task(_answer(question))


async def _answer(question: stubs.AskDecision) -> None:
    request = question.request
    if request.for_owner:
        return
    for looks in count():
        decided = await _decide(question, request)
        if decided.decision:
            await _tell(request, "decision", decided.decision.but(request=request.id))
            return
        assert decided.wait
        await _tell(request, "hold", Hold(request=request.id, wait=decided.wait))
        if not (isinstance(decided.wait, ForModel) and (seconds := decided.wait.delay(looks))):
            return
        await workflow.sleep(seconds, summary="Until the model can be asked again")


async def _tell(request: HelpRequest, signal: str, payload: Value) -> None:
    """A task has no run for a moment while it is taken up."""
    for looks in count():
        if await calling.signal(task_workflow(request.scope.id), signal, payload):
            return
        await workflow.sleep(backoff(looks, first=2), summary="Until the task is taken up")


async def _decide(question: stubs.AskDecision, request: HelpRequest) -> stubs.Decided:
    summary = f"Help task {request.scope.id} with step {request.step + 1}"
    try:
        return await calling.start(stubs.DECIDE, question, summary)
    except ActivityError as error:
        if is_cancelled_exception(error):
            raise asyncio.CancelledError from None
        why = f"The agent could not decide: {calling.cause(error)}."
        return stubs.Decided(wait=request.left_to_owner(why))
