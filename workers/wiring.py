"""Connects a process to Temporal, the database, the bus and the artifacts' storage.

The libraries for Redis, S3 and traces are imported only if their settings are given.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TypeVar

from asyncpg import CannotConnectNowError, DiskFullError, PostgresError
from sqlalchemy.exc import DBAPIError
from temporalio.client import Client, Interceptor
from temporalio.service import RPCError

from vagus.artifacts.blobs import Blobs, Folder, StorageOutageError
from vagus.artifacts.service import Artifacts
from vagus.brain import Brain
from vagus.configuration.live import LiveSettings
from vagus.configuration.secrets import Redactor
from vagus.core.base import one_line
from vagus.devices.bus import Bus, LocalBus
from vagus.devices.router import Router
from vagus.disk import disk_full, wait_for_room
from vagus.errors import VagusError
from vagus.memory.service import open_memory
from vagus.proofs.key import Key
from vagus.proofs.store import ensure_key
from vagus.settings import Settings
from vagus.store.database import Database, database_url
from vagus.store.snapshot import snapshot_before_upgrade
from vagus.store.store import Store
from vagus.temporal import connect
from vagus.triggers.service import owners_zone
from workers.embedder.choice import choose_embedder
from workers.namespace import prepare_namespace
from workers.settings_watch import watch_settings
from workers.voice.opening import open_voice

QUIET_SECONDS = 10

T = TypeVar("T")
log = logging.getLogger(__name__)


@asynccontextmanager
async def open_brain(settings: Settings, redact: Redactor | None = None) -> AsyncIterator[Brain]:
    if not settings.database_url:
        await wait_for_room(settings.home)
    if copied := await asyncio.to_thread(snapshot_before_upgrade, settings):
        log.info("%s", copied)
    settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    # First, or what is saved while a server is waited for would be missed.
    live = await asyncio.to_thread(LiveSettings, settings, redact or Redactor(settings))
    async with AsyncExitStack() as closing:
        database = Database(database_url(settings))
        closing.push_async_callback(database.close)
        await patiently("the database (VAGUS_DATABASE_URL)", lambda: _migrate(database, settings))
        bus = _bus(settings)
        closing.push_async_callback(bus.close)
        blobs = await _blobs(settings)
        interceptors: list[Interceptor] = []
        if settings.traces_url:
            from workers.traces import tracing

            interceptors.append(closing.enter_context(tracing(settings.traces_url)))
        key = await ensure_key(database)
        live.redact.use_key(key.secret)
        temporal = await patiently(
            f"Temporal at {settings.temporal_target}",
            lambda: _temporal(settings, key, interceptors),
        )
        store = Store(database, owners_zone(settings))
        memory = await closing.enter_async_context(
            open_memory(database, choose_embedder(settings), live.redact)
        )
        voice = await closing.enter_async_context(open_voice(live, store))
        brain = Brain(
            live=live,
            temporal=temporal,
            store=store,
            bus=bus,
            router=Router(bus, store.outbox),
            artifacts=Artifacts(database, blobs, settings.max_artifact_bytes),
            memory=memory,
            voice=voice,
        )
        watching = asyncio.create_task(watch_settings(brain))
        try:
            yield brain
        finally:
            watching.cancel()
            with suppress(asyncio.CancelledError):
                await watching


async def _migrate(database: Database, settings: Settings) -> None:
    try:
        await database.migrate()
    except (DBAPIError, PostgresError) as error:
        cause = getattr(error, "orig", error)
        passes = {CannotConnectNowError, DiskFullError} & {type(cause), type(cause.__cause__)}
        if passes or "disk is full" in str(cause) or disk_full(settings.home):
            raise ConnectionError(str(cause)) from None
        fix = "Restore it from a backup." if database.is_sqlite else "Check VAGUS_DATABASE_URL."
        raise VagusError(f"The database cannot be used: {one_line(str(cause))}. {fix}") from None


async def _blobs(settings: Settings) -> Blobs:
    if not settings.s3_url:
        return Folder(settings.home / "artifacts")
    from vagus.artifacts.bucket import Bucket

    bucket = Bucket(settings)
    try:
        await bucket.check()
    except StorageOutageError as error:
        # Work that needs no file should not wait for it.
        log.warning("%s", error)
    return bucket


async def _temporal(settings: Settings, key: Key, interceptors: list[Interceptor]) -> Client:
    try:
        client = await connect(settings, key, interceptors)
    except RuntimeError as error:
        raise ConnectionError("it does not answer") from error
    await prepare_namespace(client, settings)
    return client


def _bus(settings: Settings) -> Bus:
    if settings.redis_url is None:
        return LocalBus()
    from vagus.devices.redis_bus import RedisBus

    try:
        return RedisBus(settings.redis_url.get_secret_value(), settings.temporal_namespace)
    except ValueError:
        raise VagusError("VAGUS_REDIS_URL is not valid. Write it as redis://HOST:PORT.") from None


async def patiently(what: str, attempt: Callable[[], Awaitable[T]]) -> T:
    """Parts start in any order, so a server that is not there yet is waited for."""
    clock = asyncio.get_running_loop().time
    complain_at = clock() + QUIET_SECONDS
    while True:
        try:
            return await attempt()
        except (OSError, RPCError) as error:
            if clock() >= complain_at:
                log.warning("Still waiting for %s: %s", what, one_line(str(error)))
                complain_at = clock() + 6 * QUIET_SECONDS
            await asyncio.sleep(0.2)
