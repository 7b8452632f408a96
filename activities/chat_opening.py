"""Opens a message of a chat: writes it into the transcript, with all that bears on it."""

import asyncio
from dataclasses import dataclass

from activities.attachments import with_files
from activities.model.asking import ModelProfiles
from activities.model.context import ContextBuilder, taint_of
from activities.tools.handing_over import HandingOver
from skills.listing import unseen
from vagus.artifacts.service import Artifacts
from vagus.chat.store import answer_id
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.chat import (
    Answering,
    ChatMessage,
    Saved,
    resumed_by,
    scope_for,
)
from vagus.core.loop import Loop
from vagus.core.scope import Scope
from vagus.core.transcript import (
    Cursor,
    Note,
    Told,
    asides_in,
    in_view,
    is_warned,
)
from vagus.core.window import WARN_AT, size
from vagus.memory.service import LongTermMemory
from vagus.memory.types import Kind, Memory
from vagus.mind.agents import Agents
from vagus.mind.context import PromptContext, StackedTask
from vagus.store.store import Store
from vagus.tasks import standing
from vagus.tasks.store import StoredTask

# Older messages are better served by the summary and by memory than by a long, dear prompt.
# It holds where a message is opened; the work on that may fill the model's window.
CHAT_WINDOW = 48_000
NEWS_HEARD = 20
NEWEST_FACTS = 5
CHAT_MEMORIES: tuple[Kind, ...] = ("fact", "turn", "document", "idea")


