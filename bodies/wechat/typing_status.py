"""Showing that the bot is typing, from a person's message to its answer."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

from bodies.wechat.records import Records
from bodies.wechat.sending import Sender
from bodies.wechat.service import Service, WeChatError
from bodies.wechat.wire import Config, Outcome

TYPING, STOPPED = 1, 2
REPEAT_SECONDS = 5.0
LAPSE_SECONDS = 60.0

log = logging.getLogger(__name__)


@dataclass
class _Spell:
    until: float = 0
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class TypingStatus:
    def __init__(self, service: Service, records: Records, sender: Sender) -> None:
        self._service, self._records, self._sender = service, records, sender
        self._spells: dict[str, _Spell] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def show(self, contact: str) -> None:
        if contact not in self._spells:
            self._spells[contact] = _Spell()
            task = asyncio.create_task(self._keep_showing(contact, self._spells[contact]))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._spells[contact].until = time.monotonic() + LAPSE_SECONDS

    def hide(self, contact: str) -> None:
        if spell := self._spells.pop(contact, None):
            spell.ended.set()

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _keep_showing(self, contact: str, spell: _Spell) -> None:
        ticket = ""
        while not spell.ended.is_set():
            ticket = await self._set(contact, ticket, TYPING)
            with suppress(TimeoutError):
                async with asyncio.timeout(REPEAT_SECONDS):
                    await spell.ended.wait()
            if time.monotonic() > spell.until and not spell.ended.is_set():
                self.hide(contact)
        if ticket:
            await self._set(contact, ticket, STOPPED)

    async def _set(self, contact: str, ticket: str, status: int) -> str:
        """Gives the ticket for the next time. A failure here must cost no reply."""
        call, who = self._service.call, {"ilink_user_id": contact}
        try:
            self._sender.require_open(contact)
            if not ticket:
                context = self._records.context(contact) or ""
                ticket = (
                    await call("getconfig", Config, context_token=context, **who)
                ).typing_ticket
            if ticket:
                await call("sendtyping", Outcome, typing_ticket=ticket, status=status, **who)
        except WeChatError as error:
            log.debug("The typing status was not set: %s", error)
            return ""
        return ticket
