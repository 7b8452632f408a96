"""Finding past work. Each person finds only their own."""

import asyncio
from datetime import datetime

from vagus.core.scope import Scope
from vagus.memory.types import MAX_QUERY_CHARACTERS
from vagus.past.index import Entry, Index, owner_of
from vagus.past.question import Question, question_in
from vagus.past.ranking import ranked
from vagus.past.wording import reminder
from vagus.past.work import Records, Work
from vagus.store.database import Database

REMINDERS = 3
# How long a prompt waits for the index to load, by whether its words ask about past work.
ASKED_SECONDS, UNASKED_SECONDS = 3.0, 0.5


class PastWork:
    def __init__(self, database: Database) -> None:
        self._records = Records(database)
        self._index = Index(database, self._records)
        self._loading: set[asyncio.Task[list[Entry]]] = set()

    async def get(self, scope: Scope, id: str) -> Work | None:
        work = None if scope.confined else await self._records.get(id)
        return work if work and owner_of(work.scope) == owner_of(scope) else None

    async def latest_task(self, scope: Scope) -> Work | None:
        """The last to end of those that the person ordered."""
        entries = [each for each in _theirs(scope, await self._index.entries()) if not each.trigger]
        for entry in sorted(entries, key=lambda each: each.time, reverse=True):
            work = await self._records.get(entry.id)
            if work and work.scope.kind == "task" and not work.scope.confined:
                return work
        return None

    async def search(
        self, scope: Scope, words: str, now: datetime, limit: int, is_asked: bool
    ) -> list[tuple[Work, int]]:
        """Each with how many more runs of its schedule or rule match. `now` is in their zone."""
        question = question_in(words[:MAX_QUERY_CHARACTERS], now.date())
        return await self._best(await self._index.entries(), scope, question, now, limit, is_asked)

    async def reminders(
        self, scope: Scope, words: str, now: datetime, only_if_asked: bool
    ) -> tuple[str, ...]:
        """For a prompt. They hold no outside text, so they taint nothing."""
        if scope.is_worker:
            return ()
        question = question_in(words[:MAX_QUERY_CHARACTERS], now.date())
        if not question.is_of_its_work and (only_if_asked or scope.trigger or not question.terms):
            return ()
        loading = asyncio.create_task(self._index.entries())
        self._loading.add(loading)
        loading.add_done_callback(self._loading.discard)
        patience = ASKED_SECONDS if question.is_of_its_work else UNASKED_SECONDS
        await asyncio.wait([loading], timeout=patience)
        entries = loading.result() if loading.done() else []
        # A run is told of its own earlier runs, and a follow-up of the task that it continues.
        entries = [each for each in entries if not each.trigger or each.trigger != scope.trigger]
        entries = [each for each in entries if each.id != scope.continues]
        found = await self._best(entries, scope, question, now, REMINDERS, is_asked=False)
        return tuple(reminder(work, more, now, question.files) for work, more in found)

    async def _best(
        self,
        entries: list[Entry],
        scope: Scope,
        question: Question,
        now: datetime,
        limit: int,
        is_asked: bool,
    ) -> list[tuple[Work, int]]:
        assert now.tzinfo
        asking = (scope.family, scope.message)
        theirs = [each for each in _theirs(scope, entries) if each.id not in asking]
        found: list[tuple[Work, int]] = []
        for entry, more in await asyncio.to_thread(ranked, theirs, question, now.tzinfo, is_asked):
            if len(found) == limit:
                break
            if work := await self._records.get(entry.id):
                found.append((work, more))
            else:
                self._index.drop(entry.id)
        return found


def _theirs(scope: Scope, entries: list[Entry]) -> list[Entry]:
    owner = owner_of(scope)
    return [] if scope.confined else [each for each in entries if each.owner == owner]
