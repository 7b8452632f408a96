"""What an operator is told of the work: metrics, and a log line for each event.

Metrics go to the Temporal SDK's meter, which does nothing until VAGUS_METRICS_PORT is set. No label
names a task, a body or a tool, so their number is bounded. Nothing here holds anyone's words.
"""

import logging
import re
from contextvars import ContextVar
from functools import cache
from typing import Literal

from temporalio.runtime import Runtime

from vagus.core.base import Value
from vagus.core.loop import CallEnd
from vagus.core.scope import Scope
from vagus.core.status import view_of
from vagus.core.stubs import Checkpoint, Report, RunCall
from vagus.core.task import TaskState, TaskView
from vagus.core.views import Exchange

MODEL_SECONDS = "vagus_model_call_seconds"
TOOL_SECONDS = "vagus_tool_call_seconds"

working_for: ContextVar[Scope | None] = ContextVar("working_for", default=None)
events = logging.getLogger("vagus.events")


class _Instruments:
    def __init__(self) -> None:
        meter = Runtime.default().metric_meter
        self.model_seconds = meter.create_histogram_float(MODEL_SECONDS, "Model calls")
        self.tokens = meter.create_counter("vagus_model_tokens", "Tokens sent and received")
        self.cost = meter.create_counter("vagus_model_microdollars", "Spending on models")
        self.tool_seconds = meter.create_histogram_float(TOOL_SECONDS, "Tool calls")
        self.ended = meter.create_counter("vagus_tasks_ended", "Tasks that ended")
        self.tasks = meter.create_gauge("vagus_tasks_open", "Open tasks, by what they wait for")
        self.bodies = meter.create_gauge("vagus_bodies", "Paired bodies")
        self.redis = meter.create_gauge("vagus_redis_up", "Whether this process reaches Redis")


# Not before the process has chosen its runtime.
instruments = cache(_Instruments)


def scope_in(request: Value) -> Scope | None:
    """Whom an activity's request is for. It says so itself, or one of its fields does."""
    state = getattr(getattr(request, "checkpoint", None), "state", None)
    scopes = (
        getattr(holder, "scope", None) for holder in (request, *vars(request).values(), state)
    )
    return next((scope for scope in scopes if isinstance(scope, Scope)), None)


def tool_name(said: str) -> str:
    """A model may put any words in a name's place."""
    return said if re.fullmatch(r"[\w-]{1,64}", said, re.ASCII) else "(not a name)"


def model_called(call: Exchange, outcome: Literal["answered", "unavailable", "refused"]) -> None:
    meters, model = instruments(), {"model": call.model}
    meters.model_seconds.record(call.seconds, model | {"outcome": outcome})
    meters.tokens.add(call.input_tokens, model | {"direction": "input"})
    meters.tokens.add(call.output_tokens, model | {"direction": "output"})
    meters.cost.add(round(call.cost * 1e6), model)
    facts = call.model_dump(include={"model", "occasion", "input_tokens", "output_tokens", "cost"})
    _log("model_call", **facts, outcome=outcome, seconds=round(call.seconds, 3))


def activity_ended(request: Value, result: Value, seconds: float) -> None:
    match request, result:
        case RunCall(call=call), CallEnd(wait=None, handed_to=None, status=status):
            instruments().tool_seconds.record(seconds, {"status": status})
            tool = tool_name(call.tool)
            _log("tool_call", call=call.id, tool=tool, status=status, seconds=round(seconds, 3))
        case Report(checkpoint=Checkpoint(state=TaskState() as task)), _:
            _task_changed(view_of(task))


def _task_changed(view: TaskView) -> None:
    if view.outcome:
        instruments().ended.add(1, {"status": view.outcome.status})
    waits = {"waits_for": view.wait.kind} if view.status == "waiting" and view.wait else {}
    _log("task", status=view.status, step=view.step + 1, **waits)


def _log(event: str, **facts: object) -> None:
    events.info(event, extra={"facts": facts})
