"""Who is the owner, a guest or a stranger, and where each has written."""

import re
import secrets
import sqlite3
import time
import unicodedata
from dataclasses import dataclass
from typing import Literal

from vagus.core.base import digest

MAX_STRANGERS = 200
MAX_NAME = 200
# Of 31 characters that are hard to mistake, these are 59 bits: nobody can guess them.
CODE_CHARACTERS = 12
_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"

Role = Literal["owner", "guest", "stranger"]


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    """As it was at their first message, so that the brain's name for them never changes."""
    role: Role

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


@dataclass(frozen=True)
class Place:
    """Where one person talks with the bot. It has a conversation of its own in the brain."""

    person: str
    chat: str | None
    player: str | None = None
    """The brain's name for them as a guest. In a group the owner has one too."""
    in_group: bool = False


class People:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @property
    def owner(self) -> str | None:
        row = self._db.execute("SELECT id FROM people WHERE role = 'owner'").fetchone()
        return row[0] if row else None

    def get(self, id: str) -> Person | None:
        row = self._db.execute("SELECT id, name, role FROM people WHERE id = ?", (id,)).fetchone()
        return Person(*row) if row else None

    def having(self, role: Role) -> list[Person]:
        """The newest first."""
        query = "SELECT id, name, role FROM people WHERE role = ? ORDER BY time DESC"
        return [Person(*row) for row in self._db.execute(query, (role,))]

    def assign(self, id: str, role: Role) -> Person:
        with self._db:
            if role == "owner":
                self._db.execute("UPDATE people SET role = 'stranger' WHERE role = 'owner'")
            self._db.execute(
                "INSERT INTO people VALUES (?1, ?2, '', ?3) ON CONFLICT DO UPDATE SET role = ?3",
                (id, time.time(), role),
            )
        person = self.get(id)
        assert person
        return person

    def meet(self, id: str, name: str) -> Person:
        """Someone new is a stranger. Of those, only the latest are remembered."""
        person = Person(id, plain(name), "stranger")
        with self._db:
            self._db.execute(
                "INSERT INTO people VALUES (?, ?, ?, 'stranger')", (id, time.time(), person.name)
            )
            self._db.execute(
                "DELETE FROM people WHERE id IN (SELECT id FROM people WHERE role = 'stranger' "
                "ORDER BY time DESC LIMIT -1 OFFSET ?)",
                (MAX_STRANGERS,),
            )
        return person

    def strangers_today(self) -> int:
        query = "SELECT count(*) FROM people WHERE role = 'stranger' AND time > ?"
        return int(self._db.execute(query, (time.time() - 86_400,)).fetchone()[0])

    def enter(self, person: Person, chat: str, in_group: bool) -> Place:
        """They have written there."""
        player = None if person.role == "owner" else short(str(person))
        if in_group:
            who = f"your owner ({person.id})" if person.role == "owner" else person
            player = short(f"{who}, in the group chat {chat}")
        with self._db:
            self._db.execute(
                "REPLACE INTO places VALUES (?, ?, ?, ?, ?)",
                (player or "", chat, time.time(), person.id, in_group),
            )
        return Place(person.id, chat, player, in_group)

    def place_of(self, player: str | None, chat: str | None = None) -> Place | None:
        """For the brain's words. What is not for a guest is the owner's, whichever chat it names.

        None if there is no owner yet, or no such guest any more."""
        query = "SELECT person, chat, in_group FROM places WHERE player = ? ORDER BY time DESC"
        found = [
            Place(person, there, player, bool(in_group))
            for person, there, in_group in self._db.execute(query, (player or "",))
            if player or person == self.owner
        ]
        named = (each for each in found if each.chat and short(each.chat) == chat)
        place = next(named, found[0] if found else Place(player or self.owner or "", None, player))
        person = self.get(place.person)
        return place if person and person.role != "stranger" else None


def plain(name: str) -> str:
    """Anyone can choose their name, and the owner and the model will read it."""
    return " ".join(re.findall(r"\w+", name))[:30].strip()


def short(name: str) -> str:
    """Within what the brain takes for a chat or a player."""
    return name if len(name) <= MAX_NAME else f"{name[:100]} {digest(name)}"


def new_code() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(CODE_CHARACTERS))


def holds_code(text: str, code: str) -> bool:
    """However a phone's keyboard has cased or spaced it."""
    return code in re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", text)).upper()
