"""Which chats and tasks have seen what is to be erased, and so how closely each is searched."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Column, ColumnElement, Row, Select, select, true

from vagus.chat.store import conversations, messages
from vagus.core.chat import Place, chat_workflow
from vagus.core.orders import Requester
from vagus.core.task import TaskView
from vagus.forgetting.records import recalled_lines, strings
from vagus.memory.lineage import OWNER, Person
from vagus.memory.traces import Terms, Traces, key_terms
from vagus.store.database import Database
from vagus.store.tables import tasks, transcript

PAGE = 500


async def pages(
    database: Database, query: Select[Any], key: Column[Any]
) -> AsyncIterator[Sequence[Row[Any]]]:
    page = await database.rows(query.order_by(key).limit(PAGE))
    while page:
        yield page
        later = query.where(key > getattr(page[-1], key.name))
        page = await database.rows(later.order_by(key).limit(PAGE))


def person_behind(requester: Requester) -> Person:
    return requester.body, requester.speaker


@dataclass
class Reach:
    """Chats and tasks are named as a transcript's owners are."""

    stated: Traces
    """Goes wherever it stands."""
    copied: Traces
    """Goes where it was said or recalled."""
    rare: Terms
    people: set[Person]
    """One person's forgetting never reaches into another's chats and tasks."""
    chats: dict[str, Row[Any]] = field(default_factory=dict)
    tasks: dict[str, TaskView] = field(default_factory=dict)
    seen: defaultdict[str, Terms] = field(default_factory=lambda: defaultdict(Terms))
    """By chat or task: the terms of what it saw."""

    def __contains__(self, owner: str) -> bool:
        return owner in self.chats or owner in self.tasks

    def narrowing(self, owner: Column[str], *more: str) -> ColumnElement[bool]:
        """A guest has few, and the rest need not be read."""
        owners = [*self.chats, *self.tasks, *more]
        return owner.in_(owners) if len(owners) < PAGE and OWNER not in self.people else true()

    def is_theirs(self, requester: object) -> bool:
        return person_behind(Requester.model_validate(requester)) in self.people

    def traces_in(self, owner: str, needed: Iterable[str] = ()) -> Traces:
        """A model that saw a fact may have given it away in a word. `needed` words stay."""
        rare = (self.rare & self.seen[owner]).difference(*map(key_terms, needed))
        return self.copied.with_rare(rare)

    async def load(self, database: Database, agent: str) -> None:
        for row in await database.rows(select(conversations).where(conversations.c.agent == agent)):
            if person_behind(Place.model_validate_json(row.place).requester) in self.people:
                self.chats[chat_workflow(row.id)] = row
        query = select(tasks.c.id, tasks.c.view, tasks.c.goal).where(tasks.c.agent == agent)
        async for page in pages(database, query, tasks.c.id):
            for row in page:
                view = TaskView.model_validate_json(row.view)
                if person_behind(view.scope.requester) in self.people:
                    self.tasks[row.id] = view
                    self._note(row.id, self.stated, [row.goal])

    async def look(self, database: Database, turns: dict[str, str]) -> None:
        """`turns` are the messages that go, by id."""
        query = select(transcript).where(self.narrowing(transcript.c.owner))
        async for page in pages(database, query, transcript.c.id):
            await asyncio.to_thread(self._look_at_rows, page)
        async for page in pages(database, select(messages), messages.c.serial):
            await asyncio.to_thread(self._look_at_messages, page, turns)
        for id, view in self.tasks.items():
            if words := turns.get(view.scope.message or ""):
                self.seen[id] |= key_terms(words)
        self._pass_on()

    def _look_at_rows(self, rows: Sequence[Row[Any]]) -> None:
        for row in rows:
            if row.owner in self and self.copied.may_be_in(row.content):
                content = json.loads(row.content)
                self._note(row.owner, self.stated, strings(content))
                self._note(row.owner, self.copied, recalled_lines(content))

    def _look_at_messages(self, rows: Sequence[Row[Any]], turns: dict[str, str]) -> None:
        for row in rows:
            if (owner := chat_workflow(row.conversation)) not in self:
                continue
            if row.id in turns:
                self.seen[owner] |= key_terms(turns[row.id])
            elif self.copied.may_be_in(row.content):
                # A notice may have listed what would be forgotten.
                traces = self.copied if row.kind == "notice" else self.stated
                self._note(owner, traces, strings(json.loads(row.content)))

    def _note(self, owner: str, traces: Traces, texts: Iterable[str]) -> None:
        if terms := Terms().union(*map(traces.terms_in, texts)):
            self.seen[owner] |= terms

    def _pass_on(self) -> None:
        """A chat words its tasks' orders and hears their results, and sub-tasks likewise."""
        before = dict(self.seen)
        for id, view in self.tasks.items():
            for other in (view.scope.family, chat_workflow(view.scope.conversation or "")):
                for giver, taker in ((id, other), (other, id)):
                    if giver in before and taker in self:
                        self.seen[taker] |= before[giver]
