"""What a channel has heard and sent, so that after a kill it does neither twice."""

import sqlite3
import time
from dataclasses import astuple, dataclass

from vagus.sdk.channel.transport import Button
from vagus.sdk.protocol import Message

QUOTE_CHARACTERS = 500


@dataclass(frozen=True)
class Line:
    """One message, from either side, as a later one may quote it."""

    text: str = ""
    artifact: str | None = None


@dataclass(frozen=True)
class ShownDraft:
    """The message that grows into a reply."""

    answers: str
    time: float
    chat: str
    key: str
    text: str
    """As it was first sent, until `message` is known."""
    message: str = ""


class Records:
    def __init__(self, db: sqlite3.Connection, keeps_words: bool) -> None:
        self._db, self._keeps_words = db, keeps_words

    def prune(self, days: float) -> None:
        before = (time.time() - days * 86_400,)
        with self._db:
            for table in ("lines", "tries", "unconfirmed", "drafts", "buttons"):
                self._db.execute(f"DELETE FROM {table} WHERE time < ?", before)

    def recall(self, name: str) -> str:
        row = self._db.execute("SELECT value FROM kept WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def keep(self, name: str, value: str) -> None:
        with self._db:
            self._db.execute("REPLACE INTO kept VALUES (?, ?)", (name, value))

    def is_done(self, key: str) -> bool:
        """Whether the line with this key has been heard, or sent."""
        return self._db.execute("SELECT 1 FROM lines WHERE key = ?", (key,)).fetchone() is not None

    def note_done(
        self, key: str, chat: str, id: str, line: Line, buttons: tuple[Button, ...] = ()
    ) -> None:
        now, text = time.time(), line.text[:QUOTE_CHARACTERS] if self._keeps_words else ""
        with self._db:
            self._db.execute(
                "REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?)",
                (key, now, chat, id, text, line.artifact),
            )
            self._db.execute("DELETE FROM tries WHERE key = ?", (key,))
            self._db.execute(
                "DELETE FROM drafts WHERE chat = ? AND message = ?", (chat, id or None)
            )
            self._db.executemany(
                "REPLACE INTO buttons VALUES (?, ?, ?, ?, ?)",
                [(chat, id, each.symbol, now, each.command) for each in buttons],
            )

    def line(self, chat: str, id: str) -> Line | None:
        query = "SELECT text, artifact FROM lines WHERE contact = ? AND id = ? AND id != ''"
        row = self._db.execute(query, (chat, id)).fetchone()
        return Line(*row) if row else None

    def tried_at(self, key: str) -> float | None:
        """When a send began whose end was never seen."""
        row = self._db.execute("SELECT time FROM tries WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def note_try(self, key: str, asks_in: str | None) -> None:
        """`asks_in` is its chat, for as long as buttons of its may yet be noted."""
        with self._db:
            self._db.execute(
                "INSERT INTO tries VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET asks_in = ?3",
                (key, time.time(), asks_in),
            )

    def is_asking(self, chat: str) -> bool:
        query = "SELECT 1 FROM tries WHERE asks_in = ?"
        return self._db.execute(query, (chat,)).fetchone() is not None

    def forget_asking(self, chat: str) -> None:
        with self._db:
            self._db.execute("UPDATE tries SET asks_in = NULL WHERE asks_in = ?", (chat,))

    def forget_try(self, key: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM tries WHERE key = ?", (key,))

    def note_unconfirmed(self, chat: str, message: Message) -> None:
        row = (message.id, time.time(), chat, message.model_dump_json())
        with self._db:
            self._db.execute("REPLACE INTO unconfirmed VALUES (?, ?, ?, ?)", row)

    def latest_unconfirmed(self, chat: str) -> Message | None:
        query = "SELECT frame FROM unconfirmed WHERE chat = ? ORDER BY time DESC"
        row = self._db.execute(query, (chat,)).fetchone()
        return Message.model_validate_json(row[0]) if row else None

    def forget_unconfirmed(self, id: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM unconfirmed WHERE id = ?", (id,))

    def draft(self, answers: str) -> ShownDraft | None:
        row = self._db.execute("SELECT * FROM drafts WHERE answers = ?", (answers,)).fetchone()
        return ShownDraft(*row) if row else None

    def note_draft(self, draft: ShownDraft) -> None:
        with self._db:
            self._db.execute("REPLACE INTO drafts VALUES (?, ?, ?, ?, ?, ?)", astuple(draft))

    def forget_draft(self, answers: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM drafts WHERE answers = ?", (answers,))

    def command_of(self, chat: str, message: str, symbol: str) -> str:
        """Some clients add the selector of an emoji's coloured form, and some drop it."""
        query = "SELECT symbol, command FROM buttons WHERE chat = ? AND message = ?"
        found = self._db.execute(query, (chat, message))
        commands = {each.rstrip("\ufe0f"): str(command) for each, command in found}
        return commands.get(symbol.rstrip("\ufe0f"), "")

    def forget_buttons(self, chat: str, message: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM buttons WHERE chat = ? AND message = ?", (chat, message))

    def number_for(self, approval: str) -> int:
        """Short enough to type on a phone, and never used for another request."""
        query = "SELECT number FROM approvals WHERE id = ?"
        if not self._db.execute(query, (approval,)).fetchone():
            with self._db:
                self._db.execute("INSERT INTO approvals (id) VALUES (?)", (approval,))
        return int(self._db.execute(query, (approval,)).fetchone()[0])

    def note_shown(self, approval: str) -> None:
        with self._db:
            self._db.execute("UPDATE approvals SET shown = 1 WHERE id = ?", (approval,))

    def approval(self, number: int) -> tuple[str, bool] | None:
        """Its id, and whether the owner has been shown all of it."""
        query = "SELECT id, shown FROM approvals WHERE number = ?"
        row = self._db.execute(query, (number,)).fetchone()
        return (row[0], bool(row[1])) if row else None
