"""A message that one body cannot deliver is offered to the owner somewhere else."""

from vagus.brain import Brain
from vagus.chat import service as conversations
from vagus.core.chat import ChatMessage, Place
from vagus.devices.store import PairedBody
from vagus.sdk.protocol import Message, Undelivered

OFFERED = "offered-"
HELD_FOR_A_GUEST = 10


async def take(brain: Brain, body: PairedBody, report: Undelivered) -> None:
    message = await brain.store.outbox.unmarked(body.name, report.id)
    if message is None:
        return
    # Every body of the owner's is asked for an approval as it is.
    is_owners = body.role == "owner" and message.player is None and message.approval is None
    if is_owners and not message.id.startswith(OFFERED):
        text = f"Not delivered on {body.display_name} yet: {report.reason}\n\n{message.text}"
        await _offer(brain, body.name, message.but(id=OFFERED + message.id, text=text, chat=None))
    await brain.store.outbox.mark_undelivered(body.name, report.id, report.reason)
    if message.player is not None:
        theirs = [m for m in await brain.store.outbox.held(body.name) if m.player == message.player]
        for stale in theirs[:-HELD_FOR_A_GUEST]:
            await brain.store.outbox.acknowledge(body.name, stale.id)


async def _offer(brain: Brain, failed: str, message: Message) -> None:
    """At the owner's last used body that is online, or else in the web app and the terminal."""
    others = [b for b in await brain.store.bodies.all() if b.role == "owner" and b.name != failed]
    online = await brain.bus.online([body.name for body in others])
    others.sort(key=lambda body: -body.last_used.timestamp() if body.last_used else 0)
    if body := next((body.name for body in others if body.name in online), None):
        await conversations.tell(brain, body, message)
    else:
        chat = await brain.store.conversations.current(Place())
        notice = ChatMessage(id=message.id, conversation=chat.id, kind="notice", text=message.text)
        await conversations.post(brain, chat.place, notice)
