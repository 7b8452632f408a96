"""Opening and migrating the database: SQLite in the home, or PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import AsyncFileLock
from sqlalchemy import URL, Connection, Executable, Row, Table, create_engine, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.asyncio import create_async_engine

from vagus.errors import VagusError
from vagus.settings import Settings
from vagus.store.overtaking import begun_at, require_not_overtaken

MIGRATION_LOCK = 0x76616775
WORKFLOWS_LOCK = MIGRATION_LOCK + 1
BUSY_SECONDS = 30
READERS = 3

T = TypeVar("T")
# A statement and its rows of values. Building one costs more than running it, so those that
# every step of a task runs are built once.
Filled = tuple[Executable, Sequence[Mapping[str, Any]]]


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite+aiosqlite", database=str(settings.home / "vagus.db"))
    fix = "Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, or unset it to use SQLite."
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise VagusError(f"VAGUS_DATABASE_URL is not a URL. {fix}") from None
    if url.get_backend_name() == "sqlite":
        return url.set(drivername="sqlite+aiosqlite")
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise VagusError(f"VAGUS_DATABASE_URL names {url.get_backend_name()}. {fix}")
    # Hosts hand out URLs with libpq's `sslmode`, which asyncpg calls `ssl`.
    query = {"ssl" if key == "sslmode" else key: value for key, value in url.query.items()}
    return url.set(drivername="postgresql+asyncpg", query=query)


class _Threads:
    """Does each piece of work on SQLite in one trip to a thread. Its async driver makes five."""

    def __init__(self, url: URL, count: int) -> None:
        plain, busy = url.set(drivername="sqlite"), {"timeout": BUSY_SECONDS}
        self._engine = create_engine(plain, connect_args=busy, pool_size=count + 1)
        event.listen(self._engine, "connect", _zero_what_is_deleted)
        self._pool = ThreadPoolExecutor(count, "sqlite")

    async def run(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._pool, self.run_here, work)

    def run_here(self, work: Callable[[Connection], T]) -> T:
        with self._engine.connect() as connection:
            return work(connection)

    async def close(self) -> None:
        await asyncio.to_thread(self._pool.shutdown)
        self._engine.dispose()


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._readers = self._writer = None
        self._queue = asyncio.Lock()
        if self.is_sqlite:
            busy = {"timeout": BUSY_SECONDS}
            self.engine = create_async_engine(url, connect_args=busy, max_overflow=0)
            event.listen(self.engine.sync_engine, "connect", _use_wal)
            event.listen(self.engine.sync_engine, "connect", _zero_what_is_deleted)
            # Writers that queue here spare each other SQLite's sleeping on its lock.
            self._readers, self._writer = _Threads(url, READERS), _Threads(url, 1)
        else:
            self.engine = create_async_engine(url, pool_pre_ping=True)

    async def migrate(self) -> None:
        """Safe when several processes start at once."""
        # Two that turn a new SQLite file to WAL at once get "locked", whatever their timeout.
        alone = AsyncFileLock(f"{self.url.database}.lock") if self.is_sqlite else nullcontext()
        async with alone, self.engine.begin() as connection:
            lock = f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
            await connection.execute(text("BEGIN IMMEDIATE" if self.is_sqlite else lock))
            await connection.run_sync(_upgrade)

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """One at a time, of all the processes that share the database. A kill lets go of it."""
        async with self._queue:
            if self.is_sqlite:
                async with AsyncFileLock(f"{self.url.database}.lock"):
                    yield
            else:
                async with self.engine.begin() as connection:
                    await connection.execute(
                        text(f"SELECT pg_advisory_xact_lock({WORKFLOWS_LOCK})")
                    )
                    yield

    async def close(self) -> None:
        for threads in filter(None, (self._readers, self._writer)):
            await threads.close()
        await self.engine.dispose()

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    async def rows(self, query: Executable) -> Sequence[Row[Any]]:
        return await self._run(self._readers, lambda connection: connection.execute(query).all())

    async def row(self, query: Executable, **values: object) -> Row[Any] | None:
        return next(iter(await self.few(query, **values)), None)

    async def few(self, query: Executable, **values: object) -> Sequence[Row[Any]]:
        """For a handful of rows that an index finds, which takes less than a trip to a thread."""

        def read(connection: Connection) -> Sequence[Row[Any]]:
            return connection.execute(query, values).all()

        # A reader of a write-ahead log waits for no writer.
        return self._readers.run_here(read) if self._readers else await self._run(None, read)

    async def write(self, *statements: Executable | Filled) -> int:
        """Run these in one transaction, and count the rows that the last one changed."""
        erasures = begun_at.get()

        def commit(connection: Connection) -> int:
            changed = 0
            with connection.begin():
                # PostgreSQL's lock on the count must come first. SQLite locks only as it writes.
                require_not_overtaken(connection, None if self.is_sqlite else erasures)
                for each in statements:
                    statement, values = each if isinstance(each, tuple) else (each, None)
                    changed = connection.execute(statement, values).rowcount
                require_not_overtaken(connection, erasures if self.is_sqlite else None)
            return changed

        return await self._run(self._writer, commit)

    async def outside_transaction(self, *commands: str) -> Sequence[Row[Any]]:
        """Gives the rows of the last one."""

        def run(connection: Connection) -> Sequence[Row[Any]]:
            connection = connection.execution_options(isolation_level="AUTOCOMMIT")
            *_, last = [connection.exec_driver_sql(each) for each in commands]
            return last.all() if last.returns_rows else []

        return await self._run(self._writer, run)

    async def _run(self, threads: _Threads | None, work: Callable[[Connection], T]) -> T:
        if threads:
            return await threads.run(work)
        async with self.engine.connect() as connection:
            return await connection.run_sync(work)


def _use_wal(connection: Any, _record: object) -> None:
    cursor = connection.cursor()
    cursor.execute("PRAGMA journal_mode=WAL")
    cursor.close()


def _zero_what_is_deleted(connection: Any, _record: object) -> None:
    cursor = connection.cursor()
    cursor.execute("PRAGMA secure_delete=ON")
    cursor.close()


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).parent / "migrations")
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def _upgrade(connection: Connection) -> None:
    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise VagusError(
            f"The database was written by a newer Vagus ({error}). Upgrade Vagus to open it."
        ) from None
