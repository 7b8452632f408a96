"""One message of the brain's in a chat: its words, its files and its receipt."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from vagus.core.base import digest
from vagus.errors import VagusError
from vagus.sdk.arrivals import ArtifactFile
from vagus.sdk.channel.approvals import request_for
from vagus.sdk.channel.artifacts import Artifacts
from vagus.sdk.channel.drafts import Drafts
from vagus.sdk.channel.errors import LaterError
from vagus.sdk.channel.groups import Groups
from vagus.sdk.channel.people import Place
from vagus.sdk.channel.records import Line, Records
from vagus.sdk.channel.sending import NotRepeatedError, Sender
from vagus.sdk.channel.transport import MAX_COMMAND_BYTES, Button, Outgoing, Transport
from vagus.sdk.channel.typing_status import TypingStatus
from vagus.sdk.protocol import Draft, Message

log = logging.getLogger(__name__)


@dataclass
class Replies:
    transport: Transport
    records: Records
    sender: Sender
    typing: TypingStatus
    drafts: Drafts
    groups: Groups
    artifacts: Artifacts

    def draft(self, place: Place, draft: Draft) -> None:
        if chat := place.chat or draft.chat:
            self.typing.show(chat)
        if draft.answers:
            self.drafts.show(place, draft.answers, draft.text)

    async def send(self, place: Place, message: Message, key: str) -> None:
        chat = await self.sender.chat_of(place)
        try:
            is_certain = await self._send_parts(place, chat, message, key)
        finally:
            self.typing.hide(chat)
        if place.in_group:
            self.groups.note(chat, "You", message.text, known_to=(place.player,))
        if not is_certain:
            self.records.note_unconfirmed(chat, message)
            again = f"{self.transport.command_prefix}again"
            words = f"My last message may not have reached you. If it did not, write {again}"
            with suppress(NotRepeatedError):
                await self.sender.text(place, Outgoing(words, True), digest(key, "unconfirmed"))

    async def _send_parts(self, place: Place, chat: str, message: Message, key: str) -> bool:
        """False if the service did not confirm them all."""
        files = {id: await self.artifacts.describe(id) for id in message.artifacts}
        words = "" if message.text == message.receipt else _with_names(message.text, files)
        prefix = self.transport.command_prefix
        text = Outgoing(_as_typed(words, prefix) if message.literal else words, message.literal)
        is_whole = False
        if approval := message.approval:
            number = self.records.number_for(approval.id)
            text, is_whole = request_for(approval, number, self.transport)
        draft = await self.drafts.end(message.answers, chat) if message.answers else None
        receipt = _receipt(message, prefix)
        parts = [
            partial(self.sender.text, place, text, key, draft),
            *(partial(self._send_file, place, chat, *file, key) for file in files.items()),
            partial(self.sender.text, place, receipt, digest(key, "receipt")),
        ]
        is_certain = True
        for send in parts:
            try:
                await send()
            except NotRepeatedError:
                is_certain = False
        if approval and is_whole:
            self.records.note_shown(approval.id)
        return is_certain

    async def _send_file(
        self, place: Place, chat: str, id: str, file: ArtifactFile | None, key: str
    ) -> None:
        if self.records.is_done(key := digest(key, id)):
            return
        try:
            if file is None:
                raise VagusError("It is no longer stored.")
            self.sender.require_size(file.size)
            self.sender.require_open(chat)
            async with self.artifacts.fetched(file) as copy:
                await self.sender.file(place, copy, key)
        except LaterError:
            raise
        except VagusError as error:
            log.warning("%s was not sent: %s", id, error)
            why = "" if place.player else f" {error}"
            notice = Outgoing(f"{file.name if file else id} was not sent.{why}", literal=True)
            with suppress(NotRepeatedError):
                await self.sender.text(place, notice, key)
            self.records.note_done(key, chat, "", Line())


def _receipt(message: Message, prefix: str) -> Outgoing:
    """It holds files' names, which may look like Markdown."""
    undo = f"/undo {message.task}"
    has_button = undo in message.receipt and len(undo.encode()) <= MAX_COMMAND_BYTES
    text = _as_typed(message.receipt, prefix)
    return Outgoing(text, True, (Button("Undo", "↩️", undo),) if has_button else ())


def _as_typed(text: str, prefix: str) -> str:
    """The brain's hints, with commands as this service takes them."""
    return re.sub(r"(?m)^(To [\w ]+: .*?)/(?=(undo|diff) \S+$)", rf"\g<1>{prefix}", text)


def _with_names(text: str, files: dict[str, ArtifactFile | None]) -> str:
    """An id means nothing on a phone, nor does a link to one."""
    for id, file in files.items():
        if file:
            mention = rf"!?\[[^\]\n]{{0,200}}\]\([^()\s]{{0,200}}{id}\)|{id}"
            text = file.name.join(re.split(mention, text))
    return text
