"""Logging for the brain's processes: plain lines, with keys taken out."""

import logging

from temporalio import activity, workflow

from vagus.services.secrets import Redactor
from vagus.settings import Settings

OURS = ("activities", "api", "prompts", "vagus", "workers")


class _Redacting(logging.Formatter):
    def __init__(self, redact: Redactor) -> None:
        super().__init__("%(message)s")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        return self._redact(super().format(record))


def set_up_logs(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(Redactor(settings)))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for name in OURS:
        logging.getLogger(name).setLevel(logging.INFO)
    workflow.logger.workflow_info_on_message = False
    activity.logger.activity_info_on_message = False
