"""What a signal may do when it comes without proof, since any program can reach Temporal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from vagus.core import agent as agents
from vagus.core import signals
from vagus.core.agent import AgentState
from vagus.core.chat import ChatState
from vagus.core.orders import Answer, Decision, Order, Provenance
from vagus.core.signals import Payload
from vagus.core.task import TaskState
from vagus.errors import VagusError

# They bring no words and grant nothing.
NEED_NO_PROOF = ("pause", "resume", "cancel", "wake", "stop", "archive", "settings_changed")
GRANTS = ("allow", "budget", "origin", "body", "player", "chat", "continues")
# A task with the id of a chat or a contemplation would share its files, effects and spending.
_OTHER_FAMILIES = ("chat-", "reflection-", "own-")
HOW_TO_PROVE = "Send it with `vagus temporal`, or from the Web UI that the app links to."

State = TypeVar("State", TaskState, ChatState, AgentState)
Rule = Callable[[State, str, Payload], State]


@dataclass(frozen=True)
class Proof:
    """The signal is the owner's, or Vagus's own. No JSON decodes to this."""

    id: str = ""
    """Tells a copy of the signal from a new one. Empty where a repeat changes nothing."""


def split(arguments: Payload) -> tuple[Payload, Proof | None]:
    if arguments and isinstance(proof := arguments[-1], Proof):
        return arguments[:-1], proof
    return arguments, None


def admit(
    state: State, rule: Rule[State], signal: str, payload: Payload, proof: Proof | None
) -> State:
    """`rule` is what the signal does when it is proven."""
    if signal in NEED_NO_PROOF:
        return rule(state, signal, payload)
    if isinstance(state, ChatState):
        return rule(state, signal, payload) if proof else state
    try:
        if isinstance(state, TaskState):
            return _to_task(state, rule, signal, payload, proof)
        if signal == "order":
            return _take_order(state, signals.read(Order, signal, payload), proof)
        return rule(state, signal, payload) if proof else _ignored(state, f"The signal '{signal}'")
    except VagusError as error:
        return state.but(refused_signals=signals.refused(state.refused_signals, error))


def _take_order(agent: AgentState, order: Order, proof: Proof | None) -> AgentState:
    if proof:
        # With an id, a copy of the signal is a repeat.
        return agents.receive(agent, order.but(id=order.id or proof.id[:8] or None))
    if (order.id or "").startswith(_OTHER_FAMILIES):
        return _ignored(agent, f"The order {order.id}, whose id could be that of other work,")
    confined = Order(
        text=order.text,
        id=order.id,
        steps=order.steps,
        stack=order.stack,
        after=order.after,
        folder=None if order.body else order.folder,
        origin=Provenance(confined=True),
    )
    if claimed := [f"`{name}`" for name in GRANTS if getattr(order, name)]:
        agent = _ignored(agent, f"An order runs without its {', '.join(claimed)}, which")
    return agents.receive(agent, confined)


def _to_task(
    task: TaskState, rule: Rule[TaskState], signal: str, payload: Payload, proof: Proof | None
) -> TaskState:
    if proof and proof.id:
        if proof.id in task.proofs_used:
            return task
        task = task.but(proofs_used=(*task.proofs_used, proof.id))
    heard = rule(task, signal, payload)
    if proof:
        return heard
    match signal:
        case "approval" if signals.read(Answer, signal, payload).answer == "deny":
            has_words = bool(signals.read(Answer, signal, payload).reason)
        case "decision":
            decision = signals.read(Decision, signal, payload)
            has_words = bool(decision.steps or decision.goal or decision.guidance)
        case "correct" | "reply":
            has_words = True
        case "retry" if heard.scope == task.scope:
            has_words = False
        case "retry":
            return _ignored(task, "A `retry` that allows more spending")
        case _:
            return _ignored(task, f"The signal '{signal}'")
    took_effect = heard.but(refused_signals=task.refused_signals) != task
    return heard.confine() if has_words and took_effect else heard


Refusing = TypeVar("Refusing", TaskState, AgentState)


def _ignored(state: Refusing, what: str) -> Refusing:
    refusal = f"{what} came without proof of the owner's token, and was ignored. {HOW_TO_PROVE}"
    return state.but(refused_signals=(*state.refused_signals, refusal)[-signals.REFUSALS_KEPT :])
