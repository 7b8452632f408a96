"""Draws lasting facts out of what a person said in a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from activities.model.asking import (
    BlockedError,
    ModelProfiles,
    Models,
    UnusableError,
    one_shot,
)
from activities.model.context import ContextBuilder
from vagus.chat.service import ChatService
from vagus.core import stubs
from vagus.core.base import digest, one_line
from vagus.core.chat import ChatMessage, scope_for
from vagus.core.scope import Scope
from vagus.core.tool_search import rank
from vagus.memory.lineage import stating
from vagus.memory.service import LongTermMemory
from vagus.memory.types import MAX_QUERY_CHARACTERS, Memory, fingerprint
from vagus.mind.reflection_tools import Fact, KeepFacts
from vagus.mind.types import Experience
from vagus.store.store import Store
from vagus.store.tables import now

MESSAGES_AT_ONCE = 20
KNOWN_FOR_EACH = 3
KNOWN_SHOWN = 20


@dataclass(frozen=True)
class Facts:
    store: Store
    memory: LongTermMemory
    chats: ChatService
    profiles: ModelProfiles
    models: Models
    builder: ContextBuilder

    async def draw(self, conversation: stubs.Named) -> stubs.Drawn:
        """Only the person's own words are read, so no outside text can become a fact."""
        chat = await self.chats.require(conversation.name)
        draw = self.store.erasures.again_if_overtaken(partial(self._draw, chat.id))
        return await draw(scope_for(chat.id, chat.place))

    async def _draw(self, chat: str, scope: Scope) -> stubs.Drawn:
        # In characters, each of which may be a token. The prompt and the known facts need the rest.
        room = (await self.profiles.of(scope, "mid")).window // 3
        while batch := await self._next_batch(chat, room):
            gone = await self.memory.withdrawn(scope.agent, [words.id for words in batch])
            said = [w for w in batch if w.id not in gone and not w.text.startswith("/")]
            try:
                if said:
                    await self._draw_from(scope, said, room)
            except BlockedError as error:
                if not error.too_long:
                    return stubs.Drawn(wait=error.wait)
            await self.store.conversations.set_facts_drawn(chat, batch[-1].serial)
        return stubs.Drawn()

    async def _next_batch(self, conversation: str, room: int) -> list[ChatMessage]:
        drawn = await self.store.conversations.facts_drawn(conversation)
        batch = await self.store.conversations.after(conversation, drawn, MESSAGES_AT_ONCE, "words")
        while len(batch) > 1 and sum(len(words.text) for words in batch) > room:
            batch.pop()
        return batch

    async def _draw_from(self, scope: Scope, said: Sequence[ChatMessage], room: int) -> None:
        known = await self._known(scope, said)
        context = self.builder.bare(scope).but(
            detail="\n".join(
                f"{at}. {one_line(fact.text, 300)}" for at, fact in enumerate(known, 1)
            ),
            work="\n".join(f"- {one_line(words.text, room)}" for words in said),
        )
        render = self.builder.render
        # A wish that was kept as an instruction is no fact. In the system text it would be obeyed.
        kept = context.but(standing_instructions=await self.builder.standing_instructions(scope))
        messages = one_shot(render("high/system", context), render("mid/facts", kept))
        try:
            facts = (await self.models.ask_for(KeepFacts, scope, "mid", messages)).facts
        except UnusableError:
            # The words themselves are in memory, so nothing is lost.
            facts = []
        for fact in facts:
            await self._keep(scope, fact, said, known)
        experience = Experience(
            id=digest("chat", said[-1].id),
            agent=scope.agent,
            requester=scope.requester,
            kind="chat",
            # No words, which the person may later have forgotten; memory holds those.
            text=f"{len(said)} messages",
            time=now(),
        )
        await self.store.minds.record(experience)

    async def _known(self, scope: Scope, said: Sequence[ChatMessage]) -> list[Memory]:
        found = {
            fact.id: fact
            for words in said
            for fact in await self.memory.search(
                scope.agent,
                scope.requester,
                words.text[:MAX_QUERY_CHARACTERS],
                KNOWN_FOR_EACH,
                ["fact"],
            )
        }
        return list(found.values())[-KNOWN_SHOWN:]

    async def _keep(
        self, scope: Scope, fact: Fact, said: Sequence[ChatMessage], known: Sequence[Memory]
    ) -> None:
        text = one_line(fact.fact, 1_000)
        same = next((old for old in known if fingerprint(old.text) == fingerprint(text)), None)
        stale = (
            known[fact.replaces - 1] if fact.replaces and 0 < fact.replaces <= len(known) else None
        )
        if not text or (same and stale in (None, same)):
            return
        turns = {words.id: words.text for words in said}
        best, score = rank(text, turns)[0]
        memory = Memory(
            id=f"fact-{digest(said[-1].id, text)[:12]}",
            text=text,
            agent=scope.agent,
            origin=scope.requester.body,
            speaker=scope.requester.speaker,
            conversation=scope.conversation,
            evidence=(best,) if score else (),
            # If it shares no word with any of them, it may have come from each.
            sources=stating(text, turns, best) if score else tuple(turns),
        )
        if stale:
            await self.memory.replace(scope.agent, stale.id, same or memory)
        else:
            await self.memory.add([memory])
