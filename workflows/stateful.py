"""A workflow's state, with the count of the signals that it takes into account."""

from collections import Counter
from collections.abc import Callable
from typing import Generic, TypeVar

from temporalio import workflow

from vagus.core.agent import AgentState
from vagus.core.chat import ChatState
from vagus.core.signals import Payload
from vagus.core.stubs import Checkpoint
from vagus.core.task import TaskState

State = TypeVar("State", TaskState, ChatState, AgentState)


class Stateful(Generic[State]):
    """Handlers never await: they only record, by a pure rule that recovery applies as well."""

    def __init__(self, state: State, rule: Callable[[State, str, Payload], State]) -> None:
        self.state: State = state
        self._rule: Callable[[State, str, Payload], State] = rule
        self._signals_read: Counter[str] = Counter()
        self._stamp = 0

    def _hear(self, signal: str, payload: Payload = ()) -> None:
        self._signals_read[signal] += 1
        before, self.state = self.state, self._rule(self.state, signal, payload)
        refused = getattr(self.state, "refused_signals", ())
        if refused and refused is not getattr(before, "refused_signals", ()):
            workflow.logger.warning("%s: %s", workflow.info().workflow_id, refused[-1])

    def _checkpoint(self, state: TaskState | ChatState) -> Checkpoint:
        self._stamp = max(self._stamp + 1, workflow.time_ns() // 1_000)
        return Checkpoint(state=state, signals_read=dict(self._signals_read), stamp=self._stamp)
