"""What an agent cannot see from inside Temporal: which of its tasks really run."""

from dataclasses import dataclass

from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from activities.lifecycle import Records
from vagus.core import stubs
from vagus.core.task import Outcome
from vagus.store.store import Store
from vagus.temporal import signal_agent, task_workflow

LOST = Outcome(status="cancelled", text="Its workflow was terminated in Temporal.")


@dataclass(frozen=True)
class Surveyor:
    store: Store
    temporal: Client
    records: Records

    async def start_agent(self, agent: stubs.Named) -> stubs.Nothing:
        await signal_agent(self.temporal, agent.name, "wake")
        return stubs.Nothing()

    async def survey(self, request: stubs.Survey) -> stubs.Surveyed:
        if request.search:
            await self._give_dropped_orders(request)
        recorded = await self.store.tasks.running(request.agent) if request.search else {}
        candidates = dict.fromkeys([*request.known, *recorded])
        listed = await self._listed(request.agent) if recorded else set()
        # The list lags, so it only spares us asking about each task that is on it.
        closed = [
            task
            for task in candidates
            if task_workflow(task) not in listed and not await self._is_running(task)
        ]
        for task in closed:
            await self._record_loss(task)
        accounted_for = {*request.known, *closed}
        unknown = tuple(found for found in recorded.items() if found[0] not in accounted_for)
        return stubs.Surveyed(closed=tuple(closed), unknown=unknown)

    async def _give_dropped_orders(self, request: stubs.Survey) -> None:
        """One that is only still unread is then given twice, and the agent ignores a repeat."""
        known = set(request.known)
        for order in await self.store.tasks.unstarted(request.agent):
            if order.id not in known:
                await signal_agent(self.temporal, request.agent, "order", order)

    async def _listed(self, agent: str) -> set[str]:
        query = f"AgentId = '{agent}' AND ExecutionStatus = 'Running'"
        return {workflow.id async for workflow in self.temporal.list_workflows(query)}

    async def _is_running(self, task: str) -> bool:
        try:
            described = await self.temporal.get_workflow_handle(task_workflow(task)).describe()
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return False
        return described.status == WorkflowExecutionStatus.RUNNING

    async def _record_loss(self, task: str) -> None:
        stored = await self.store.tasks.get(task)
        if stored and stored.view.outcome is None and not await self._is_running(task):
            view = stored.view.but(
                status="cancelled", doing="", wait=None, outcome=LOST, order=None
            )
            await self.records.publish(stubs.Publish(view=view, stamp=stored.stamp))
