"""A body's record on disk of what it has done and said. One process holds it at a time."""

import asyncio
import shutil
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from vagus.core.base import digest
from vagus.disk import disk_full, wait_for_room
from vagus.errors import VagusError
from vagus.sdk.private import make_private_folder
from vagus.sdk.protocol import Result

# Long enough for a process that was replaced or told to stop to finish leaving.
LOCK_WAIT_SECONDS = 6.0
FRAMES_AT_ONCE = 200

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA journal_size_limit = 4194304;
CREATE TABLE IF NOT EXISTS calls (
    id TEXT PRIMARY KEY, time REAL NOT NULL, digest TEXT NOT NULL, tool TEXT NOT NULL,
    undone_by TEXT, undo_data TEXT, result TEXT
);
CREATE TABLE IF NOT EXISTS outbox (id TEXT PRIMARY KEY, time REAL NOT NULL, frame TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS heard (id TEXT PRIMARY KEY, time REAL NOT NULL);
"""


@dataclass(frozen=True)
class JournalEntry:
    """A call or an undo. With no result, it was started and its end was never seen."""

    id: str
    digest: str
    tool: str
    result: Result | None = None
    undo_data: str | None = None
    undone_by: str | None = None


class Journal:
    """Each write has reached the disk when it returns. None awaits, so none is cut in two."""

    def __init__(self, folder: Path, lock: FileLock) -> None:
        self.folder = folder
        self._lock = lock
        self._db = sqlite3.connect(folder / "journal.db")
        self._db.executescript(_SCHEMA)

    @classmethod
    async def open(cls, folder: Path) -> Self:
        lock = FileLock(folder / "journal.lock")
        try:
            make_private_folder(folder)
            await _acquire(lock, folder)
            return cls(folder, lock)
        except (OSError, sqlite3.Error) as error:
            lock.release()
            if disk_full(folder):
                await wait_for_room(folder)
                return await cls.open(folder)
            raise VagusError(
                f"The journal in {folder} cannot be opened ({error}). "
                "Fix that, or set VAGUS_HOME to another folder."
            ) from None

    def close(self) -> None:
        self._db.close()
        self._lock.release()

    def find(self, id: str) -> JournalEntry | None:
        row = self._db.execute(
            "SELECT digest, tool, result, undo_data, undone_by FROM calls WHERE id = ?", (id,)
        ).fetchone()
        if row is None:
            return None
        fingerprint, tool, result, undo_data, undone_by = row
        stored = None if result is None else Result.model_validate_json(result)
        return JournalEntry(id, fingerprint, tool, stored, undo_data, undone_by)

    def write(self, entry: JournalEntry, undoes: str | None = None) -> None:
        result = entry.result and entry.result.model_dump_json()
        with self._db:
            self._db.execute(
                "REPLACE INTO calls (id, time, digest, tool, undo_data, result) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (entry.id, time.time(), entry.digest, entry.tool, entry.undo_data, result),
            )
            if undoes is not None:
                self._db.execute("UPDATE calls SET undone_by = ? WHERE id = ?", (entry.id, undoes))

    def undo_folder(self, id: str) -> Path:
        return self.folder / "undo" / digest(id)

    def keep_frame(self, id: str, frame: str) -> None:
        with self._db:
            self._db.execute(
                "INSERT OR IGNORE INTO outbox VALUES (?, ?, ?)", (id, time.time(), frame)
            )

    def forget_frame(self, id: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM outbox WHERE id = ?", (id,))

    def kept_frames(self) -> list[tuple[str, str]]:
        """The oldest only, or a backlog of events would come faster than the brain takes them."""
        query = "SELECT id, frame FROM outbox ORDER BY rowid LIMIT ?"
        return self._db.execute(query, (FRAMES_AT_ONCE,)).fetchall()

    def has_heard(self, id: str) -> bool:
        return self._db.execute("SELECT 1 FROM heard WHERE id = ?", (id,)).fetchone() is not None

    def note_heard(self, id: str) -> None:
        with self._db:
            self._db.execute("REPLACE INTO heard VALUES (?, ?)", (id, time.time()))

    async def prune(self, days: float) -> None:
        before = (time.time() - days * 86_400,)
        # Folders go first: a crash in between leaves their entries, which are pruned next time.
        for (id,) in self._db.execute("SELECT id FROM calls WHERE time < ?", before).fetchall():
            if (folder := self.undo_folder(id)).exists():
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        with self._db:
            for table in ("calls", "outbox", "heard"):
                self._db.execute(f"DELETE FROM {table} WHERE time < ?", before)


async def _acquire(lock: FileLock, folder: Path) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            lock.acquire(blocking=False)
            return
        except Timeout:
            if time.monotonic() > deadline:
                raise VagusError(
                    f"The body {folder.name} is already running, with its journal in {folder}. "
                    "Stop it, or give this one its own name and token with `vagus pair`."
                ) from None
        await asyncio.sleep(0.1)
