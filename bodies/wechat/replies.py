"""The brain's messages, with their files, to the person whom each is for."""

import logging
import re
import time

from bodies.wechat import cdn
from bodies.wechat.approvals import request_text
from bodies.wechat.artifacts import Artifacts
from bodies.wechat.records import Line, Records
from bodies.wechat.sending import Sender
from bodies.wechat.service import LaterError, OutageError, WeChatError
from bodies.wechat.typing_status import TypingStatus
from vagus import ArtifactFile, Draft, Message, UndeliverableError, VagusError
from vagus.sdk import digest, one_line

# The brain offers a message every ten seconds. These are how long one that failed sits that out.
OUTAGE_SECONDS = 25.0
REJECTED_SECONDS = 900.0

log = logging.getLogger(__name__)


class Replies:
    def __init__(
        self, records: Records, sender: Sender, typing: TypingStatus, artifacts: Artifacts
    ) -> None:
        self._records, self._sender = records, sender
        self._typing, self._artifacts = typing, artifacts
        self._failed: dict[str, tuple[float, str]] = {}

    def draft(self, draft: Draft) -> None:
        if contact := self._reader(draft):
            self._typing.show(contact)

    async def deliver(self, message: Message) -> None:
        contact = self._records.owner if message.approval else self._reader(message)
        if not contact:
            log.warning(
                "%r is no contact, so a message was dropped.", one_line(message.player or "")
            )
            return
        until, earlier = self._failed.get(message.id, (0, ""))
        if time.monotonic() < until:
            raise UndeliverableError(earlier)
        try:
            self._sender.require_open(contact)
            await self._send(contact, message)
        except WeChatError as error:
            if str(error) != earlier:
                log.warning("A message waits: %s", error)
            self._failed[message.id] = (time.monotonic() + _pause_after(error), str(error))
            raise UndeliverableError(str(error)) from None
        finally:
            self._typing.hide(contact)
        self._failed.pop(message.id, None)

    def _reader(self, words: Message | Draft) -> str | None:
        """What is not for a guest goes to the owner, whichever chat it names."""
        if not words.player:
            return self._records.owner
        contact = words.chat or words.player
        return None if self._records.context(contact) is None else contact

    async def _send(self, contact: str, message: Message) -> None:
        key = digest("message", message.id)
        if approval := message.approval:
            number = self._records.number_for(approval.id)
            text, is_whole = request_text(approval, number)
            await self._sender.text(contact, text, key)
            if is_whole:
                self._records.note_shown(approval.id)
            return
        files = {id: await self._artifacts.describe(id) for id in message.artifacts}
        text = "\n\n".join(filter(None, dict.fromkeys([message.text, message.receipt])))
        await self._sender.text(contact, _with_names(text, files), key)
        for id, file in files.items():
            if not self._records.is_done(part := digest(key, id)):
                await self._send_file(contact, id, file, part)

    async def _send_file(self, contact: str, id: str, file: ArtifactFile | None, key: str) -> None:
        try:
            if file is None:
                raise VagusError("It is no longer stored.")
            cdn.require_size(file.size)
            async with self._artifacts.fetched(file) as copy:
                await self._sender.file(contact, copy, key)
        except LaterError:
            raise
        except VagusError as error:
            log.warning("%s was not sent: %s", id, error)
            why = f" {error}" if contact == self._records.owner else ""
            await self._sender.text(contact, f"{file.name if file else id} was not sent.{why}", key)
            self._records.note_done(key, contact, "", Line())


def _pause_after(error: WeChatError) -> float:
    if isinstance(error, OutageError):
        return OUTAGE_SECONDS
    # The sender and the service keep their own pauses, which end as soon as they can.
    return 0 if isinstance(error, LaterError) else REJECTED_SECONDS


def _with_names(text: str, files: dict[str, ArtifactFile | None]) -> str:
    """An id means nothing on a phone, nor does a link to one."""
    for id, file in files.items():
        if file:
            mention = rf"!?\[[^\]\n]{{0,200}}\]\([^()\s]{{0,200}}{id}\)|{id}"
            text = file.name.join(re.split(mention, text))
    return text
