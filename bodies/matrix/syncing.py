"""The stream of what comes, and the place in it, which moves only once all before it is safe."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from nio import Api

from bodies.matrix.events import MESSAGE, Event, at, text_at
from bodies.matrix.homeserver import NO_TOKEN, Json
from bodies.matrix.markup import quiet
from bodies.matrix.reading import incoming
from bodies.matrix.session import Session
from bodies.matrix.timeline import PAGE, new_events
from vagus.sdk import ClosedError, Incoming, LaterError, Listener, RejectedError, Value, digest

POLL_SECONDS = 30
KEY_SECONDS = 30
"""How long a message waits for its key, which another homeserver may send after it."""
GREETING_SECONDS = 3600
"""What followed an invitation is taken even if it came this long before the first start."""
MAX_INVITATIONS = 200
_NOTHING = {"not_types": ["*"]}
_FILTER = {
    "presence": _NOTHING,
    "account_data": _NOTHING,
    "room": {"timeline": {"limit": PAGE}, "ephemeral": _NOTHING, "account_data": _NOTHING},
}

log = logging.getLogger(__name__)


class Locked(Value):
    """A message whose key has not come."""

    room: str
    event: str
    until: float


class Place(Value):
    began: float
    """The time of the first start."""
    since: str = ""
    invitations: dict[str, str] = {}
    """Who invited the bot, by room. A stranger's is kept, since they may become a guest."""
    locked: tuple[Locked, ...] = ()


class Syncing:
    def __init__(self, session: Session, listener: Listener, started: float) -> None:
        self._session, self._listener = session, listener
        self._name = f"place of {session.user}"
        kept = listener.recall(self._name)
        self._place = Place.model_validate_json(kept) if kept else Place(began=started)
        self._keep(self._place)

    async def run(self) -> None:
        seconds = 0
        while True:
            since, asked = self._place.since or None, time.time()
            request = Api.sync(NO_TOKEN, since, seconds * 1000, _FILTER)
            try:
                sync = await self._session.server.ask(request)
            except RejectedError as error:
                raise LaterError(str(error)) from None
            self._listener.connected(self._session.user)
            await self._take(sync, asked)
            await self._accept_invitations()
            seconds = 3 if self._place.locked else POLL_SECONDS

    def _keep(self, place: Place) -> None:
        self._listener.keep(self._name, place.model_dump_json())
        self._place = place

    async def _take(self, sync: Json, asked: float) -> None:
        if self._session.encryption:
            await self._session.encryption.take_keys(sync)
        joined, left = (at(sync, "rooms", part) or {} for part in ("join", "leave"))
        for room in (*joined, *left):
            if room in left or _has_state(joined[room]):
                self._session.rooms.changed(room)
        locked = [each for each in self._place.locked if not await self._settle(each)]
        for room, updates in joined.items():
            events = await self._events(room, updates.get("timeline", {}), asked)
            later_changes = [event for event in events if event.membership]
            for event in events:
                if event.membership:
                    del later_changes[0]
                elif not await self._hear(room, event, later_changes):
                    until = time.time() + KEY_SECONDS
                    locked.append(Locked(room=room, event=event.event_id, until=until))
        invited = self._invitations_in(sync)
        for room, inviter in invited.items():
            # Their words stay unread, but the owner learns of them, and may admit them.
            if not self._listener.knows(inviter):
                await self._listener.hear(Incoming(id="invitation", chat=room, sender=inviter))
        invitations = {
            room: inviter
            for room, inviter in self._place.invitations.items()
            if room not in joined and room not in left
        } | invited
        place = self._place.but(
            since=sync["next_batch"], invitations=self._bounded(invitations), locked=tuple(locked)
        )
        if place != self._place:
            self._keep(place)

    async def _events(self, room: str, timeline: Json, asked: float) -> list[Event]:
        since = self._place.since

        def is_history(event: Event, before_joining: bool) -> bool:
            # By its age, since the homeserver's clock may differ from ours.
            age = event.unsigned.get("age")
            sent = asked - age / 1000 if isinstance(age, int) else event.origin_server_ts / 1000
            if not since:
                return sent < self._place.began
            return before_joining and sent < self._place.began - GREETING_SECONDS

        try:
            return await new_events(self._session, room, timeline, since, is_history)
        except (ClosedError, RejectedError) as error:
            log.warning("The room %s cannot be read. %s", room, error)
            return []

    async def _hear(self, id: str, event: Event, later_changes: Sequence[Event] = ()) -> bool:
        """False if it has to wait for its key."""
        # One with no content has been deleted.
        if event.sender == self._session.user or not event.content:
            return True
        known = self._listener.knows(event.sender)
        if not (plain := self._session.decrypted(id, event)):
            return not known or bool(event.target("m.replace"))
        try:
            # Whether it is private goes by who was there when it was written.
            room = (await self._session.rooms.lately(id)).before(later_changes)
        except (ClosedError, RejectedError):
            return True
        if message := await incoming(self._session, room, plain, known):
            await self._listener.hear(message)
        return True

    async def _settle(self, locked: Locked) -> bool:
        """True once it has been heard, or its sender has been told that it cannot be."""
        event = await self._session.event(locked.room, locked.event)
        if not event or await self._hear(locked.room, event):
            return True
        if time.time() < locked.until and self._session.encryption:
            return False
        mend = self._session.weakness or "In Element, type /discardsession first."
        words = f"I could not decrypt this message of {event.sender}. Please send it again. {mend}"
        related = {"m.in_reply_to": {"event_id": event.event_id}}
        notice = quiet({"msgtype": "m.notice", "body": words, "m.relates_to": related})
        try:
            # Unencrypted, since encryption with this sender is what has failed.
            with suppress(ClosedError, RejectedError):
                transaction = digest("locked", event.event_id)
                await self._session.send_unencrypted(locked.room, MESSAGE, notice, transaction)
        except LaterError:
            return False
        log.warning("A message of %s could not be decrypted.", event.sender)
        return True

    def _invitations_in(self, sync: Json) -> dict[str, str]:
        return {
            room: text_at(event, "sender")
            for room, invitation in (at(sync, "rooms", "invite") or {}).items()
            for event in at(invitation, "invite_state", "events") or ()
            if at(event, "state_key") == self._session.user
            and at(event, "content", "membership") == "invite"
        }

    def _bounded(self, invitations: dict[str, str]) -> dict[str, str]:
        """Strangers' oldest give way first."""
        ranked = sorted(invitations.items(), key=lambda each: self._listener.knows(each[1]))
        return dict(ranked[-MAX_INVITATIONS:])

    async def _accept_invitations(self) -> None:
        for room, inviter in self._place.invitations.items():
            if not self._listener.knows(inviter):
                continue
            try:
                await self._session.server.ask(Api.join(NO_TOKEN, room))
            except (ClosedError, RejectedError) as error:
                log.warning("The bot cannot join the room of %s. %s", inviter, error)
            except LaterError:
                # One room's server that is down must not hold up the other rooms.
                continue
            others = {id: by for id, by in self._place.invitations.items() if id != room}
            self._keep(self._place.but(invitations=others))


def _has_state(updates: Json) -> bool:
    parts = (at(updates, part, "events") or () for part in ("state", "timeline"))
    return any("state_key" in event for events in parts for event in events)
