"""Cuts a transcript to the model's window, keeping a summary and the task's own notes."""

import logging
from collections.abc import Sequence

from activities.model.asking import BlockedError, Models
from activities.model.context import ContextBuilder
from activities.model.messages import message
from activities.model.work_log import background, talk, work_done
from vagus.core import window as windows
from vagus.core.base import one_line
from vagus.core.model_tools import StepDone
from vagus.core.scope import Scope
from vagus.core.transcript import Answered, Cut, Row, Told, calls_in, in_view, role_of, unfolded
from vagus.mind.context import PromptContext

CUT_ROW = "cut"
SUMMARY_CHARACTERS = 6_000

log = logging.getLogger(__name__)


def unlocked(chain: Sequence[Row]) -> list[str]:
    """Tools that results have brought into play, in order."""
    found = (row.content for row in unfolded(chain) if isinstance(row.content, Answered | Cut))
    return list(dict.fromkeys(name for content in found for name in content.unlocks))


class Cutter:
    def __init__(self, models: Models, builder: ContextBuilder) -> None:
        self._models = models
        self._builder = builder

    async def cut(
        self,
        scope: Scope,
        context: PromptContext,
        chain: Sequence[Row],
        room: int,
        window: int,
        pictures: int,
    ) -> Cut | None:
        """None if nothing can go. `room` and `window` are in tokens."""
        earlier = chain[0].content if isinstance(chain[0].content, Cut) else None
        rows = [row for row in in_view(chain) if row.id != CUT_ROW]
        kept, dropped = windows.split(windows.for_new_epoch(rows), room, pictures)
        if kept == rows:
            return None
        summary = earlier.summary if earlier else ""
        if dropped:
            summary = await self._summary(scope, context, earlier, dropped, window)
        notes = _latest([*(earlier.notes if earlier else ()), *_notes(dropped)], window // 8)
        told = context.but(detail=summary, work="\n".join(f"- {note}" for note in notes))
        notice = Row(id=CUT_ROW, content=Told(text=self._builder.render("mid/notes/cut", told)))
        order = sum(role_of(row) == "order" for row in kept)
        return Cut(
            kept=(*kept[:order], notice, *kept[order:]),
            summary=summary,
            notes=notes,
            unlocks=tuple(unlocked(chain)[-30:]),
        )

    async def _summary(
        self,
        scope: Scope,
        context: PromptContext,
        earlier: Cut | None,
        dropped: Sequence[Row],
        window: int,
    ) -> str:
        before = earlier.summary if earlier else ""
        told = talk(dropped, window) if scope.kind == "chat" else ""
        told = background(dropped, window // 2) or told
        work = f"{before}\n{told}\n{work_done(dropped, window)}".strip()
        question = self._builder.render(f"mid/summarise_{scope.kind}", context.but(work=work))
        try:
            said = await self._models.ask(scope, "mid", "summary", [message("user", question)])
        except BlockedError as error:
            log.warning("%s: cutting its transcript with no summary. %s", scope.id, error)
        else:
            if said.text:
                return said.text[: min(SUMMARY_CHARACTERS, window // 3)]
        missing = self._builder.note(scope, "no_summary")
        return f"{before.removesuffix(missing).strip()} {missing}".strip()


def _notes(rows: Sequence[Row]) -> list[str]:
    said = {"note": "text", StepDone.tool: "result"}
    return [
        one_line(str(made.call.arguments.get(said[made.call.tool], "")), 2_000)
        for made in calls_in(rows)
        if made.call.tool in said and made.is_done
    ]


def _latest(notes: list[str], tokens: int) -> tuple[str, ...]:
    while notes and windows.estimate_tokens("\n".join(notes)) > tokens:
        notes = notes[1:]
    return tuple(notes)
