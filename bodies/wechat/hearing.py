"""One message from WeChat, passed on to the brain as its sender's words and files."""

import logging

import filetype

from bodies.wechat import approvals, cdn, silk
from bodies.wechat.artifacts import Artifacts, BrainAwayError
from bodies.wechat.records import QUOTE_CHARACTERS, Line, Records
from bodies.wechat.sending import Sender
from bodies.wechat.service import OutageError, Service, WeChatError
from bodies.wechat.typing_status import TypingStatus
from bodies.wechat.wire import Incoming, Item, ItemType, Quote
from vagus import Body, VagusError
from vagus.sdk import digest, one_line, plain_name

LISTEN = "/listen"
_NOUNS: dict[int, str] = {
    ItemType.IMAGE: "picture",
    ItemType.VOICE: "recording",
    ItemType.FILE: "file",
    ItemType.VIDEO: "video",
}

log = logging.getLogger(__name__)


class Hearing:
    def __init__(
        self,
        body: Body,
        service: Service,
        records: Records,
        sender: Sender,
        typing: TypingStatus,
        artifacts: Artifacts,
    ) -> None:
        self._body, self._service, self._records = body, service, records
        self._sender, self._typing, self._artifacts = sender, typing, artifacts

    async def hear(self, message: Incoming) -> None:
        """Returns once the brain has it, or its sender knows why not. Else raises OutageError."""
        contact = message.from_user_id
        key = digest("heard", contact, message.id)
        if self._records.is_done(key):
            return
        self._records.meet(contact, message.context_token)
        self._sender.reopen(contact)
        line = Line()
        try:
            line = await self._pass_on(contact, message.item_list, key)
        except OutageError:
            raise
        except VagusError as error:
            self._typing.hide(contact)
            await self._complain(contact, str(error), key)
        self._records.note_done(key, contact, message.id, line)

    async def _pass_on(self, contact: str, items: tuple[Item, ...], key: str) -> Line:
        is_owner = contact == self._records.owner
        words = "\n".join(i.payload.text for i in items if i.type == ItemType.TEXT).strip()
        if is_owner and (receipt := await approvals.obey(self._body, self._records, words)):
            await self._tell(contact, receipt, key)
            return Line(words)
        media = [item for item in items if item.is_media]
        if not (words or media):
            raise VagusError("I can take text, pictures, videos, files and recordings.")
        artifacts = []
        # With other words a recording stays a file: it may be someone else's.
        if not words and (voice := next((i for i in media if i.type == ItemType.VOICE), None)):
            media.remove(voice)
            if not (words := voice.payload.text.strip()):
                artifacts.append(await self._store(voice))
        opening = LISTEN if artifacts else words
        files = await self._store_each(contact, media, key)
        if not (opening or files):
            return Line()
        text = opening or f"[{', '.join(_NOUNS[item.type] for item in media)}]"
        artifacts += files
        quoted = Line()
        if not words.startswith("/") and (
            ref := next((i.ref_msg for i in items if i.ref_msg), None)
        ):
            quoted = await self._quoted(contact, ref, key)
            artifacts += [quoted.artifact] if quoted.artifact else []
        self._typing.show(contact)
        player = None if is_owner else contact
        quote = one_line(quoted.text, QUOTE_CHARACTERS)
        await self._body.say(text, contact, player, id=key, artifacts=artifacts, quoted=quote)
        return Line(words, next(iter(files), None))

    async def _quoted(self, contact: str, quote: Quote, key: str) -> Line:
        """Newer phones give only the id of what is quoted."""
        item = quote.message_item or Item()
        known = self._records.line(contact, quote.svr_id or item.msg_id)
        if known and (known.text or known.artifact):
            return known
        if item.is_media and not item.payload.text:
            stored = await self._store_each(contact, [item], digest(key, "quoted"))
            return Line(artifact=next(iter(stored), None))
        return Line(item.payload.text or quote.title or "(an earlier message, no longer known)")

    async def _store_each(self, contact: str, items: list[Item], key: str) -> list[str]:
        """One file that fails does not cost the words, or the other files."""
        stored = []
        for position, item in enumerate(items):
            try:
                stored.append(await self._store(item))
            except BrainAwayError:
                raise
            except VagusError as error:
                await self._complain(contact, str(error), digest(key, "file", position))
        return stored

    async def _store(self, item: Item) -> str:
        noun = _NOUNS[item.type]
        try:
            data = await cdn.download(self._service, item)
        except WeChatError as error:
            raise VagusError(f"That {noun} did not arrive. {error}") from None
        if item.type == ItemType.VOICE and silk.is_silk(data):
            data = await silk.to_wav(data)
        name = item.payload.file_name or f"{noun}.{filetype.guess_extension(data) or 'bin'}"
        return await self._artifacts.upload(data, plain_name(name))

    async def _complain(self, contact: str, why: str, key: str) -> None:
        log.warning("Something from %r was not taken: %s", contact, why)
        if contact != self._records.owner:
            # The cause may be about the owner's set-up, which is not a guest's to know.
            why = "I could not take that. Please try again, or write it in a few words."
        await self._tell(contact, why, key)

    async def _tell(self, contact: str, text: str, key: str) -> None:
        try:
            await self._sender.text(contact, text, key)
        except OutageError:
            raise
        except WeChatError as error:
            log.warning("%r could not be told: %s", contact, error)
