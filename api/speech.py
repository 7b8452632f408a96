"""What a person says at a body: chat, orders, and answers to approvals."""

from api import chat_commands
from vagus.body.protocol import Ack, PlaceOrder, RelayAnswer, Say
from vagus.domain.chat import Place, Words
from vagus.domain.speech import order_from, speaker
from vagus.errors import VagusError
from vagus.services import agents, approvals, tasks
from vagus.services.brain import Brain
from vagus.store.bodies import PairedBody

Speech = Say | PlaceOrder | RelayAnswer


async def hear(brain: Brain, body: PairedBody, frame: Speech) -> Ack:
    """Acknowledged only once it is stored, or refused for good."""
    try:
        if isinstance(frame, RelayAnswer):
            if body.role != "owner":
                raise VagusError("Only a body paired with --role owner may answer approvals.")
            await approvals.answer(brain, frame.answer)
            return Ack(id=frame.id)
        if isinstance(frame, Say):
            await _chat(brain, body, frame)
            return Ack(id=frame.id)
        order = order_from(body.name, body.role, frame.id, frame.order)
        accepted = await tasks.give_order(brain, order)
    except VagusError as error:
        return Ack(id=frame.id, error=str(error))
    return Ack(id=frame.id, task=accepted.id)


async def _chat(brain: Brain, body: PairedBody, said: Say) -> None:
    place = Place(
        agent=await agents.agent_at(brain, body.name),
        body=body.name,
        chat=said.chat,
        player=speaker(body.name, body.role, said.player),
    )
    words = Words(text=said.text, id=said.id, artifacts=said.artifacts)
    await chat_commands.hear(brain, await brain.store.conversations.current(place), words)
