"""Conversations over REST."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from api import chat_commands
from api.dependencies import TheBrain
from vagus.brain import Brain
from vagus.chat import service as conversations
from vagus.core.chat import ChatMessage, ConversationInfo, Heard, Place, Words
from vagus.core.orders import DEFAULT_AGENT
from vagus.errors import ConflictError
from vagus.mind import agents

# The bus may lose word of a message, and a silent stream looks dead to a proxy.
LOOK_SECONDS = 3
PAGE = 200
LAST_SERIAL = 2**63 - 1

Serial = Annotated[int, Query(ge=0, le=LAST_SERIAL)]
Limit = Annotated[int, Query(ge=1, le=10_000)]

router = APIRouter(prefix="/api/conversations")


async def _owners_place(brain: Brain, agent: str) -> Place:
    await agents.require(brain, agent)
    return Place(agent=agent)


@router.get("")
async def list_conversations(
    brain: TheBrain, archived: bool = False, limit: Limit = PAGE
) -> list[ConversationInfo]:
    return await brain.store.conversations.all(archived, limit)


@router.post("")
async def create(brain: TheBrain, agent: str = DEFAULT_AGENT) -> ConversationInfo:
    made = await brain.store.conversations.create(await _owners_place(brain, agent))
    return await conversations.require(brain, made)


@router.post("/current")
async def current(brain: TheBrain, agent: str = DEFAULT_AGENT) -> ConversationInfo:
    return await brain.store.conversations.current(await _owners_place(brain, agent))


@router.post("/{conversation}/switch", status_code=204)
async def switch(conversation: str, brain: TheBrain) -> None:
    await brain.store.conversations.switch(await conversations.require(brain, conversation))


@router.post("/{conversation}/archive", status_code=204)
async def archive(conversation: str, brain: TheBrain) -> None:
    await conversations.archive(brain, await conversations.require(brain, conversation))


@router.post("/{conversation}/stop", status_code=204)
async def stop(conversation: str, brain: TheBrain) -> None:
    found = await conversations.require(brain, conversation)
    await conversations.signal(brain, found.id, found.place, "stop")


@router.post("/{conversation}/messages", status_code=202)
async def say(conversation: str, words: Words, brain: TheBrain) -> Heard:
    found = await conversations.require(brain, conversation)
    if found.place.player:
        raise ConflictError(f"That is {found.place.player}'s conversation. You can only read it.")
    return await chat_commands.hear(brain, found, words)


@router.get("/{conversation}/messages")
async def history(
    conversation: str, brain: TheBrain, before: Serial = LAST_SERIAL, limit: Limit = PAGE
) -> list[ChatMessage]:
    await conversations.require(brain, conversation)
    return await brain.store.conversations.before(conversation, before, limit)


@router.get("/{conversation}/events")
async def events(conversation: str, brain: TheBrain, after: Serial = 0) -> StreamingResponse:
    """JSON Lines: each message after the serial `after`, once and in order, and drafts between."""
    await conversations.require(brain, conversation)
    return StreamingResponse(
        lines_of(brain, conversation, after), media_type="application/x-ndjson"
    )


async def lines_of(brain: Brain, conversation: str, after: int) -> AsyncGenerator[str]:
    async with brain.bus.subscribe(conversations.channel(conversation)) as news:
        while True:
            while found := await brain.store.conversations.after(conversation, after, PAGE):
                after = found[-1].serial
                yield "".join(message.model_dump_json() + "\n" for message in found)
            try:
                while draft := await asyncio.wait_for(news.get(), LOOK_SECONDS):
                    yield draft + "\n"
            except TimeoutError:
                yield "\n"
