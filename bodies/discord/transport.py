"""Discord, as a channel's transport."""

import contextlib
from typing import Any, Self

import discord
from discord.http import MultipartParameters, handle_message_parameters

from bodies.discord import markup
from bodies.discord.api import Api
from bodies.discord.failures import MAX_FILE_BYTES, GoneError, TokenError
from bodies.discord.listening import Listening
from vagus import ArtifactFile, VagusError
from vagus.sdk import Button, Listener, Outgoing, Transport, one_line

BUTTONS_IN_A_ROW = 5
MAX_LABEL = 80


class Discord(Transport):
    title = "Discord"
    max_text = 2000
    max_file_bytes = MAX_FILE_BYTES
    # Discord's docs promise "the past few minutes".
    drops_repeats_for = 120
    edit_seconds = 1.5
    typing_seconds = 8

    def __init__(self, api: Api, owner: str | None = None) -> None:
        self._api, self._owner = api, owner
        self._listening: Listening | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._listening:
            await self._listening.close()

    async def listen(self, listener: Listener) -> None:
        try:
            if not self._listening:
                await self._api.sign_in()
                self._listening = Listening(self._api, self, listener, self._owner)
            await self._listening.run()
        except TokenError as error:
            raise VagusError(str(error)) from None

    async def send_text(self, chat: str, text: Outgoing, key: str) -> str:
        payload = _payload(text) | {"nonce": key, "enforce_nonce": True}
        return await self._send(chat, MultipartParameters(payload, None, None))

    async def send_file(self, chat: str, file: ArtifactFile, key: str) -> str:
        upload = discord.File(file.path, filename=file.name or None)
        # With a nonce, the library also sets enforce_nonce.
        with handle_message_parameters(file=upload, nonce=key) as parameters:
            return await self._send(chat, parameters)

    async def _send(self, chat: str, parameters: MultipartParameters) -> str:
        try:
            return str((await self._api.send_message(chat, params=parameters))["id"])
        except GoneError:
            # An earlier try with this nonce arrived, and someone has deleted it since.
            return ""

    async def edit(self, chat: str, message: str, text: Outgoing, key: str) -> None:
        await self._edit(chat, message, _payload(text))

    async def drop_buttons(self, chat: str, message: str) -> None:
        with contextlib.suppress(GoneError):
            await self._edit(chat, message, {"components": [], **markup.NO_PINGS})

    async def _edit(self, chat: str, message: str, payload: dict[str, Any]) -> None:
        if not message:
            raise GoneError("That Discord message has been deleted.")
        await self._api.edit_message(chat, message, params=MultipartParameters(payload, None, None))

    async def typing(self, chat: str, on: bool) -> None:
        # It cannot be ended: it lapses after 10 s, or with the next message.
        if on:
            await self._api.send_typing(chat)

    def fits(self, text: Outgoing) -> bool:
        return len(_content(text).encode("utf-16-le", "replace")) // 2 <= self.max_text

    async def private_chat(self, person: str, known: str | None) -> str:
        """`known` may be a chat with an earlier bot, so the bot's own list comes first."""
        places = self._listening and self._listening.places
        if not (chat := places.kept.direct.get(person) if places else known):
            chat = str((await self._api.start_private_message(person))["id"])
            if places:
                places.note_direct(person, chat)
        return chat

    def link_for(self, code: str) -> str:
        """Discord has no link that fills in a message."""
        if not (bot := self._api.bot):
            return ""
        in_a_server = self._listening and self._listening.guilds
        return f"https://discord.com/users/{bot.id}" if in_a_server else bot.invite


def _content(text: Outgoing) -> str:
    return markup.verbatim(text.text) if text.literal else markup.from_markdown(text.text)


def _payload(text: Outgoing) -> dict[str, Any]:
    # Discord refuses two buttons with one id.
    buttons = [_button(each) for each in {each.command: each for each in text.buttons}.values()]
    rows = [
        {"type": 1, "components": buttons[start : start + BUTTONS_IN_A_ROW]}
        for start in range(0, len(buttons), BUTTONS_IN_A_ROW)
    ]
    return markup.message(_content(text)) | {"components": rows}


def _button(button: Button) -> dict[str, Any]:
    """Its id is its command, so it works after a restart."""
    return {
        "type": discord.ComponentType.button.value,
        "style": discord.ButtonStyle.secondary.value,
        "label": one_line(button.label, MAX_LABEL),
        "custom_id": button.command,
    }
