"""A person's words, from any body: a slash command, or a message for the model."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from api.chat.forgetting import ForgetCommand
from api.chat.undo import UndoCommands
from api.chat.voice import SPEAK, VoiceCommands, hand_over
from skills.library import Library
from vagus.chat.service import ChatService
from vagus.chat.store import answer_id
from vagus.configuration.live import LiveSettings
from vagus.core.chat import ChatMessage, ConversationInfo, Heard, Words
from vagus.core.orders import Order, Provenance
from vagus.errors import VagusError
from vagus.memory.service import LongTermMemory
from vagus.store.store import Store
from vagus.tasks import standing
from vagus.tasks.halting import Halting
from vagus.tasks.learning import order_key
from vagus.tasks.service import TaskService

MAX_LOADED_SKILLS = 5

Command = Callable[[ConversationInfo, str], Awaitable[str | None]]
"""It gives its answer, or None if that is posted later."""


@dataclass(frozen=True)
class ChatCommands:
    store: Store
    live: LiveSettings
    memory: LongTermMemory
    tasks: TaskService
    chats: ChatService
    halting: Halting
    library: Library
    voice_commands: VoiceCommands
    undo_commands: UndoCommands
    forget_command: ForgetCommand

    async def hear(self, conversation: ConversationInfo, words: Words) -> Heard:
        """Once this returns, the words are stored and will be answered. A repeat is harmless."""
        words = await self.voice_commands.prepared(conversation, words)
        message = await self.chats.store_words(conversation, words)
        if answer := await self.store.conversations.message(answer_id(message.id)):
            await self.chats.deliver(conversation.place, answer)
            return Heard(message=message, answer=answer)
        if message.conversation != conversation.id:
            conversation = await self.chats.require(message.conversation)
        line = await self.undo_commands.meant_by(conversation, message) or message.text
        name, _, argument = line.partition(" ")
        command = self._command(name, message) or await self._kept_order(conversation, message)
        if command is None:
            if self.live.settings.redis_url is None:
                # The worker is in this process, and searches once Temporal hands it the message.
                self.memory.expect(message.text)
            await self.chats.signal(conversation.id, conversation.place, "hear", message.id)
            return Heard(message=message)
        answer = ChatMessage(
            id=answer_id(message.id),
            conversation=conversation.id,
            kind="notice",
            text="",
            answers=message.id,
        )
        try:
            if (text := await command(conversation, argument.strip())) is None:
                return Heard(message=message)
            answer = answer.but(text=text)
        except VagusError as error:
            answer = answer.but(kind="error", text=str(error))
        return Heard(message=message, answer=await self.chats.post(conversation.place, answer))

    async def _kept_order(
        self, conversation: ConversationInfo, words: ChatMessage
    ) -> Command | None:
        """A player's words that once led to a routine are that order again. It is still judged."""
        place = conversation.place
        key = order_key(place.agent, place.requester, words.text)
        if not place.player or not (routine := await self.store.routines.find(key)):
            return None
        order = Order(
            text=routine.goal,
            id=words.id[:8],
            agent=place.agent,
            body=place.body,
            chat=place.chat,
            player=place.player,
            origin=Provenance(conversation=conversation.id, message=words.id),
        )

        async def give(*_: object) -> str:
            await self.tasks.give_order(order)
            return ""

        return give

    async def _halt(self, conversation: ConversationInfo, _: str) -> str:
        await self._stop(conversation, "")
        return await self.halting.halt(conversation.place)

    async def _go(self, conversation: ConversationInfo, _: str) -> str:
        return await self.halting.go_on(conversation.place)

    async def _new(self, conversation: ConversationInfo, _: str) -> str:
        await self.chats.archive(conversation)
        return "A new conversation begins. What you have told me stays in memory."

    async def _stop(self, conversation: ConversationInfo, _: str) -> str:
        await self.chats.stop(conversation)
        return "Stopped."

    async def _skill(self, conversation: ConversationInfo, name: str) -> str:
        requester = conversation.place.requester
        if not name:
            known = (
                ", ".join(skill.name for skill in await self.library.available(requester)) or "none"
            )
            raise VagusError(f"Name one, as in /skill NAME. The skills are: {known}.")
        skill = await self.library.get(requester, name)
        loaded = tuple(dict.fromkeys([*conversation.skills, skill.name]))
        if len(loaded) > MAX_LOADED_SKILLS:
            raise VagusError(f"A conversation holds {MAX_LOADED_SKILLS} skills. /new clears them.")
        await self.store.conversations.set_skills(conversation.id, loaded)
        return f"The skill {skill.name} is loaded until /new."

    async def _tasks(self, conversation: ConversationInfo, _: str) -> str:
        place = conversation.place
        found = await standing.open_tasks(self.store, place.agent, place.requester)
        shown = [standing.summary(task, place.requester) for task in found]
        lines = [f"- {task.id}: {task.goal} ({task.status}) {task.doing}" for task in shown]
        return "\n".join(lines) or "No task is open."

    def _command(self, name: str, words: ChatMessage) -> Command | None:
        undo, diff = self.undo_commands.undo, self.undo_commands.diff
        commands: dict[str, Command] = {
            "/new": self._new,
            "/stop": self._stop,
            "/skill": self._skill,
            "/tasks": self._tasks,
            "/forget": self.forget_command,
            "/halt": self._halt,
            "/go": self._go,
            "/undo": lambda conversation, argument: undo(conversation, words, argument),
            "/redo": lambda conversation, argument: undo(conversation, words, argument, redo=True),
            "/diff": lambda conversation, argument: diff(conversation, words, argument),
            SPEAK: hand_over,
        }
        return commands.get(name.lower())
