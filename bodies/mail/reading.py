"""Reading one message. What is attached becomes artifacts, which the brain can read."""

import mimetypes
import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from bodies.mail.addresses import Person
from bodies.mail.listing import Listed, listed, states
from bodies.mail.mailbox import Mailbox
from bodies.mail.summaries import Summary
from vagus import Attachment, Body, CallContext, VagusError
from vagus.host import parse_mail
from vagus.sdk import invoke, one_line, plain_name, read_document, start_within, weight

MAX_FILES = 100
NOTE_ROOM = 200
_OF_AN_EVENT = re.compile(
    r"^(?:SUMMARY|DTSTART|DTEND|DURATION|RRULE|RECURRENCE-ID|LOCATION|ORGANIZER|STATUS)[;:].*",
    re.MULTILINE,
)


class Read(Listed):
    reply_to: list[str]
    text: str
    files: list[Attachment]


@dataclass(frozen=True)
class Opened:
    summary: Summary
    date: str
    text: str
    files: list[Attachment]


def add_tools(body: Body, mailbox: Mailbox) -> None:
    body.tool(Reading(body, mailbox).read, effect="read", outside=True, returns=Read)


@dataclass(frozen=True)
class Reading:
    body: Body
    mailbox: Mailbox

    async def read(
        self, call: CallContext, id: str, offset: Annotated[int, Field(ge=0)] = 0
    ) -> str | Read:
        """Read a mail. It stays unread. Its attachments come as artifacts."""
        opened: Opened = await invoke(self._open, id)
        if call.scripted:
            if len(opened.files) > MAX_FILES:
                raise VagusError(f"It has over {MAX_FILES} attachments. Open it in a mail program.")
            reply_to = [each.address for each in opened.summary.people("reply-to")]
            data = listed(id, opened.summary)
            return {**data, "reply_to": reply_to, "text": opened.text, "files": opened.files}
        head = "" if offset else "\n".join([*_headers(opened), *await self._uploaded(opened), "\n"])
        rest = opened.text[offset:]
        if call.room and weight(head + rest) > call.room:
            shown = start_within(rest, max(call.room - weight(head) - NOTE_ROOM, NOTE_ROOM))
            end = offset + len(shown)
            if end < len(opened.text):
                rest = f"{shown}\n[{len(opened.text) - end:,} more characters: pass offset={end}.]"
        return head + (rest or "[No more text.]")

    async def _uploaded(self, opened: Opened) -> list[str]:
        lines = []
        for file in opened.files[:MAX_FILES]:
            assert isinstance(file.data, bytes)
            try:
                where = await self.body.upload(file.data, file.name)
            except VagusError as error:
                where = str(error)
            lines.append(f"Attached: {file.name} ({len(file.data):,} bytes): {where}")
        if rest := opened.files[MAX_FILES:]:
            lines.append(f"{len(rest):,} more attachments are left out.")
        return lines

    def _open(self, id: str) -> Opened:
        with self.mailbox.link.client() as client:
            summary, raw = self.mailbox.download(client, id)
        try:
            mail = parse_mail(raw, _html_text)
        except (VagusError, RecursionError, ValueError, LookupError, AttributeError, TypeError):
            # The `email` package raises most of these, on malformed headers.
            whole = Attachment("message.eml", raw)
            return Opened(summary, "", "[Its text cannot be read. It is attached whole.]", [whole])
        files = [_file(each.name, each.media_type, each.data) for each in mail.attached]
        if not any(file.media_type == "text/calendar" for file in files):
            files += [_file("invitation.ics", None, each.encode()) for each in mail.invitations]
        events = dict.fromkeys(_invitation(f) for f in files if f.media_type == "text/calendar")
        caveats = (f"[{each}]" for each in dict.fromkeys(mail.caveats))
        text = "\n\n".join(filter(None, [*events, mail.body, *caveats]))
        return Opened(summary, mail.headers["Date"], text, files)


def _html_text(source: str) -> str:
    """In the document reader's child process, which contains a page that is built to hang."""
    alone = f"Content-Type: text/html; charset=utf-8\n\n{source}".encode(errors="replace")
    return read_document(alone, "Its text.eml").text


def _file(name: str, media_type: str | None, data: bytes) -> Attachment:
    declared = (media_type or "").partition(";")[0].strip().lower()
    if name == declared:
        name = f"attachment{mimetypes.guess_extension(declared) or ''}"
    name = plain_name(name)
    return Attachment(name, data, mimetypes.guess_type(name)[0] or declared or None)


def _invitation(file: Attachment) -> str:
    """The lines that say what, when and where."""
    assert isinstance(file.data, bytes)
    text = re.sub(rb"\r?\n[ \t]", b"", file.data).decode(errors="replace").replace("\r", "")
    method = re.search(r"^METHOD:(\w+)", text, re.MULTILINE)
    event = text.partition("BEGIN:VEVENT")[2].partition("END:VEVENT")[0]
    lines = _OF_AN_EVENT.findall(event.partition("BEGIN:VALARM")[0])[:20]
    title = f"[Calendar entry{f', {method[1]}' if method else ''}]"
    return "\n".join([title, *(one_line(each, 300) for each in lines)]) if lines else ""


def _headers(opened: Opened) -> list[str]:
    summary = opened.summary

    def named(people: list[Person]) -> str:
        return one_line(", ".join(map(str, people)), 2_000)

    headers = {
        "From": str(summary.sender),
        "Reply-To": named(summary.people("reply-to")),
        "To": named(summary.people("to")),
        "Cc": named(summary.people("cc")),
        "Date": one_line(opened.date) or f"{summary.arrived.astimezone():%c %z}",
        "Subject": summary.subject,
        "In": ", ".join([summary.place.folder, *states(summary)]),
    }
    return [f"{name}: {value}" for name, value in headers.items() if value]
