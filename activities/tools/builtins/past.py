"""past_work: finding what was done, and looking into it."""

import json
from datetime import datetime
from typing import Annotated, Literal, TypedDict

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in
from vagus.core.base import one_line
from vagus.core.transcript import MadeCall, call_place, calls_in, role_of
from vagus.core.weight import start_within
from vagus.errors import NotFoundError, VagusError
from vagus.past import wording
from vagus.past.calls import with_scripts
from vagus.past.work import Work
from vagus.triggers.service import owners_zone

LISTED = 30
FOOTNOTE_WEIGHT = 200


class Past(TypedDict):
    id: str
    order: str
    status: str
    time: str
    paths: list[str]
    text: str


@built_in(effect="read", confines=True, returns=list[Past])
async def past_work(
    context: BrainContext,
    query: Annotated[str, Field(description="File names, words or a day. Else the latest")] = "",
    id: str = "",
    show: Literal["result", "diff", "calls"] = "result",
    offset: Annotated[int, Field(ge=0)] = 0,
) -> str | list[Past]:
    """Find your ended tasks and earlier changes, or look into one by its id."""
    if id := id.strip():
        work = await context.services.store.past.get(context.scope, id)
        if work is None:
            raise NotFoundError(f"There is no past work {one_line(id, 60)}. Find it by a query.")
        text = await _look_into(work, show, context)
        if context.scripted:
            return [_as_data(work, work.result if show == "result" else text, context)]
    else:
        found = await found_work(query, context, LISTED, is_asked=True)
        if context.scripted:
            return [_as_data(work, work.result, context) for work, _ in found]
        text = "\n\n".join(words for _, words in found)
        text = text or "No past work matches. Try other words, or none."
    page = start_within(text[offset:], context.room - FOOTNOTE_WEIGHT)
    if not page:
        raise VagusError(f"That has only {len(text)} characters.")
    end = offset + len(page)
    return (
        page if end == len(text) else f"{page}\n[Of {len(text)} characters. Go on at offset {end}.]"
    )


async def found_work(
    query: str, context: BrainContext, limit: int, is_asked: bool
) -> list[tuple[Work, str]]:
    """Each with a few lines on it."""
    now = _now(context)
    found = await context.services.store.past.search(context.scope, query, now, limit, is_asked)
    for work, _ in found:
        _bring_into_view(work, context)
    return [(work, wording.in_short(work, more, now)) for work, more in found]


def local_time(time: datetime, context: BrainContext) -> str:
    """As a script's own clock shows it."""
    return f"{time.astimezone(owners_zone(context.services.live.settings)):%Y-%m-%dT%H:%M:%S}"


def _as_data(work: Work, text: str, context: BrainContext) -> Past:
    time = local_time(work.time, context)
    return Past(
        id=work.id, order=work.order, status=work.status, time=time, paths=work.paths, text=text
    )


def _now(context: BrainContext) -> datetime:
    return datetime.now(owners_zone(context.services.live.settings))


def _bring_into_view(work: Work, context: BrainContext) -> None:
    context.outside |= work.scope.tainted_by is not None
    context.private |= work.scope.has_private


async def _look_into(work: Work, show: str, context: BrainContext) -> str:
    _bring_into_view(work, context)
    if show == "calls":
        return "\n\n".join(map(_call_text, await _calls(work, context))) or "It made no calls."
    if show == "result":
        return wording.in_full(work, _now(context))
    if context.scope.requester.kind != "owner":
        raise VagusError("Only the owner can see diffs. Its calls say what was written.")
    undos = context.services.undos
    diffs = await undos.receipts.diffs(await undos.targets.require(work.id))
    # The lines around a change are the file's, and anyone may have written them.
    context.outside |= bool(diffs.text)
    missing = "No diff of it is kept. Its calls say what was written."
    return f"{wording.receipt(work, wording.NAMES_SHOWN)}\n\n{diffs.text or missing}"


async def _calls(work: Work, context: BrainContext) -> list[MadeCall]:
    store = context.services.store
    ran = [(task, calls_in(await store.transcripts.whole(task.view.head))) for task in work.tasks]
    if work.scope.kind == "task":
        return await with_scripts(store.transcripts, [made for _, calls in ran for made in calls])
    # The chat may have moved on before the calls that needed approval had their results.
    handed = {
        call: made
        for task, calls in ran
        for call, made in zip(task.view.scope.handed, calls, strict=False)
    }
    own = {call_place(call)[0] for call in (*handed, *(each.first_call for each in work.effects))}
    _, saved = await store.conversations.resume(work.scope.conversation or "")
    rows = await store.transcripts.whole(saved.head)
    starts = [at for at, row in enumerate(rows) if role_of(row) == "words"]
    turns = (rows[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
    calls = (made for turn in turns if own & {row.id for row in turn} for made in calls_in(turn))
    return await with_scripts(store.transcripts, [handed.get(made.id, made) for made in calls])


def _call_text(made: MadeCall) -> str:
    call = f"{made.call.tool}({json.dumps(made.call.arguments, ensure_ascii=False)})"
    return f"{call}\n-> {made.answer.text if made.answer else '(no result)'}"
