"""A body's record on disk of what it has done and said. One process holds it at a time."""

import asyncio
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from vagus.core.base import digest
from vagus.disk import disk_full, remove, size_of, wait_for_room
from vagus.errors import VagusError
from vagus.sdk.private import make_private_folder
from vagus.sdk.protocol import Result

# Long enough for a process that was replaced or told to stop to finish leaving.
LOCK_WAIT_SECONDS = 6.0
FRAMES_AT_ONCE = 200
# Undo data that is younger than this is never pushed out.
SAFE_SECONDS = 86_400
# Adding up the undo data takes as long as there is of it, so a run of calls shares one count.
RECOUNT_SECONDS = 5.0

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
_MIGRATIONS = (
    """
    ALTER TABLE calls ADD COLUMN undoes TEXT;
    ALTER TABLE calls ADD COLUMN recovers INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX unfinished ON calls (time) WHERE recovers AND result IS NULL;
    CREATE TABLE kept (id TEXT PRIMARY KEY, time REAL NOT NULL, bytes INTEGER);
    CREATE INDEX kept_by_age ON kept (time, bytes);
    INSERT INTO kept SELECT id, time, NULL FROM calls WHERE undo_data IS NOT NULL;
    """,
    """
    CREATE TABLE horizon (time REAL NOT NULL);
    INSERT INTO horizon SELECT coalesce(min(time), (julianday() - 2440587.5) * 86400) FROM calls;
    """,
)


@dataclass(frozen=True)
class JournalEntry:
    """A call or an undo. With no result, it was started and its end was never seen."""

    id: str
    digest: str
    tool: str
    result: Result | None = None
    undo_data: str | None = None
    undone_by: str | None = None
    undoes: str | None = None
    recovers: bool = False
    """When it started, its tool could finish it or roll it back after an interruption."""

    @property
    def was_rolled_back(self) -> bool:
        result = self.result
        return bool(self.recovers and result and result.untouched and result.status == "cancelled")


@dataclass
class _Kept:
    """Bytes of undo data."""

    all: int = 0
    safe: int = 0
    time: float = 0
    """When they were last added up."""


