"""Conversations over REST."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from api.dependencies import (
    TheAgents,
    TheBus,
    TheChatCommands,
    TheChatService,
    TheForgetting,
    TheStore,
)
from vagus.chat.service import channel
from vagus.chat.store import LAST_SERIAL
from vagus.core.chat import ChatMessage, ConversationInfo, Draft, Heard, Place, Words
from vagus.core.orders import DEFAULT_AGENT
from vagus.devices.bus import Bus
from vagus.errors import ConflictError
from vagus.forgetting.types import Erasure
from vagus.mind.agents import Agents
from vagus.store.store import Store

# The bus may lose word of a message, and a silent stream looks dead to a proxy.
LOOK_SECONDS = 3
PAGE = 200

Serial = Annotated[int, Query(ge=0, le=LAST_SERIAL)]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Line = ChatMessage | Draft

router = APIRouter(prefix="/api/conversations")


async def _owners_place(agents: Agents, agent: str) -> Place:
    await agents.require(agent)
    return Place(agent=agent)


@router.get("")
async def list_conversations(
    store: TheStore, archived: bool = False, limit: Limit = PAGE
) -> list[ConversationInfo]:
    return await store.conversations.all(archived, limit)


@router.post("")
async def create(
    store: TheStore, agents: TheAgents, chats: TheChatService, agent: str = DEFAULT_AGENT
) -> ConversationInfo:
    made = await store.conversations.create(await _owners_place(agents, agent))
    return await chats.require(made)


@router.post("/current")
async def current(
    store: TheStore, agents: TheAgents, agent: str = DEFAULT_AGENT
) -> ConversationInfo:
    return await store.conversations.current(await _owners_place(agents, agent))


@router.post("/{conversation}/switch", status_code=204)
async def switch(conversation: str, store: TheStore, chats: TheChatService) -> None:
    await store.conversations.switch(await chats.require(conversation))


@router.post("/{conversation}/archive", status_code=204)
async def archive(conversation: str, chats: TheChatService) -> None:
    await chats.archive(await chats.require(conversation))


@router.get("/{conversation}/erasure")
async def erasure(conversation: str, chats: TheChatService, forgetting: TheForgetting) -> Erasure:
    """What deleting it would erase."""
    return await forgetting.delete_chat(await chats.require(conversation), dry_run=True)


@router.delete("/{conversation}")
async def delete(conversation: str, chats: TheChatService, forgetting: TheForgetting) -> Erasure:
    return await forgetting.delete_chat(await chats.require(conversation))


@router.post("/{conversation}/stop", status_code=204)
async def stop(conversation: str, chats: TheChatService) -> None:
    await chats.stop(await chats.require(conversation))


@router.post("/{conversation}/messages", status_code=202)
async def say(
    conversation: str, words: Words, chats: TheChatService, commands: TheChatCommands
) -> Heard:
    found = await chats.require(conversation)
    if found.place.player:
        raise ConflictError(f"That is {found.place.player}'s conversation. You can only read it.")
    return await commands.hear(found, words)


@router.get("/{conversation}/messages")
async def history(
    conversation: str,
    store: TheStore,
    chats: TheChatService,
    before: Serial = LAST_SERIAL,
    limit: Limit = PAGE,
) -> list[ChatMessage]:
    await chats.require(conversation)
    return await store.conversations.before(conversation, before, limit)


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/{conversation}/events", response_class=JsonLines, responses={200: {"model": Line}})
async def events(
    conversation: str, store: TheStore, bus: TheBus, chats: TheChatService, after: Serial = 0
) -> JsonLines:
    """JSON Lines: each message after the serial `after`, once and in order, and drafts between."""
    await chats.require(conversation)
    return JsonLines(lines_of(store, bus, conversation, after))


async def lines_of(store: Store, bus: Bus, conversation: str, after: int) -> AsyncGenerator[str]:
    async with bus.subscribe(channel(conversation)) as news:
        while True:
            while found := await store.conversations.after(conversation, after, PAGE):
                after = found[-1].serial
                yield "".join(message.model_dump_json() + "\n" for message in found)
            try:
                while draft := await asyncio.wait_for(news.get(), LOOK_SECONDS):
                    yield draft + "\n"
            except TimeoutError:
                yield "\n"
