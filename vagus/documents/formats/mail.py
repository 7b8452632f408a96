"""Mail: a message, a mailbox or Outlook's file, with the text of what is attached."""

import base64
import email
import email.policy
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from email.message import EmailMessage
from functools import lru_cache
from typing import Any

from vagus.documents.encoding import NotTextError
from vagus.documents.formats import cause, parse
from vagus.documents.formats.html import decode_page, to_markdown
from vagus.documents.formats.text import Caveats, as_a_browser
from vagus.documents.kinds import kind_of
from vagus.documents.types import Document, Part, Picture, Request
from vagus.errors import VagusError

MAX_HEADER = 50_000
ONLY_PLAIN = "Mail programs show another version of it, which has no text."
HEADERS = ("From", "To", "Cc", "Date", "Subject")
_NEXT_MESSAGE = re.compile(rb"^From \S+ +.*\d\d:\d\d.*\n(?=[\w-]+:)", re.MULTILINE)
# Characters that no reader sees, but that can spell text for a model or turn it around.
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\u202d\u202e\U000e0000-\U000e007f]|[\U000e0100-\U000e01ef]{2,}"
)


# A message parses a header anew for every question about it.
_parsed = lru_cache(maxsize=64)(email.policy.default.header_fetch_parse)


class _Policy(email.policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        """The time that the parser takes grows with the square of a header's length."""
        return _parsed(name, value[:MAX_HEADER])


_POLICY: Any = _Policy(refold_source="none")


@dataclass
class Attached:
    name: str
    media_type: str | None
    data: bytes


@dataclass
class Mail:
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    attached: list[Attached] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    invitations: list[str] = field(default_factory=list)
    """The iCalendar texts that are neither its body nor attached."""


def read(request: Request) -> Document:
    parts: list[Part] = []
    pictures: list[Picture] = []
    problems: list[str] = []
    caveats: set[str] = set()
    title, visible = "", 0
    for place, data in _messages(request):
        try:
            mail = _outlook(data) if request.kind == "outlook" else parse_mail(data)
        except Exception as error:
            # One damaged message must not cost a whole mailbox.
            if not place or isinstance(error, MemoryError):
                raise
            problems.append(f"{place}: It cannot be read ({cause(error)}).")
            continue
        caveats.update(mail.caveats)
        lines = [f"{name}: {value}" for name, value in mail.headers.items() if value]
        if mail.attached:
            lines.append(f"Attached: {', '.join(file.name for file in mail.attached)}")
        parts.append(Part(place, "\n".join([*lines, "", mail.body]).strip()))
        title = "" if place else mail.headers["Subject"]
        for file in mail.attached:
            within = _joined(place, f"attachment {file.name}")
            # Pictures are numbered through all attachments, and `from_page` counts them.
            first = max(1, request.from_page - visible)
            try:
                document, count = _attachment(
                    file, request, first, request.pictures - len(pictures)
                )
            except VagusError as error:
                problems.append(f"{place}: {error}" if place else str(error))
                continue
            visible += count
            parts += [replace(p, place=_joined(within, p.place)) for p in document.parts]
            pictures += [replace(p, place=_joined(within, p.place)) for p in document.pictures]
            problems += [f"{within}: {problem}" for problem in document.problems]
            caveats.update(f"{within}: {caveat}" for caveat in document.caveats)
    after = max(request.from_page, 1) + len(pictures)
    next_page = after if after <= visible else None
    return Document(
        request.kind,
        tuple(parts),
        tuple(pictures),
        tuple(problems),
        next_page=next_page,
        title=title,
        caveats=tuple(sorted(caveats)),
    )


def _attachment(file: Attached, outer: Request, first: int, room: int) -> tuple[Document, int]:
    """It with at most `room` pictures from its `first` on, and how many it has in all."""
    kind = kind_of(file.data, file.name, file.media_type)
    request = Request(file.data, file.name, kind, file.media_type, None, 0, 1, False, outer.rows)
    document = parse(request)
    pages = document.scans or ((1,) if kind == "picture" else ())
    if room and first <= len(pages):
        document = parse(replace(request, pictures=room, from_page=pages[first - 1]))
    return document, len(pages)


def _joined(*places: str) -> str:
    return ", ".join(filter(None, places))


def _messages(request: Request) -> Iterator[tuple[str, bytes]]:
    data = request.data().removeprefix(b"\xef\xbb\xbf")
    if request.kind != "mbox":
        yield "", data
    else:
        # The standard library's mailbox reads only from a path.
        for number, message in enumerate(filter(bytes.strip, _NEXT_MESSAGE.split(data)), 1):
            yield f"message {number}", re.sub(rb"(?m)^>(>*From )", rb"\1", message)


def _html_text(source: str) -> str:
    return to_markdown(source, as_shown=True)[1]


def parse_mail(data: bytes, html_text: Callable[[str], str] = _html_text) -> Mail:
    """One message, parsed in this process. What is attached is left unread."""
    message = email.message_from_bytes(data, policy=_POLICY)
    mail = Mail()
    for name in HEADERS:
        raw = next((v for key, v in message.raw_items() if key.lower() == name.lower()), "")
        mail.headers[name], caveats = _header(str(raw))
        mail.caveats += caveats
    mail.body = _UNSEEN.sub("", "\n\n".join(filter(None, _texts(message, mail, html_text))))
    return mail


def header_text(raw: str) -> str:
    """On one line. `raw` has bytes beyond ASCII as surrogates, as the `email` package gives it."""
    return _header(raw)[0]


def _header(raw: str) -> tuple[str, Caveats]:
    data = raw.encode("utf-8", "surrogateescape")
    try:
        text, caveats = as_a_browser(data, None)
        return _UNSEEN.sub("", _words(text)), caveats
    except (NotTextError, ValueError):
        # One broken header must not cost the message.
        return _UNSEEN.sub("", " ".join(data.decode(errors="replace").split())), ()


def _words(header: str) -> str:
    """Read as a subject is: the parser of addresses drops what it finds malformed."""
    return " ".join(str(_POLICY.header_fetch_parse("Subject", header)).split())


def _texts(part: EmailMessage, mail: Mail, html_text: Callable[[str], str]) -> Iterator[str]:
    """The texts to read. Files and caveats are added to `mail`."""
    media_type, name = part.get_content_type(), part.get_filename()
    children = (
        [child for child in part.get_payload() if isinstance(child, EmailMessage)]
        if part.is_multipart()
        else []
    )
    if media_type == "message/rfc822" and children:
        mail.attached.append(
            Attached(name or "message.eml", media_type, _enclosed(part, children[0]))
        )
    elif media_type == "multipart/alternative":
        # The plain one is often only "view this in a browser", so the richest comes first.
        for child in reversed(children):
            if child.get_content_subtype() == "calendar" and len(children) > 1:
                if isinstance(data := child.get_payload(decode=True), bytes):
                    mail.invitations.append(as_a_browser(data, child.get_content_charset())[0])
                continue
            if texts := list(filter(None, _texts(child, mail, html_text))):
                if child.get_content_type() == "text/plain" and _has_html(children):
                    mail.caveats.append(ONLY_PLAIN)
                yield from texts
                break
    elif children:
        for child in children:
            yield from _texts(child, mail, html_text)
    elif isinstance(data := part.get_payload(decode=True), bytes):
        # What calls itself multipart, but has no boundary, is plain text.
        is_text = media_type in ("text/plain", "text/html") or media_type.startswith("multipart/")
        if is_text and not (name or part.is_attachment()):
            # Programs write this label whatever they send.
            label = None if part.get_content_charset() == "us-ascii" else part.get_content_charset()
            if media_type == "text/html":
                source, caveats = decode_page(data, label)
                text = html_text(source)
            else:
                text, caveats = as_a_browser(data, label)
            mail.caveats += caveats
            yield text.replace("\r\n", "\n").strip()
        elif "signature" not in media_type and not _is_decoration(part, data):
            mail.attached.append(
                Attached(name or media_type, str(part["Content-Type"] or ""), data)
            )


def _enclosed(part: EmailMessage, message: EmailMessage) -> bytes:
    """Some programs encode it, though MIME forbids that."""
    is_encoded = str(part["Content-Transfer-Encoding"]).strip().lower() == "base64"
    data = message.as_bytes()
    return base64.b64decode(data + b"==") if is_encoded and not message.keys() else data


def _has_html(parts: list[EmailMessage]) -> bool:
    return parts[-1].get_content_type() in ("text/html", "multipart/related")


def _is_decoration(part: EmailMessage, data: bytes) -> bool:
    """A logo or an icon within the text."""
    is_inline = "Content-ID" in part and not part.is_attachment()
    return is_inline and part.get_content_maintype() == "image" and len(data) < 20_000


def _outlook(data: bytes) -> Mail:
    from oxmsg import Message

    message = Message.load(io.BytesIO(data))
    headers = {
        "From": _words(message.sender or ""),
        "To": ", ".join(f"{r.name} <{r.email_address}>" for r in message.recipients if r.name),
        "Date": str(message.sent_date or ""),
        "Subject": message.subject,
    }
    body = message.body or _html_text(message.html_body or "")
    attached = [
        Attached(each.file_name or "attachment", each.mime_type, each.file_bytes or b"\0")
        for each in message.attachments
    ]
    return Mail(headers, body.replace("\r\n", "\n"), attached)
