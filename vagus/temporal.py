"""The one Temporal set-up, for the gateway, the workers and the tests."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from temporalio.client import Client, Interceptor, WorkflowHandle
from temporalio.common import (
    SearchAttributeKey,
    SearchAttributePair,
    TypedSearchAttributes,
    WorkflowIDConflictPolicy,
)
from temporalio.contrib.pydantic import pydantic_data_converter

from vagus.core.agent import AgentState
from vagus.core.base import Value
from vagus.core.stubs import Contemplated, Reflect
from vagus.settings import Settings

TASK_QUEUE = "vagus"
# How long a workflow task of a killed worker stays lost.
WORKFLOW_TASK_TIMEOUT = timedelta(seconds=5)

AGENT_ID = SearchAttributeKey.for_keyword("AgentId")
GOAL = SearchAttributeKey.for_keyword("Goal")
STACK = SearchAttributeKey.for_keyword("Stack")
STEP = SearchAttributeKey.for_keyword("Step")
TASK_STATUS = SearchAttributeKey.for_keyword("TaskStatus")
SEARCH_KEYS = (AGENT_ID, GOAL, STACK, STEP, TASK_STATUS)


def agent_workflow(agent: str) -> str:
    return f"agent-{agent}"


def task_workflow(task: str) -> str:
    return f"task-{task}"


def reflection_workflow(agent: str) -> str:
    return f"reflection-{agent}"


def agent_attribute(agent: str) -> TypedSearchAttributes:
    return TypedSearchAttributes([SearchAttributePair(AGENT_ID, agent)])


async def connect(settings: Settings, interceptors: Sequence[Interceptor] = ()) -> Client:
    """A worker on this client takes its interceptors too."""
    key = settings.temporal_api_key
    return await Client.connect(
        settings.temporal_target,
        namespace=settings.temporal_namespace,
        api_key=key.get_secret_value() if key else None,
        tls=bool(key),
        data_converter=pydantic_data_converter,
        interceptors=interceptors,
    )


async def signal_agent(client: Client, agent: str, signal: str, *payload: Value) -> None:
    """Signal an agent, starting it if it is not running."""
    await client.start_workflow(
        "Agent",
        AgentState(name=agent),
        id=agent_workflow(agent),
        task_queue=TASK_QUEUE,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        search_attributes=agent_attribute(agent),
        static_summary=f"The agent {agent}: takes orders and owns the task stacks",
        static_details='To give an order, send the signal `order` with `"Tidy my downloads"`.',
        start_signal=signal,
        start_signal_args=payload,
    )


async def start_reflection(client: Client, job: Reflect) -> WorkflowHandle[Any, Contemplated]:
    """If the agent is contemplating already, that is left to go on."""
    return await client.start_workflow(
        "Reflection",
        job,
        result_type=Contemplated,
        id=reflection_workflow(job.agent),
        task_queue=TASK_QUEUE,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        search_attributes=agent_attribute(job.agent),
        static_summary=f"{job.agent} contemplates: {', '.join(job.kinds)}",
    )
