"""An agent's whole state, and its rules across all of its stacks."""

from collections.abc import Iterable
from datetime import datetime

from vagus.core import stack as stacks
from vagus.core.base import Value, digest
from vagus.core.orders import DEFAULT_AGENT, Order
from vagus.core.stack import Claim, Instruction, Slot, Stack
from vagus.core.task import HelpRequest

GOALS_CARRIED = 30


class Received(Value):
    order: Order
    serial: int | None = None
    """For an order without an id: its place among those, which a reset gives it again."""
    salt: int = 0
    reapplied: bool = False

    @property
    def task(self) -> str:
        return self.order.id or digest(self.order.text, self.serial, self.salt)[:8]


class AgentState(Value):
    name: str = DEFAULT_AGENT
    stacks: dict[str, Stack] = {}
    orders: tuple[Received, ...] = ()
    claims: tuple[Claim, ...] = ()
    helps: dict[str, HelpRequest] = {}
    """Open help requests, by task."""
    unnamed_orders: int = 0
    in_doubt: bool = True
    """It is new or has been reset, so tasks may be running that it does not know of."""
    refused_signals: tuple[str, ...] = ()
    wake_at: datetime | None = None
    """When the last run would next have woken. A wake asks after every task, so it is carried."""

    @property
    def tasks(self) -> list[str]:
        return [slot.task for stack in self.stacks.values() for slot in stack]


def receive(agent: AgentState, order: Order) -> AgentState:
    if order.id:
        return agent.but(orders=(*agent.orders, Received(order=order)))
    received = Received(order=order, serial=agent.unnamed_orders)
    return agent.but(orders=(*agent.orders, received), unnamed_orders=agent.unnamed_orders + 1)


def after_reset(agent: AgentState) -> AgentState:
    orders = tuple(received.but(reapplied=True) for received in agent.orders)
    return agent.but(orders=orders, in_doubt=True)


def push(agent: AgentState, stack: str, slot: Slot) -> AgentState:
    return _with(agent, stack, stacks.push(agent.stacks.get(stack, ()), slot))


def hear(agent: AgentState, claim: Claim) -> AgentState:
    return _with(agent, claim.stack, stacks.hear(agent.stacks.get(claim.stack, ()), claim))


def close_help(agent: AgentState, task: str, still_open: str | None = None) -> AgentState:
    if task not in agent.helps or agent.helps[task].id == still_open:
        return agent
    return agent.but(helps={key: asked for key, asked in agent.helps.items() if key != task})


def drop(agent: AgentState, tasks: Iterable[str]) -> AgentState:
    for task in tasks:
        agent = close_help(agent, task)
        for name, stack in agent.stacks.items():
            agent = _with(agent, name, stacks.drop(stack, task))
    return agent


def doubt(agent: AgentState) -> AgentState:
    doubted = {name: stacks.doubt(stack) for name, stack in agent.stacks.items()}
    return agent.but(stacks=doubted, in_doubt=False)


def schedule(agent: AgentState) -> tuple[AgentState, list[Instruction]]:
    scheduled = {name: stacks.schedule(stack) for name, stack in agent.stacks.items()}
    return (
        agent.but(stacks={name: stack for name, (stack, _) in scheduled.items()}),
        [instruction for _, instructions in scheduled.values() for instruction in instructions],
    )


def travelling_light(agent: AgentState) -> AgentState:
    """Without the goals that lie too deep to be shown, so that it fits one payload."""
    return agent.but(
        stacks={
            name: tuple(slot._replace(goal="") for slot in stack[:-GOALS_CARRIED])
            + stack[-GOALS_CARRIED:]
            for name, stack in agent.stacks.items()
        }
    )


def _with(agent: AgentState, name: str, stack: Stack) -> AgentState:
    return agent.but(
        stacks={key: value for key, value in (agent.stacks | {name: stack}).items() if value}
    )
