"""A person's words, from any body: a slash command, or a turn for the model."""

from collections.abc import Awaitable, Callable

from api import voice_commands
from skills.library import Library
from vagus.brain import Brain
from vagus.chat import service as conversations
from vagus.chat.store import answer_id
from vagus.core.chat import ChatMessage, ConversationInfo, Heard, Words
from vagus.core.orders import Order, Provenance
from vagus.errors import VagusError
from vagus.tasks import halting, standing
from vagus.tasks import service as tasks
from vagus.tasks.learning import order_key

MAX_LOADED_SKILLS = 5

Command = Callable[[Brain, ConversationInfo, str], Awaitable[str]]


async def hear(brain: Brain, conversation: ConversationInfo, words: Words) -> Heard:
    """Once this returns, the words are stored and will be answered. A repeat changes nothing."""
    words = await voice_commands.prepared(brain, conversation, words)
    message = await conversations.store_words(brain, conversation, words)
    if answer := await brain.store.conversations.message(answer_id(message.id)):
        await conversations.deliver(brain, conversation.place, answer)
        return Heard(message=message, answer=answer)
    if message.conversation != conversation.id:
        conversation = await conversations.require(brain, message.conversation)
    name, _, argument = message.text.partition(" ")
    command = COMMANDS.get(name.lower()) or await _kept_order(brain, conversation, message)
    if command is None:
        if brain.settings.redis_url is None:
            # The worker is in this process, and will search once Temporal has handed it the turn.
            brain.memory.expect(message.text)
        await conversations.signal(brain, conversation.id, conversation.place, "hear", message.id)
        return Heard(message=message)
    answer = ChatMessage(
        id=answer_id(message.id),
        conversation=conversation.id,
        kind="notice",
        text="",
        answers=message.id,
    )
    try:
        answer = answer.but(text=await command(brain, conversation, argument.strip()))
    except VagusError as error:
        answer = answer.but(kind="error", text=str(error))
    return Heard(
        message=message, answer=await conversations.post(brain, conversation.place, answer)
    )


async def _kept_order(
    brain: Brain, conversation: ConversationInfo, words: ChatMessage
) -> Command | None:
    """A player's words that once led to a routine are that order again. It is still judged."""
    place = conversation.place
    key = order_key(place.agent, place.requester, words.text)
    if not place.player or not (routine := await brain.store.routines.find(key)):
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
        await tasks.give_order(brain, order)
        return ""

    return give


async def _halt(brain: Brain, conversation: ConversationInfo, _: str) -> str:
    await _stop(brain, conversation, "")
    return await halting.halt(brain, conversation.place)


async def _go(brain: Brain, conversation: ConversationInfo, _: str) -> str:
    return await halting.go_on(brain, conversation.place)


async def _new(brain: Brain, conversation: ConversationInfo, _: str) -> str:
    await conversations.archive(brain, conversation)
    return "A new conversation begins. What you have told me stays in memory."


async def _stop(brain: Brain, conversation: ConversationInfo, _: str) -> str:
    await conversations.signal(brain, conversation.id, conversation.place, "stop")
    return "Stopped."


async def _skill(brain: Brain, conversation: ConversationInfo, name: str) -> str:
    library, requester = Library(brain), conversation.place.requester
    if not name:
        known = ", ".join(skill.name for skill in await library.available(requester)) or "none"
        raise VagusError(f"Name one, as in /skill NAME. The skills are: {known}.")
    skill = await library.get(requester, name)
    loaded = tuple(dict.fromkeys([*conversation.skills, skill.name]))
    if len(loaded) > MAX_LOADED_SKILLS:
        raise VagusError(f"A conversation holds {MAX_LOADED_SKILLS} skills. /new clears them.")
    await brain.store.conversations.set_skills(conversation.id, loaded)
    return f"The skill {skill.name} is loaded until /new."


async def _tasks(brain: Brain, conversation: ConversationInfo, _: str) -> str:
    place = conversation.place
    found = await standing.open_tasks(brain, place.agent, place.requester)
    shown = [standing.summary(task, place.requester) for task in found]
    lines = [f"- {task.id}: {task.goal} ({task.status}) {task.doing}" for task in shown]
    return "\n".join(lines) or "No task is open."


COMMANDS: dict[str, Command] = {
    "/new": _new,
    "/stop": _stop,
    "/skill": _skill,
    "/tasks": _tasks,
    "/halt": _halt,
    "/go": _go,
    voice_commands.SPEAK: voice_commands.hand_over,
}
