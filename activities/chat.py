"""A chat's side of the tool loop: asking the model, and sending the answer."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from activities.chat_opening import CHAT_WINDOW, summaries
from activities.model.context import ContextBuilder
from activities.model.turn import ModelTurn, Occasion, thought_of
from skills.library import Library, Skill
from vagus.chat.service import ChatService
from vagus.chat.store import answer_id
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.base import digest, one_line
from vagus.core.chat import (
    FAILED_CALL,
    ChatMessage,
    ConversationInfo,
    Draft,
    Saved,
    resumed_by,
)
from vagus.core.loop import Thought
from vagus.core.orders import describe_call
from vagus.core.scope import Scope
from vagus.core.transcript import (
    Said,
    calls_in,
    role_of,
)
from vagus.errors import NotFoundError
from vagus.memory.service import LongTermMemory
from vagus.mind.context import PromptContext
from vagus.store.store import Store
from vagus.tasks import standing
from vagus.undo.service import Undos


@dataclass(frozen=True)
class Chat:
    store: Store
    live: LiveSettings
    memory: LongTermMemory
    chats: ChatService
    undos: Undos
    library: Library
    turn: ModelTurn
    builder: ContextBuilder

    async def converse(self, at: stubs.Position) -> Thought:
        scope = at.scope
        assert scope.conversation and scope.message
        chat = await self.chats.require(scope.conversation)
        context, toolbox = await self.builder.gather(scope)
        tasks = await standing.open_tasks(self.store, scope.agent, scope.requester)
        context = context.but(stack=summaries(tasks, scope))
        draft = Draft(answers=scope.message)

        async def show(text: str = "", doing: str = "") -> None:
            shown = draft.but(text=self.live.redact(text), doing=doing)
            await self.chats.show_draft(chat.id, chat.place, shown)

        chain = await self.store.transcripts.since_cut(at.cursor.head)
        window, is_opening = toolbox.profile.window, role_of(chain[-1]) == "words"
        occasion = Occasion(
            name="chat",
            system=self.builder.render(
                "mid/chat", await self._with_loaded_skills(scope, context, chat)
            ),
            context=context,
            toolbox=toolbox,
            window=min(window, CHAT_WINDOW) if is_opening else window,
            on_text=show,
        )
        row = await self.turn.take(scope, at.cursor, occasion)
        thought = row if isinstance(row, Thought) else thought_of(row, toolbox, self.live.redact)
        if thought.calls:
            await show(doing=thought.calls[0].summary)
        elif thought.wait and scope.requester.kind == "owner":
            await show(doing=thought.wait.text)
        return _without_words(thought)

    async def _with_loaded_skills(
        self, scope: Scope, context: PromptContext, chat: ConversationInfo
    ) -> PromptContext:
        skills: list[Skill] = []
        for name in chat.skills:
            # A body's skill is gone while the body is offline.
            with suppress(NotFoundError):
                skills.append(await self.library.get(context.requester, name))
        return context.but(skills=await self.builder.instructions(scope, skills))

    async def send_answer(self, request: stubs.SendAnswer) -> stubs.Nothing:
        scope, text = request.scope, request.text
        assert scope.conversation and scope.message
        if request.handed_to:
            note = "running" if request.is_running else "asking"
            text = self.builder.note(scope, note, request.handed_to)
        elif request.kind == "reply":
            (row,) = await self.store.transcripts.since_said(request.cursor.head)
            assert isinstance(row.content, Said)
            text = self.live.redact(row.content.text)
        elif request.kind == "error" and scope.requester.kind == "guest":
            text = self.builder.note(scope, "no_answer")
        elif FAILED_CALL in text:
            text = text.replace(FAILED_CALL, await self._last_failure(request.cursor.head))
        saved = Saved(
            head=await self.builder.flush(scope, request.cursor),
            tainted_by=scope.tainted_by,
            has_private=scope.has_private,
            unknown_outcomes=scope.unknown_outcomes,
            news_seen=request.news_seen,
        )
        answer = ChatMessage(
            id=answer_id(request.resumption or scope.message),
            conversation=scope.conversation,
            kind=request.kind,
            text=text,
            answers=scope.message,
            task=request.handed_to,
            asks=request.handed_to is not None,
            running=request.is_running,
        )
        chat = await self.chats.require(scope.conversation)
        task = resumed_by(request.resumption or "")
        if task and chat.archived:
            chat = await self._answer_elsewhere(chat, answer, saved, task)
        else:
            await self.chats.post(chat.place, answer, saved)
        if scope.requester.kind == "owner":
            helpers = (*request.helpers, task) if task else request.helpers
            await self._send_receipt(chat, scope, helpers)
        self.memory.embed_soon()
        return stubs.Nothing()

    async def _answer_elsewhere(
        self, chat: ConversationInfo, answer: ChatMessage, saved: Saved, task: str
    ) -> ConversationInfo:
        """They have said /new since they were asked, so it comes as news to where they now are."""
        current = await self.store.conversations.current(chat.place)
        news = ChatMessage(
            id=digest("news", answer.id),
            conversation=current.id,
            kind="news",
            text=answer.text,
            answers=answer.answers,
            task=task,
            source=saved.tainted_by,
            private=saved.has_private,
        )
        # A further question goes there by itself.
        if answer.text and not answer.asks:
            await self.chats.post(current.place, news)
        await self.store.conversations.add(answer, saved)
        return current

    async def _last_failure(self, head: str | None) -> str:
        for made in reversed(calls_in(await self.store.transcripts.since_cut(head))):
            if made.answer and not made.is_done:
                call = self.live.redact(describe_call(made.call.tool, made.call.arguments))
                return f"{call}: {one_line(made.answer.text, 300).removesuffix('.')}"
        return "its calls failed"

    async def _send_receipt(
        self, chat: ConversationInfo, scope: Scope, helpers: Collection[str]
    ) -> None:
        """Any other task that the turn has started sends its own when it ends."""
        turn = scope.message or ""
        with_workers = await self.store.tasks.of_families(helpers) if helpers else []
        makers = {scope.id, *(task.view.scope.id for task in with_workers)}
        made = [each.call for each in await self.store.effects.of_turn(turn) if each.task in makers]
        if made and (text := await self.undos.receipt_for_chat(turn)):
            await self.chats.post_receipt(chat, turn, text, after=made[-1])


def _without_words(thought: Thought) -> Thought:
    """It goes into the history. The words stay in the transcript, where they can be erased."""
    calls = tuple(call.but(summary=call.tool) for call in thought.calls)
    return thought.but(calls=calls, text="(a reply)" if thought.text else "")
