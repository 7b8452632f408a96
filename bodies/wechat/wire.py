"""What the iLink Bot service answers. It leaves out any field that is empty."""

from enum import IntEnum
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from vagus.sdk import Value, digest

FROM_BOT = 2
FINISHED = 2


class ItemType(IntEnum):
    TEXT = 1
    IMAGE = 2
    VOICE = 3
    FILE = 4
    VIDEO = 5


class Wire(Value):
    # Ids come as numbers in some places and as strings in others.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if value is not None}


class Outcome(Wire):
    ret: int = 0
    errcode: int = 0
    errmsg: str = ""


class Code(Wire):
    qrcode: str
    qrcode_img_content: str
    """An address to draw as a QR code."""


class Scan(Wire):
    status: str = "wait"
    redirect_host: str = ""
    bot_token: Annotated[str, Field(pattern=r"^[!-~]*$", repr=False)] = ""
    ilink_bot_id: str = ""
    ilink_user_id: str = ""
    baseurl: str = ""


class Updates(Wire):
    msgs: tuple[Any, ...] = ()
    """Read one at a time, so that a malformed one does not hold up the rest."""
    get_updates_buf: str = ""
    longpolling_timeout_ms: int = 0


class Sent(Wire):
    message_id: str = ""


class UploadPlace(Wire):
    upload_full_url: str = ""
    upload_param: str = ""


class Config(Wire):
    typing_ticket: str = ""


class Media(Wire):
    encrypt_query_param: str = ""
    aes_key: str = ""
    full_url: str = ""


class Payload(Wire):
    """The fields that are read of any type of item."""

    text: str = ""
    media: Media = Media()
    aeskey: str = ""
    file_name: str = ""


class Quote(Wire):
    title: str = ""
    message_item: "Item | None" = None
    svr_id: str = ""


class Item(Wire):
    type: int = 0
    msg_id: str = ""
    ref_msg: Quote | None = None
    text_item: Payload | None = None
    image_item: Payload | None = None
    voice_item: Payload | None = None
    file_item: Payload | None = None
    video_item: Payload | None = None

    @property
    def payload(self) -> Payload:
        media = self.image_item or self.voice_item or self.file_item or self.video_item
        return (self.text_item if self.type == ItemType.TEXT else media) or Payload()

    @property
    def is_media(self) -> bool:
        return self.type in (ItemType.IMAGE, ItemType.VOICE, ItemType.FILE, ItemType.VIDEO)


class Incoming(Wire):
    from_user_id: Annotated[str, Field(min_length=1, max_length=200)]
    message_id: str = ""
    message_type: int = 0
    group_id: str = ""
    context_token: str = ""
    item_list: tuple[Item, ...] = ()
    seq: int = 0
    client_id: str = ""
    create_time_ms: int = 0

    @property
    def id(self) -> str:
        given = (self.message_id, *(item.msg_id for item in self.item_list))
        return next((id for id in given if id not in ("", "0")), digest(self.model_dump()))
