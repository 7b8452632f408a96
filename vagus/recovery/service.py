"""Gives a workflow a new run, under its own id, when its last one cannot go on."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from temporalio.client import Client, WorkflowExecutionDescription
from temporalio.client import WorkflowExecutionStatus as Status
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from vagus.chat.store import answer_id
from vagus.core import agent as agents
from vagus.core import steering, steps
from vagus.core.agent import AgentState
from vagus.core.base import FORMAT, Value, one_line
from vagus.core.chat import ChatState
from vagus.core.loop import Loop, Plan
from vagus.core.stubs import RewindJob, UndoJob
from vagus.core.task import Outcome, Planning, StepState, TaskState, Turn
from vagus.core.transcript import Cursor, StepOpened
from vagus.core.waits import Steer
from vagus.errors import VagusError
from vagus.recovery import format1, history, migrations, states
from vagus.recovery.history import REWOUND, UPGRADE, History
from vagus.store.store import Store
from vagus.tasks.store import StoredTask
from vagus.temporal import QUEUES, Start, shown_as, start_run, task_workflow, try_signal
from vagus.triggers.types import tending

TERMINATED = "Its workflow was terminated in Temporal."
BROKEN = "Vagus met a fault that it cannot get past, which is in its log. Rewind the task."
# Runs that fail one after another, each within a minute: first its state is given up, then it is.
MOST_FAILURES = 3
NOT_OURS = "was not started by Vagus with this database, so its input is ignored."
_NEED_NO_INPUT = ("Agent", "Conversation", "Trigger")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recovery:
    store: Store
    temporal: Client

    async def signal(self, fresh: AgentState | ChatState, name: str, *payload: Value | str) -> None:
        """Signal an agent or a chat, which starts as `fresh` if it has nothing to go on from."""
        workflow = shown_as(fresh).id
        if not await try_signal(self.temporal, workflow, name, *payload):
            await self.take_up(workflow)
            await start_run(self.temporal, fresh, name, payload)

    async def take_up(self, workflow: str) -> None:
        """Does nothing if its latest run is well, or has ended as it should."""
        if _is_well(workflow, await self._describe(workflow)):
            return
        # Two takers at once could start a task a second time, from a state that it has left.
        async with self.store.database.alone():
            if _is_well(workflow, run := await self._describe(workflow)):
                return
            if run is None or run.status == Status.COMPLETED:
                await self._end_lost_task(workflow.removeprefix("task-"), has_run=bool(run))
                return
            if run.status == Status.RUNNING:
                # First, so that its history is final and it can begin no effect that is not in it.
                handle = self.temporal.get_workflow_handle(workflow, run_id=run.run_id)
                await handle.terminate(reason=UPGRADE)
            await self._succeed(run)

    async def _describe(self, workflow: str) -> WorkflowExecutionDescription | None:
        try:
            return await self.temporal.get_workflow_handle(workflow).describe()
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return None

    async def _succeed(self, run: WorkflowExecutionDescription) -> None:
        past = await history.read(self.temporal, run.id, run.run_id)
        failure = past.failure
        failures = 0
        if run.status == Status.FAILED:
            is_soon = run.close_time and (run.close_time - run.start_time).total_seconds() < 60
            failures = 1 + (await run.memo_value("failures", 0) if is_soon else 0)
        if failures > MOST_FAILURES + 1:
            log.error("%s keeps failing, and is left: %s", run.id, failure.message)
            return
        if not past.is_ours:
            log.warning("%s %s", run.id, NOT_OURS)
        try:
            can_go_on = past.is_ours or run.workflow_type in _NEED_NO_INPUT
            is_sound = failures <= MOST_FAILURES and can_go_on
            start = await self._state(run, past) if is_sound else None
        except (AssertionError, AttributeError, LookupError, TypeError, ValueError):
            log.exception("The state of %s cannot be read", run.id)
            is_sound = False
        if not is_sound:
            start = await self._without_state(run)
        if start:
            await start_run(self.temporal, start, memo={"failures": failures})
            why = UPGRADE if past.is_upgrade else failure.message or "It was ended in Temporal."
            log.info("%s has a new run. %s", run.id, why)

    async def _state(self, run: WorkflowExecutionDescription, past: History) -> Start | None:
        on_purpose = not past.is_upgrade and run.status != Status.FAILED
        match run.workflow_type:
            case "Task":
                id = run.id.removeprefix("task-")
                stored = await self.store.tasks.get(id)
                if past.format == 1 and not past.is_upgrade and stored and stored.view.outcome:
                    # That release has told of its end already.
                    return None
                saved = await self.store.tasks.checkpoints([id])
                its_own = (each for each in saved.values() if each["run"] == run.run_id)
                task = states.of_task(past, next(its_own, None))
                # A grant may have been lost, so it asks again.
                turn = task.turn if task.turn.holds else Turn()
                cancelled = task.cancelled or (TERMINATED if on_purpose else None)
                return task.but(turn=turn, cancelled=cancelled, settings_changed=True)
            case "Agent":
                if not past.is_ours:
                    past = past.afresh(AgentState(name=run.id.removeprefix("agent-")))
                return await self._agent(states.of_agent(past))
            case "Conversation":
                if not past.is_ours:
                    chat = await self.store.conversations.get(run.id.removeprefix("chat-"))
                    if chat is None:
                        return None
                    past = past.afresh(ChatState(id=chat.id, place=chat.place))
                return await self._chat(states.of_chat(past), on_purpose)
            case "Trigger" | "Errand":
                return await self._trigger(run.id.partition("-")[2], on_purpose)
            case "Rewind" if not on_purpose and not past.failure.HasField("activity_failure_info"):
                return await self._rewind(run.run_id, past)
            case "Undo" if not on_purpose and not past.failure.HasField("activity_failure_info"):
                return UndoJob.model_validate(past.input)
        return None

    async def _agent(self, agent: AgentState) -> AgentState:
        known = await self.store.tasks.named(tuple(each.task for each in agent.orders))
        # A refused order stays refused. Any other that the database has, the repair finds again.
        is_big = not agents.fits_one_payload(agent)
        dropped = {t.view.scope.id for t in known if not t.stamp and (is_big or t.view.outcome)}
        orders = tuple(each for each in agent.orders if each.task not in dropped)
        return agents.travelling_light(agent.but(orders=orders))

    async def _chat(self, chat: ChatState, is_stopped: bool) -> ChatState:
        messages = self.store.conversations
        inbox = tuple([each for each in chat.inbox if not await messages.message(answer_id(each))])
        is_open = chat.answering and inbox[:1] == (chat.answering.entry,)
        return chat.but(
            inbox=inbox,
            answering=chat.answering if is_open else None,
            stopped=inbox if is_stopped else chat.stopped,
        )

    async def _trigger(self, id: str, is_stopped: bool) -> Start | None:
        trigger = await self.store.triggers.get(id)
        if trigger is None or not trigger.is_live:
            return None
        if not is_stopped:
            return tending(trigger)
        note = "It was paused, as its workflow was ended in Temporal. Resume it to go on."
        await self.store.triggers.note(id, trigger.progress.but(note=note))
        await self.store.triggers.pause(id)
        return None

    async def _rewind(self, run: str, past: History) -> RewindJob | None:
        job = RewindJob.model_validate({"id": run} | past.input)
        # Format 1 reset the task itself. Once that was under way, doing it again could repeat work.
        was_reset = any(event.name == "reset_task" for event in past.events)
        heard = [job.then, *(event.name for event in past.events if event.kind == "signal")]
        steers = [steer for name in heard for steer in get_args(Steer) if steer == name]
        return None if was_reset else job.but(then="cancel" if "cancel" in steers else steers[-1])

    async def _without_state(self, run: WorkflowExecutionDescription) -> Start | None:
        """An agent finds its tasks again, and a task is shown as failed."""
        kind, _, name = run.id.partition("-")
        if kind == "task" and (stored := await self.store.tasks.get(name)):
            failed = Outcome(status="failed", text=BROKEN)
            return None if stored.view.outcome else steps.end(_as_shown(stored), failed)
        return AgentState(name=name) if kind == "agent" else None

    async def _end_lost_task(self, task: str, has_run: bool) -> None:
        """If the database has it open: its workflow was deleted, or the database is a backup."""
        stored = await self.store.tasks.get(task)
        if stored and (has_run or stored.stamp) and not stored.view.outcome:
            lost = _as_shown(stored).but(cancelled="Its workflow is no longer in Temporal.")
            await start_run(self.temporal, lost)

    async def rewind(
        self, job: RewindJob, opening: StepOpened, hindsight: steering.Hindsight
    ) -> bool:
        """Start the task again from that opening of a step, unless this job has done so.
        True if the run before had been cancelled."""
        workflow = task_workflow(job.task)
        if opening.reset_point:
            run, event = opening.reset_point
            try:
                task = format1.task(await history.read(self.temporal, workflow, run), event)
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                raise VagusError("Temporal no longer has the history of that step") from None
        else:
            task = migrations.state(TaskState, json.loads(opening.state or ""))
        async with self.store.database.alone():
            if last := await self._describe(workflow):
                if (await history.read(self.temporal, workflow)).input.get("epoch") == job.id:
                    return bool(await last.memo_value("cancelled", 0))
                if last.status == Status.RUNNING:
                    # First, so that no cancel can reach it unseen.
                    handle = self.temporal.get_workflow_handle(workflow, run_id=last.run_id)
                    with suppress(RPCError):
                        await handle.terminate(reason=REWOUND)
            cancelled = bool(last) and (await history.read(self.temporal, workflow)).has_cancel
            await start_run(
                self.temporal,
                steering.rewound(task, job.id, job.note, hindsight),
                if_running=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
                memo={"rewind": job.step, "cancelled": cancelled},
            )
            return cancelled


def _is_well(workflow: str, run: WorkflowExecutionDescription | None) -> bool:
    if run is None or run.status == Status.COMPLETED:
        return not workflow.startswith("task-")
    # One on an unknown queue is a later release's, or none of ours.
    number = QUEUES.get(run.task_queue)
    return number is None or (number == FORMAT and run.status == Status.RUNNING)


def _as_shown(stored: StoredTask) -> TaskState:
    """Enough of a state for a run that only ends the task, and tells those who must know."""
    view = stored.view
    return TaskState(
        goal=one_line(stored.goal),
        parent=view.parent,
        phase=Planning(),
        loop=Loop(scope=view.scope, cursor=Cursor(head=view.head)),
        plan=Plan(id=view.plan, length=len(stored.steps)) if view.plan else None,
        step=StepState(index=view.step),
    )
