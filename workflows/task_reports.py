"""Keeps the database, the Web UI, the agent and the sub-task in step with a task's state."""

from temporalio import workflow

from vagus.core import steering, stubs
from vagus.core.stack import Claim
from vagus.core.task import TaskState, TaskView
from vagus.temporal import STEP, TASK_STATUS, agent_workflow, task_workflow
from workflows import calling, display


class Reports:
    def __init__(self, task: TaskState) -> None:
        self.reported = task
        self._stamp = 0
        self._shown: tuple[str, str] | None = None
        self._view: TaskView | None = None
        self.progress: stubs.Progress | None = None
        self._child_paused: bool | None = task.paused
        self.repeat_claim()

    def start_over(self) -> None:
        """After a reset, nothing that others were told can be relied on."""
        self._view = self._child_paused = None
        self.repeat_claim()

    def repeat_claim(self) -> None:
        self._claim: Claim | None = None
        self._help: str | None = None

    @property
    def claim_is_due(self) -> bool:
        return self._claim is None

    async def send(self, task: TaskState) -> None:
        """Each record is made before its await, so that a reset during one is not overwritten."""
        self.reported = task
        view = steering.view_of(task)
        workflow.set_current_details(display.task_details(task, view))
        if (shown := (view.status, display.current_step(task))) != self._shown:
            self._shown = shown
            updates = [TASK_STATUS.value_set(shown[0]), STEP.value_set(shown[1])]
            workflow.upsert_search_attributes(updates)
        if view != self._view:
            await self._publish(task, view)
        await self._tell_child(task)
        await self._tell_agent(task)

    async def _publish(self, task: TaskState, view: TaskView) -> None:
        last, self._view, self.progress = self._view, view, None
        self._stamp = max(self._stamp + 1, workflow.time_ns() // 1_000)
        progress = stubs.Progress(
            head=view.head, doing=view.doing, source=view.scope.tainted_by, stamp=self._stamp
        )
        is_progress = last and view == progress.shown_in(last) and steering.is_mid_step(task)
        if is_progress and workflow.patched("progress-rides-along"):
            self.progress = progress
        else:
            notes = task.loop.cursor.notes if task.outcome else ()
            publish = stubs.Publish(view=view, stamp=self._stamp, notes=notes)
            await calling.run_local(stubs.PUBLISH, publish)

    async def _tell_child(self, task: TaskState) -> None:
        if task.child is None or not task.child.started or task.outcome:
            # After a reset, a sub-task that is yet to start may be running, and paused.
            self._child_paused = None if self._child_paused is None else False
        elif task.paused != self._child_paused:
            self._child_paused = task.paused
            await calling.signal(task_workflow(task.child.id), "pause" if task.paused else "resume")

    async def _tell_agent(self, task: TaskState) -> None:
        claim, last = steering.claim_of(task), self._claim
        # The agent knows of the turn that it gave.
        if last is None or claim != last.but(holds=claim.holds):
            self._claim = claim
            await _signal_agent(task, "claim", claim)
        if task.help and task.help.id != self._help:
            self._help = task.help.id
            await _signal_agent(task, "help", task.help)


async def _signal_agent(task: TaskState, name: str, payload: object) -> None:
    while not await calling.signal(agent_workflow(task.scope.agent), name, payload):
        await calling.run_local(stubs.START_AGENT, stubs.Named(name=task.scope.agent))