class Journal:
    """Each write has reached the disk when it returns. None awaits, so none is cut in two."""

    def __init__(self, folder: Path, lock: FileLock, max_undo_bytes: int) -> None:
        self.folder = folder
        self._max_undo_bytes = max_undo_bytes
        self._lock = lock
        self._kept = _Kept()
        self._db = sqlite3.connect(folder / "journal.db")
        self._db.executescript(_SCHEMA)
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        for number, script in enumerate(_MIGRATIONS[version:], version + 1):
            self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")

    @classmethod
    async def open(cls, folder: Path, max_undo_bytes: int) -> Self:
        lock = FileLock(folder / "journal.lock")
        try:
            make_private_folder(folder)
            await _acquire(lock, folder)
            return cls(folder, lock, max_undo_bytes)
        except (OSError, sqlite3.Error) as error:
            lock.release()
            if disk_full(folder):
                await wait_for_room(folder)
                return await cls.open(folder, max_undo_bytes)
            raise VagusError(
                f"The journal in {folder} cannot be opened ({error}). "
                "Fix that, or set VAGUS_HOME to another folder."
            ) from None

    def close(self) -> None:
        self._db.close()
        self._lock.release()

    def find(self, id: str) -> JournalEntry | None:
        columns = "digest, tool, result, undo_data, undone_by, undoes, recovers"
        row = self._db.execute(f"SELECT {columns} FROM calls WHERE id = ?", (id,)).fetchone()
        if row is None:
            return None
        fingerprint, tool, result, *rest = row
        stored = None if result is None else Result.model_validate_json(result)
        return JournalEntry(id, fingerprint, tool, stored, *rest)

    def reaches_back(self, seconds: float) -> bool:
        """Whether it would hold a call of so long ago. It may have been lost since, or pruned."""
        (horizon,) = self._db.execute("SELECT time FROM horizon").fetchone()
        return bool(time.time() - seconds >= horizon)

    def to_recover(self) -> list[JournalEntry]:
        query = "SELECT id FROM calls WHERE recovers AND result IS NULL ORDER BY time"
        return [entry for (id,) in self._db.execute(query).fetchall() if (entry := self.find(id))]

    def write(self, entry: JournalEntry, kept_bytes: int = 0, left: str | None = None) -> None:
        """An undo claims its call, or gives it back with the undo data that is `left`."""
        result = entry.result and entry.result.model_dump_json()
        values = (entry.id, time.time(), entry.digest, entry.tool, entry.undo_data, result)
        with self._db:
            self._db.execute(
                "REPLACE INTO calls (id, time, digest, tool, undo_data, result, undoes, recovers) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*values, entry.undoes, entry.recovers),
            )
            if entry.undoes and (left or not result or entry.was_rolled_back):
                self._db.execute(
                    "UPDATE calls SET undone_by = ?, undo_data = coalesce(?, undo_data), time = ? "
                    "WHERE id = ?",
                    (None if result else entry.id, left, time.time(), entry.undoes),
                )
            if kept_bytes:
                kept = (self._first(entry.id), time.time(), kept_bytes)
                self._db.execute("REPLACE INTO kept VALUES (?, ?, ?)", kept)
                self._kept.all += kept_bytes
                self._kept.safe += kept_bytes

    def erase(self, id: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM calls WHERE id = ?", (id,))

    def undo_folder(self, id: str) -> Path:
        """A call shares it with its undo, with the undo of that, and so on."""
        return self.folder / "undo" / digest(self._first(id))

    def _first(self, id: str) -> str:
        query = "SELECT undoes FROM calls WHERE id = ? AND undoes IS NOT NULL"
        while row := self._db.execute(query, (id,)).fetchone():
            (id,) = row
        return id

    def undo_room(self) -> int:
        return max(self._max_undo_bytes - self._counted().safe, 0)

    def _counted(self) -> _Kept:
        """Never too little. Near the limit, where too much would matter, it is exact."""
        kept, now = self._kept, time.time()
        if abs(now - kept.time) > RECOUNT_SECONDS or kept.safe > self._max_undo_bytes // 2:
            self._kept = _Kept(self._kept_since(0), self._kept_since(now - SAFE_SECONDS), now)
        return self._kept

    def _kept_since(self, moment: float) -> int:
        query = "SELECT total(bytes) FROM kept WHERE time >= ?"
        return int(self._db.execute(query, (moment,)).fetchone()[0])

    async def trim(self) -> None:
        """Drop the oldest undo data until the rest is within its limit."""
        if self._counted().all <= self._max_undo_bytes:
            return
        self._kept = _Kept()
        oldest = "SELECT id FROM kept WHERE time < ? AND bytes > 0 ORDER BY time LIMIT 1"
        while self._kept_since(0) > self._max_undo_bytes and (
            row := self._db.execute(oldest, (time.time() - SAFE_SECONDS,)).fetchone()
        ):
            with self._db:
                self._db.execute(
                    "WITH RECURSIVE chain(id) AS (SELECT ? UNION SELECT calls.id FROM calls, chain "
                    "WHERE undoes = chain.id) UPDATE calls SET undo_data = NULL WHERE id IN chain",
                    row,
                )
            await asyncio.to_thread(remove, self.undo_folder(row[0]))
            with self._db:
                self._db.execute("DELETE FROM kept WHERE id = ?", row)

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
        # An undo keeps its call's entry and folder for as long as its own.
        old = "time < ?1 AND id NOT IN (SELECT id FROM kept WHERE time >= ?1)"
        query = f"SELECT id FROM calls WHERE undoes IS NULL AND {old}"
        for (id,) in self._db.execute(query, before).fetchall():
            if (folder := self.undo_folder(id)).exists():
                await asyncio.to_thread(remove, folder)
        unlinked = "id NOT IN (SELECT undoes FROM calls WHERE undoes IS NOT NULL)"
        with self._db:
            self._db.execute(f"DELETE FROM calls WHERE {old} AND {unlinked}", before)
            self._db.execute("UPDATE horizon SET time = max(time, ?)", before)
            for table in ("kept", "outbox", "heard"):
                self._db.execute(f"DELETE FROM {table} WHERE time < ?", before)
        for (id,) in self._db.execute("SELECT id FROM kept WHERE bytes IS NULL").fetchall():
            size = await asyncio.to_thread(size_of, self.undo_folder(id))
            with self._db:
                self._db.execute("UPDATE kept SET bytes = ? WHERE id = ?", (size, id))
        self._kept = _Kept()
        await self.trim()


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
