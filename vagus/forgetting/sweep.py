"""The statements that take words out of every table. Reading only: the caller runs them."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Executable, Row, Table, delete, or_, select, update

from vagus.chat.store import conversations, messages
from vagus.core.base import one_line, strings_in
from vagus.core.chat import ChatMessage
from vagus.core.task import TaskView
from vagus.forgetting.reach import Reach
from vagus.forgetting.reader import PAGE, Reader
from vagus.forgetting.records import (
    Transcript,
    as_text,
    scrubbed,
    scrubbed_json,
    scrubbed_steps,
)
from vagus.memory.traces import FORGOTTEN, Traces
from vagus.mind.store import experiences
from vagus.mind.types import thought_id
from vagus.models.ledger import pack, unpack
from vagus.store.tables import approval_answers, effects, exchanges, outbox, plans, rules, tasks
from vagus.store.tables import transcript as rows
from vagus.tasks.routine_store import routines, states
from vagus.temporal import reflection_workflow

PROMPTS_AT_ONCE = 50

_NO_PROMPT = {"packed": pack(None, None), "summary": FORGOTTEN}
_BLANK: dict[str, Any] = {
    "text": FORGOTTEN,
    "artifacts": [],
    "quoted": "",
    "remarks": [],
    "source": None,
}


@dataclass
class Sweep:
    reader: Reader
    reach: Reach
    turns: dict[str, str]
    """The messages that go whole with their answers, by id."""
    memories: frozenset[str]
    statements: list[Executable] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    changed: set[str] = field(default_factory=set)
    """The chats and tasks whose workflows may have handled the words."""
    cancels: set[str] = field(default_factory=set)
    lessons: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    _deleted: str | None = None
    _whole_rows: set[str] = field(default_factory=set)
    _copiers: set[str] = field(default_factory=set)
    """Tasks whose copies of a chat or of another task lose words. All their prompts held those."""
    _traces: dict[str, Traces] = field(default_factory=dict)
    _messages: dict[str, str] = field(default_factory=dict)

    def everywhere(self, agent: str, deleted: str | None, is_guests: bool) -> None:
        """`deleted` is a chat that goes altogether."""
        self._deleted = deleted
        # Chats come first, since tasks hold copies of their rows.
        for owner in sorted(self.reach.seen, key=lambda owner: owner not in self.reach.chats):
            if owner == deleted:
                continue
            self._transcript(owner)
            (self._chat if owner in self.reach.chats else self._task)(owner)
            self._effects(owner)
        if deleted:
            self._whole_chat(deleted)
        self._outbox()
        self._experiences(agent, is_guests)
        self._prompts(agent, deleted, is_guests)
        if not is_guests:
            self._habits(agent)

    def in_transcripts(self) -> None:
        """For a correction, after which open work goes on with what it needs."""
        for owner in list(self.reach.seen):
            self._transcript(owner, keeps_going=True)

    def _set(self, table: Table, row: Row[Any], count: str, **values: Any) -> bool:
        """Unless it is written meanwhile, in which case the next sweep finds it."""
        if not (values := {k: v for k, v in values.items() if v != getattr(row, k)}):
            return False
        same = [*table.primary_key, *(table.c[k] for k in values if isinstance(values[k], str))]
        which = (column == getattr(row, column.name) for column in same)
        self.statements.append(update(table).where(*which).values(values))
        self.counts[count] += 1
        return True

    def _delete(self, table: Table, count: str, *conditions: ColumnElement[bool]) -> None:
        self.statements.append(delete(table).where(*conditions))
        self.counts[count] += 1

    def _transcript(self, owner: str, keeps_going: bool = False) -> None:
        found = {row.id: row for row in self.reader.of(rows, rows.c.owner == owner)}
        contents = {id: (row.parent, json.loads(row.content)) for id, row in found.items()}
        whole = Transcript(contents, self._deleted)
        needed, view = [], self.reach.tasks.get(owner)
        if view and not view.outcome:
            needed = self._needed_by(view, whole)
            # The chat would go on with its results, in a turn that has gone.
            is_handed = view.scope.handed and view.scope.message in self.turns
            if is_handed and not (keeps_going or self._deleted):
                self.cancels.add(owner)
        elif not view and found and keeps_going:
            head = max(found.values(), key=lambda row: row.created).id
            needed = list(strings_in(whole.unanswered(head)))
        traces = self.reach.traces_in(owner, [*needed, *self._own_order(view)])
        if keeps_going:
            traces = replace(traces, spared=(*traces.spared, *needed))
        elif any(map(traces.found_in, needed)):
            self.cancels.add(owner)
            traces = self.reach.traces_in(owner)
        self._traces[owner] = traces
        created = {id: row.created for id, row in found.items()}
        turns = [] if keeps_going else self._openings(owner, whole, created)
        self._whole_rows |= whole.within(turns)
        for id, content in whole.without(traces, self._whole_rows).items():
            self._set(rows, found[id], "transcript_entries", content=as_text(content))
            if content.get("role") not in ("order", "aside"):
                self.changed.add(owner)
            if content["kind"] == "earlier":
                self._copiers.add(owner)
        self.files |= whole.erased_files

    def _own_order(self, view: TaskView | None) -> list[str]:
        """What the person typed, with no model's help, and which does not tell of it."""
        if view is None or view.scope.message:
            return []
        order = self.reader.rows(select(tasks.c.goal).where(tasks.c.id == view.scope.family))
        return [self.reach.copied.without(row.goal) for row in order]

    def _openings(self, owner: str, whole: Transcript, created: dict[str, datetime]) -> list[str]:
        """The rows of the messages that go. "Yes" may have been said often, so the time tells."""
        if not (self.turns and (chat := self.reach.chats.get(owner))):
            return []
        query = select(messages).where(messages.c.conversation == chat.id)
        stored = {
            row.id: ChatMessage.model_validate_json(row.content)
            for row in self.reader.rows(query.order_by(messages.c.serial))
        }
        # A message that goes on after an approval is told again, up to its last answer.
        ends = {each.answers: None if each.asks else each.time for each in stored.values()}
        said, found = whole.words(), []
        for id in self.turns.keys() & stored.keys():
            words, end = stored[id], ends.get(id)
            found += [
                row
                for row, text in said.items()
                if text.startswith(words.text)
                and (words.time or created[row]) <= created[row] <= (end or created[row])
            ]
        return found

    def _needed_by(self, view: TaskView, whole: Transcript) -> list[str]:
        """The words of an open task's order, of its steps to come and of its calls under way."""
        (task,) = self.reader.of(tasks, tasks.c.id == view.scope.id)
        steps = [json.loads(row.steps) for row in self.reader.of(plans, plans.c.id == view.plan)]
        calls = whole.unanswered(view.head) + whole.of_script(view.script)
        numbers = [json.dumps(each, ensure_ascii=False) for each in calls]
        return [task.goal, *strings_in(steps), *strings_in(calls), *numbers]

    def _task(self, id: str) -> None:
        traces, copied = self._traces[id], self.reach.copied
        for row in self.reader.of(tasks, tasks.c.id == id):
            view, goal = scrubbed_json(row.view, traces), traces.without(row.goal)
            state = row.state and scrubbed_json(row.state, traces)
            if self._set(tasks, row, "tasks", goal=goal, view=view, state=state):
                self.changed.add(id)
            # Its workflow has them too, and would store them again.
            if not row.ended and row.state and row.state != scrubbed_json(row.state, copied):
                self.cancels.add(id)
        for row in self.reader.of(plans, plans.c.task == id):
            steps = json.loads(row.steps)
            clean = scrubbed_steps(steps, traces)
            texts = [
                traces.without(text) if old == new else one_line(new, len(new))
                for text, old, new in zip(row.texts, steps, clean, strict=True)
            ]
            promise = row.promise and scrubbed_json(row.promise, traces)
            kept = row.steps if clean == steps else as_text(clean)
            self._set(plans, row, "others", steps=kept, texts=texts, promise=promise)
        for row in self.reader.of(approval_answers, approval_answers.c.task == id):
            self._set(approval_answers, row, "others", answer=scrubbed_json(row.answer, traces))

    def _chat(self, owner: str) -> None:
        chat, traces = self.reach.chats[owner], self._traces[owner]
        title = traces.without(chat.title)
        for row in self.reader.of(messages, messages.c.conversation == chat.id):
            message = json.loads(row.content)
            clean = scrubbed(message, traces)
            if row.id in self.turns or message.get("answers") in self.turns:
                clean = message | {key: _BLANK[key] for key in _BLANK.keys() & message.keys()}
                self.files.update(message["artifacts"])
            if clean != message:
                self._set(messages, row, "messages", content=as_text(clean))
                self._messages[row.id] = clean["text"]
                self.changed.add(owner)
                if one_line(message["text"], 60) == chat.title:
                    title = one_line(clean["text"], 60)
        saved = scrubbed_json(chat.saved, traces)
        self._set(conversations, chat, "others", title=title, saved=saved)

    def _whole_chat(self, owner: str) -> None:
        id = self.reach.chats[owner].id
        self._traces[owner] = self.reach.traces_in(owner)
        said = self.reader.of(messages, messages.c.conversation == id)
        self._messages |= {row.id: FORGOTTEN for row in said}
        self.counts["messages"] += len(said)
        entries = self.reader.rows(select(rows.c.id).where(rows.c.owner == owner))
        self.counts["transcript_entries"] += len(entries)
        self.statements += [
            delete(messages).where(messages.c.conversation == id),
            delete(rows).where(rows.c.owner == owner),
            delete(conversations).where(conversations.c.id == id),
        ]
        self._effects(owner, is_deleted=True)

    def _effects(self, owner: str, is_deleted: bool = False) -> None:
        """A body keeps what an undo needs, so an effect can be undone without its words."""
        traces, theirs = self._traces[owner], effects.alias()
        calls = select(theirs.c.call).where(theirs.c.task == owner)
        for row in self.reader.of(
            effects, or_(effects.c.task == owner, effects.c.origin.in_(calls))
        ):
            undo_data = list(strings_in(json.loads(row.undo_data or "null")))
            if not self.memories.isdisjoint(undo_data):
                self._delete(effects, "others", effects.c.call == row.call)
                continue
            values: dict[str, Any] = {
                "note": traces.without(row.note),
                "result": row.result and scrubbed_json(row.result, traces),
            }
            is_whole = is_deleted or (row.task == owner and row.message in self.turns)
            if is_whole or traces.found_in(row.summary):
                values["summary"] = f"{row.tool or row.summary.partition('(')[0]}(…)"
            if is_whole:
                blank = row.result and as_text(json.loads(row.result) | {"text": ""})
                values |= {"note": "", "result": blank}
            if any(map(traces.found_in, undo_data)):
                values |= {"undo_data": None, "undoable": False}
            self._set(effects, row, "others", **values)

    def _outbox(self) -> None:
        for row in self.reader.of(outbox):
            frame = json.loads(row.frame)
            if text := self._messages.get(row.id.removeprefix("offered-")):
                receipt = frame.get("receipt") and text
                clean = frame | {
                    "text": text,
                    "receipt": receipt,
                    "artifacts": [],
                    "approval": None,
                }
            elif traces := self._traces.get(frame.get("task")):
                clean = scrubbed(frame, traces)
            else:
                continue
            if clean != frame:
                self._set(outbox, row, "others", frame=as_text(clean))

    def _experiences(self, agent: str, is_guests: bool) -> None:
        goals = {
            one_line(row.goal, 300): row.id
            for row in self.reader.rows(select(tasks.c.id, tasks.c.goal))
            if row.id in self._traces
        }
        for row in self.reader.of(experiences, experiences.c.agent == agent):
            event = json.loads(row.content)
            is_theirs = self.reach.is_theirs(event["requester"])
            if is_guests and not is_theirs:
                continue
            # An older one does not name its task.
            traces = self._traces.get(event.get("task") or goals.get(event["goal"], ""))
            if traces is None and is_theirs:
                traces = self.reach.stated
            if traces and self._set(
                experiences, row, "others", content=scrubbed_json(row.content, traces)
            ):
                self.lessons.add(thought_id("lesson", row.id))

    def _prompts(self, agent: str, deleted: str | None, is_guests: bool) -> None:
        """A prompt repeats the ones before it, so one that holds any of the words goes whole."""
        logged = self.reach.narrowing(exchanges.c.task, reflection_workflow(agent))
        turns, found = set(self.turns.values()), []
        query = select(exchanges).where(logged)
        for row in self.reader.paged(query, exchanges.c.id, PROMPTS_AT_ONCE):
            is_ours = row.task in self.reach or row.task == reflection_workflow(agent)
            if (is_guests and not is_ours) or row.packed == _NO_PROMPT["packed"]:
                continue
            # It may have been shown more than its transcript has.
            copied = self.reach.copied
            traces = copied.with_rare(self._traces.get(row.task, copied).rare)
            if (row.id, traces.rare) in self.reach.clean_prompts:
                continue
            # Words with no key word, and what was said in answer, are found by their turn.
            exact = turns if row.task in self.changed else set()
            texts = (row.summary, *strings_in(unpack(row.packed)))
            is_whole = row.task == deleted or row.task in self._copiers
            if is_whole or any(t in exact or traces.found_in(t) for t in texts):
                found.append(row.id)
            else:
                self.reach.clean_prompts.add((row.id, traces.rare))
        self.counts["logged_prompts"] += len(found)
        for at in range(0, len(found), PAGE):
            some = exchanges.c.id.in_(found[at : at + PAGE])
            self.statements.append(update(exchanges).where(some).values(_NO_PROMPT))

    def _habits(self, agent: str) -> None:
        """None is of any use with a part missing."""
        for row in self.reader.of(routines, routines.c.agent == agent):
            routine = json.loads(row.content)
            is_told = any(map(self.reach.stated.found_in, strings_in(routine)))
            if is_told and self.reach.is_theirs(routine["requester"]):
                self._delete(routines, "others", routines.c.id == row.id)
        for row in self.reader.of(states):
            data = json.loads(row.content)["data"]
            # As JSON too, for its keys and numbers.
            if any(map(self.reach.stated.found_in, (as_text(data), *strings_in(data)))):
                this = (column == getattr(row, column.name) for column in states.primary_key)
                self._delete(states, "others", *this)
        for row in self.reader.of(rules):
            if self.reach.stated.found_in(row.like):
                self._delete(rules, "others", rules.c.id == row.id)
