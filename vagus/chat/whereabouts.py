"""Where the owner is now, for word that answers no message of theirs."""

import json

from sqlalchemy import select

from vagus.chat.store import conversations, messages
from vagus.core.chat import ChatMessage, Place
from vagus.mind.agents import Agents
from vagus.store.store import Store


async def owners_place(store: Store, agents: Agents, origin: Place) -> Place:
    """At the body that they used last, or in the web app and the terminal. `origin` is where they
    asked for the word.

    A body's named chat may be a group, and all in an avatar's world can hear it. So those are
    chosen only if they are the origin, and the owner was there last."""
    uses = [
        (body.last_used, body.name)
        for body in await store.bodies.all()
        if body.role == "owner" and body.last_used
        if body.traits is None or body.traits.hears
        if not body.is_avatar or body.name == origin.body
    ]
    typed = await _last_words(store, None) if uses else None
    if not uses or (typed and typed.time and typed.time > max(uses)[0]):
        return Place(agent=origin.agent)
    _, body = max(uses)
    if body == origin.body:
        said = await _last_words(store, body)
        chat = await store.conversations.get(said.conversation) if said else None
        if chat is None or chat.place.chat == origin.chat:
            return origin
    return Place(agent=await agents.agent_at(body), body=body)


async def _last_words(store: Store, body: str | None) -> ChatMessage | None:
    place = conversations.c.place
    query = select(messages.c.content).where(
        messages.c.conversation == conversations.c.id,
        messages.c.kind == "words",
        place.contains(f'"body":{json.dumps(body, ensure_ascii=False)},', autoescape=True),
        place.contains('"player":null'),
    )
    found = await store.database.rows(query.order_by(messages.c.serial.desc()).limit(1))
    return ChatMessage.model_validate_json(found[0].content) if found else None
