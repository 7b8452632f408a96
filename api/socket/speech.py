"""What is said at a body: chat, orders, answers to approvals, and events."""

from api import chat_commands
from vagus.brain import Brain
from vagus.core.chat import Place, Words
from vagus.core.events import Event
from vagus.devices.roles import order_from, speaker
from vagus.devices.store import PairedBody
from vagus.errors import VagusError
from vagus.mind import agents
from vagus.sdk.protocol import Ack, Emit, PlaceOrder, RelayAnswer, Say
from vagus.store.tables import now
from vagus.tasks import approvals
from vagus.tasks import service as tasks
from vagus.triggers import events

Speech = Say | PlaceOrder | RelayAnswer | Emit


async def hear(brain: Brain, body: PairedBody, frame: Speech) -> Ack:
    """Acknowledged only once it is stored, or refused for good."""
    try:
        if isinstance(frame, RelayAnswer):
            if body.role != "owner":
                raise VagusError("Only a body paired with --role owner may answer approvals.")
            await approvals.answer(brain, frame.answer)
            return Ack(id=frame.id)
        if isinstance(frame, Emit):
            await events.take(brain, _event(body, frame))
            return Ack(id=frame.id)
        if isinstance(frame, Say):
            await _chat(brain, body, frame)
            return Ack(id=frame.id)
        order = order_from(body.name, body.role, frame.id, frame.order)
        accepted = await tasks.give_order(brain, order)
    except VagusError as error:
        return Ack(id=frame.id, error=str(error))
    return Ack(id=frame.id, task=accepted.id)


def _event(body: PairedBody, frame: Emit) -> Event:
    received = now()
    time = min(frame.time or received, received)
    return Event(
        source=body.name,
        id=frame.id,
        name=frame.name,
        data=frame.data,
        time=time,
        received=received,
    )


async def _chat(brain: Brain, body: PairedBody, said: Say) -> None:
    place = Place(
        agent=await agents.agent_at(brain, body.name),
        body=body.name,
        chat=said.chat,
        player=speaker(body.name, body.role, said.player),
    )
    words = Words(text=said.text, id=said.id, artifacts=said.artifacts)
    await chat_commands.hear(brain, await brain.store.conversations.current(place), words)
