"""A keyword index of past work, held in this process and kept up with the database."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import func, select

from vagus.chat.store import conversations
from vagus.core.chat import chat_workflow
from vagus.core.scope import Scope
from vagus.memory.terms import TERM, folded, packed_terms, term_of
from vagus.past.question import files_in
from vagus.past.work import Records, Work, name_of
from vagus.store.database import Database
from vagus.store.erasures import Erasures
from vagus.store.tables import effects, now, tasks

AT_ONCE = 300
CHARACTERS_READ = 4_000
# A row is stamped before it is committed, and by another process's clock.
OVERLAP = timedelta(minutes=2)

_NEVER = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    owner: str
    trigger: str | None
    time: datetime
    files: frozenset[str]
    terms: bytes


def owner_of(scope: Scope) -> str:
    """The agent and the person, as text, since each search compares every entry's."""
    return f"{scope.agent} {scope.requester.model_dump_json()}"


def packed(terms: Sequence[int]) -> bytes:
    return np.array(terms, TERM).tobytes()


def _entry(work: Work) -> Entry:
    files = frozenset(folded(name_of(path)) for path in work.paths)
    deeds = " ".join(effect.summary for effect in work.effects if not effect.changes)
    folders = " ".join({name_of(path[: -len(name_of(path)) - 1]) for path in work.paths})
    text = "\n".join(each[:CHARACTERS_READ] for each in (work.order, work.result, deeds, folders))
    text = " ".join([text, *files])
    return Entry(
        id=work.id,
        owner=owner_of(work.scope),
        trigger=work.scope.trigger,
        time=work.time,
        files=files,
        terms=packed_terms(text) + packed([term_of(name) for name in files_in(text)]),
    )


class Index:
    def __init__(self, database: Database, records: Records) -> None:
        self._db, self._records, self._erasures = database, records, Erasures(database)
        self._lock = asyncio.Lock()
        self._clear(erasures=0)

    def _clear(self, erasures: int) -> None:
        self._erased, self._since = erasures, _NEVER
        self._entries: dict[str, Entry] = {}
        self._tasks: dict[str, datetime] = {}
        self._chats: dict[str, datetime] = {}
        """When each had last changed."""
        self._finished: set[str] = set()
        """Turns that need not be read again."""
        self._open: defaultdict[str, set[str]] = defaultdict(set)
        """By chat: turns whose answer is yet to come."""

    def drop(self, id: str) -> None:
        self._entries.pop(id, None)

    async def entries(self) -> list[Entry]:
        async with self._lock:
            if (erasures := await self._erasures.count()) != self._erased:
                self._clear(erasures)
            begun = now()
            await self._follow_tasks()
            await self._follow_chats()
            self._since = begun - OVERLAP
            return list(self._entries.values())

    async def _follow_tasks(self) -> None:
        query = select(tasks.c.id, tasks.c.family, tasks.c.updated).where(tasks.c.ended)
        found = await self._db.rows(query.where(tasks.c.updated >= self._since))
        ((count,),) = await self._db.rows(select(func.count()).where(tasks.c.ended))
        if count != len(self._tasks.keys() | {row.id for row in found}):
            # Some have expired, or are open again.
            found = await self._db.rows(query)
            for id in self._tasks.keys() - {row.id for row in found}:
                del self._tasks[id]
                self.drop(id)
        new = [row for row in found if self._tasks.get(row.id) != row.updated]
        # An order is read once, when the last of its workers and sub-tasks has ended.
        going_on = select(tasks.c.family).where(~tasks.c.ended)
        skipped = {row.family for row in await self._db.rows(going_on)} if new else set()
        for at in range(0, len(new), AT_ONCE):
            some = new[at : at + AT_ONCE]
            families = {row.family for row in some} - skipped
            skipped |= families
            works = await self._records.orders(families)
            await self._add([work for work in works if not work.scope.handed])
            await self._add_turns([w.scope.message or "" for w in works if w.scope.handed])
            self._tasks |= {row.id: row.updated for row in some}

    async def _follow_chats(self) -> None:
        query = select(conversations.c.id, conversations.c.updated)
        found = await self._db.rows(query.where(conversations.c.updated >= self._since))
        changed = {chat_workflow(row.id): row.updated for row in found}
        new = [chat for chat, updated in changed.items() if self._chats.get(chat) != updated]
        for at in range(0, len(new), AT_ONCE):
            some = new[at : at + AT_ONCE]
            acted = select(effects.c.message).where(
                effects.c.task.in_(some), effects.c.message > ""
            )
            turns = {row.message for row in await self._db.rows(acted.distinct())}
            turns.update(*(self._open.pop(chat, ()) for chat in some))
            await self._add_turns(list(turns - self._finished))
            self._chats |= {chat: changed[chat] for chat in some}

    async def _add_turns(self, ids: list[str]) -> None:
        for at in range(0, len(ids), AT_ONCE):
            works = await self._records.turns(ids[at : at + AT_ONCE])
            await self._add(works)
            for work in works:
                is_open = work.status == "open"
                (self._open[work.scope.id] if is_open else self._finished).add(work.id)

    async def _add(self, works: Sequence[Work]) -> None:
        if works:
            self._entries |= await asyncio.to_thread(lambda: {w.id: _entry(w) for w in works})
