"""A run's history, as the few kinds of event that its state can be rebuilt from.

Anyone at Temporal's port can write to a history, so what Vagus has not signed is left out."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any, Literal

from temporalio.api.common.v1 import Payload, Payloads
from temporalio.api.enums.v1 import EventType, WorkflowTaskFailedCause
from temporalio.api.failure.v1 import Failure
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import Client

from vagus.core.admission import Proof, Rule, State, admit
from vagus.core.base import FORMAT, Value
from vagus.proofs.key import Key
from vagus.proofs.seals import sealed_kind
from vagus.proofs.signals import key_of
from vagus.recovery import migrations
from vagus.temporal import QUEUES

# A run that ended with either reason is on its way to a new one, even if its taker was killed.
UPGRADE = "Vagus takes it up in a newer format."
REWOUND = "Vagus rewinds it."
FIRST_SIGNED_FORMAT = 3
_STARTS_FROM = {
    "Task": "TaskState",
    "Agent": "AgentState",
    "Conversation": "ChatState",
    "Trigger": "Tend",
    "Rewind": "RewindJob",
    "Undo": "UndoJob",
}
_RESET = WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW


@dataclass(frozen=True)
class Event:
    id: int
    kind: Literal[
        "signal",
        "sent",
        "scheduled",
        "finished",
        "local",
        "child_asked",
        "child_started",
        "child_refused",
        "cancel",
        "reset",
        "ran",
    ]
    """`sent` is a signal to another workflow, and at `ran` the workflow's code had its turn."""
    name: str = ""
    """Of the signal, the activity or the child."""
    payloads: Sequence[Any] = ()
    """What the signal held, the activity was given or, if it succeeded, gave."""
    proof: Proof | None = field(default_factory=Proof)

    def heard_by(self, state: State, rule: Rule[State]) -> State:
        return admit(state, rule, self.name or self.kind, self.payloads, self.proof)

    @property
    def data(self) -> Any:
        return self.payloads[0] if self.payloads else None


@dataclass(frozen=True)
class History:
    format: int
    input: migrations.Json
    events: list[Event] = field(repr=False)
    is_upgrade: bool = False
    is_ours: bool = True
    """False if a stranger started the run, or a brain with another key. Its input is left out."""
    failure: Failure = field(default_factory=Failure)

    def afresh(self, state: Value) -> "History":
        """For a run that is not ours: only its signals, and no order that it has carried out."""
        done = max((event.id for event in self.events if event.kind == "child_asked"), default=0)
        unread = [event for event in self.events if event.kind == "signal" and event.id > done]
        return History(format=FORMAT, input=state.model_dump(mode="json"), events=unread)

    @property
    def has_cancel(self) -> bool:
        """Since its last reset, which clears one."""
        cancelled = False
        for event in self.events:
            if event.kind == "reset":
                cancelled = False
            elif event.kind == "cancel" or (event.kind == "signal" and event.name == "cancel"):
                cancelled = True
        return cancelled


async def read(client: Client, workflow: str, run: str | None = None) -> History:
    raw = (await client.get_workflow_handle(workflow, run_id=run).fetch_history()).events
    started = raw[0].workflow_execution_started_event_attributes
    number = QUEUES[started.task_queue.name]
    key, given = key_of(client), started.input.payloads
    kinds = [sealed_kind(key, workflow, payload) or "" for payload in given]
    is_ours = _is_old(raw[0], key, number) or kinds == [
        _STARTS_FROM.get(started.workflow_type.name)
    ]
    return History(
        format=number,
        input=next(iter(_decoded(started.input)), {}) if is_ours else {},
        events=list(_events(raw, number, key, workflow)),
        is_ours=is_ours,
        is_upgrade=raw[-1].workflow_execution_terminated_event_attributes.reason
        in (UPGRADE, REWOUND),
        failure=raw[-1].workflow_execution_failed_event_attributes.failure,
    )


def _is_old(event: HistoryEvent, key: Key, number: int) -> bool:
    """The server sets an event's time, so nobody can add one that seems older than the key."""
    return number < FIRST_SIGNED_FORMAT and event.event_time.ToDatetime(UTC) < key.created


def _events(raw: Sequence[HistoryEvent], number: int, key: Key, workflow: str) -> Iterator[Event]:
    activities: dict[int, str] = {}
    reset: Event | None = None
    for event in raw:
        id, of = event.event_id, getattr(event, event.WhichOneof("attributes") or "event_id")
        is_old = _is_old(event, key, number)
        match EventType.Name(event.event_type).removeprefix("EVENT_TYPE_"):
            case "WORKFLOW_EXECUTION_SIGNALED":
                name = of.signal_name
                sent, proof = key.check(workflow, name, _decoded(of.input))
                payloads = [migrations.signal(number, name, each) for each in sent]
                yield Event(id, "signal", name, payloads, Proof() if is_old else proof)
            case "WORKFLOW_EXECUTION_CANCEL_REQUESTED":
                yield Event(id, "cancel")
            case "WORKFLOW_TASK_FAILED" if of.cause == _RESET:
                reset = Event(id, "reset", of.new_run_id)
            case _ if number < FIRST_SIGNED_FORMAT and not is_old:
                # No worker of ours serves an older format's queue.
                continue
            case "SIGNAL_EXTERNAL_WORKFLOW_EXECUTION_INITIATED":
                yield Event(id, "sent", of.signal_name, _decoded(of.input))
            case "ACTIVITY_TASK_SCHEDULED":
                activities[id] = of.activity_type.name
                given = of.input.payloads
                if is_old or (given and sealed_kind(key, workflow, given[0])):
                    yield Event(id, "scheduled", activities[id], _decoded(of.input))
            case "ACTIVITY_TASK_COMPLETED" | "MARKER_RECORDED" if not is_old:
                # Only format 1 is rebuilt from results.
                continue
            case "ACTIVITY_TASK_COMPLETED":
                yield Event(id, "finished", activities[of.scheduled_event_id], _decoded(of.result))
            case "ACTIVITY_TASK_FAILED" | "ACTIVITY_TASK_CANCELED" | "ACTIVITY_TASK_TIMED_OUT":
                yield Event(id, "finished", activities[of.scheduled_event_id])
            case "MARKER_RECORDED" if "result" in of.details:
                name = _decoded(of.details["data"])[0]["activity_type"]
                yield Event(id, "local", name, _decoded(of.details["result"]))
            case "START_CHILD_WORKFLOW_EXECUTION_INITIATED":
                yield Event(id, "child_asked", of.workflow_id)
            case "CHILD_WORKFLOW_EXECUTION_STARTED":
                yield Event(id, "child_started", of.workflow_execution.workflow_id)
            case "START_CHILD_WORKFLOW_EXECUTION_FAILED":
                yield Event(id, "child_refused", of.workflow_id)
            case "WORKFLOW_TASK_COMPLETED":
                # A workflow learns of a reset after the signals that the reset applied again.
                yield from [reset] if reset else []
                reset = None
                yield Event(id, "ran")
    yield from [reset] if reset else []


def _decoded(payloads: Payloads) -> list[Any]:
    return list(map(_value, payloads.payloads))


def _value(payload: Payload) -> Any:
    with suppress(ValueError, RecursionError):
        if payload.metadata["encoding"] == b"json/plain":
            return json.loads(payload.data)
    return payload.data or None
