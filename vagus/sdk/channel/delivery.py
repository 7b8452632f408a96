"""Whom each of the brain's messages is for, and those that have to wait."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

from vagus.core.base import digest, one_line
from vagus.errors import UndeliverableError, VagusError
from vagus.sdk.channel.errors import ClosedError, LaterError
from vagus.sdk.channel.health import Health
from vagus.sdk.channel.people import People, Place
from vagus.sdk.channel.replies import Replies
from vagus.sdk.protocol import Draft, Message

# The brain offers a message every ten seconds. These are how long one that failed sits that out.
OUTAGE_SECONDS = 5.0
REJECTED_SECONDS = 900.0
# One that it has not offered for this long may have been withdrawn.
WITHDRAWN_SECONDS = 30.0

log = logging.getLogger(__name__)


@dataclass
class _Waiting:
    message: Message
    player: str | None
    error: VagusError
    paused_until: float
    offered: float


@dataclass
class Delivery:
    title: str
    people: People
    replies: Replies
    health: Health
    _waiting: dict[str, _Waiting] = field(default_factory=dict)

    def draft(self, draft: Draft) -> None:
        if place := self.people.place_of(draft.player, draft.chat):
            # Its text would overtake the messages that wait.
            self.replies.draft(place, draft.but(text="") if self._ahead_of(place) else draft)

    async def deliver(self, message: Message) -> None:
        player = None if message.approval else message.player
        if not (place := self.people.place_of(player, message.chat)):
            if not player:
                raise UndeliverableError(f"Nobody has sent the bot its code in {self.title} yet.")
            log.warning("%r is no guest, so a message was dropped.", one_line(player))
            return
        if waiting := self._waiting.get(message.id):
            waiting.offered = time.monotonic()
            if waiting.offered < waiting.paused_until:
                raise UndeliverableError(str(waiting.error))
        else:
            await self._catch_up(place)
        await self._send(place, message)

    async def _catch_up(self, place: Place) -> None:
        """Earlier messages go first, if they now can. Their next offer finds them sent."""
        with suppress(UndeliverableError):
            for message in self._ahead_of(place):
                await self._send(self.people.place_of(place.player, message.chat) or place, message)

    def _ahead_of(self, place: Place) -> list[Message]:
        since = time.monotonic() - WITHDRAWN_SECONDS
        self._waiting = {id: each for id, each in self._waiting.items() if each.offered > since}
        return [
            each.message
            for each in self._waiting.values()
            if each.player == place.player and isinstance(each.error, LaterError)
        ]

    async def _send(self, place: Place, message: Message) -> None:
        try:
            await self.replies.send(place, message, digest("message", message.id))
        except VagusError as error:
            if not place.player:
                self.health.report("sending", f"A message waits: {error}")
            now, earlier = time.monotonic(), self._waiting.get(message.id)
            offered = earlier.offered if earlier else now
            until = now + _pause_after(error)
            self._waiting[message.id] = _Waiting(message, place.player, error, until, offered)
            raise UndeliverableError(str(error)) from None
        self._waiting.pop(message.id, None)
        if not place.player:
            self.health.report("sending")


def _pause_after(error: VagusError) -> float:
    if not isinstance(error, LaterError):
        return REJECTED_SECONDS
    # The sender keeps those pauses, and ends them as soon as it can.
    return 0 if isinstance(error, ClosedError) or error.seconds else OUTAGE_SECONDS
