"""Logging for the brain's processes: plain lines or JSON, with the task named and no keys."""

import asyncio
import json
import logging
from datetime import UTC, datetime

from temporalio import activity, workflow

from vagus import telemetry
from vagus.configuration.secrets import Redactor
from vagus.core.base import one_line
from vagus.settings import Settings
from vagus.temporal import task_workflow

OURS = ("activities", "api", "prompts", "vagus", "workers")


class PlainLines(logging.Formatter):
    def __init__(self, redact: Redactor) -> None:
        super().__init__("%(message)s")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        line, task = self._redact(super().format(record)), _whereabouts(record).get("task")
        return f"{task}: {line}" if task and not line.startswith(f"{task}: ") else line


class JsonLines(PlainLines):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_whereabouts(record),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        # Before JSON's escapes, which could hide a key from the redactor.
        return json.dumps(
            {name: self._redact(v) if isinstance(v, str) else v for name, v in entry.items()}
        )


def _whereabouts(record: logging.LogRecord) -> dict[str, object]:
    found: dict[str, object] = {}
    workflow_id = getattr(record, "temporal_workflow", {}).get("workflow_id")
    if activity.in_activity():
        info = activity.info()
        workflow_id = info.workflow_id
        found |= {"activity": info.activity_type, "attempt": info.attempt}
    if workflow_id:
        found["workflow"] = workflow_id
        if workflow_id.startswith(prefix := task_workflow("")):
            found["task"] = workflow_id.removeprefix(prefix)
    if scope := telemetry.working_for.get():
        task = scope.id if scope.kind == "task" else None
        found |= {"agent": scope.agent, "task": task, "conversation": scope.conversation}
    return {name: value for name, value in found.items() if value}


def _in_one_line(record: logging.LogRecord) -> bool:
    """Temporal retries a failed activity, and keeps its traceback in the history."""
    error = record.exc_info[1] if record.exc_info else None
    if error:
        name = getattr(record, "temporal_activity", {}).get("activity_type", "An activity")
        record.msg, record.args = (
            "%s failed: %s: %s",
            (name, type(error).__name__, one_line(str(error))),
        )
        record.exc_info = None
    return not isinstance(error, asyncio.CancelledError)


def set_up_logs(settings: Settings, redact: Redactor) -> None:
    as_json = settings.logs == "json"
    handler = logging.StreamHandler()
    handler.setFormatter((JsonLines if as_json else PlainLines)(redact))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(as_json)
    for name in OURS:
        logging.getLogger(name).setLevel(logging.INFO)
    # `vagus up` shows plain lines on its screen, where these would bury the warnings.
    telemetry.events.disabled = not as_json
    workflow.logger.workflow_info_on_message = False
    activity.logger.activity_info_on_message = False
    activity.logger.base_logger.addFilter(_in_one_line)
