"""Taking a person's words into a conversation, and carrying the answers out."""

import secrets
from dataclasses import dataclass

from vagus.artifacts.service import Artifacts
from vagus.chat.answering import resumption_after
from vagus.configuration.live import LiveSettings
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.base import digest
from vagus.core.chat import (
    ChatMessage,
    ChatState,
    ConversationInfo,
    Draft,
    Place,
    Saved,
    Words,
    scope_for,
)
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.waits import ForApproval, ForWorkers
from vagus.devices.bus import Bus
from vagus.devices.router import Router
from vagus.errors import NotFoundError
from vagus.recovery.service import Recovery
from vagus.sdk import protocol
from vagus.store.store import Store
from vagus.temporal import task_workflow, try_signal

OPEN_TASKS_READ = 1_000
MESSAGES_READ = 20


def channel(conversation: str) -> str:
    """It carries drafts, and an empty message whenever one has been stored."""
    return f"chat:{conversation}"


@dataclass(frozen=True)
class ChatService:
    store: Store
    live: LiveSettings
    recovery: Recovery
    bus: Bus
    router: Router
    artifacts: Artifacts

    async def require(self, conversation: str) -> ConversationInfo:
        if found := await self.store.conversations.get(conversation):
            return found
        raise NotFoundError(f"There is no conversation {conversation}. `vagus chats` lists them.")

    async def store_words(self, conversation: ConversationInfo, words: Words) -> ChatMessage:
        place = conversation.place
        for artifact in words.artifacts:
            held = self.artifacts.held_by(place.body, artifact) if place.body else None
            if not await (held or self.artifacts.get(artifact)):
                raise NotFoundError(f"There is no artifact {artifact}. Upload the file first.")
            await self.artifacts.attach(scope_for(conversation.id, place), artifact)
        message = ChatMessage(
            id=message_id(place, words),
            conversation=conversation.id,
            kind="words",
            text=self.live.redact(words.text),
            quoted=self.live.redact(words.quoted),
            artifacts=words.artifacts,
            folder=words.folder,
        )
        stored = await self.store.conversations.add(message)
        await self.bus.publish(channel(stored.conversation), "")
        return stored

    async def signal(self, conversation: str, place: Place, name: str, *payload: str) -> None:
        """The workflow ends when its chat goes quiet, so a signal may have to start it."""
        await self.recovery.signal(ChatState(id=conversation, place=place), name, *payload)

    async def stop(self, conversation: ConversationInfo) -> None:
        """Stops its replies, with the calls that they handed to tasks. A question stays open,
        unless a script asks it. An earlier message's script goes on if there is a reply to stop.
        """
        latest = await self.store.conversations.latest(conversation.id, MESSAGES_READ)
        unanswered = {m.id for m in latest if m.kind == "words" and not m.text.startswith("/")}
        unanswered -= {m.answers for m in latest}
        await self.signal(conversation.id, conversation.place, "stop")
        for task in await self.store.tasks.newest_open(conversation.place.agent, OPEN_TASKS_READ):
            view, scope = task.view, task.view.scope
            is_ours = scope.handed and scope.conversation == conversation.id
            if view.script or isinstance(view.wait, ForWorkers):
                is_spared = bool(unanswered) and scope.message not in unanswered
            else:
                is_spared = isinstance(view.wait, ForApproval)
            if is_ours and not is_spared:
                await try_signal(self.recovery.temporal, task_workflow(scope.id), "cancel")

    async def resume(self, view: TaskView) -> bool:
        """Has a chat go on with the results of the calls that it handed to this ended task. False
        if the task must report by itself."""
        if (entry := await resumption_after(self.store, view)) is None:
            return False
        if chat := await self.store.conversations.get(view.scope.conversation or ""):
            await self.signal(chat.id, chat.place, "hear", entry)
        return chat is not None

    async def archive(self, conversation: ConversationInfo) -> None:
        await self.signal(conversation.id, conversation.place, "archive")
        await self.store.conversations.archive(conversation.id)

    async def post(
        self, place: Place, message: ChatMessage, saved: Saved | None = None
    ) -> ChatMessage:
        """Store the agent's message and send it on, with any artifact that it names."""
        visible = await self.artifacts_named(scope_for(message.conversation, place), message.text)
        stored = await self.store.conversations.add(message.but(artifacts=visible), saved)
        await self.bus.publish(channel(stored.conversation), "")
        await self.deliver(place, stored)
        return stored

    async def post_receipt(self, chat: ConversationInfo, of: str, text: str, after: str) -> None:
        id = digest("receipt", after)
        receipt = ChatMessage(id=id, conversation=chat.id, kind="receipt", text=text, task=of)
        await self.post(chat.place, receipt)

    async def artifacts_named(self, scope: Scope, text: str) -> tuple[str, ...]:
        named = dict.fromkeys(found[0] for found in ARTIFACT_ID.finditer(text))
        return tuple([each for each in named if await self.artifacts.visible_to(scope, each)])

    async def tell(self, body: str, message: protocol.Message) -> None:
        for artifact in message.artifacts:
            await self.artifacts.hand_to(body, artifact)
        await self.router.tell(body, message)

    async def deliver(self, place: Place, message: ChatMessage) -> None:
        if place.body and message.text:
            frame = protocol.Message(
                id=message.id,
                text=message.text,
                chat=place.chat,
                player=place.player,
                task=message.task,
                literal=message.kind in ("notice", "error", "receipt", "undone"),
                answers=message.answers,
                artifacts=message.artifacts,
                receipt=message.text if message.kind == "receipt" else "",
            )
            await self.tell(place.body, frame)

    async def show_draft(self, conversation: str, place: Place, draft: Draft) -> None:
        await self.bus.publish(channel(conversation), draft.model_dump_json())
        if place.body:
            frame = protocol.Draft(
                text=draft.text,
                doing=draft.doing,
                answers=draft.answers,
                chat=place.chat,
                player=place.player,
            )
            await self.router.send(place.body, frame)


def message_id(place: Place, words: Words) -> str:
    return digest(place.key, words.id or secrets.token_hex(8))
