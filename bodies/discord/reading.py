"""Discord's messages, as the channel takes them."""

import re
from collections.abc import Iterator, Set
from functools import partial
from typing import Literal

from bodies.discord import wire
from bodies.discord.api import Api, Bot
from vagus import VagusError
from vagus.sdk import Incoming, IncomingFile, Quote

# The other types are Discord's own notices: a pin, a join, a boost.
PLAIN, REPLY = 0, 19
VOICE_MESSAGE = 1 << 13
MAX_INCOMING_BYTES = 100 * 2**20
WITHHELD = (
    "Discord hides that message from the bot, whose Message Content Intent is off. Turn it on, "
    "on the Bot page at https://discord.com/developers/applications, and restart the body. "
    "Until then, mention the bot itself and not its role, or reply with the ping on."
)

_MENTION = re.compile(r"( ?)<@[!&]?([0-9]+)>")


def with_ids(text: str) -> str:
    """After /admit or /dismiss, a mention stands for the user's id."""
    return _MENTION.sub(r"\1\2", text) if re.match(r"/(admit|dismiss) ", text) else text


class Reader:
    def __init__(self, api: Api, bot: Bot, roles: Set[str]) -> None:
        """`roles` are those that Discord made for the bot, one in each server."""
        self._api, self._bot, self._roles = api, bot, roles

    def incoming(self, message: wire.Message, in_group: bool) -> Incoming | None:
        author = message.author
        if author.bot or author.system or message.webhook_id or message.type not in (PLAIN, REPLY):
            return None
        return Incoming(
            id=str(message.id),
            chat=message.channel_id,
            sender=author.id,
            sender_name=author.global_name or author.username,
            text=self._words(message),
            files=self._files(message),
            quote=self._quote(message, in_group),
            in_group=in_group,
            addressed=in_group and self._addresses_bot(message),
        )

    def is_withheld(self, message: wire.Message) -> bool:
        """Of a message in a server."""
        return not (
            self._bot.reads_content
            or message.content
            or message.attachments
            or message.embeds
            or message.sticker_items
            or any(user.id == self._bot.id for user in (message.author, *message.mentions))
        )

    def _addresses_bot(self, message: wire.Message) -> bool:
        replied = message.referenced_message
        return (
            any(user.id == self._bot.id for user in message.mentions)
            or not self._roles.isdisjoint(message.mention_roles)
            or (replied is not None and replied.author.id == self._bot.id)
        )

    def _words(self, message: wire.Content) -> str:
        # Others choose these names, so none may read as a sentence or an address.
        names = {user.id: re.sub(r"\W", "_", user.username) for user in message.mentions}

        def mention(match: re.Match[str]) -> str:
            space, id = match.groups()
            return f"{space}@{names[id]}" if names.get(id) else match[0]

        own = {self._bot.id, *self._roles}
        text = _MENTION.sub(lambda m: "" if m[2] in own else m[0], message.content).strip()
        text = _MENTION.sub(mention, with_ids(text))
        return re.sub(r"<a?(:\w+:)[0-9]+>", r"\1", text)

    def _quote(self, message: wire.Message, in_group: bool) -> Quote | None:
        """All that the sender passes on and did not write."""
        quoted = [snapshot.message for snapshot in message.message_snapshots]
        lines = list(_stickers(message))
        if replied := message.referenced_message:
            quoted += [replied, *(snapshot.message for snapshot in replied.message_snapshots)]
            if in_group and self.is_withheld(replied):
                lines.append(f"({WITHHELD})")
        for each in quoted:
            lines += [self._words(each), *_embeds(each), *_stickers(each)]
        text = "\n".join(filter(None, lines))
        files = tuple(file for each in quoted for file in self._files(each))
        return Quote(text, files) if text or files else None

    def _files(self, message: wire.Content) -> tuple[IncomingFile, ...]:
        return tuple(
            IncomingFile(partial(self._fetch, each), _kind(each, message), each.filename)
            for each in message.attachments
        )

    async def _fetch(self, attachment: wire.Attachment) -> bytes:
        if attachment.size > MAX_INCOMING_BYTES:
            raise VagusError(
                f"Vagus takes files of up to {MAX_INCOMING_BYTES >> 20} MiB from Discord. "
                "Give it this one in its web app."
            )
        return await self._api.download(attachment.url)


def _kind(
    attachment: wire.Attachment, message: wire.Content
) -> Literal["picture", "recording", "video", "file"]:
    if message.flags & VOICE_MESSAGE:
        return "recording"
    kind = attachment.content_type or ""
    if kind.startswith("image/") and "svg" not in kind:
        return "picture"
    return "video" if kind.startswith("video/") else "file"


def _stickers(message: wire.Content) -> Iterator[str]:
    return (f"(Sticker: {sticker.name})" for sticker in message.sticker_items)


def _embeds(message: wire.Content) -> Iterator[str]:
    """Many bots and webhooks say everything in these."""
    for embed in message.embeds:
        yield from (embed.title or "", embed.description or "")
        yield from (f"{field.name}: {field.value}" for field in embed.fields)
