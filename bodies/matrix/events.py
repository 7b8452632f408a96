"""A room's event. Anyone can put anything in its content, so each part is read by its type."""

import re
from typing import Any

from bodies.matrix.homeserver import Json
from vagus.sdk import Value, whole_characters

MESSAGE, ENCRYPTED, REACTION = "m.room.message", "m.room.encrypted", "m.reaction"
STICKER, MEMBER = "m.sticker", "m.room.member"


def text_at(data: Any, *path: str) -> str:
    return whole_characters(found) if isinstance(found := at(data, *path), str) else ""


def at(data: Any, *path: str) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _id_at(data: Any, *path: str) -> str:
    """It becomes part of an address and of a chat's id."""
    return found if re.fullmatch(r"\$[!-~]{1,254}", found := text_at(data, *path)) else ""


class Event(Value):
    type: str
    sender: str
    event_id: str = ""
    origin_server_ts: int = 0
    state_key: str | None = None
    content: Json = {}
    unsigned: Json = {}

    @property
    def membership(self) -> str:
        is_change = self.type == MEMBER and self.state_key is not None
        return text_at(self.content, "membership") if is_change else ""

    @property
    def earlier_membership(self) -> str:
        return text_at(self.unsigned, "prev_content", "membership")

    def target(self, relation: str) -> str:
        """The event that it edits, reacts to or continues, if it has this relation."""
        related = self.content.get("m.relates_to")
        return _id_at(related, "event_id") if at(related, "rel_type") == relation else ""

    @property
    def replies_to(self) -> str:
        related = self.content.get("m.relates_to")
        found = _id_at(related, "m.in_reply_to", "event_id")
        # In a thread, each message names the one before it, for apps that show no threads.
        is_mere_order = at(related, "is_falling_back") and found != self.target("m.thread")
        return "" if is_mere_order else found


def chat_of(room: str, event: Event) -> str:
    """A thread is a chat of its own, so that its answers go into it."""
    return f"{room} {event.target('m.thread')}".strip()


def place_of(chat: str) -> tuple[str, str]:
    """The room, and the thread or ""."""
    room, _, thread = chat.partition(" ")
    return room, thread
