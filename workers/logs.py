"""Logging for the brain's processes: plain lines, with keys taken out."""

import asyncio
import logging

from temporalio import activity, workflow
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig, TelemetryFilter

from vagus.domain.base import one_line
from vagus.services.secrets import Redactor
from vagus.settings import Settings

OURS = ("activities", "api", "prompts", "vagus", "workers")


class _Redacting(logging.Formatter):
    def __init__(self, redact: Redactor) -> None:
        super().__init__("%(message)s")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        return self._redact(super().format(record))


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


def set_up_logs(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(Redactor(settings)))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for name in OURS:
        logging.getLogger(name).setLevel(logging.INFO)
    workflow.logger.workflow_info_on_message = False
    activity.logger.activity_info_on_message = False
    activity.logger.base_logger.addFilter(_in_one_line)
    # Its core warns of every reset and restart, which are routine here.
    quiet = LoggingConfig(filter=TelemetryFilter(core_level="ERROR", other_level="ERROR"))
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=quiet)))
