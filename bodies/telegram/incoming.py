"""Telegram's messages and button presses, as a channel's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from telegram import (
    CallbackQuery,
    ExternalReplyInfo,
    Message,
    MessageOrigin,
    MessageOriginChannel,
    MessageOriginChat,
    MessageOriginHiddenUser,
    MessageOriginUser,
    User,
)

from bodies.telegram.api import Api
from bodies.telegram.bursts import is_relayed
from bodies.telegram.chats import Place
from bodies.telegram.words import spoken_to, written
from vagus.sdk import Incoming, IncomingFile, Quote

_PICTURES = ("image/jpeg", "image/png", "image/webp", "image/gif")
_UNREAD = ("story", "game", "paid_media", "invoice", "giveaway", "checklist")


@dataclass(frozen=True)
class Reader:
    api: Api
    me: User

    def message(self, burst: Sequence[Message]) -> Incoming | None:
        """None for a notice of Telegram's, such as that someone has joined."""
        first = burst[0]
        assert first.from_user
        own = [message for message in burst if not is_relayed(message)]
        spoken = [spoken_to(self.me, message) for message in own]
        text = _lines([*(words for words, _ in spoken), *map(_gesture, own)])
        files = tuple(file for message in own for file in self._files(message))
        quotes = [
            self._relayed(message) if is_relayed(message) else Quote(_card(message))
            for message in burst
        ]
        is_named = any(named for _, named in spoken)
        if is_named and not (text or files):
            text = self.me.name
        if not (text or files or _joined(quotes)):
            return None
        replied = _replied_to(first)
        answers_me = bool(replied and replied.from_user and replied.from_user.id == self.me.id)
        command = text.partition(" ")[0]
        is_for_another = command.startswith("/") and "@" in command
        return Incoming(
            # Each bot numbers its chat with a person from 1, and the token may change.
            id=f"{self.me.id}:{first.message_id}",
            chat=str(Place.of(first)),
            sender=str(first.from_user.id),
            sender_name=first.from_user.full_name,
            text=text,
            files=files,
            quote=_joined([self._reply(first), *quotes]),
            in_group=first.chat.type != "private",
            addressed=is_named or (answers_me and not is_for_another),
        )

    def press(self, query: CallbackQuery) -> Incoming | None:
        if not (query.message and query.data) or query.from_user.is_bot:
            return None
        return Incoming(
            id=f"press:{query.id}",
            chat=str(Place.of(query.message)),
            sender=str(query.from_user.id),
            sender_name=query.from_user.full_name,
            text=query.data,
            in_group=query.message.chat.type != "private",
            addressed=True,
            pressed=str(query.message.message_id),
        )

    def _relayed(self, message: Message) -> Quote:
        if message.via_bot and not message.forward_origin:
            return self._quote(f"Made by {message.via_bot.name}", message)
        return self._quote(f"Forwarded from {_author(message.forward_origin)}", message)

    def _reply(self, message: Message) -> Quote:
        part = message.quote.text if message.quote else ""
        if other := message.external_reply:
            text = _lines([f"From {_author(other.origin)}:", part])
            return Quote(text, self._files(other))
        if not (replied := _replied_to(message)):
            return Quote(part)
        if is_relayed(replied) and not part:
            return self._relayed(replied)
        author = replied.from_user
        if not author or author.id == self.me.id or author == message.from_user:
            return self._quote("", replied, part)
        name = replied.sender_chat.effective_name if replied.sender_chat else author.full_name
        return self._quote(f"From {name}", replied, part)

    def _quote(self, heading: str, message: Message, part: str = "") -> Quote:
        text = part or _lines([written(message), _gesture(message), _card(message)])
        return Quote(_lines([heading and f"{heading}:", text]), self._files(message))

    def _files(self, message: Message | ExternalReplyInfo) -> tuple[IncomingFile, ...]:
        kind: Literal["picture", "recording", "video", "file"]
        # An animation is given as a document too, so the order counts.
        if message.photo:
            largest = max(message.photo, key=lambda size: size.width * size.height)
            kind, name, id, size = "picture", "photo.jpg", largest.file_id, largest.file_size
        elif voice := message.voice:
            kind, name, id, size = "recording", "voice.ogg", voice.file_id, voice.file_size
        elif video := message.video or message.animation or message.video_note:
            name = getattr(video, "file_name", None) or "video.mp4"
            kind, id, size = "video", video.file_id, video.file_size
        elif file := message.document or message.audio:
            kind = "picture" if file.mime_type in _PICTURES else "file"
            name, id, size = file.file_name or "", file.file_id, file.file_size
        else:
            return ()
        return (IncomingFile(partial(self.api.download, id, size), kind, name),)


def _replied_to(message: Message) -> Message | None:
    """In a topic, a message that is no reply is given as one to the topic's start."""
    replied = message.reply_to_message
    return None if not replied or replied.forum_topic_created else replied


def _gesture(message: Message) -> str:
    """What the sender says without typing."""
    if message.sticker:
        return f"[Sticker {message.sticker.emoji}]" if message.sticker.emoji else "[Sticker]"
    if message.dice:
        return f"[{message.dice.emoji} {message.dice.value}]"
    if place := message.location:
        return f"[Location: latitude {place.latitude}, longitude {place.longitude}]"
    return ""


def _card(message: Message) -> str:
    """What the sender hands on, in words that someone else may have chosen."""
    if venue := message.venue:
        return f"Place: {venue.title}, {venue.address}"
    if contact := message.contact:
        name = " ".join(filter(None, (contact.first_name, contact.last_name)))
        return _lines([f"Contact: {name}, {contact.phone_number}", contact.vcard or ""])
    if poll := message.poll:
        return _lines([f"Poll: {poll.question}", *(f"- {each.text}" for each in poll.options)])
    for kind in _UNREAD:
        if getattr(message, kind, None) or kind in message.api_kwargs:
            return f"[Telegram's {kind.replace('_', ' ')}, which Vagus cannot open]"
    return ""


def _author(origin: MessageOrigin | None) -> str | None:
    match origin:
        case MessageOriginUser():
            return origin.sender_user.full_name
        case MessageOriginHiddenUser():
            return origin.sender_user_name
        case MessageOriginChat():
            return origin.sender_chat.effective_name
        case MessageOriginChannel():
            return origin.chat.effective_name
    return "someone"


def _joined(quotes: Sequence[Quote]) -> Quote | None:
    text = "\n\n".join(quote.text for quote in quotes if quote.text)
    files = tuple(file for quote in quotes for file in quote.files)
    return Quote(text, files) if text or files else None


def _lines(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))
