"""Everything that lives on one journal. It outlasts connections."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Mapping

from vagus.sdk.calls import Calls
from vagus.sdk.chat import Inbox, Outbox
from vagus.sdk.connection import Connection
from vagus.sdk.journal import Journal
from vagus.sdk.preemption import Preemption
from vagus.sdk.protocol import Ack, BrainFrame, Call, Cancel, Inspect, Message, Undo
from vagus.sdk.tool import Tool
from vagus.sdk.transfers import Transfers

PRUNE_SECONDS = 3_600

log = logging.getLogger(__name__)


class Session:
    def __init__(
        self,
        journal: Journal,
        connection: Connection,
        tools: Mapping[str, Tool],
        declared: Mapping[str, Tool],
        handle: Callable[[Message], Awaitable[None]],
        retention_days: int,
        transfers: Transfers,
        preemption: Preemption,
    ) -> None:
        self.journal = journal
        self.loop = asyncio.get_running_loop()
        self.outbox = Outbox(journal, connection)
        self._inbox = Inbox(journal, connection, handle)
        self._calls = Calls(journal, tools, declared, connection.send, transfers, preemption)
        self._chores = [
            asyncio.create_task(self._inbox.keep_handling()),
            asyncio.create_task(self.outbox.keep_resending()),
            asyncio.create_task(self._keep_pruning(retention_days)),
        ]

    def receive(self, frame: BrainFrame) -> None:
        match frame:
            case Call():
                self._calls.call(frame)
            case Undo():
                self._calls.undo(frame)
            case Inspect():
                self._calls.inspect(frame)
            case Cancel():
                self._calls.cancel(frame.id)
            case Message():
                self._inbox.receive(frame)
            case Ack():
                self.outbox.acknowledge(frame)

    def interrupt_calls(self) -> None:
        self._calls.interrupt_all()

    def drop_waiting_calls(self) -> None:
        self._calls.drop_waiting()

    async def close(self, why: str) -> None:
        for chore in self._chores:
            chore.cancel()
        try:
            await self._calls.close()
        finally:
            self.outbox.close(why)
            self.journal.close()

    async def _keep_pruning(self, days: int) -> None:
        while True:
            try:
                await self.journal.prune(days)
            except sqlite3.Error as error:
                log.error("The journal could not be pruned: %s", error)
            await asyncio.sleep(PRUNE_SECONDS)
