"""What the body remembers: where each id's message is, which mail is old, and how far a call got.

It holds no text of any message.
"""

import hashlib
import sqlite3
import string
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from bodies.mail.summaries import Place, Summary
from vagus import VagusError
from vagus.sdk import make_private_folder, one_line

KEPT_SECONDS = 400 * 86_400
SCHEMA = """
CREATE TABLE IF NOT EXISTS messages (
    id TEXT PRIMARY KEY, folder TEXT, validity INTEGER, uid INTEGER, horizon INTEGER,
    fingerprint TEXT, message_id TEXT, size INTEGER, used REAL
);
CREATE INDEX IF NOT EXISTS by_place ON messages (folder, validity, uid);
CREATE TABLE IF NOT EXISTS old (mark TEXT PRIMARY KEY, used REAL);
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, text TEXT, used REAL);
"""


@dataclass(frozen=True)
class Known:
    id: str
    place: Place
    """Where it was last seen."""
    fingerprint: str
    message_id: str
    size: int


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        make_private_folder(path.parent)
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, check_same_thread=False)
        with self._open() as db:
            db.executescript(SCHEMA)
            for table in ("messages", "old", "notes"):
                db.execute(f"DELETE FROM {table} WHERE used < ?", (time.time() - KEPT_SECONDS,))

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def ids(self, summaries: Sequence[Summary]) -> list[str]:
        """A message keeps the id that it was first given."""
        here = "folder = ? AND validity = ? AND uid = ? AND fingerprint = ?"
        ids = []
        with self._open() as db:
            for each in summaries:
                key = (*_columns(each.place), each.fingerprint)
                row = db.execute(f"SELECT id FROM messages WHERE {here}", key).fetchone()
                ids.append(row[0] if row else _new_id(key))
                seen = (*astuple(each.place), each.fingerprint, each.message_id, each.size)
                values = (ids[-1], *seen, time.time())
                db.execute("REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        return ids

    def known(self, id: str) -> Known:
        with self._open() as db:
            query = "SELECT * FROM messages WHERE id = ?"
            row = db.execute(query, (id.strip().lower(),)).fetchone()
        if not row:
            raise VagusError(f"No message has the id {one_line(id, 40)!r}. Use one from a search.")
        return Known(row[0], Place(*row[1:5]), *row[5:8])

    def relocate(self, moves: Iterable[tuple[Known, Place]]) -> None:
        """Any other id of the same message goes along."""
        change = (
            "UPDATE messages SET folder = ?, validity = ?, uid = ?, horizon = ?, used = ? "
            "WHERE id = ? "
            "OR (folder = ? AND validity = ? AND uid = ? AND uid > 0 AND fingerprint = ?)"
        )
        with self._open() as db:
            for known, to in moves:
                was = (known.id, *_columns(known.place), known.fingerprint)
                db.execute(change, (*astuple(to), time.time(), *was))

    def mark_old(self, marks: Iterable[str]) -> None:
        """Mail with such a fingerprint or Message-ID is no news when it turns up in the inbox."""
        with self._open() as db:
            db.executemany("REPLACE INTO old VALUES (?, ?)", ((m, time.time()) for m in marks))

    def is_old(self, summary: Summary) -> bool:
        marks = (summary.fingerprint, summary.message_id)
        with self._open() as db:
            return bool(db.execute("SELECT 1 FROM old WHERE mark IN (?, ?)", marks).fetchone())

    def note(self, key: str, text: str) -> None:
        with self._open() as db:
            db.execute("REPLACE INTO notes VALUES (?, ?, ?)", (key, text, time.time()))

    def noted(self, key: str) -> str:
        with self._open() as db:
            row = db.execute("SELECT text FROM notes WHERE key = ?", (key,)).fetchone()
        return row[0] if row else ""

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise VagusError(
                f"{self._path} cannot be used ({error}). Free some disk space, or if the file is "
                "damaged, delete it."
            ) from None


def _columns(place: Place) -> tuple[str, int, int]:
    return place.folder, place.validity, place.uid


def _new_id(key: tuple[Any, ...]) -> str:
    """Letters only: digits cost a model more, and could be taken for an account's number."""
    hashed = hashlib.sha256(ascii(key).encode()).digest()
    return "m" + "".join(string.ascii_lowercase[byte % 26] for byte in hashed[:10])
