"""Showing that the bot is typing, from a person's message to its answer."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

from vagus.errors import VagusError
from vagus.sdk.channel.background import Background
from vagus.sdk.channel.sending import Sender
from vagus.sdk.channel.transport import Transport

LAPSE_SECONDS = 60.0

log = logging.getLogger(__name__)


@dataclass
class _Spell:
    until: float = 0
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class TypingStatus:
    def __init__(self, transport: Transport, sender: Sender, background: Background) -> None:
        self._transport, self._sender, self._background = transport, sender, background
        self._spells: dict[str, _Spell] = {}

    def show(self, chat: str) -> None:
        if chat not in self._spells:
            self._spells[chat] = _Spell()
            self._background.start(self._keep_showing(chat, self._spells[chat]))
        self._spells[chat].until = time.monotonic() + LAPSE_SECONDS

    def hide(self, chat: str) -> None:
        if spell := self._spells.pop(chat, None):
            spell.ended.set()

    async def _keep_showing(self, chat: str, spell: _Spell) -> None:
        while not spell.ended.is_set():
            await self._set(chat, on=True)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._transport.typing_seconds):
                    await spell.ended.wait()
            if time.monotonic() > spell.until and not spell.ended.is_set():
                self.hide(chat)
        if chat not in self._spells:
            await self._set(chat, on=False)

    async def _set(self, chat: str, on: bool) -> None:
        try:
            self._sender.require_open(chat)
            await self._transport.typing(chat, on)
        except VagusError as error:
            log.debug("The typing status was not set: %s", error)
