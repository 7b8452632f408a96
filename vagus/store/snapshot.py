"""Copying the home's databases before they are migrated, so that an upgrade can be taken back."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from vagus.disk import LEAST_FREE_BYTES
from vagus.errors import VagusError
from vagus.settings import Settings

BEFORE_UPGRADE = "before-upgrade-"
SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


def copy_database(source: Path, target: Path) -> None:
    """As it is at one moment, with what its write-ahead log holds."""
    try:
        with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as still:
            live.backup(still)
    except sqlite3.Error as error:
        raise VagusError(f"{source} cannot be copied: {error}.") from None


def newest_revision() -> str:
    """From the migrations' names, as Alembic is slow to load."""
    return max(path.name[1:5] for path in Path(__file__).parent.glob("migrations/versions/v*.py"))


def snapshot_due(settings: Settings) -> Path | None:
    """The folder that the databases must be copied to before this version may open them."""
    database = settings.home / "vagus.db"
    if settings.database_url or not database.exists():
        return None
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            if not connection.execute("PRAGMA table_info(alembic_version)").fetchall():
                return None
            (revision,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    except sqlite3.Error as error:
        raise VagusError(f"{database} cannot be used: {error}. Restore it from a backup.") from None
    # Dated, since the old version may be used again after an upgrade that failed.
    folder = settings.home / f"{BEFORE_UPGRADE}{revision}-{time.strftime('%Y%m%d')}"
    return folder if revision < newest_revision() and not folder.exists() else None


def snapshot_before_upgrade(settings: Settings) -> str | None:
    """What was done, if anything. The folder appears whole, and is never written again."""
    if not snapshot_due(settings):
        return None
    home = settings.home
    with FileLock(home / "vagus.db.lock"):
        if not (folder := snapshot_due(settings)):
            return None
        draft = home / f"{BEFORE_UPGRADE}draft"
        shutil.rmtree(draft, ignore_errors=True)
        needed = sum(path.stat().st_size for path in home.glob("*.db*")) + LEAST_FREE_BYTES
        if needed > shutil.disk_usage(home).free:
            raise VagusError(
                f"This version copies the databases before it upgrades them, which takes "
                f"{needed / 1e6:,.0f} MB in {home}. Free some space, and start it again."
            )
        try:
            draft.mkdir(mode=0o700)
            for database in home.glob("*.db"):
                copy_database(database, draft / database.name)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return f"Copied the databases to {folder}, before upgrading them."
