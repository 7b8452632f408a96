"""A channel's SQLite file. Each write has reached the disk when it returns."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vagus.errors import VagusError
from vagus.sdk.private import make_private_folder

_SCHEMA = """
CREATE TABLE IF NOT EXISTS kept (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS people (
    id TEXT PRIMARY KEY, time REAL NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS places (
    player TEXT, chat TEXT, time REAL NOT NULL, person TEXT NOT NULL, in_group INTEGER NOT NULL,
    PRIMARY KEY (player, chat)
);
CREATE TABLE IF NOT EXISTS lines (
    key TEXT PRIMARY KEY, time REAL, contact TEXT, id TEXT, text TEXT, artifact TEXT
);
CREATE INDEX IF NOT EXISTS lines_by_time ON lines (time);
CREATE INDEX IF NOT EXISTS lines_by_id ON lines (id);
CREATE TABLE IF NOT EXISTS tries (key TEXT PRIMARY KEY, time REAL NOT NULL, asks_in TEXT);
CREATE TABLE IF NOT EXISTS unconfirmed (
    id TEXT PRIMARY KEY, time REAL NOT NULL, chat TEXT NOT NULL, frame TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS drafts (
    answers TEXT PRIMARY KEY, time REAL NOT NULL, chat TEXT NOT NULL, key TEXT NOT NULL,
    text TEXT NOT NULL, message TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS buttons (
    chat TEXT, message TEXT, symbol TEXT, time REAL NOT NULL, command TEXT NOT NULL,
    PRIMARY KEY (chat, message, symbol)
);
CREATE TABLE IF NOT EXISTS approvals (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, shown INTEGER DEFAULT 0
);
"""


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """For one process at a time."""
    lock = FileLock(path.with_suffix(".lock"))
    try:
        make_private_folder(path.parent)
        lock.acquire(blocking=False)
        path.touch(mode=0o600)
    except Timeout:
        raise VagusError(
            f"The body {path.parent.name} is already running. "
            "Stop it, or give this one another --name."
        ) from None
    except OSError as error:
        raise VagusError(f"{path} cannot be written ({error.strerror}). Fix that.") from None
    try:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(f"PRAGMA secure_delete = ON; BEGIN; {_SCHEMA} COMMIT;")
            yield db
    except sqlite3.Error as error:
        raise VagusError(
            f"{path} cannot be used ({error}). Check that disk, or delete the file to log in anew."
        ) from None
    finally:
        lock.release()
