"""What is known of a message without downloading it."""

import email.policy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.parser import BytesHeaderParser
from email.utils import collapse_rfc2231_value, decode_params, unquote
from functools import cached_property
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import ProtocolError

from bodies.mail.addresses import MAX_HEADER, Person, people_in
from vagus import VagusError
from vagus.host import header_text
from vagus.sdk import digest, one_line

SEEN, STARRED, ANSWERED, DELETED = "\\Seen", "\\Flagged", "\\Answered", "\\Deleted"
FIELDS = (
    "FROM TO CC REPLY-TO SUBJECT DATE MESSAGE-ID IN-REPLY-TO REFERENCES "
    "AUTO-SUBMITTED PRECEDENCE LIST-ID LIST-UNSUBSCRIBE"
)
BATCH = 200
LOGO_BYTES = 27_000
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")


@dataclass(frozen=True)
class Place:
    folder: str
    validity: int
    uid: int
    horizon: int = field(default=0, compare=False)
    """The folder's next UID when it was seen there."""


@dataclass(frozen=True)
class Summary:
    place: Place
    arrived: datetime
    size: int
    flags: frozenset[str]
    headers: dict[str, str]
    """Undecoded, by their names in lower case."""
    files: tuple[str, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        """The same in any folder, and under any UID."""
        told = [self.headers.get(name) for name in ("message-id", "date", "from", "to", "subject")]
        return digest(told, self.size, self.arrived.timestamp())

    @property
    def subject(self) -> str:
        return one_line(header_text(self.headers.get("subject", "")), 500)

    @property
    def sender(self) -> Person:
        """With no address, if the header has none that can be read."""
        found = [each for each in self.people("from") if "@" in each.address]
        name = header_text(self.headers.get("from", ""))
        return found[0] if len(found) == 1 else Person(name, found[-1].address if found else "")

    @property
    def message_id(self) -> str:
        return next(iter(self.message_ids("message-id")), "")

    @property
    def is_automatic(self) -> bool:
        """A list's mail, a bounce or an automatic reply, by its own account."""
        return (
            self.headers.get("auto-submitted", "no").lower() != "no"
            or self.headers.get("precedence", "").lower() in ("bulk", "list", "junk")
            or bool(self.headers.keys() & {"list-id", "list-unsubscribe"})
        )

    def people(self, header: str) -> list[Person]:
        return people_in(self.headers.get(header, ""))

    def message_ids(self, header: str) -> list[str]:
        return _MESSAGE_ID.findall(self.headers.get(header, ""))


@dataclass(frozen=True)
class Selected:
    """The folder that a connection has open, until it opens another."""

    client: IMAPClient
    name: str
    validity: int
    count: int
    next_uid: int

    def uids_from(self, first: int) -> list[int]:
        """In IMAP, `9:*` includes the last message even if its UID is lower."""
        found = self.client.search(["UID", f"{first}:*"]) if self.count else []
        return sorted(uid for uid in found if uid >= first)

    def summaries(self, uids: Sequence[int], with_files: bool = False) -> list[Summary]:
        """Of those that are still there, and are not marked as deleted."""
        items = ["FLAGS", "INTERNALDATE", "RFC822.SIZE", f"BODY.PEEK[HEADER.FIELDS ({FIELDS})]"]
        found: list[Summary] = []
        for batch in batches(uids):
            shapes = self._structures(batch) if with_files else {}
            for uid, data in self.client.fetch(batch, items).items():
                if b"RFC822.SIZE" in data:
                    found.append(self._summary(uid, data, shapes.get(uid, {})))
        return [each for each in found if DELETED not in each.flags]

    def _structures(self, uids: Sequence[int]) -> dict[int, Any]:
        """One message whose structure cannot be parsed must not hide the others."""
        try:
            return dict(self.client.fetch(uids, ["BODYSTRUCTURE"]))
        except (ProtocolError, RecursionError, ValueError, IndexError):
            alone = [self._structures([uid]) for uid in uids] if len(uids) > 1 else []
            return {uid: data for each in alone for uid, data in each.items()}

    def _summary(self, uid: int, data: dict[bytes, Any], shape: dict[bytes, Any]) -> Summary:
        raw = next((value for key, value in data.items() if key.startswith(b"BODY[")), None)
        parsed = BytesHeaderParser(policy=email.policy.compat32).parsebytes(raw or b"")
        # Of a repeated header, the first counts.
        items = reversed(list(parsed.raw_items()))
        return Summary(
            Place(self.name, self.validity, uid, max(self.next_uid, uid + 1)),
            data.get(b"INTERNALDATE") or datetime.fromtimestamp(0, UTC),
            data[b"RFC822.SIZE"],
            frozenset(_text(flag).title() for flag in data.get(b"FLAGS", ())),
            {name.lower(): " ".join(str(value)[:MAX_HEADER].split()) for name, value in items},
            tuple(_file_names(shape.get(b"BODYSTRUCTURE"))),
        )


def select(client: IMAPClient, folder: str, write: bool = False) -> Selected:
    answer = client.select_folder(folder, readonly=not write)
    count, next_uid = answer.get(b"EXISTS", 1), answer.get(b"UIDNEXT", 1)
    return Selected(client, folder, answer[b"UIDVALIDITY"], count, next_uid)


def open_to_write(client: IMAPClient, place: Place) -> Selected:
    opened = select(client, place.folder, write=True)
    if opened.validity != place.validity:
        raise VagusError(f"The server has just renumbered {place.folder}. Try again.")
    return opened


def batches(uids: Sequence[int], size: int = BATCH) -> Iterator[list[int]]:
    """Servers limit the length of a command."""
    return (list(uids[at : at + size]) for at in range(0, len(uids), size))


def _file_names(part: Any) -> Iterator[str]:
    """From a BODYSTRUCTURE, as RFC 3501 lays it out."""
    if not part:
        return
    if isinstance(part[0], list):
        for child in part[0]:
            yield from _file_names(child)
        return
    if len(part) < 7:
        return
    kind = f"{_text(part[0])}/{_text(part[1])}".lower()
    at = 11 if kind == "message/rfc822" else 9 if kind.startswith("text/") else 8
    disposition = part[at] if len(part) > at and isinstance(part[at], tuple) else (b"", None)
    is_attached = _text(disposition[0]).lower() == "attachment"
    name = _parameter(disposition[-1], "filename") or _parameter(part[2], "name")
    is_logo = kind.startswith("image/") and part[3] and not is_attached and part[6] < LOGO_BYTES
    if is_logo or "signature" in kind:
        return
    usual = {"message/rfc822": "message.eml", "text/calendar": "invitation.ics"}.get(kind, kind)
    if name or is_attached or kind not in ("text/plain", "text/html"):
        yield one_line(name or usual, 150)


def _parameter(flat: Any, wanted: str) -> str:
    texts = [_text(each) for each in flat] if isinstance(flat, tuple) else []
    pairs = [(key.lower(), value) for key, value in zip(texts[::2], texts[1::2], strict=False)]
    try:
        value = dict(decode_params([("", ""), *pairs])).get(wanted, "")
        return header_text(unquote(collapse_rfc2231_value(value)))
    except (TypeError, ValueError):
        return ""


def _text(value: object) -> str:
    return value.decode("ascii", "surrogateescape") if isinstance(value, bytes) else str(value)
