"""Tools for long-term memory."""

from typing import Annotated, TypedDict

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in, in_chat
from activities.tools.builtins.past import found_work, local_time
from vagus.core.base import digest, one_line
from vagus.core.weight import weight
from vagus.errors import VagusError
from vagus.memory.lineage import stating
from vagus.memory.types import Memory

RECALLED = 8
WORK_RECALLED = 3
# "Remember that" points at an earlier message.
LOOKED_BACK = 8
MEMORY_CHARACTERS = 1_200


class Recalled(TypedDict):
    text: str
    kind: str
    source: str
    time: str


@built_in(effect="read", returns=list[Recalled])
async def recall(query: str, context: BrainContext) -> str | list[Recalled]:
    """Search your memory of past chats, your work, facts and the owner's documents."""
    scope = context.scope
    words = await context.services.store.conversations.message(scope.message or "")
    works = await found_work(query, context, WORK_RECALLED, is_asked=False)
    memories = await context.services.memory.search(
        scope.agent, scope.requester, query, RECALLED, asked_in=words.text if words else ""
    )
    if context.scripted:
        context.outside |= any(map(_is_outside, memories))
        context.private = bool(works or memories)
        found = [(text, "work", work.id, work.time) for work, text in works]
        found += [(each.text, each.kind, each.source or "", each.time) for each in memories]
        return [
            Recalled(text=text, kind=kind, source=source, time=local_time(time, context))
            for text, kind, source, time in found
        ]
    lines = [text for _, text in works]
    for memory in memories:
        line = f"[{_whence(memory)}] {one_line(memory.text, MEMORY_CHARACTERS)}"
        line += f" (id {one_line(memory.id)})" if scope.kind == "chat" else ""
        if lines and weight("\n".join([*lines, line])) > context.room:
            break
        lines.append(line)
        context.outside |= _is_outside(memory)
    context.private = bool(lines)
    return "\n".join(lines) or "Nothing in memory matches."


def _is_outside(memory: Memory) -> bool:
    return memory.source is not None or memory.kind == "document"


def _whence(memory: Memory) -> str:
    if memory.kind == "document" and memory.source:
        return one_line(memory.source, 400)
    who = (memory.speaker or "the owner") if memory.kind == "turn" else memory.kind
    return one_line(", ".join(filter(None, [who, f"{memory.time:%Y-%m-%d}", memory.source])), 400)


async def _take_back(swap: tuple[Memory, bool], context: BrainContext) -> str:
    """A withdrawn id stays so, and with it its evidence: the fact comes back as a new one."""
    memory, is_kept = swap
    if is_kept:
        await context.services.memory.retract(memory)
    else:
        memory = memory.but(id=f"fact-{digest(context.id)[:12]}", evidence=())
        await context.services.memory.add([memory])
    context.undo_data = memory, not is_kept
    return "No longer remembered." if is_kept else "Remembered."


@built_in(effect="write", sends=True, resumable=True, undo=_take_back, offered=in_chat)
async def remember(fact: Annotated[str, Field(max_length=2_000)], context: BrainContext) -> str:
    """Keep one fact for good, as a sentence that stands alone."""
    if not fact.strip():
        raise VagusError("The fact is empty. Give it as one sentence.")
    scope = context.scope
    latest = await context.services.store.conversations.latest(
        scope.conversation or "", LOOKED_BACK
    )
    turns = {each.id: each.text for each in latest if each.kind == "words"}
    memory = Memory(
        id=f"fact-{digest(context.id, fact)[:12]}",
        text=fact.strip(),
        agent=scope.agent,
        origin=scope.requester.body,
        speaker=scope.requester.speaker,
        conversation=scope.conversation,
        evidence=(scope.message,) if scope.message else (),
        sources=stating(fact, turns, scope.message),
    )
    await context.services.memory.add([memory])
    context.undo_data = memory, True
    return "Remembered."
