"""The Temporal worker."""

import asyncio
import logging
from datetime import timedelta

from sqlalchemy.exc import DBAPIError
from temporalio.service import RPCError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from activities.model.provider import load_litellm
from activities.registry import all_activities
from prompts.renderer import Prompts
from vagus.brain import Brain
from vagus.recovery.watchdog import Watchdog
from vagus.store.tables import now
from vagus.temporal import TASK_QUEUE
from workers.new_code import wake_if_new
from workflows.agent import Agent
from workflows.conversation import Conversation
from workflows.reflection import Reflection
from workflows.rewind import Rewind
from workflows.task import Task
from workflows.trigger import Trigger
from workflows.undo import Undo

WORKFLOWS = (Agent, Task, Rewind, Undo, Conversation, Reflection, Trigger)
# A pause reaches a running call no sooner than its next heartbeat is sent.
HEARTBEAT_THROTTLE = timedelta(milliseconds=200)
HOUSEKEEPING_SECONDS = 3_600

log = logging.getLogger(__name__)


async def run_worker(brain: Brain, prompts: Prompts, stop: asyncio.Event) -> None:
    if await brain.store.tasks.started():
        # Beside this import, replaying open tasks times out over and over on a busy computer.
        await load_litellm()
    worker = Worker(
        brain.temporal,
        task_queue=TASK_QUEUE,
        workflows=WORKFLOWS,
        activities=all_activities(brain, prompts),
        # Workflows import only pure code, which import-linter holds them to.
        workflow_runner=UnsandboxedWorkflowRunner(),
        # A run that cannot replay then fails, where it would hang, and the watchdog takes it up.
        workflow_failure_exception_types=[Exception],
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
        max_heartbeat_throttle_interval=HEARTBEAT_THROTTLE,
        default_heartbeat_throttle_interval=HEARTBEAT_THROTTLE,
        # Activities mostly wait, on a model or a body.
        max_concurrent_activities=1_000,
    )
    async with worker:
        chores = asyncio.gather(Watchdog(brain.recovery).run(), _keep_house(brain))
        await stop.wait()
        chores.cancel()
        await asyncio.gather(chores, return_exceptions=True)


async def _keep_house(brain: Brain) -> None:
    while True:
        try:
            await brain.triggers.wake_all()
            await wake_if_new(brain)
            await brain.retention.prune(now())
        except (DBAPIError, RPCError, OSError) as error:
            log.warning("Housekeeping failed, and is tried again in an hour: %s", error)
        await asyncio.sleep(HOUSEKEEPING_SECONDS)
