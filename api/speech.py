"""What a person says at a body: orders, and answers to approvals."""

from vagus.body.protocol import Ack, PlaceOrder, RelayAnswer, Say
from vagus.domain.base import parse
from vagus.domain.orders import Order
from vagus.domain.speech import order_from
from vagus.errors import VagusError
from vagus.services import approvals, tasks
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
            said = frame.model_dump(include={"text", "chat", "player"}) | {"body": body.name}
            order = parse(Order, said, "The message")
        else:
            order = frame.order
        accepted = await tasks.give_order(brain, order_from(body.name, body.role, frame.id, order))
    except VagusError as error:
        return Ack(id=frame.id, error=str(error))
    return Ack(id=frame.id, task=accepted.id)
