"""Notices the workflows that need a new run: of an older format, failed, or ended by a person."""

import asyncio
import logging
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import count

from vagus.core.agent import AgentState
from vagus.core.base import FORMAT, one_line
from vagus.recovery.service import Recovery
from vagus.store.tables import now
from vagus.temporal import QUEUES, agent_workflow, task_workflow

LOOK_SECONDS = 2
LOOKS_TO_A_SWEEP = 300
# Temporal's lists lag, and so may an order's signal.
LAG = timedelta(seconds=60)
ORDERS_LOOKED_AT = 10
ORDER_OVERDUE = timedelta(seconds=10)

log = logging.getLogger(__name__)


def _among(queues: Iterable[str]) -> str:
    return f"TaskQueue IN ({', '.join(map(repr, queues))})"


_OUTDATED = f"{_among(q for q in QUEUES if QUEUES[q] < FORMAT)} AND ExecutionStatus = 'Running'"
_STOPPED = f"{_among(QUEUES)} AND ExecutionStatus IN ('Failed', 'Terminated', 'Canceled')"


class Watchdog:
    def __init__(self, recovery: Recovery) -> None:
        self._recovery = recovery
        self._temporal, self._tasks = recovery.temporal, recovery.store.tasks
        self._seen: dict[str, datetime] = {}
        """When each stopped run that has been dealt with closed."""
        self._orders_checked = now() - ORDER_OVERDUE

    async def run(self) -> None:
        for looks in count():
            try:
                await self.look()
                if looks % LOOKS_TO_A_SWEEP == 0:
                    await self._sweep()
            except Exception as error:  # noqa: BLE001 - without it, no run would be taken up
                log.warning("Workflows could not be looked over: %s", one_line(str(error)))
            await asyncio.sleep(LOOK_SECONDS)

    async def look(self) -> None:
        since = max(self._seen.values(), default=datetime.fromtimestamp(0, UTC) + LAG) - LAG
        query = f"({_OUTDATED}) OR ({_STOPPED} AND CloseTime > '{since.isoformat()}')"
        runs = [run async for run in self._temporal.list_workflows(query)]
        seen = {run.run_id: run.close_time for run in runs if run.close_time}
        # Agents first, so that they hear their tasks' new claims with the stacks as they were.
        due = sorted({run.id for run in runs if run.run_id not in self._seen})
        if all([await self._take_up(workflow) for workflow in due]):
            self._seen = seen or self._seen
        await self._find_unheard_orders()

    async def _take_up(self, workflow: str) -> bool:
        try:
            await self._recovery.take_up(workflow)
        except Exception as error:  # noqa: BLE001 - it must not keep the others waiting
            log.warning("%s is not taken up yet: %s", workflow, one_line(str(error)))
            return False
        return True

    async def _find_unheard_orders(self) -> None:
        """The gateway stores an order before it signals, and may be killed in between."""
        if now() - self._orders_checked >= ORDER_OVERDUE:
            self._orders_checked = now()
            overdue = await self._tasks.unstarted(now() - ORDER_OVERDUE)
            # Its id may have been used, if the database is from a backup.
            for task in list(overdue)[:ORDERS_LOOKED_AT]:
                await self._take_up(task_workflow(task))
            for agent in set(overdue.values()):
                await self._recovery.signal(AgentState(name=agent), "wake")

    async def _sweep(self) -> None:
        """A workflow that has been deleted is on no list."""
        started = await self._tasks.started()
        if not started:
            return
        query = f"{_among(QUEUES)} AND ExecutionStatus = 'Running'"
        running = {run.id async for run in self._temporal.list_workflows(query)}
        for task in (task for task in started if task_workflow(task) not in running):
            await self._take_up(task_workflow(task))
        for agent in {agent for agent in started.values() if agent_workflow(agent) not in running}:
            await self._recovery.signal(AgentState(name=agent), "wake")
