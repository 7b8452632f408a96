"""Who can read a room, and the finding or making of one that only one person can."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from nio import Api, EnableEncryptionBuilder, RoomPreset

from bodies.matrix.events import Event, at, text_at
from bodies.matrix.homeserver import NO_TOKEN
from bodies.matrix.signing_in import Account
from vagus.sdk import ClosedError, RejectedError

_PRESENT = ("join", "invite")
_HISTORY = "m.room.history_visibility"


@dataclass(frozen=True)
class Room:
    id: str
    names: dict[str, str]
    """Of those who have joined or are invited, by their ids."""
    joined: frozenset[str]
    former: frozenset[str]
    """Those who have left, or never came in."""
    is_open: bool
    """People besides its members can read it, or can let themselves in."""
    is_encrypted: bool

    def is_only_for(self, *people: str) -> bool:
        return not self.is_open and self.names.keys() == set(people)

    def before(self, changes: Sequence[Event]) -> "Room":
        """With the members that it had before these changes of membership."""
        names = dict(self.names)
        for change in reversed(changes):
            if change.earlier_membership in _PRESENT:
                names.setdefault(change.state_key or "", "")
            else:
                names.pop(change.state_key or "", None)
        return replace(self, names=names)


def _room(id: str, state: list[Event]) -> Room:
    members = {e.state_key: e for e in state if e.state_key and e.membership in _PRESENT}
    settings = {e.type: e.content for e in state if e.state_key == ""}
    join_rule = text_at(settings, "m.room.join_rules", "join_rule")
    return Room(
        id,
        {user: text_at(event.content, "displayname") for user, event in members.items()},
        frozenset(user for user, event in members.items() if event.membership == "join"),
        frozenset(e.state_key for e in state if e.state_key and e.membership in ("leave", "ban")),
        is_open=join_rule not in ("", "invite", "knock", "private")
        or text_at(settings, _HISTORY, "history_visibility") == "world_readable"
        or any(e.type == "m.room.third_party_invite" and e.content for e in state),
        is_encrypted="m.room.encryption" in settings,
    )


class Rooms:
    def __init__(self, account: Account) -> None:
        self._server, self._bot = account.server, account.user
        self._known: dict[str, Room] = {}
        self._direct: dict[str, str] = {}
        self._finding = asyncio.Lock()

    async def now(self, id: str) -> Room:
        """As the homeserver has it at this moment. Whatever is sent goes by this."""
        state = await self._server.ask(Api.room_get_state(NO_TOKEN, id))
        return _room(id, [Event.model_validate(event) for event in state])

    async def lately(self, id: str) -> Room:
        """For the sync alone, which says when a room has `changed`."""
        if id not in self._known:
            self._known[id] = await self.now(id)
        return self._known[id]

    def changed(self, id: str) -> None:
        self._known.pop(id, None)

    async def direct(self, person: str, known: str) -> str:
        async with self._finding:
            for id in (known, self._direct.get(person)):
                if id and await self._if_private(id, person):
                    return id
            self._direct[person] = await self._find(person) or await self._make(person)
            return self._direct[person]

    async def _if_private(self, id: str, person: str) -> Room | None:
        with suppress(ClosedError, RejectedError):
            if (room := await self.now(id)).is_only_for(self._bot, person):
                return room
        return None

    async def _find(self, person: str) -> str | None:
        ids = (await self._server.ask(Api.joined_rooms(NO_TOKEN)))["joined_rooms"]
        rooms = [room for id in sorted(ids) if (room := await self._if_private(id, person))]
        # One that was a group may become one again, and show its history to whoever comes.
        rooms = [room for room in rooms if not room.former]
        best = max(rooms, key=lambda room: (person in room.joined, room.is_encrypted), default=None)
        return best.id if best else None

    async def _make(self, person: str) -> str:
        """Encrypted if they have an app that can read that, as Element decides it."""
        devices = await self._server.ask(Api.keys_query(NO_TOKEN, [person]))
        # Whoever is invited later is shown nothing from before.
        state = [{"type": _HISTORY, "content": {"history_visibility": "invited"}}]
        if at(devices, "device_keys", person):
            state.append(EnableEncryptionBuilder().as_dict())
        request = Api.room_create(
            NO_TOKEN,
            is_direct=True,
            preset=RoomPreset.trusted_private_chat,
            invite=[person],
            initial_state=state,
        )
        try:
            return str((await self._server.ask(request))["room_id"])
        except (ClosedError, RejectedError):
            raise ClosedError(
                f"The bot may not invite {person}. Start a direct chat with {self._bot}."
            ) from None
