"""Which calls lie on one line of time. Only a reset that was asked for starts another."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from temporalio.client import Client

_CALL_ID = re.compile(r"\b[0-9a-f]{16}-\d+\b")


@dataclass
class Run:
    """One run of a task. A run made by a reset holds all that came before the reset point."""

    calls: set[str] = field(default_factory=set)
    children: set[str] = field(default_factory=set)


class Timelines:
    def __init__(self, runs: Mapping[str, Sequence[Run]], resets: Mapping[str, int]) -> None:
        """`runs` has each workflow's current run last."""
        self._runs = runs
        self._lines_of: defaultdict[str, set[tuple[str, int]]] = defaultdict(set)
        for workflow, its_runs in runs.items():
            asked_for = len(its_runs) <= 1 + resets.get(workflow, 0)
            for number, run in enumerate(its_runs):
                for call in self._calls(run):
                    self._lines_of[call].add((workflow, number if asked_for else 0))

    def parted(self, call: str, other: str) -> bool:
        """Whether a reset abandoned one of the two, and the other came in its place."""
        lines, others = self._lines_of[call], self._lines_of[other]
        return bool(lines and others and lines.isdisjoint(others))

    def standing(self, workflow: str) -> set[str]:
        """The calls of a task and its sub-tasks that no reset abandoned."""
        return self._calls(self._runs[workflow][-1]) if workflow in self._runs else set()

    def _calls(self, run: Run) -> set[str]:
        return run.calls.union(*map(self.standing, run.children))


async def read_runs(temporal: Client) -> dict[str, list[Run]]:
    ids: defaultdict[str, set[str]] = defaultdict(set)
    async for listed in temporal.list_workflows("WorkflowType = 'Task'"):
        ids[listed.id].add(listed.run_id)
    runs = {}
    for workflow, run_ids in ids.items():
        current = (await temporal.get_workflow_handle(workflow).describe()).run_id
        in_order = [*(run_ids - {current}), current]
        runs[workflow] = [await _read_run(temporal, workflow, run) for run in in_order]
    return runs


async def _read_run(temporal: Client, workflow: str, run_id: str) -> Run:
    run = Run()
    async for event in temporal.get_workflow_handle(workflow, run_id=run_id).fetch_history_events():
        for payload in event.activity_task_completed_event_attributes.result.payloads:
            run.calls.update(_CALL_ID.findall(payload.data.decode()))
        if child := event.start_child_workflow_execution_initiated_event_attributes.workflow_id:
            run.children.add(child)
    return run
