"""What the body keeps on disk: its login, its place in the stream, and what has been said."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from vagus import VagusError
from vagus.sdk import make_private_folder

QUOTE_CHARACTERS = 500

_SCHEMA = """
CREATE TABLE IF NOT EXISTS login (bot TEXT, owner TEXT, base_url TEXT, token TEXT, cursor TEXT);
CREATE TABLE IF NOT EXISTS contacts (id TEXT PRIMARY KEY, context TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS lines (
    key TEXT PRIMARY KEY, time REAL, contact TEXT, id TEXT, text TEXT, artifact TEXT
);
CREATE INDEX IF NOT EXISTS lines_by_time ON lines (time);
CREATE INDEX IF NOT EXISTS lines_by_id ON lines (id);
CREATE TABLE IF NOT EXISTS approvals (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, shown INTEGER DEFAULT 0
);
"""


@dataclass(frozen=True)
class Login:
    bot: str
    owner: str
    base_url: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class Line:
    """One message in WeChat, from either side, as a later one may quote it."""

    text: str = ""
    artifact: str | None = None


class Records:
    """Each write has reached the disk when it returns."""

    def __init__(self, db: sqlite3.Connection, retention_days: int) -> None:
        self._db = db
        self._retention = retention_days * 86_400
        db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")

    def login(self) -> Login | None:
        row = self._db.execute("SELECT bot, owner, base_url, token FROM login").fetchone()
        return Login(*row) if row else None

    def save_login(self, login: Login) -> None:
        earlier = self.login()
        is_same_bot = earlier is not None and earlier.bot == login.bot
        cursor = self.cursor() if is_same_bot else ""
        with self._db:
            self._db.execute("DELETE FROM login")
            self._db.execute("INSERT INTO login VALUES (?, ?, ?, ?, ?)", (*astuple(login), cursor))
            if not is_same_bot:
                self._db.execute("UPDATE contacts SET context = ''")

    @property
    def owner(self) -> str:
        return str(self._db.execute("SELECT owner FROM login").fetchone()[0])

    def cursor(self) -> str:
        return str(self._db.execute("SELECT cursor FROM login").fetchone()[0])

    def save_cursor(self, cursor: str) -> None:
        with self._db:
            self._db.execute("UPDATE login SET cursor = ?", (cursor,))
            self._db.execute("DELETE FROM lines WHERE time < ?", (time.time() - self._retention,))

    def context(self, contact: str) -> str | None:
        """The token that their latest message brought, or None if they have never written."""
        row = self._db.execute("SELECT context FROM contacts WHERE id = ?", (contact,)).fetchone()
        return row[0] if row else None

    def meet(self, contact: str, context: str) -> None:
        latest = context or self.context(contact) or ""
        with self._db:
            self._db.execute("REPLACE INTO contacts VALUES (?, ?)", (contact, latest))

    def has_guests(self) -> bool:
        others = self._db.execute("SELECT 1 FROM contacts WHERE id != ?", (self.owner,))
        return others.fetchone() is not None

    def is_done(self, key: str) -> bool:
        """Whether the line with this key has been heard, or sent."""
        return self._db.execute("SELECT 1 FROM lines WHERE key = ?", (key,)).fetchone() is not None

    def note_done(self, key: str, contact: str, id: str, line: Line) -> None:
        row = (key, time.time(), contact, id, line.text[:QUOTE_CHARACTERS], line.artifact)
        with self._db:
            self._db.execute("REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?)", row)

    def line(self, contact: str, id: str) -> Line | None:
        query = "SELECT text, artifact FROM lines WHERE contact = ? AND id = ? AND id != ''"
        row = self._db.execute(query, (contact, id)).fetchone()
        return Line(*row) if row else None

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


@contextmanager
def open_records(folder: Path, retention_days: int) -> Iterator[Records]:
    path, lock = folder / "wechat.db", FileLock(folder / "wechat.lock")
    try:
        make_private_folder(folder)
        lock.acquire(blocking=False)
        path.touch(mode=0o600)
    except Timeout:
        raise VagusError(
            f"The body {folder.name} is already running. Stop it, or give this one another --name."
        ) from None
    except OSError as error:
        raise VagusError(f"{path} cannot be written ({error.strerror}). Fix that.") from None
    try:
        with closing(sqlite3.connect(path)) as db:
            yield Records(db, retention_days)
    except sqlite3.Error as error:
        raise VagusError(
            f"{path} cannot be used ({error}). Check that disk, or delete the file to log in anew."
        ) from None
    finally:
        lock.release()
