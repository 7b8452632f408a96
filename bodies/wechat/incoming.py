"""A message from WeChat, as a channel takes it."""

from functools import partial
from typing import Literal

from bodies.wechat import cdn, silk, wire
from bodies.wechat.service import Service
from bodies.wechat.wire import Item, ItemType
from vagus.sdk import Incoming, IncomingFile, Quote

_KINDS: dict[int, Literal["picture", "recording", "video", "file"]] = {
    ItemType.IMAGE: "picture",
    ItemType.VOICE: "recording",
    ItemType.FILE: "file",
    ItemType.VIDEO: "video",
}


def incoming(service: Service, message: wire.Incoming) -> Incoming:
    items = message.item_list
    quote = next((item.ref_msg for item in items if item.ref_msg), None)
    return Incoming(
        id=message.id,
        chat=message.from_user_id,
        sender=message.from_user_id,
        text="\n".join(item.payload.text for item in items if item.type == ItemType.TEXT),
        files=tuple(_file(service, item) for item in items if item.is_media),
        quote=_quote(service, quote) if quote else None,
    )


def _quote(service: Service, quote: wire.Quote) -> Quote:
    """Newer phones give only the id of what is quoted."""
    item = quote.message_item or Item()
    id = quote.svr_id or item.msg_id
    if item.is_media and not item.payload.text:
        return Quote(files=(_file(service, item),), id=id)
    return Quote(item.payload.text or quote.title, id=id)


def _file(service: Service, item: Item) -> IncomingFile:
    fetch = partial(_fetch, service, item)
    return IncomingFile(fetch, _KINDS[item.type], item.payload.file_name, item.payload.text)


async def _fetch(service: Service, item: Item) -> bytes:
    data = await cdn.download(service, item)
    return await silk.to_wav(data) if item.type == ItemType.VOICE and silk.is_silk(data) else data