@dataclass(frozen=True)
class ChatOpening:
    store: Store
    live: LiveSettings
    artifacts: Artifacts
    memory: LongTermMemory
    agents: Agents
    profiles: ModelProfiles
    builder: ContextBuilder
    handing_over: HandingOver

    async def open_message(self, request: stubs.OpenMessage) -> stubs.Opened:
        if await self.store.conversations.message(answer_id(request.message)):
            return stubs.Opened()
        if task := resumed_by(request.message):
            work = await self.handing_over.resume(request.conversation, task)
            return stubs.Opened(answering=work and work.but(resumption=request.message))
        words = await self.store.conversations.message(request.message)
        if not words or words.kind != "words" or words.conversation != request.conversation:
            return stubs.Opened()
        chat, saved = await self.store.conversations.resume(request.conversation)
        scope = scope_for(chat.id, chat.place).but(
            message=words.id, unknown_outcomes=saved.unknown_outcomes
        )
        # Recall waits for the embedding model, so the rest is done meanwhile.
        context, newest, tasks, news, conventions, _ = await asyncio.gather(
            self._recall(scope, words),
            # A fact can matter to words unlike it, as a diet does to "what's for dinner?"
            self.memory.latest_of(scope.agent, scope.requester, ["fact"], NEWEST_FACTS),
            standing.open_tasks(self.store, scope.agent, scope.requester),
            self.store.conversations.after(chat.id, saved.news_seen, NEWS_HEARD, "news", "undone"),
            self.builder.new_conventions(scope, saved.head),
            self._attend(scope),
        )
        recalled = {memory.id: memory for memory in (*context.memories, *newest)}
        context = context.but(memories=tuple(recalled.values()), folder=words.folder)
        heard = [each for each in news if not each.asks]
        scope = _having_seen(scope, saved, context, heard, words)
        scope = scope.but(tainted_by=conventions.tainted_by or scope.tainted_by)
        context = context.but(stack=summaries(tasks, scope))
        # It is embedded once the reply has gone, so that the two do not share the CPU.
        await self.memory.add([_as_memory(words, scope)], embed=False)
        told, scope = await self._as_told(words, scope)
        head = await self.builder.flush(
            scope,
            (await self.handing_over.moving_on(saved.head)).note(*map(_as_note, heard)),
            *conventions.told,
            *await self._background(scope, context, saved.head),
            told,
        )
        answering = Answering(
            loop=Loop(scope=scope, cursor=Cursor(head=head)),
            limits=self.live.settings.limits,
            news_seen=news[-1].serial if news else saved.news_seen,
        )
        return stubs.Opened(answering=answering)

    async def _as_told(self, words: ChatMessage, scope: Scope) -> tuple[Told, Scope]:
        """The message with what it quotes and its files, and the scope that has seen those."""
        files = [found for each in words.artifacts if (found := await self.artifacts.get(each))]
        quote = ["", *(f"> {line}" for line in words.quoted.splitlines())] if words.quoted else []
        text = "\n".join([words.text, *quote, *(file.reference() for file in files)])
        told = Told(text=text, role="words")
        if not files:
            return told, scope
        profile = await self.profiles.of(scope, "mid")
        profile = profile.but(window=min(profile.window, CHAT_WINDOW))
        mask = self.live.redact.mask_keys
        return await with_files(told, files, scope, self.artifacts, profile, mask)

    async def _background(
        self, scope: Scope, context: PromptContext, head: str | None
    ) -> list[Told]:
        """It adds to the earlier asides, unless one of them holds what must now leave the view."""
        chain = await self.store.transcripts.since_cut(head)
        earlier = asides_in(in_view(chain)).values()
        shown = {memory for aside in earlier for memory in aside.recalled or ()}
        aside = Told(
            text=self.builder.render("mid/turn", context),
            role="aside",
            recalled=None if context.skills else tuple(memory.id for memory in context.memories),
        )
        is_forgotten = shown and await self.memory.withdrawn(scope.agent, shown)
        if earlier and not is_forgotten and all(each.recalled is not None for each in earlier):
            new = tuple(memory for memory in context.memories if memory.id not in shown)
            listed = unseen(context.skill_list, (each.text for each in earlier))
            added = self.builder.render("mid/turn", context.but(memories=new, skill_list=listed))
            aside = aside.but(text=added, in_full=aside.text)
        profile = await self.profiles.of(scope, "mid")
        is_filling = size(in_view(chain)) > min(profile.window, CHAT_WINDOW) * WARN_AT
        if is_filling and not profile.small and not is_warned(chain):
            return [self.builder.warning(scope), aside]
        return [aside]

    async def _recall(self, scope: Scope, words: ChatMessage) -> PromptContext:
        context, _ = await self.builder.gather(scope)
        context = await self.builder.surroundings.of_avatar(scope, context)
        return await self.builder.recollect(scope, context, words.text, CHAT_MEMORIES)

    async def _attend(self, scope: Scope) -> None:
        await self.agents.interrupt_reflection(scope.agent)
        if scope.requester.kind == "owner":
            await self.store.bodies.mark_used(scope.given_at)


def _having_seen(
    scope: Scope, saved: Saved, context: PromptContext, news: list[ChatMessage], words: ChatMessage
) -> Scope:
    """Only text that the model is really shown counts."""
    sources = ["what you quoted" if words.quoted else None, taint_of(context)]
    sources += [*(each.source for each in news), saved.tainted_by]
    has_document = any(memory.kind == "document" for memory in context.memories)
    return scope.but(
        tainted_by=next(filter(None, sources), None),
        has_private=saved.has_private or has_document or any(each.private for each in news),
    )


def _as_note(news: ChatMessage) -> Note:
    if news.kind == "undone":
        return Note(prompt="undone", detail=news.text[:4_000])
    return Note(prompt="news", detail=f"{news.task}: {news.text[:2_000]}")


def summaries(tasks: list[StoredTask], scope: Scope) -> tuple[StackedTask, ...]:
    return tuple(
        standing.summary_for_model(task, scope.requester, scope.tainted_by is not None)
        for task in tasks
    )


def _as_memory(words: ChatMessage, scope: Scope) -> Memory:
    """Only a person's words are kept: a reply would echo a fact after it was forgotten."""
    return Memory(
        id=words.id,
        text=words.text,
        agent=scope.agent,
        kind="turn",
        origin=scope.requester.body,
        speaker=scope.requester.speaker,
        conversation=words.conversation,
    )
