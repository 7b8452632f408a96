"""Which chats and tasks have seen what is to be erased, and so how closely each is searched."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Column, ColumnElement, Row, select, true

from vagus.chat.store import conversations, messages
from vagus.core.base import strings_in
from vagus.core.chat import Place, chat_workflow
from vagus.core.orders import Requester
from vagus.core.task import TaskView
from vagus.forgetting.reader import PAGE, Reader
from vagus.forgetting.records import recalled_lines, texts_of
from vagus.memory.lineage import OWNER, Person
from vagus.memory.statements import Terms, all_terms, key_terms
from vagus.memory.traces import Traces
from vagus.store.tables import tasks, transcript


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
    """By chat or task: the terms of what it saw, or heard from one that did."""
    clean_prompts: set[tuple[int, Terms]] = field(default_factory=set)
    """Those that need not be read again for these rare terms."""
    _saw: defaultdict[str, Terms] = field(default_factory=lambda: defaultdict(Terms))
    _copies: set[tuple[str, str]] = field(default_factory=set)
    """A chat or task, and a task that holds copies of its rows."""

    def __contains__(self, owner: str) -> bool:
        return owner in self.chats or owner in self.tasks

    def narrowing(self, owner: Column[str], *more: str) -> ColumnElement[bool]:
        """A guest has few, and the rest need not be read."""
        owners = [*self.chats, *self.tasks, *more]
        return owner.in_(owners) if len(owners) < PAGE and OWNER not in self.people else true()

    def is_theirs(self, requester: object) -> bool:
        return person_behind(Requester.model_validate(requester)) in self.people

    def traces_in(self, owner: str, needed: Iterable[str] = ()) -> Traces:
        """Only of what it saw, which a model may have given away in a word. `needed` words stay."""
        rare = (self.rare & self.seen[owner]).difference(*map(key_terms, needed))
        return self.copied.with_rare(rare, among=self.seen[owner])

    def look(self, reader: Reader, agent: str, turns: dict[str, str]) -> None:
        """`turns` are the messages that go, by id. What an earlier look found still counts."""
        self._load(reader, agent)
        query = select(transcript).where(self.narrowing(transcript.c.owner))
        for row in reader.paged(query, transcript.c.id):
            if row.kind == "earlier" and row.owner in self:
                self._copies.add((json.loads(row.content)["source"], row.owner))
            if row.owner in self and self.copied.may_be_in(row.content):
                content = json.loads(row.content)
                self._note(row.owner, self.stated, texts_of(content))
                self._note(row.owner, self.copied, recalled_lines(content))
        for row in reader.paged(select(messages), messages.c.serial):
            if (owner := chat_workflow(row.conversation)) not in self:
                continue
            if row.id in turns:
                self._saw[owner] |= all_terms(turns[row.id])
            elif self.copied.may_be_in(row.content):
                # A notice may have listed what would be forgotten.
                traces = self.copied if row.kind == "notice" else self.stated
                self._note(owner, traces, strings_in(json.loads(row.content)))
        for id, view in self.tasks.items():
            if words := turns.get(view.scope.message or ""):
                self._saw[id] |= all_terms(words)
        self._pass_on()

    def _load(self, reader: Reader, agent: str) -> None:
        self.chats, self.tasks = {}, {}
        for row in reader.of(conversations, conversations.c.agent == agent):
            if person_behind(Place.model_validate_json(row.place).requester) in self.people:
                self.chats[chat_workflow(row.id)] = row
        query = select(tasks.c.id, tasks.c.view, tasks.c.goal).where(tasks.c.agent == agent)
        for row in reader.paged(query, tasks.c.id):
            view = TaskView.model_validate_json(row.view)
            if person_behind(view.scope.requester) in self.people:
                self.tasks[row.id] = view
                self._note(row.id, self.stated, [row.goal])

    def _note(self, owner: str, traces: Traces, texts: Iterable[str]) -> None:
        if traces.texts and (terms := Terms().union(*map(traces.terms_in, texts))):
            self._saw[owner] |= terms

    def _pass_on(self) -> None:
        """A chat words its tasks' orders and hears their results, and sub-tasks likewise."""
        self.seen = defaultdict(Terms, {k: terms for k, terms in self._saw.items() if k in self})
        for id, view in self.tasks.items():
            for other in (view.scope.family, chat_workflow(view.scope.conversation or "")):
                for giver, taker in ((id, other), (other, id)):
                    if giver in self._saw and taker in self:
                        self.seen[taker] |= self._saw[giver]
        for giver, taker in self._copies:
            if giver in self.seen:
                self.seen[taker] |= self.seen[giver]
