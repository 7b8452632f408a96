"""The one Temporal set-up, for the gateway, the workers and the tests."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from temporalio.client import Client, Interceptor, WorkflowFailureError, WorkflowHandle
from temporalio.common import (
    SearchAttributeKey,
    SearchAttributePair,
    TypedSearchAttributes,
    WorkflowIDConflictPolicy,
)
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.service import RPCError, RPCStatusCode

from vagus.core.agent import AgentState
from vagus.core.base import FORMAT, Value, one_line
from vagus.core.chat import ChatState, chat_workflow
from vagus.core.stubs import Reflect, RewindJob, Tend, UndoJob
from vagus.core.task import TaskState
from vagus.proofs.key import Key
from vagus.proofs.seals import sealing
from vagus.proofs.signals import Proving
from vagus.settings import Settings

# Each format has a queue of its own, so that no worker is handed a run that it cannot read.
QUEUES = {"vagus": 1} | {f"vagus-{number}": number for number in range(2, FORMAT + 1)}
TASK_QUEUE = f"vagus-{FORMAT}"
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


def rewind_workflow(task: str) -> str:
    return f"rewind-{task}"


def reflection_workflow(agent: str) -> str:
    return f"reflection-{agent}"


def plain(text: str) -> str:
    """Text that stays text in the Web UI's Markdown."""
    return re.sub(r"([\\`*_\[\]<>&|~#])", r"\\\1", text)


def keyword(text: str) -> str:
    # SQL visibility stores hold 255 bytes in a keyword.
    return one_line(text).replace("\0", "").encode()[:250].decode(errors="ignore")


Start = TaskState | AgentState | ChatState | Tend | Reflect | RewindJob | UndoJob
"""What a run starts from. Its type says which workflow it is."""


@dataclass(frozen=True)
class Shown:
    type: str
    id: str
    summary: str
    keywords: Mapping[SearchAttributeKey[str], str]
    details: str | None = None

    @property
    def attributes(self) -> TypedSearchAttributes:
        return TypedSearchAttributes([SearchAttributePair(*pair) for pair in self.keywords.items()])


def shown_as(start: Start) -> Shown:
    match start:
        case TaskState(scope=scope, goal=goal):
            keywords = {AGENT_ID: scope.agent, STACK: scope.stack, GOAL: keyword(goal)}
            return Shown("Task", task_workflow(scope.id), plain(one_line(goal, 90)), keywords)
        case AgentState(name=name):
            summary = f"The agent {name}: takes orders and owns the task stacks"
            how = 'To give an order, send the signal `order` with `"Tidy my downloads"`.'
            return Shown("Agent", agent_workflow(name), summary, {AGENT_ID: name}, how)
        case ChatState(id=id, place=place):
            summary = f"A chat on {place.body or 'the terminal'}"
            return Shown("Conversation", chat_workflow(id), summary, {AGENT_ID: place.agent})
        case Tend(kind=kind, id=id, agent=agent):
            return Shown("Trigger", f"{kind}-{id}", f"The {kind} {id}", {AGENT_ID: agent})
        case Reflect(agent=agent, kinds=kinds):
            summary = f"{agent} contemplates: {', '.join(kinds)}"
            return Shown("Reflection", reflection_workflow(agent), summary, {AGENT_ID: agent})
        case RewindJob(task=task, step=step):
            return Shown("Rewind", rewind_workflow(task), f"Rewind task {task} to step {step}", {})
        case UndoJob(target=target):
            return Shown("Undo", f"undo-of-{target}", f"Take back {plain(target)}", {})


async def connect(
    settings: Settings, key: Key | None = None, interceptors: Sequence[Interceptor] = ()
) -> Client:
    """With the brain's key it signs all that it sends, and so does a worker on it."""
    api_key = settings.temporal_api_key
    return await Client.connect(
        settings.temporal_target,
        namespace=settings.temporal_namespace,
        api_key=api_key.get_secret_value() if api_key else None,
        tls=bool(api_key),
        data_converter=sealing(key) if key else pydantic_data_converter,
        interceptors=[*interceptors, Proving(key)] if key else interceptors,
    )


async def start_run(
    client: Client,
    start: Start,
    signal: str | None = None,
    payload: Sequence[Value | str] = (),
    *,
    if_running: WorkflowIDConflictPolicy = WorkflowIDConflictPolicy.USE_EXISTING,
    memo: Mapping[str, int] | None = None,
    result_type: type | None = None,
) -> WorkflowHandle[Any, Any]:
    shown = shown_as(start)
    return await client.start_workflow(
        shown.type,
        start,
        id=shown.id,
        result_type=result_type,
        task_queue=TASK_QUEUE,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        id_conflict_policy=if_running,
        search_attributes=shown.attributes,
        static_summary=shown.summary,
        static_details=shown.details,
        memo=memo,
        start_signal=signal,
        start_signal_args=payload,
    )


def cause_of(error: WorkflowFailureError) -> str:
    """What the activity that failed it said."""
    cause = getattr(error.cause, "cause", None) or error.cause
    return str(getattr(cause, "message", cause)).removesuffix(".")


async def try_signal(client: Client, workflow: str, signal: str, *payload: Value | str) -> bool:
    """False if that workflow is not running."""
    try:
        await client.get_workflow_handle(workflow).signal(signal, args=payload)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return False
    return True
