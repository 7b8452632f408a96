"""A workflow's state, with the count of the signals that it takes into account."""

from collections import Counter
from typing import Generic

from temporalio import workflow

from vagus.core.admission import Rule, State, admit, split
from vagus.core.chat import ChatState
from vagus.core.signals import Payload
from vagus.core.stubs import Checkpoint
from vagus.core.task import TaskState


class Stateful(Generic[State]):
    """Handlers never await: they only record, by a pure rule that recovery applies as well."""

    def __init__(self, state: State, rule: Rule[State]) -> None:
        self.state: State = state
        self._rule: Rule[State] = rule
        self._signals_read: Counter[str] = Counter()
        self._stamp = 0

    def _hear(self, signal: str, arguments: Payload = ()) -> None:
        self._signals_read[signal] += 1
        before, self.state = self.state, admit(self.state, self._rule, signal, *split(arguments))
        refused = getattr(self.state, "refused_signals", ())
        if refused and refused is not getattr(before, "refused_signals", ()):
            workflow.logger.warning("%s: %s", workflow.info().workflow_id, refused[-1])

    def _checkpoint(self, state: TaskState | ChatState) -> Checkpoint:
        self._stamp = max(self._stamp + 1, workflow.time_ns() // 1_000)
        return Checkpoint(state=state, signals_read=dict(self._signals_read), stamp=self._stamp)
