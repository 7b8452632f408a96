"""A room's event as the channel base takes it."""

import re
from functools import partial
from typing import Literal
from urllib.parse import unquote

from bs4 import BeautifulSoup

from bodies.matrix import media
from bodies.matrix.events import MESSAGE, REACTION, STICKER, Event, at, chat_of, text_at
from bodies.matrix.homeserver import Json
from bodies.matrix.rooms import Room
from bodies.matrix.session import Session
from vagus.sdk import Incoming, IncomingFile, Quote

_COMMAND = re.compile(
    r"[!/](approve|deny|admit|dismiss|guests|help|again|private"
    r"|new|stop|undo|redo|diff|forget|tasks|skill|listen|speak)(?![a-z/_.-])",
    re.I,
)
_FALLBACK = re.compile(r"> (\* )?<@.*\n(>.*\n)*\n?")
_FILES: dict[str, Literal["picture", "video", "file"]] = {
    "m.image": "picture",
    "m.video": "video",
    "m.audio": "file",
    "m.file": "file",
}


async def incoming(session: Session, room: Room, event: Event, known: bool) -> Incoming | None:
    """`event` is decrypted. Nothing more is fetched for a sender who is not `known`."""
    heard = partial(
        Incoming,
        id=event.event_id,
        sender=event.sender,
        sender_name=room.names.get(event.sender) or event.sender,
        in_group=not room.is_only_for(session.user, event.sender),
    )
    if event.type == REACTION and known:
        target = await session.event(room.id, event.target("m.annotation"))
        if not target or target.sender != session.user:
            return None
        symbol = text_at(event.content, "m.relates_to", "key")
        chat = chat_of(room.id, target)
        return heard(chat=chat, addressed=True, pressed=target.event_id, reaction=symbol)
    # An edit would run an order a second time, and a notice is a bot's.
    is_notice = event.content.get("msgtype") == "m.notice"
    if event.type not in (MESSAGE, STICKER) or event.target("m.replace") or is_notice:
        return None
    text, files = _parts(session, event.type, event.content)
    if not text and not files:
        return None
    text, addressed = _without_mention(text, event.content, session.user, room)
    if _COMMAND.match(text):
        text, addressed = f"/{text[1:]}", True
    quote = None
    if known and (earlier := await session.event(room.id, event.replies_to)):
        quote = _quote(session, room.id, earlier)
        addressed = addressed or earlier.sender == session.user
    if known and not addressed and (thread := event.target("m.thread")):
        addressed = await _follows_the_bot(session, room.id, event, thread)
    chat = chat_of(room.id, event)
    return heard(chat=chat, text=text, files=files, quote=quote, addressed=addressed)


async def _follows_the_bot(session: Session, room: str, event: Event, thread: str) -> bool:
    """The bot began the thread, and the message mentions and replies to nobody else."""
    if event.replies_to or at(event.content, "m.mentions", "user_ids"):
        return False
    root = await session.event(room, thread)
    return root is not None and root.sender == session.user


def _parts(session: Session, kind: str, content: Json) -> tuple[str, tuple[IncomingFile, ...]]:
    body, form = text_at(content, "body"), text_at(content, "msgtype")
    if at(content, "m.relates_to", "m.in_reply_to") and (fallback := _FALLBACK.match(body)):
        body = body[fallback.end() :]
    fetch = partial(media.download, session.server, content)
    if kind == STICKER and content:
        return "", (IncomingFile(fetch, "picture"),)
    if form in _FILES:
        name = text_at(content, "filename") or body
        is_voice = form == "m.audio" and "org.matrix.msc3245.voice" in content
        file = IncomingFile(fetch, "recording" if is_voice else _FILES[form], name)
        return "" if body == name else body.strip(), (file,)
    if form == "m.location":
        return f"{body} {text_at(content, 'geo_uri')}".strip(), ()
    return body.strip() if form in ("m.text", "m.emote", "m.notice") else "", ()


def _quote(session: Session, room: str, event: Event) -> Quote | None:
    """As it stands after its last edit: a streamed reply begins as a few words."""
    if not (plain := session.decrypted(room, event)):
        return None
    content = plain.content
    if at(latest := at(event.unsigned, "m.relations", "m.replace"), "content"):
        edit = session.decrypted(room, Event.model_validate(latest))
        if edit and isinstance(new := edit.content.get("m.new_content"), dict):
            content = new
    text, files = _parts(session, plain.type, content)
    return Quote(text, files, event.event_id) if text or files else None


def _without_mention(text: str, content: Json, bot: str, room: Room) -> tuple[str, bool]:
    """Also whether the bot is mentioned. Its name in mid-sentence stays."""
    pills = _pills(text_at(content, "formatted_body"), bot)
    named = at(content, "m.mentions", "user_ids")
    if "m.mentions" in content:
        is_mentioned = isinstance(named, list) and bot in named
    else:
        is_mentioned = bool(pills)
    # Typed by hand, an id is in no list of mentions.
    if not is_mentioned and not re.search(rf"{re.escape(bot)}(?![\w-]|\.\w)", text):
        return text, False
    names = sorted({bot, *pills, room.names.get(bot, "")} - {""}, key=len, reverse=True)
    name = f"@??(?:{'|'.join(map(re.escape, names))})"
    mention = rf"(?:\[{name}\]\(https://matrix\.to/[^)\s]*\)|{name})"
    text = re.sub(rf"\A{mention}(?:[:,]\s*|\s+|\Z)", "", text)
    if pills or text.endswith(bot):
        text = re.sub(rf"\s{mention}:?\Z", "", text)
    return text.strip(), True


def _pills(html: str, user: str) -> list[str]:
    """The texts of the links to this user."""
    if "<a" not in html:
        return []
    links = BeautifulSoup(html, "lxml").find_all("a", href=True)
    return [
        link.get_text()
        for link in links
        if unquote(str(link["href"])).partition("?")[0] == f"https://matrix.to/#/{user}"
        and not link.find_parent("mx-reply")
    ]
