"""The parts of Discord's objects that the body reads."""

import logging
from datetime import datetime
from typing import TypeVar

from pydantic import JsonValue

from vagus import VagusError
from vagus.sdk import Value, parse

log = logging.getLogger(__name__)

ValueT = TypeVar("ValueT", bound=Value)


class User(Value):
    id: str
    username: str = ""
    global_name: str | None = None
    bot: bool = False
    system: bool = False


class Application(Value):
    id: str
    flags: int = 0
    interactions_endpoint_url: str | None = None


class Attachment(Value):
    url: str
    filename: str = ""
    content_type: str | None = None
    size: int = 0


class Field(Value):
    name: str = ""
    value: str = ""


class Embed(Value):
    title: str | None = None
    description: str | None = None
    fields: tuple[Field, ...] = ()


class Sticker(Value):
    name: str = ""


class Content(Value):
    """What a message shares with a forwarded copy, which has no id and no author."""

    content: str = ""
    flags: int = 0
    attachments: tuple[Attachment, ...] = ()
    embeds: tuple[Embed, ...] = ()
    sticker_items: tuple[Sticker, ...] = ()
    mentions: tuple[User, ...] = ()


class Snapshot(Value):
    message: Content


class Message(Content):
    id: int
    channel_id: str
    guild_id: str | None = None
    """History leaves it out."""
    author: User
    type: int = 0
    webhook_id: str | None = None
    mention_roles: tuple[str, ...] = ()
    message_snapshots: tuple[Snapshot, ...] = ()
    referenced_message: "Message | None" = None


class Chat(Value):
    id: str
    type: int = 0
    last_message_id: int | None = None


class RoleTags(Value):
    bot_id: str | None = None


class Role(Value):
    id: str
    tags: RoleTags | None = None


class NewRole(Value):
    role: Role


class Guild(Value):
    """A server."""

    id: str
    unavailable: bool = False
    joined_at: datetime | None = None
    roles: tuple[Role, ...] = ()
    channels: tuple[Chat, ...] = ()
    threads: tuple[Chat, ...] = ()


class Ready(Value):
    guilds: tuple[Guild, ...] = ()


class Member(Value):
    user: User


class Option(Value):
    name: str = ""
    value: JsonValue = None
    options: tuple["Option", ...] = ()


class InteractionData(Option):
    custom_id: str = ""


class Identified(Value):
    id: str


class Interaction(Value):
    id: str
    token: str
    type: int
    channel_id: str
    guild_id: str | None = None
    context: int | None = None
    user: User | None = None
    member: Member | None = None
    message: Identified | None = None
    data: InteractionData = InteractionData()


class StartLimit(Value):
    remaining: int
    reset_after: float


class GatewayInfo(Value):
    url: str
    session_start_limit: StartLimit


def read(kind: type[ValueT], data: object) -> ValueT | None:
    """One odd event must not stop those after it."""
    try:
        return parse(kind, data, f"Discord's {kind.__name__}")
    except VagusError as error:
        log.warning("%s. It is skipped.", error)
        return None
