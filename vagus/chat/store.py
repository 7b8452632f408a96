"""Conversations and their messages."""

import secrets
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Index,
    Row,
    Table,
    delete,
    insert,
    select,
    update,
)

from vagus.core.base import digest, one_line
from vagus.core.chat import ChatMessage, ConversationInfo, Place, Saved
from vagus.errors import NotFoundError
from vagus.memory.traces import FORGOTTEN
from vagus.store.database import Database
from vagus.store.tables import Moment, Serial, Words, metadata, now

LAST_SERIAL = 2**63 - 1

conversations = Table(
    "conversations",
    metadata,
    Column("id", Words, primary_key=True),
    Column("agent", Words, nullable=False),
    Column("place", Words, nullable=False),
    # The key of the place whose current conversation this is. Unique, so each has one.
    Column("current_at", Words, unique=True),
    Column("title", Words, nullable=False, default=""),
    Column("skills", JSON, nullable=False, default=[]),
    Column("saved", Words, nullable=False, default="{}"),
    Column("facts_drawn", BigInteger, nullable=False, default=0),
    Column("archived", Boolean, nullable=False, default=False),
    Column("updated", Moment, nullable=False, default=now, index=True),
)

messages = Table(
    "chat_messages",
    metadata,
    Column("serial", Serial, primary_key=True),
    Column("id", Words, nullable=False, unique=True),
    Column("conversation", Words, nullable=False),
    Column("kind", Words, nullable=False),
    Column("content", Words, nullable=False),
    Index("ix_chat_messages_in_order", "conversation", "serial"),
)


def answer_id(message: str) -> str:
    return digest("answer", message)


def _info(row: Row[Any]) -> ConversationInfo:
    place, current = Place.model_validate_json(row.place), row.current_at is not None
    return ConversationInfo.model_validate(row._asdict() | {"place": place, "current": current})


def _message(row: Row[Any]) -> ChatMessage:
    return ChatMessage.model_validate_json(row.content).but(serial=row.serial)


class Conversations:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def current(self, place: Place) -> ConversationInfo:
        """It is made if the place has none."""
        here = conversations.c.current_at == place.key
        while not (row := await self._db.row(select(conversations).where(here))):
            statement = self._db.insert(conversations).values(_new(place))
            await self._db.write(statement.on_conflict_do_nothing())
        return _info(row)

    async def create(self, place: Place) -> str:
        values = _new(place)
        await self._db.write(_vacate(place), insert(conversations).values(values))
        return values["id"]

    async def switch(self, conversation: ConversationInfo) -> None:
        place = conversation.place
        chosen = _update(conversation.id, current_at=place.key, archived=False)
        await self._db.write(_vacate(place), chosen)

    async def archive(self, conversation: str) -> None:
        await self._db.write(_update(conversation, archived=True, current_at=None))

    async def get(self, conversation: str) -> ConversationInfo | None:
        row = await self._row(conversation)
        return _info(row) if row else None

    async def all(self, archived: bool, limit: int, agent: str = "") -> list[ConversationInfo]:
        query = select(conversations).order_by(conversations.c.updated.desc()).limit(limit)
        query = query if archived else query.where(~conversations.c.archived)
        query = query.where(conversations.c.agent == agent) if agent else query
        return [_info(row) for row in await self._db.rows(query)]

    async def set_skills(self, conversation: str, skills: tuple[str, ...]) -> None:
        await self._db.write(_update(conversation, skills=list(skills)))

    async def resume(self, conversation: str) -> tuple[ConversationInfo, Saved]:
        row = await self._row(conversation)
        assert row
        return _info(row), Saved.model_validate_json(row.saved)

    async def facts_drawn(self, conversation: str) -> int:
        row = await self._row(conversation)
        return row.facts_drawn if row else 0

    async def set_facts_drawn(self, conversation: str, serial: int) -> None:
        await self._db.write(_update(conversation, facts_drawn=serial))

    async def add(self, message: ChatMessage, saved: Saved | None = None) -> ChatMessage:
        """Returns the message as stored, which for a repeated id is the earlier one."""
        message = message.but(time=now())
        values = message.model_dump(include={"id", "conversation", "kind"})
        entry = self._db.insert(messages).values(**values, content=message.model_dump_json())
        changes: dict[str, Any] = {"updated": now()}
        if saved:
            changes["saved"] = saved.model_dump_json()
        # The update comes first: its lock makes serials commit in their order.
        statements: list[Any] = [_update(message.conversation, **changes)]
        # A chat that holds only a schedule's results needs a title too, or no list shows it.
        if message.kind == "news" or (message.kind == "words" and not message.text.startswith("/")):
            title = _update(message.conversation, title=one_line(message.text, 60))
            statements.append(title.where(conversations.c.title.in_(["", FORGOTTEN])))
        await self._db.write(*statements, entry.on_conflict_do_nothing())
        if not await self._row(message.conversation):
            await self._db.write(delete(messages).where(messages.c.id == message.id))
            raise NotFoundError(f"The conversation {message.conversation} has been deleted.")
        stored = await self.message(message.id)
        assert stored
        return stored

    async def message(self, message: str) -> ChatMessage | None:
        row = await self._db.row(select(messages).where(messages.c.id == message))
        return _message(row) if row else None

    async def last_answer(self, message: str) -> ChatMessage | None:
        """An answer that asks is followed by another, which after /new is in another chat."""
        first = await self.message(answer_id(message))
        if not (first and first.asks):
            return first
        query = select(messages).where(
            messages.c.serial >= first.serial,
            messages.c.content.contains(f'"answers":"{message}"', autoescape=True),
        )
        row = await self._db.row(query.order_by(messages.c.serial.desc()).limit(1))
        return _message(row) if row else None

    async def after(
        self, conversation: str, serial: int, limit: int, *kinds: str
    ) -> list[ChatMessage]:
        of_kind = [messages.c.kind.in_(kinds)] if kinds else []
        query = _of(conversation, messages.c.serial > serial, *of_kind).order_by(messages.c.serial)
        return [_message(row) for row in await self._db.rows(query.limit(limit))]

    async def before(self, conversation: str, serial: int, limit: int) -> list[ChatMessage]:
        query = _of(conversation, messages.c.serial < serial).order_by(messages.c.serial.desc())
        return [_message(row) for row in reversed(await self._db.rows(query.limit(limit)))]

    async def latest(self, conversation: str, limit: int) -> list[ChatMessage]:
        return await self.before(conversation, LAST_SERIAL, limit)

    async def _row(self, conversation: str) -> Row[Any] | None:
        return await self._db.row(select(conversations).where(conversations.c.id == conversation))


def _new(place: Place) -> dict[str, str]:
    return {
        "id": secrets.token_hex(5),
        "agent": place.agent,
        "place": place.model_dump_json(),
        "current_at": place.key,
    }


def _update(conversation: str, **values: Any) -> Any:
    return update(conversations).where(conversations.c.id == conversation).values(values)


def _vacate(place: Place) -> Any:
    here = conversations.c.current_at == place.key
    return update(conversations).where(here).values(current_at=None)


def _of(conversation: str, *conditions: ColumnElement[bool]) -> Any:
    return select(messages).where(messages.c.conversation == conversation, *conditions)
