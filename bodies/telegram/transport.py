"""Telegram as a channel's transport."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial

from telegram import (
    BotCommandScopeAllPrivateChats,
    CallbackQuery,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InputFile,
    LinkPreviewOptions,
    Message,
)

from bodies.telegram.api import UPLOAD_SECONDS, Api, ConflictError, MovedError, TokenError
from bodies.telegram.bursts import bursts
from bodies.telegram.chats import Place
from bodies.telegram.files import Form, form_of
from bodies.telegram.incoming import Reader
from bodies.telegram.markdown import render
from bodies.telegram.polling import POLL_SECONDS, batches
from bodies.telegram.styled import Styled
from vagus import ArtifactFile, VagusError
from vagus.sdk import Button, LaterError, Listener, Outgoing, RejectedError, Transport

# Telegram drops the rest in silence, and among them may be those that keep a name from being live.
MAX_ENTITIES = 100
ROW_CHARACTERS = 30
# For calls that can be done without, and hold up the next message.
BRIEF_SECONDS = 3
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
MENU = (
    ("new", "Start a new conversation"),
    ("stop", "Stop the reply"),
    ("tasks", "List the open tasks"),
    ("diff", "Show the latest changes"),
    ("undo", "Take back the latest changes"),
    ("help", "Say what I can do"),
)


class Telegram(Transport):
    title = "Telegram"
    max_text = 4_096
    max_file_bytes = 50_000_000
    edit_seconds = 1.5
    typing_seconds = 4

    def __init__(self, api: Api) -> None:
        self._api, self._bot = api, api.bot
        self._username = ""
        self._first_wait = 0

    async def listen(self, listener: Listener) -> None:
        try:
            await self._listen(listener)
        except TokenError as error:
            raise VagusError(str(error)) from None
        except RejectedError as error:
            raise LaterError(str(error)) from None
        except ConflictError:
            # A short poll succeeds even beside a second poller, which would hide the problem.
            self._first_wait = POLL_SECONDS
            raise

    async def _listen(self, listener: Listener) -> None:
        me = await self._api.sign_in()
        if not self._username:
            self._username = me.username or ""
            await self._offer_menu()
        reader = Reader(self._api, me)
        async with aclosing(batches(self._api, listener, self._first_wait)) as stream:
            async for batch in stream:
                self._first_wait = 0
                listener.connected(me.name)
                for burst in bursts(batch):
                    if isinstance(burst, CallbackQuery):
                        await self._acknowledge(burst)
                        if press := reader.press(burst):
                            await listener.hear(press)
                    elif message := reader.message(burst):
                        await listener.hear(message)

    async def _offer_menu(self) -> None:
        with suppress(LaterError, RejectedError), self._api.errors():
            scope = BotCommandScopeAllPrivateChats()
            await self._bot.set_my_commands(MENU, scope, read_timeout=BRIEF_SECONDS)

    async def _acknowledge(self, press: CallbackQuery) -> None:
        """Ends the button's spinner. Telegram refuses this for an old press, which still counts."""
        with suppress(LaterError, RejectedError), self._api.errors():
            await self._bot.answer_callback_query(press.id, read_timeout=BRIEF_SECONDS)

    def link_for(self, code: str) -> str:
        return f"https://t.me/{self._username}?start={code}" if self._username else ""

    def fits(self, text: Outgoing) -> bool:
        styled = _styled(text)
        units = len(styled.text.encode("utf-16-le")) // 2
        return units <= self.max_text and len(styled.entities()) <= MAX_ENTITIES

    async def send_text(self, chat: str, text: Outgoing, key: str) -> str:
        place = Place.parse(chat)
        if not text.literal:
            # One link that Telegram finds wrong must not cost the message.
            with suppress(RejectedError):
                return await self._send(place, partial(self._post, text))
        return await self._send(place, partial(self._post, replace(text, literal=True)))

    async def _post(self, text: Outgoing, place: Place) -> Message:
        styled = _styled(text)
        return await self._bot.send_message(
            place.chat,
            styled.text,
            entities=styled.entities() or None,
            reply_markup=_keyboard(text.buttons),
            link_preview_options=NO_PREVIEW,
            message_thread_id=place.topic,
        )

    async def send_file(self, chat: str, file: ArtifactFile, key: str) -> str:
        place = Place.parse(chat)
        if (form := await asyncio.to_thread(form_of, file)) != "document":
            with suppress(RejectedError):
                return await self._send(place, partial(self._upload, file, form))
        return await self._send(place, partial(self._upload, file, "document"))

    async def _upload(self, file: ArtifactFile, form: Form, place: Place) -> Message:
        methods: dict[Form, Callable[..., Awaitable[Message]]] = {
            "photo": self._bot.send_photo,
            "voice": self._bot.send_voice,
            "document": self._bot.send_document,
        }
        with file.path.open("rb") as stream:
            content = InputFile(stream, file.name, read_file_handle=False)
            return await methods[form](
                place.chat, content, message_thread_id=place.topic, read_timeout=UPLOAD_SECONDS
            )

    async def _send(self, place: Place, send: Callable[[Place], Awaitable[Message]]) -> str:
        """Gives the message's id, and after an @ its chat, if that is not the one asked for."""
        try:
            with self._api.errors():
                return str((await send(place)).message_id)
        except MovedError as moved:
            with self._api.errors():
                return f"{(await send(Place(moved.chat))).message_id}@{moved.chat}"
        except RejectedError as error:
            if place.topic and not place.is_group and "thread not found" in str(error):
                return await self._send(Place(place.chat), send)
            raise

    async def edit(self, chat: str, message: str, text: Outgoing, key: str) -> None:
        styled = _styled(text)
        try:
            with self._api.errors():
                await self._bot.edit_message_text(
                    styled.text,
                    *_located(chat, message),
                    entities=styled.entities() or None,
                    reply_markup=_keyboard(text.buttons),
                    link_preview_options=NO_PREVIEW,
                )
        except RejectedError as error:
            if "not modified" not in str(error):
                raise

    async def drop_buttons(self, chat: str, message: str) -> None:
        with suppress(RejectedError), self._api.errors():
            await self._bot.edit_message_reply_markup(*_located(chat, message))

    async def typing(self, chat: str, on: bool) -> None:
        """It cannot be ended, but lapses with the next message, or in five seconds."""
        if on:
            place = Place.parse(chat)
            with self._api.errors():
                await self._bot.send_chat_action(
                    place.chat, "typing", place.topic, read_timeout=BRIEF_SECONDS
                )


def _styled(text: Outgoing) -> Styled:
    return Styled(text.text) if text.literal else render(text.text)


def _located(chat: str, message: str) -> tuple[int, int]:
    number, _, moved = message.partition("@")
    return Place.parse(moved or chat).chat, int(number)


def _keyboard(buttons: Sequence[Button]) -> InlineKeyboardMarkup | None:
    """The buttons of a row share its width equally, and a label that is too long is cut."""
    rows: list[list[InlineKeyboardButton]] = []
    for button in buttons:
        key = InlineKeyboardButton(button.label, callback_data=button.command)
        row = [*rows[-1], key] if rows else []
        if row and len(row) * max(len(each.text) for each in row) <= ROW_CHARACTERS:
            rows[-1] = row
        else:
            rows.append([key])
    return InlineKeyboardMarkup(rows) if rows else None
