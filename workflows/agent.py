"""The high layer: takes orders, owns the stacks and answers help requests."""

import asyncio
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from temporalio import workflow

from vagus.core import agent as rules
from vagus.core import stack as stacks
from vagus.core import stubs
from vagus.core.agent import AgentState, Received
from vagus.core.limits import Limits
from vagus.core.task import TaskState, task_for
from vagus.temporal import task_workflow
from workflows import calling, display
from workflows.help_desk import HelpDesk
from workflows.stateful import Stateful

BATCH = 50


@workflow.defn(name="Agent")
class Agent(Stateful[AgentState]):
    @workflow.init
    def __init__(self, state: AgentState) -> None:
        super().__init__(state, rules.hear)
        self._limits = Limits()
        self._desk = HelpDesk()
        # This runs outside the workflow's context, so it may only set fields.
        workflow.register_random_seed_callback(self._on_reset)

    def _on_reset(self, _seed: int) -> None:
        self.state = rules.after_reset(self.state)

    @workflow.run
    async def run(self, state: AgentState) -> None:
        next_wake = state.wake_at or workflow.now()
        if not state.needs_repair:
            self._limits = await calling.run_local(stubs.LOAD_LIMITS, stubs.Nothing())
        while not self._should_continue_as_new():
            was_busy = self._is_busy()
            # Only the interval brings contemplation: a restart is no sign of leisure.
            is_due = workflow.now() >= next_wake and not self.state.needs_repair
            if self.state.needs_repair or is_due:
                was_busy = True
                await self._repair()
                next_wake = workflow.now() + timedelta(seconds=self._limits.wake_seconds)
            await self._start_orders()
            await self._take_claims()
            self._desk.attend(self.state)
            if not self._has_news():
                self.state, instructions = rules.schedule(self.state)
                await self._signal_tasks((i.task, i.signal, (i.request,)) for i in instructions)
            workflow.set_current_details(display.agent_details(self.state))
            if was_busy and not self._is_busy() and not self.state.needs_repair:
                idle = stubs.Idle(agent=self.state.name, woken=is_due)
                await calling.run_local(stubs.USE_IDLE_TIME, idle)
            seconds = max((next_wake - workflow.now()).total_seconds(), 0.01)
            await calling.wait(self._has_news, seconds, "Until the next wake")
        workflow.continue_as_new(rules.travelling_light(self.state).but(wake_at=next_wake))

    def _is_busy(self) -> bool:
        return bool(self.state.orders) or any(map(stacks.rightful, self.state.stacks.values()))

    def _has_news(self) -> bool:
        state = self.state
        return bool(state.orders or state.claims or state.needs_repair) or self._desk.is_behind(
            state
        )

    def _should_continue_as_new(self) -> bool:
        # Unread orders are carried over, so a pile of big ones must first be worked down.
        return calling.has_grown() and (not self.state.orders or rules.fits_one_payload(self.state))

    async def _repair(self) -> None:
        """The one way in which a stack is set right, after a reset, a crash or a lost signal:
        the database has each task's latest claim, and each order that the gateway has taken."""
        self.state = self.state.but(needs_repair=False)
        self._limits = await calling.run_local(stubs.LOAD_LIMITS, stubs.Nothing())
        await self._take_claims()
        request = stubs.Repair(
            agent=self.state.name,
            stamps={
                name: {slot.task: slot.stamp for slot in stack}
                for name, stack in self.state.stacks.items()
            },
            unread=tuple(received.task for received in self.state.orders),
        )
        missed = await calling.run_local(stubs.REPAIR, request)
        for order in missed.orders:
            self.state = rules.receive(self.state, order)
        self.state = self.state.but(
            claims=missed.claims + self.state.claims,
            needs_repair=self.state.needs_repair or missed.has_more,
        )
        await self._take_claims()
        await self._signal_tasks((task, "wake", ()) for task in rules.silent_owners(self.state))

    async def _start_orders(self) -> None:
        batch = self.state.orders[:1]
        # Small orders start side by side; together they must fit one message to Temporal.
        for received in self.state.orders[1:BATCH]:
            if received.order.steps[BATCH:] or len(received.order.model_dump_json()) > 20_000:
                break
            batch += (received,)
        started = await asyncio.gather(*map(self._start, batch))
        self.state = self.state.but(orders=self.state.orders[len(batch) :])
        for task in filter(None, started):
            self.state = rules.push(self.state, task)

    async def _start(self, received: Received) -> TaskState | None:
        """None for a repeat. If its task is running, its claims put it on the stack."""
        task = task_for(received.order, received.task, self.state.name)
        height = self._limits.max_stack_height
        if len(self.state.stacks.get(task.scope.stack, ())) >= height:
            reason = (
                f"The stack {task.scope.stack} already holds {height} tasks. "
                "Give the order again when some have ended, or raise VAGUS_MAX_STACK_HEIGHT."
            )
            await calling.run_local(stubs.REFUSE, stubs.Refuse(task=task, reason=reason))
            return None
        if await display.start_task(task):
            return task
        # Read from the state, since a reset may have come while the child was being started.
        again = (each.reapplied for each in self.state.orders if each.serial == received.serial)
        if received.order.id or any(again):
            return None
        return await self._start(received.but(salt=received.salt + 1))

    async def _take_claims(self) -> None:
        self.state, disowned, woken = rules.take_claims(self.state)
        await self._signal_tasks((task, "cancel", ()) for task in disowned)
        await self._signal_tasks((task, "wake", ()) for task in woken)

    async def _signal_tasks(self, signals: Iterable[tuple[str, str, tuple[str, ...]]]) -> None:
        """Send each (task, signal, payload)."""
        unsent = list(signals)
        while batch := unsent[: BATCH * 4]:
            del unsent[: len(batch)]
            delivered = await asyncio.gather(
                *(calling.signal(task_workflow(task), name, *data) for task, name, data in batch)
            )
            if gone := [task for (task, _, _), ok in zip(batch, delivered, strict=True) if not ok]:
                self.state = rules.lose_touch(self.state, gone)

    @workflow.signal(description='Give an order: "Tidy my downloads", or {"text", "id", "steps"}')
    def order(self, *payload: Any) -> None:
        self._hear("order", payload)
        if self.state.refused_signals:
            workflow.set_current_details(display.agent_details(self.state))

    @workflow.signal(description="Look over the stacks now. No input")
    def wake(self, *_: Any) -> None:
        self._hear("wake")

    @workflow.signal(description="Sent by a task, to say where it stands and to ask for help")
    def claim(self, *payload: Any) -> None:
        self._hear("claim", payload)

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
