"""Words in both directions, each stored until it is acknowledged."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress

from vagus.core.base import one_line
from vagus.disk import disk_full, wait_for_room
from vagus.errors import UndeliverableError, VagusError
from vagus.sdk.connection import Connection
from vagus.sdk.journal import Journal
from vagus.sdk.protocol import Ack, Message, Undelivered
from vagus.sdk.results import describe_error

RESEND_SECONDS = 5.0

log = logging.getLogger(__name__)


class Outbox:
    def __init__(self, journal: Journal, connection: Connection) -> None:
        self._journal = journal
        self._connection = connection
        self._waiting: dict[str, asyncio.Future[Ack]] = {}
        self._stopped: str | None = None

    async def post(self, id: str, frame: str) -> None:
        if self._stopped:
            raise VagusError(self._stopped)
        try:
            self._journal.keep_frame(id, frame)
        except sqlite3.Error:
            if not disk_full(self._journal.folder):
                raise
            await wait_for_room(self._journal.folder)
            await self.post(id, frame)
        self._connection.send_text(("outbox", id), frame)

    async def deliver(self, id: str, frame: str) -> Ack:
        await self.post(id, frame)
        acknowledged = self._waiting.setdefault(id, asyncio.get_running_loop().create_future())
        return await asyncio.shield(acknowledged)

    def acknowledge(self, ack: Ack) -> None:
        # A frame that a full disk keeps is sent again, and the brain drops the repeat.
        with suppress(sqlite3.OperationalError):
            self._journal.forget_frame(ack.id)
        if waiting := self._waiting.pop(ack.id, None):
            waiting.set_result(ack)
        elif ack.error:
            log.warning("The brain refused an earlier message: %s", one_line(ack.error))

    def resend(self) -> None:
        for id, frame in self._journal.kept_frames():
            self._connection.send_text(("outbox", id), frame)

    async def keep_resending(self) -> None:
        while True:
            await asyncio.sleep(RESEND_SECONDS)
            self.resend()

    def close(self, why: str) -> None:
        self._stopped = why
        for id, waiting in self._waiting.items():
            waiting.set_result(Ack(id=id, error=f"{why} The message is kept for its next start."))
        self._waiting.clear()


class Inbox:
    def __init__(
        self, journal: Journal, connection: Connection, handle: Callable[[Message], Awaitable[None]]
    ) -> None:
        self._journal = journal
        self._connection = connection
        self._handle = handle
        self._queue: asyncio.Queue[Message] = asyncio.Queue()
        self._queued: set[str] = set()

    def receive(self, message: Message) -> None:
        if self._journal.has_heard(message.id):
            self._connection.send(Ack(id=message.id))
        elif message.id not in self._queued:
            self._queued.add(message.id)
            self._queue.put_nowait(message)

    async def keep_handling(self) -> None:
        while True:
            message = await self._queue.get()
            try:
                await self._handle(message)
                # Unacknowledged, it would be handled again and again while the disk is full.
                with suppress(sqlite3.OperationalError):
                    self._journal.note_heard(message.id)
            except UndeliverableError as error:
                reason = one_line(str(error), 500)
                self._connection.send(Undelivered(id=message.id, reason=reason))
            except Exception as error:  # noqa: BLE001 - left unacknowledged, so it comes again
                log.error("A message was not handled: %s", one_line(describe_error(error)))
            else:
                self._connection.send(Ack(id=message.id))
            self._queued.discard(message.id)
