"""The high layer: takes orders, owns the stacks and answers help requests."""

import asyncio
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import agent as rules
from vagus.core import stack as stacks
from vagus.core import steering, stubs
from vagus.core.agent import AgentState, Received
from vagus.core.base import one_line
from vagus.core.limits import Limits
from vagus.core.orders import Order
from vagus.core.stack import Claim, Slot
from vagus.core.task import HelpRequest, TaskState, task_for
from vagus.errors import VagusError
from vagus.temporal import task_workflow
from workflows import calling, display, payloads
from workflows.help_desk import HelpDesk

BATCH = 50
WATCH_SECONDS = 10
LONGEST_WATCH_SECONDS = 60
MAX_CARRIED_BYTES = 1_500_000


@workflow.defn(name="Agent")
class Agent:
    @workflow.init
    def __init__(self, state: AgentState) -> None:
        self.state = state
        self._limits = Limits()
        self._woken = state.wake_at is None
        self._desk = HelpDesk()
        # This runs outside the workflow's context, so it may only set fields.
        workflow.register_random_seed_callback(self._on_reset)

    def _on_reset(self, _seed: int) -> None:
        self.state = rules.after_reset(self.state)

    @workflow.run
    async def run(self, state: AgentState) -> None:
        next_wake = state.wake_at or workflow.now()
        if state.wake_at:
            self._limits = await calling.run_local(stubs.LOAD_LIMITS, stubs.Nothing())
        watch = WATCH_SECONDS
        while not self._should_continue_as_new():
            was_busy = self._is_busy()
            # Only the interval brings contemplation: a restart is no sign of leisure.
            is_due = workflow.now() >= next_wake and not self._woken
            if self._woken or self.state.in_doubt or is_due:
                was_busy = True
                await self._wake()
                next_wake = workflow.now() + timedelta(seconds=self._limits.wake_seconds)
            await self._start_orders()
            await self._hear_claims()
            self._desk.attend(self.state)
            if not self._has_news():
                await self._give_turns()
            self._show()
            if was_busy and not self._is_busy():
                idle = stubs.Idle(agent=self.state.name, woken=is_due)
                await calling.run_local(stubs.USE_IDLE_TIME, idle)

            blocking = [t for stack in self.state.stacks.values() for t in stacks.in_the_way(stack)]
            seconds = max((next_wake - workflow.now()).total_seconds(), 0.01)
            if await calling.wait(
                self._has_news, min(seconds, watch) if blocking else seconds, "Until the next wake"
            ):
                continue
            await self._signal_tasks((task, "roll_call", ()) for task in blocking)
            watch = min(watch * 2, LONGEST_WATCH_SECONDS) if blocking else WATCH_SECONDS
        wake_at = None if self._woken else next_wake
        workflow.continue_as_new(rules.travelling_light(self.state).but(wake_at=wake_at))

    def _is_busy(self) -> bool:
        return bool(self.state.orders) or any(map(stacks.rightful, self.state.stacks.values()))

    def _has_news(self) -> bool:
        state = self.state
        return bool(
            state.orders or state.claims or state.in_doubt or self._woken
        ) or self._desk.is_behind(state)

    def _should_continue_as_new(self) -> bool:
        # Unread orders are carried over, so a pile of big ones must first be worked down.
        return calling.has_grown() and (
            not self.state.orders
            or len(rules.travelling_light(self.state).model_dump_json()) < MAX_CARRIED_BYTES // 3
        )

    async def _wake(self) -> None:
        """Read the settings afresh, and square the stacks with the tasks that really run."""
        self._woken = False
        self._limits = await calling.run_local(stubs.LOAD_LIMITS, stubs.Nothing())
        if self.state.in_doubt:
            self.state = rules.doubt(self.state)
        await self._survey(self.state.tasks, search=True)
        unheard = [e.task for stack in self.state.stacks.values() for e in stack if not e.heard]
        await self._signal_tasks((task, "roll_call", ()) for task in unheard)

    async def _survey(self, tasks: Iterable[str], search: bool) -> None:
        request = stubs.Survey(agent=self.state.name, known=tuple(tasks), search=search)
        try:
            found = await calling.start(stubs.SURVEY, request, "See which tasks are running")
        except ActivityError as error:
            workflow.logger.warning("Tasks could not be surveyed: %s", calling.cause(error))
            return
        for task, stack in found.unknown:
            self.state = rules.push(self.state, stack, Slot(task, parked=True, heard=False))
        self.state = rules.drop(self.state, found.closed)
        await self._wake_those_waiting_on(found.closed)

    async def _start_orders(self) -> None:
        batch = self.state.orders[:1]
        # Small orders start side by side; together they must fit one message to Temporal.
        for received in self.state.orders[1:BATCH]:
            if received.order.steps[BATCH:] or len(received.order.model_dump_json()) > 20_000:
                break
            batch += (received,)
        started = await asyncio.gather(*map(self._start, batch))
        self.state = self.state.but(orders=self.state.orders[len(batch) :])
        repeated = []
        for task, is_new in filter(None, started):
            slot = Slot(task.id, one_line(task.goal, 80), parked=steering.is_parked(task))
            if not is_new and task.id not in self.state.tasks:
                # A repeat, or an order that a reset applied again: its task may be running.
                slot = slot._replace(parked=True, heard=False)
                repeated.append(task.id)
            if is_new or task.id in repeated:
                self.state = rules.push(self.state, task.scope.stack, slot)
        await self._signal_tasks((task, "roll_call", ()) for task in repeated)

    async def _start(self, received: Received) -> tuple[TaskState, bool] | None:
        task = task_for(received.order, received.task, self.state.name)
        height = self._limits.max_stack_height
        if len(self.state.stacks.get(task.scope.stack, ())) >= height:
            begin = stubs.Begin(scope=task.scope, parent=None, goal=task.goal, steps=task.given)
            reason = (
                f"The stack {task.scope.stack} already holds {height} tasks. "
                "Give the order again when some have ended, or raise VAGUS_MAX_STACK_HEIGHT."
            )
            await calling.run_local(stubs.REFUSE, stubs.Refuse(begin=begin, reason=reason))
            return None
        is_new = await display.start_task(task)
        # A reset that lands during the start has marked the order, but not this copy of it.
        if is_new or received.order.id or received.reapplied or self.state.in_doubt:
            return task, is_new
        return await self._start(received.but(salt=received.salt + 1))

    async def _hear_claims(self) -> None:
        claims, self.state = self.state.claims, self.state.but(claims=())
        disowned = []
        for claim in claims:
            disowned.append(stacks.disowned(self.state.stacks.get(claim.stack, ()), claim))
            self.state = rules.hear(self.state, claim)
        if any(disowned):
            alive = set(self.state.tasks)
            await self._signal_tasks((t, "cancel", ()) for t in disowned if t and t in alive)
        await self._wake_those_waiting_on([claim.task for claim in claims if claim.ended])

    async def _wake_those_waiting_on(self, ended: Iterable[str]) -> None:
        waiting = [t for s in self.state.stacks.values() for t in stacks.waiting_on(s, ended)]
        await self._signal_tasks((task, "wake", ()) for task in waiting)

    async def _give_turns(self) -> None:
        self.state, instructions = rules.schedule(self.state)
        if await self._signal_tasks((i.task, i.signal, (i.request,)) for i in instructions):
            await self._give_turns()

    async def _signal_tasks(self, signals: Iterable[tuple[str, str, tuple[str, ...]]]) -> bool:
        """Send each (task, signal, payload). True if some task had gone, and was dropped."""
        unsent, gone = list(signals), []
        while batch := unsent[: BATCH * 4]:
            del unsent[: len(batch)]
            delivered = await asyncio.gather(
                *(calling.signal(task_workflow(task), name, *data) for task, name, data in batch)
            )
            gone += [task for (task, _, _), ok in zip(batch, delivered, strict=True) if not ok]
        if gone:
            self.state = rules.drop(self.state, gone)
            await self._survey(gone, search=False)
        return bool(gone)

    def _show(self) -> None:
        workflow.set_current_details(display.agent_details(self.state))

    def _refuse(self, error: VagusError) -> None:
        self.state = self.state.but(
            refused_signals=payloads.refused(self.state.refused_signals, error)
        )
        self._show()

    @workflow.signal(description='Give an order: "Tidy my downloads", or {"text", "id", "steps"}')
    def order(self, *payload: Any) -> None:
        try:
            self.state = rules.receive(self.state, payloads.read(Order, "order", payload))
        except VagusError as error:
            self._refuse(error)

    @workflow.signal(description="Look over the stacks now. No input")
    def wake(self, *_: Any) -> None:
        self._woken = True

    @workflow.signal(description="Sent by a task that is stuck")
    def help(self, *payload: Any) -> None:
        try:
            request = payloads.read(HelpRequest, "help", payload)
        except VagusError as error:
            self._refuse(error)
        else:
            self.state = self.state.but(helps=self.state.helps | {request.scope.id: request})

    @workflow.signal(description="Sent by a task, to say where it stands")
    def claim(self, *payload: Any) -> None:
        try:
            claim = payloads.read(Claim, "claim", payload)
        except VagusError as error:
            self._refuse(error)
        else:
            # Closed here, in the order of arrival, so that an old claim closes no newer request.
            state = rules.close_help(self.state, claim.task, still_open=claim.help)
            self.state = state.but(claims=(*state.claims, claim))

    @workflow.query(name="state", description="The stacks, top last, and open help requests")
    def describe(self) -> dict[str, Any]:
        return {
            "name": self.state.name,
            "stacks": {
                name: [
                    {"task": e.task, "goal": e.goal, "turn": e.holds, "parked": e.parked}
                    for e in stack
                ]
                for name, stack in self.state.stacks.items()
            },
            "help": [
                {"request": asked.id, "task": task, "step": asked.step + 1, "errors": asked.errors}
                for task, asked in self.state.helps.items()
            ],
            "unread_orders": len(self.state.orders),
            "refused_signals": self.state.refused_signals,
        }
