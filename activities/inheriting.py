"""What a task is shown of the work before it: the task that it follows up, and its chat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from activities.model.compaction import CUT_ROW
from activities.model.context import ContextBuilder
from vagus.core import window as windows
from vagus.core.addresses import OwnersWords
from vagus.core.base import first_of_each
from vagus.core.chat import chat_workflow
from vagus.core.leaks import Seen
from vagus.core.scope import Scope
from vagus.core.transcript import (
    Answered,
    Earlier,
    Row,
    Said,
    StepOpened,
    Told,
    in_view,
    role_of,
    unfolded,
)
from vagus.past import wording
from vagus.store.store import Store
from vagus.tasks.store import StoredTask
from vagus.tasks.transcripts import new_id

CHAT_TURNS = 10
CHAT_TOKENS, CHAT_SHARE = 8_000, 0.2
RECEIPT_LINES = 40

# The rest was background for that work alone, of which the new task gets its own.
_COPIED = ("words", "note", "correction", "said", "answered", "step")


@dataclass(frozen=True)
class Inherited:
    turns: Sequence[Earlier] = ()
    tainted_by: str | None = None
    has_private: bool = False
    unknown_outcomes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inheriting:
    """The rows are copies, so the task goes on if the originals are deleted or expire."""

    store: Store
    builder: ContextBuilder
    scope: Scope

    async def gather(self, goal: str) -> Inherited:
        """A chat's taint and privacy came with its order."""
        before, chat = await self._from_task(), await self._from_chat()
        # The earlier task may have come from the same chat.
        turns = first_of_each([*before.turns, *chat.turns], lambda turn: turn.kept[0].id)
        has_private = before.has_private or chat.has_private
        if turns:
            turns.append(self._note(self.scope.id, "earlier_ends", goal))
        return Inherited(turns, before.tainted_by, has_private, before.unknown_outcomes)

    def _note(self, source: str, prompt: str, detail: str) -> Earlier:
        told = Told(text=self.builder.note(self.scope, prompt, detail))
        return Earlier(source=source, kept=(Row(id=new_id(), content=told),))

    async def _from_task(self) -> Inherited:
        if not (id := self.scope.continues):
            return Inherited()
        if (work := await self.store.past.get(self.scope, id)) is None:
            return Inherited([self._note(id, "earlier_gone", id)])
        turns: list[Earlier] = []
        has_private = work.scope.has_private
        # What its sub-tasks reported is in its own transcript, and its replacements follow it.
        for task in (task for task in work.tasks if task.view.parent is None):
            rows = in_view(await self.store.transcripts.since_cut(task.view.head))
            turns += self._of_task(task, rows)
            has_private |= _has_secret(rows)
        ending = [wording.heading(work, self.builder.bare(self.scope).now), work.result]
        ending.append(wording.receipt(work, RECEIPT_LINES))
        turns.append(self._note(id, "earlier_ended", "\n".join(filter(None, ending))))
        if work.scope.folder and work.scope.folder != self.scope.folder:
            turns.append(self._note(id, "earlier_folder", work.scope.folder))
        return Inherited(turns, work.scope.tainted_by, has_private, work.scope.unknown_outcomes)

    def _of_task(self, task: StoredTask, rows: Sequence[Row]) -> list[Earlier]:
        scope = task.view.scope
        copies = (row.content for row in rows if isinstance(row.content, Earlier))
        where = f"\n\n(Given on {scope.given_at}, in {scope.folder})" if scope.folder else ""
        return [
            *(turn for turn in copies if turn.kept and turn.source != scope.id),
            self._note(scope.id, "earlier_order", task.goal + where),
            *(Earlier(source=scope.id, kept=turn) for turn in _turns(rows)),
        ]

    async def _from_chat(self) -> Inherited:
        scope = self.scope
        if scope.confined or not (scope.chat_row and scope.conversation):
            return Inherited()
        source = chat_workflow(scope.conversation)
        rows = in_view(await self.store.transcripts.since_cut(scope.chat_row))
        window = (await self.builder.profiles.of(scope, "mid")).window
        chosen = _latest(_turns(rows), min(CHAT_TOKENS, int(window * CHAT_SHARE)))
        turns = [Earlier(source=source, kept=turn) for turn in chosen]
        if turns and scope.continues:
            turns.insert(0, self._note(scope.id, "earlier_chat", ""))
        words = await self.store.conversations.message(scope.message or "")
        if words and words.folder:
            turns.append(self._note(source, "their_folder", words.folder))
        return Inherited(turns, has_private=_has_secret(rows))


def _has_secret(rows: Sequence[Row]) -> bool:
    """A reply may repeat a memory that is not copied with it."""
    return Seen(unfolded(rows), {}, OwnersWords(""), has_read_private=False).is_private


def _turns(rows: Iterable[Row]) -> list[tuple[Row, ...]]:
    """Providers refuse a call without its result, and reasoning from another prompt."""
    turns = []
    for first, *answers in windows.groups([row for row in rows if role_of(row) in _COPIED]):
        content = first.content
        if isinstance(content, StepOpened):
            first = first.but(content=Told(text="Earlier " + content.text.partition("\n")[0]))
        elif isinstance(content, Said):
            if len(answers) != len(content.calls):
                continue
            first = Row(id=first.id, content=content.but(carried={}))
        elif isinstance(content, Answered):
            continue
        elif first.id == CUT_ROW:
            first = Row(id=new_id(), content=content)
        turns.append((first, *answers))
    return turns


def _latest(turns: list[tuple[Row, ...]], room: int) -> list[tuple[Row, ...]]:
    """The last message whatever its size. Then, as they fit and latest first: the person's words,
    the replies, and the calls and the content of files."""
    starts = [at for at, turn in enumerate(turns) if role_of(turn[0]) == "words"][-CHAT_TURNS:]
    if not starts:
        return []
    latest_first = range(len(turns) - 1, starts[0] - 1, -1)
    wanted = [(at, _without_files(turns[at])) for at in reversed(starts)]
    wanted += [(at, turns[at]) for at in latest_first if len(turns[at]) == 1 and at not in starts]
    wanted += [(at, turns[at]) for at in latest_first]
    kept = {starts[-1]: turns[starts[-1]]}
    for at, turn in wanted:
        more = windows.size(turn) - windows.size(kept.get(at, ()))
        if 0 < more <= room:
            kept[at], room = turn, room - more
    return [kept[at] for at in sorted(kept)]


def _without_files(turn: tuple[Row, ...]) -> tuple[Row, ...]:
    """The words still name them, so the task can load them."""
    (row,) = turn
    assert isinstance(row.content, Told)
    return (row.but(content=row.content.but(attached="", images=())),)
