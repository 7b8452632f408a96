"""The count of erasures, which caches and running work follow, and clearing up after them."""

import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from sqlalchemy import Executable, text, update
from sqlalchemy.exc import DBAPIError

from vagus.core.base import Value
from vagus.core.scope import Scope
from vagus.errors import VagusError
from vagus.store.database import BUSY_SECONDS, Database
from vagus.store.overtaking import CLOCK, Count, OvertakenError, begun_at
from vagus.store.tables import erasure_clock
from vagus.telemetry import scope_in

In = TypeVar("In", bound=Value)
Out = TypeVar("Out")

# PostgreSQL's tables that words are erased from.
_REWRITTEN = (
    *("memories", "memory_vectors", "memory_pgvectors", "minds", "experiences", "routines"),
    *("conversations", "chat_messages", "transcript", "plans", "tasks", "effects", "exchanges"),
    *("outbox", "rules", "approval_answers", "artifacts", "instructions", "routine_states"),
)

log = logging.getLogger(__name__)


def tick(by_guest: bool) -> Executable:
    """In each transaction that erases, before any table but the memories is changed."""
    clock = erasure_clock.c
    by_owner = clock.by_owner + int(not by_guest)
    return update(erasure_clock).values(erasures=clock.erasures + 1, by_owner=by_owner)


class Erasures:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def count(self) -> int:
        (row,) = await self._db.few(CLOCK)
        return int(row.erasures)

    def again_if_overtaken(
        self, work: Callable[[In], Awaitable[Out]]
    ) -> Callable[[In], Coroutine[Any, Any, Out]]:
        """After an erasure its writes are refused, and it starts again from what is left.
        A guest's erasure restarts only guests' work, or it could keep the owner's from ending."""

        async def run(request: In) -> Out:
            scope = request if isinstance(request, Scope) else scope_in(request)
            while True:
                (clock,) = await self._db.few(CLOCK)
                count: Count = ("by_owner", clock.by_owner)
                if scope and scope.requester.kind == "guest":
                    count = ("erasures", clock.erasures)
                token = begun_at.set(count)
                try:
                    return await work(request)
                except OvertakenError:
                    log.info("Something was erased meanwhile, so the work starts again.")
                finally:
                    begun_at.reset(token)

        return run

    async def compact(self) -> None:
        """Rewrite the database's files, if anything was erased since that was last done."""
        (clock,) = await self._db.rows(CLOCK)
        if clock.compacted >= clock.erasures:
            return
        try:
            if self._db.is_sqlite:
                await self._db.outside_transaction("VACUUM")
                is_done = await self.empty_log()
            else:
                is_done = await self._rewrite_tables()
            cause = "another program is reading it"
        except DBAPIError as error:
            is_done, cause = False, str(error.orig).partition("\n")[0]
        if not is_done:
            raise VagusError(
                f"It is erased, but the database's files may still hold old copies ({cause}). "
                "Vagus tries again to rewrite them each hour, and at each start."
            )
        await self._db.write(update(erasure_clock).values(compacted=clock.erasures))

    async def empty_log(self) -> bool:
        """SQLite's write-ahead log keeps pages as they were. False if a reader holds on to it."""
        if not self._db.is_sqlite:
            return True
        ((is_busy, *_),) = await self._db.outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)")
        return not is_busy

    async def _rewrite_tables(self) -> bool:
        there = text("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        tables = {row.tablename for row in await self._db.rows(there)}.intersection(_REWRITTEN)
        # The planner's statistics quote values, so they are gathered afresh.
        await self._db.outside_transaction(
            f"SET lock_timeout = '{BUSY_SECONDS}s'",
            f"VACUUM (FULL, ANALYZE) {', '.join(sorted(tables))}",
            "RESET lock_timeout",
        )
        return True
