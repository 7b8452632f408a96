"""Words and files to one contact. A part with the same key is sent once."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bodies.wechat import cdn
from bodies.wechat.pieces import pieces
from bodies.wechat.records import Line, Records
from bodies.wechat.service import OutageError, RefusedError, Service
from bodies.wechat.wire import FINISHED, FROM_BOT, ItemType, Sent
from vagus import ArtifactFile, UnknownOutcomeError
from vagus.sdk import digest

# A refusal may be a rate limit, which ends by itself.
REFUSED_SECONDS = 900
_REFUSED = "WeChat lets the bot write only after a recent message to it. Send it one, in WeChat."


class UnconfirmedError(OutageError, UnknownOutcomeError):
    pass


class Sender:
    def __init__(self, service: Service, records: Records) -> None:
        self._service, self._records = service, records
        self._refused_until: dict[str, float] = {}

    def reopen(self, contact: str) -> None:
        self._refused_until.pop(contact, None)

    def require_open(self, contact: str) -> None:
        if time.monotonic() < self._refused_until.get(contact, 0):
            raise RefusedError(_REFUSED)

    async def text(self, contact: str, text: str, key: str) -> None:
        for position, piece in enumerate(pieces(text)):
            if not self._records.is_done(part := digest(key, position)):
                item = {"type": ItemType.TEXT, "text_item": {"text": piece}}
                await self._send(contact, item, part, Line(piece))

    async def file(self, contact: str, file: ArtifactFile, key: str) -> None:
        cdn.require_size(file.size)
        with self._minding_refusal(contact):
            data = await asyncio.to_thread(file.path.read_bytes)
            item = await cdn.upload(self._service, contact, file.name, data)
        await self._send(contact, item, key, Line(artifact=file.id))

    async def _send(self, contact: str, item: dict[str, Any], key: str, line: Line) -> None:
        message = {
            "from_user_id": "",
            "to_user_id": contact,
            # The same at each try, so that the service can tell a repeat.
            "client_id": f"vagus-{key}",
            "message_type": FROM_BOT,
            "message_state": FINISHED,
            "item_list": [item],
        }
        if context := self._records.context(contact):
            message["context_token"] = context
        try:
            with self._minding_refusal(contact):
                sent = await self._service.call("sendmessage", Sent, msg=message)
        except OutageError as error:
            raise UnconfirmedError(f"{error} It may have arrived all the same.") from None
        self._records.note_done(key, contact, sent.message_id, line)

    @contextmanager
    def _minding_refusal(self, contact: str) -> Iterator[None]:
        self.require_open(contact)
        context = self._records.context(contact)
        try:
            yield
        except RefusedError:
            # Unless they have written meanwhile.
            if self._records.context(contact) == context:
                self._refused_until[contact] = time.monotonic() + REFUSED_SECONDS
            raise RefusedError(_REFUSED) from None
