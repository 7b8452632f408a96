"""A message's text as it was typed, and whether it speaks to the bot."""

import re
from collections.abc import Iterator

from telegram import Message, MessageEntity, User

from vagus.sdk import whole_characters

_KEPT_WHOLE = ("text_link", "text_mention", "code", "pre", "url", "email")


def written(message: Message) -> str:
    return "".join(_restored(text, entity) for text, entity in _stretches(message))


def spoken_to(me: User, message: Message) -> tuple[str, bool]:
    """The words less the bot's name, and whether they had it."""
    name = rf"@{re.escape(me.username or '')}(?![A-Za-z0-9_])"
    mention = re.compile(rf"(?<![A-Za-z0-9_]){name}[,:，：]?[ ]?", re.I)
    # In private the name is needless, so in the middle of a sentence it is part of what is said.
    everywhere = message.chat.type != "private"
    parts: list[str] = []
    named = 0
    for text, entity in _stretches(message):
        if entity and entity.user and entity.user.id == me.id:
            text, named = "", named + 1
        elif entity:
            text = _restored(text, entity)
        elif everywhere or (not parts and mention.match(text)):
            text, count = mention.subn("", text)
            named += count
        parts.append(text)
    words, count = re.subn(rf"\A(/\w+){name}", r"\1", "".join(parts).strip(), flags=re.I)
    return words, bool(named or count)


def _stretches(message: Message) -> Iterator[tuple[str, MessageEntity | None]]:
    """Telegram counts in UTF-16 units."""
    units = whole_characters(message.text or message.caption or "").encode("utf-16-le")

    def between(start: int, end: int | None) -> str:
        return units[2 * start : end and 2 * end].decode("utf-16-le", "replace")

    done = 0
    for entity in sorted(message.entities or message.caption_entities, key=lambda e: e.offset):
        if entity.type in _KEPT_WHOLE and entity.offset >= done:
            yield between(done, entity.offset), None
            done = entity.offset + entity.length
            yield between(entity.offset, done), entity
    yield between(done, None), None


def _restored(text: str, entity: MessageEntity | None) -> str:
    """The apps take the backticks and a link's address out of the text."""
    match entity:
        case MessageEntity(type="text_link"):
            return f"[{text}]({entity.url})"
        case MessageEntity(type="code"):
            return f"`{text}`"
        case MessageEntity(type="pre"):
            return f"```{entity.language or ''}\n{text}\n```"
    return text
