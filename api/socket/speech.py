"""What is said at a body: chat, orders, answers to approvals, and events."""

from dataclasses import dataclass

from api.chat.commands import ChatCommands
from vagus.core.chat import Place, Words
from vagus.core.events import Event
from vagus.devices.roles import order_from, speaker
from vagus.devices.store import PairedBody
from vagus.errors import VagusError
from vagus.mind.agents import Agents
from vagus.sdk.protocol import Ack, Emit, PlaceOrder, RelayAnswer, Say
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.approvals import Approvals
from vagus.tasks.service import TaskService
from vagus.triggers.events import EventService

Speech = Say | PlaceOrder | RelayAnswer | Emit


@dataclass(frozen=True)
class Hearing:
    store: Store
    agents: Agents
    tasks: TaskService
    events: EventService
    approvals: Approvals
    commands: ChatCommands

    async def hear(self, body: PairedBody, frame: Speech) -> Ack:
        """Acknowledged only once it is stored, or refused for good."""
        try:
            if isinstance(frame, RelayAnswer):
                if body.role != "owner":
                    raise VagusError("Only a body paired with --role owner may answer approvals.")
                # First, so that what the approved work reports comes here.
                await self.store.bodies.mark_used(body.name)
                await self.approvals.answer(frame.answer)
                return Ack(id=frame.id)
            if isinstance(frame, Emit):
                await self.events.take(_event(body, frame))
                return Ack(id=frame.id)
            if isinstance(frame, Say):
                await self._chat(body, frame)
                return Ack(id=frame.id)
            order = order_from(body.name, body.role, frame.id, frame.order)
            accepted = await self.tasks.give_order(order)
        except VagusError as error:
            return Ack(id=frame.id, error=str(error))
        return Ack(id=frame.id, task=accepted.id)

    async def _chat(self, body: PairedBody, said: Say) -> None:
        place = Place(
            agent=await self.agents.agent_at(body.name),
            body=body.name,
            chat=said.chat,
            player=speaker(body.name, body.role, said.player),
        )
        # Other words count when their turn opens, which a command does not have.
        if place.player is None and said.text.startswith("/"):
            await self.store.bodies.mark_used(body.name)
        words = Words(text=said.text, id=said.id, artifacts=said.artifacts, quoted=said.quoted)
        await self.commands.hear(await self.store.conversations.current(place), words)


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
