"""A reply as it is written: one message, which is edited until it is the reply."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

from vagus.errors import VagusError
from vagus.sdk.channel.background import Background
from vagus.sdk.channel.errors import RejectedError, UnconfirmedError
from vagus.sdk.channel.people import Place
from vagus.sdk.channel.pieces import messages
from vagus.sdk.channel.records import Records, ShownDraft
from vagus.sdk.channel.sending import Sender
from vagus.sdk.channel.transport import Outgoing, Transport

UNFINISHED = " …"

log = logging.getLogger(__name__)


@dataclass
class _Stream:
    text: str
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)


class Drafts:
    def __init__(
        self, transport: Transport, records: Records, sender: Sender, background: Background
    ) -> None:
        self._transport, self._records = transport, records
        self._sender, self._background = sender, background
        self._streams: dict[str, _Stream] = {}

    def show(self, place: Place, answers: str, text: str) -> None:
        # Groups have tighter rate limits, which the reply itself needs.
        if self._transport.edit_seconds is None or place.in_group or not text.strip():
            return
        if stream := self._streams.get(answers):
            stream.text = text
        else:
            stream = self._streams[answers] = _Stream(text)
            stream.task = self._background.start(self._keep_showing(place, answers, stream))

    async def end(self, answers: str, chat: str) -> ShownDraft | None:
        """Gives the draft that the reply is to replace, if there is one."""
        if stream := self._streams.get(answers):
            stream.ended.set()
            # Not cancelled: a send that was cut short may arrive, under an id that nobody knows.
            await asyncio.wait([stream.task])
        shown = self._records.draft(answers)
        if shown and shown.chat == chat:
            with suppress(RejectedError):
                if message := await self._message_of(shown):
                    return replace(shown, message=message)
        if shown:
            self._records.forget_draft(answers)
        return None

    async def _keep_showing(self, place: Place, answers: str, stream: _Stream) -> None:
        """It waits first, so a quick reply is one plain message."""
        shown = None
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._transport.edit_seconds):
                        await stream.ended.wait()
                if stream.ended.is_set() or self._start_of(stream.text) == shown:
                    return
                shown = self._start_of(stream.text)
                await self._put(await self._sender.chat_of(place), answers, shown)
        except VagusError as error:
            log.debug("A draft was not shown: %s", error)
        finally:
            del self._streams[answers]

    def _start_of(self, text: str) -> Outgoing:
        start = text.strip()[: self._transport.max_text + 1]
        return messages(Outgoing(start + UNFINISHED), self._transport)[0]

    async def _put(self, chat: str, answers: str, first: Outgoing) -> None:
        if not (shown := self._records.draft(answers)):
            self._sender.require_open(chat)
            shown = ShownDraft(answers, time.time(), chat, secrets.token_hex(8), first.text)
            self._records.note_draft(shown)
            try:
                await self._send(shown)
            except VagusError as error:
                if not isinstance(error, UnconfirmedError):
                    self._records.forget_draft(answers)
                raise
        elif shown.chat == chat and (message := await self._message_of(shown)):
            with self._sender.minding_limits(chat):
                await self._transport.edit(chat, message, first, secrets.token_hex(8))

    async def _message_of(self, shown: ShownDraft) -> str:
        """If the first answer was lost, a service that drops repeats gives the id again."""
        if shown.message or not self._sender.may_repeat(shown.time):
            return shown.message
        return await self._send(shown)

    async def _send(self, shown: ShownDraft) -> str:
        with self._sender.minding_limits(shown.chat):
            message = await self._transport.send_text(shown.chat, Outgoing(shown.text), shown.key)
        self._records.note_draft(replace(shown, text="", message=message))
        return message
