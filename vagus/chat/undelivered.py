"""A message that one body cannot deliver is offered to the owner somewhere else."""

from dataclasses import dataclass

from vagus.chat.service import ChatService
from vagus.core.chat import ChatMessage, Place
from vagus.devices.bus import Bus
from vagus.devices.store import PairedBody
from vagus.sdk.protocol import Message, Undelivered
from vagus.store.store import Store

OFFERED = "offered-"
HELD_FOR_A_GUEST = 10


@dataclass(frozen=True)
class Redelivery:
    store: Store
    bus: Bus
    chats: ChatService

    async def take(self, body: PairedBody, report: Undelivered) -> None:
        message = await self.store.outbox.unmarked(body.name, report.id)
        if message is None:
            return
        # Every body of the owner's is asked for an approval as it is.
        is_owners = body.role == "owner" and message.player is None and message.approval is None
        if is_owners and not message.id.startswith(OFFERED):
            text = f"Not delivered on {body.display_name} yet: {report.reason}\n\n{message.text}"
            await self._offer(body.name, message.but(id=OFFERED + message.id, text=text, chat=None))
        await self.store.outbox.mark_undelivered(body.name, report.id, report.reason)
        if message.player is not None:
            theirs = [
                m for m in await self.store.outbox.held(body.name) if m.player == message.player
            ]
            for stale in theirs[:-HELD_FOR_A_GUEST]:
                await self.store.outbox.acknowledge(body.name, stale.id)

    async def _offer(self, failed: str, message: Message) -> None:
        """At the owner's last used body that is online, or else in the web app and the terminal."""
        others = [
            b for b in await self.store.bodies.all() if b.role == "owner" and b.name != failed
        ]
        online = await self.bus.online([body.name for body in others])
        others.sort(key=lambda body: -body.last_used.timestamp() if body.last_used else 0)
        if body := next((body.name for body in others if body.name in online), None):
            await self.chats.tell(body, message)
        else:
            chat = await self.store.conversations.current(Place())
            notice = ChatMessage(
                id=message.id, conversation=chat.id, kind="notice", text=message.text
            )
            await self.chats.post(chat.place, notice)
