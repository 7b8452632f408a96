"""An agent's whole state, and its rules across all of its stacks."""

from collections.abc import Iterable
from datetime import datetime

from vagus.core import signals, status
from vagus.core import stack as stacks
from vagus.core.base import Value, Versioned, digest
from vagus.core.orders import DEFAULT_AGENT, Order
from vagus.core.stack import Claim, Instruction, Slot, Stack
from vagus.core.task import HelpRequest, TaskState
from vagus.errors import VagusError

GOALS_CARRIED = 30
MAX_CARRIED_CHARACTERS = 500_000


class Received(Value):
    order: Order
    serial: int | None = None
    """For an order without an id: its place among those, which a reset gives it again."""
    salt: int = 0
    reapplied: bool = False

    @property
    def task(self) -> str:
        return self.order.id or digest(self.order.text, self.serial, self.salt)[:8]


class AgentState(Versioned):
    name: str = DEFAULT_AGENT
    stacks: dict[str, Stack] = {}
    orders: tuple[Received, ...] = ()
    claims: tuple[Claim, ...] = ()
    helps: dict[str, HelpRequest] = {}
    """Open help requests, by task."""
    unnamed_orders: int = 0
    needs_repair: bool = True
    """It may have missed a claim or an order."""
    refused_signals: tuple[str, ...] = ()
    wake_at: datetime | None = None
    """When the last run would next have woken. A wake repairs the stacks, which costs."""

    @property
    def stamps(self) -> dict[str, int]:
        return {slot.task: slot.stamp for stack in self.stacks.values() for slot in stack}


def hear(agent: AgentState, signal: str, payload: signals.Payload) -> AgentState:
    """Any signal but `order`, which `admission` reads."""
    try:
        match signal:
            case "claim":
                return agent.but(claims=(*agent.claims, signals.read(Claim, signal, payload)))
            case "wake":
                return agent.but(needs_repair=True)
    except VagusError as error:
        return agent.but(refused_signals=signals.refused(agent.refused_signals, error))
    return agent


def receive(agent: AgentState, order: Order) -> AgentState:
    if order.id:
        return agent.but(orders=(*agent.orders, Received(order=order)))
    received = Received(order=order, serial=agent.unnamed_orders)
    return agent.but(orders=(*agent.orders, received), unnamed_orders=agent.unnamed_orders + 1)


def after_reset(agent: AgentState) -> AgentState:
    orders = tuple(received.but(reapplied=True) for received in agent.orders)
    return agent.but(orders=orders, needs_repair=True)


def push(agent: AgentState, task: TaskState) -> AgentState:
    claim = status.claim_of(task)
    slot = Slot(task.id, claim.goal, parked=claim.parked)
    return _with(agent, claim.stack, stacks.push(agent.stacks.get(claim.stack, ()), slot))


def take_claims(agent: AgentState) -> tuple[AgentState, list[str], list[str]]:
    """Also gives the children that their tasks no longer claim, and the tasks to wake."""
    ended = [claim.task for claim in agent.claims if claim.ended]
    disowned: list[str] = []
    woken: list[str] = []
    for claim in agent.claims:
        stack = agent.stacks.get(claim.stack, ())
        if not stacks.is_stale(stack, claim):
            disowned += stacks.disowned(stack, claim)
            woken += stacks.must_muster(stack, claim)
            helps = {task: asked for task, asked in agent.helps.items() if task != claim.task}
            agent = agent.but(helps=helps | {claim.task: claim.help} if claim.help else helps)
            agent = _with(agent, claim.stack, stacks.hear(stack, claim))
    woken += [task for stack in agent.stacks.values() for task in stacks.waiting_on(stack, ended)]
    alive = agent.stamps if disowned else {}
    disowned = [task for task in disowned if task in alive]
    return agent.but(claims=()), disowned, list(dict.fromkeys(woken))


def lose_touch(agent: AgentState, tasks: Iterable[str]) -> AgentState:
    """These have no run. One that has ever claimed keeps its place, unless a repair ends it."""
    stamps = agent.stamps
    for task in (task for task in tasks if not stamps.get(task)):
        for name, stack in agent.stacks.items():
            agent = _with(agent, name, stacks.drop(stack, task))
    return agent.but(needs_repair=True)


def silent_owners(agent: AgentState) -> list[str]:
    """Orders that hold up their stacks and have never claimed. Their workflows may be gone."""
    return [
        slot.task
        for stack in agent.stacks.values()
        if (slot := stacks.rightful(stack)) and not slot.stamp
        if not any(slot.task in below.children for below in stack)
    ]


def schedule(agent: AgentState) -> tuple[AgentState, list[Instruction]]:
    scheduled = {name: stacks.schedule(stack) for name, stack in agent.stacks.items()}
    return (
        agent.but(stacks={name: stack for name, (stack, _) in scheduled.items()}),
        [instruction for _, instructions in scheduled.values() for instruction in instructions],
    )


def with_turn_given(agent: AgentState, request: str) -> AgentState:
    for name, stack in agent.stacks.items():
        given = (slot._replace(holds=True) if slot.request == request else slot for slot in stack)
        agent = _with(agent, name, tuple(given))
    return agent


def travelling_light(agent: AgentState) -> AgentState:
    """Without the goals that lie too deep to be shown, so that it fits one payload."""
    return agent.but(
        stacks={
            name: tuple(slot._replace(goal="") for slot in stack[:-GOALS_CARRIED])
            + stack[-GOALS_CARRIED:]
            for name, stack in agent.stacks.items()
        }
    )


def fits_one_payload(agent: AgentState) -> bool:
    return len(travelling_light(agent).model_dump_json()) < MAX_CARRIED_CHARACTERS


def _with(agent: AgentState, name: str, stack: Stack) -> AgentState:
    return agent.but(
        stacks={key: value for key, value in (agent.stacks | {name: stack}).items() if value}
    )
