"""A run's history, as the few kinds of event that its state can be rebuilt from."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from temporalio.api.common.v1 import Payloads
from temporalio.api.enums.v1 import EventType, WorkflowTaskFailedCause
from temporalio.api.failure.v1 import Failure
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import Client

from vagus.recovery import migrations
from vagus.temporal import QUEUES

# A run that ended with either reason is on its way to a new one, even if its taker was killed.
UPGRADE = "Vagus takes it up in a newer format."
REWOUND = "Vagus rewinds it."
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

    @property
    def data(self) -> Any:
        return self.payloads[0] if self.payloads else None


@dataclass(frozen=True)
class History:
    format: int
    input: migrations.Json
    events: list[Event] = field(repr=False)
    is_upgrade: bool = False
    failure: Failure = field(default_factory=Failure)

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
    return History(
        format=number,
        input=next(iter(_decoded(started.input)), {}),
        events=list(_events(raw, number)),
        is_upgrade=raw[-1].workflow_execution_terminated_event_attributes.reason
        in (UPGRADE, REWOUND),
        failure=raw[-1].workflow_execution_failed_event_attributes.failure,
    )


def _events(raw: Sequence[HistoryEvent], number: int) -> Iterator[Event]:
    activities: dict[int, str] = {}
    reset: Event | None = None
    for event in raw:
        id, of = event.event_id, getattr(event, event.WhichOneof("attributes") or "event_id")
        match EventType.Name(event.event_type).removeprefix("EVENT_TYPE_"):
            case "WORKFLOW_EXECUTION_SIGNALED":
                name = of.signal_name
                payloads = [migrations.signal(number, name, each) for each in _decoded(of.input)]
                yield Event(id, "signal", name, payloads)
            case "SIGNAL_EXTERNAL_WORKFLOW_EXECUTION_INITIATED":
                yield Event(id, "sent", of.signal_name, _decoded(of.input))
            case "ACTIVITY_TASK_SCHEDULED":
                activities[id] = of.activity_type.name
                yield Event(id, "scheduled", activities[id], _decoded(of.input))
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
            case "WORKFLOW_EXECUTION_CANCEL_REQUESTED":
                yield Event(id, "cancel")
            case "WORKFLOW_TASK_FAILED" if of.cause == _RESET:
                reset = Event(id, "reset", of.new_run_id)
            case "WORKFLOW_TASK_COMPLETED":
                # A workflow learns of a reset after the signals that the reset applied again.
                yield from [reset] if reset else []
                reset = None
                yield Event(id, "ran")
    yield from [reset] if reset else []


def _decoded(payloads: Payloads) -> list[Any]:
    return [
        json.loads(each.data) if each.metadata["encoding"] == b"json/plain" else each.data or None
        for each in payloads.payloads
    ]
