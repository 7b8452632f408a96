"""Writing a message, in which every given text stays text."""

import email.policy
import mimetypes
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from email.header import Header
from email.message import EmailMessage
from email.utils import formatdate

from bodies.mail.addresses import Person, person
from bodies.mail.summaries import Summary
from vagus import ArtifactFile, VagusError
from vagus.sdk import digest, plain_name, whole_characters

MAX_ATTACHED_BYTES = 25_000_000
MAX_RECIPIENTS = 100
MAX_REFERENCES = 20
# Headers are encoded here, and then left alone: the package would decode what only looks like an
# encoded word, and so let a line break in.
POLICY = email.policy.SMTP.clone(refold_source="none", cte_type="7bit")
_PLAIN = re.compile(r"(?!.*=\?)(?!.*\S{76})[ -~]*")


@dataclass
class Letter:
    to: list[Person]
    cc: list[Person]
    bcc: list[Person]
    subject: str
    text: str
    files: Sequence[ArtifactFile] = ()
    answers: Summary | None = None
    forwarded: bytes = field(default=b"", repr=False)

    @property
    def recipients(self) -> list[str]:
        return [each.address for each in distinct([*self.to, *self.cc, *self.bcc])]


def people(texts: Iterable[str]) -> list[Person]:
    return distinct(map(person, texts))


def distinct(given: Iterable[Person], besides: Iterable[Person] = ()) -> list[Person]:
    taken, kept = {each.address.lower() for each in besides}, []
    for each in given:
        if each.address.lower() not in taken:
            taken.add(each.address.lower())
            kept.append(each)
    return kept


def repliers(original: Summary, owner: Person) -> list[Person]:
    """Whom a mail program would answer. They come from outside text."""
    to = original.people("reply-to") or [original.sender]
    is_own = not distinct(to, besides=[owner])
    return _usable((is_own and original.people("to")) or to)


def copied(original: Summary, owner: Person) -> list[Person]:
    """Whom a reply to all also goes to."""
    others = [*repliers(original, owner), *original.people("to"), *original.people("cc")]
    return distinct(_usable(each for each in others if "@" in each.address), besides=[owner])


def _usable(found: Iterable[Person]) -> list[Person]:
    try:
        return distinct(Person(each.name, person(each.address).address) for each in found)
    except VagusError:
        raise VagusError(
            "An address in that mail cannot be used. Name each recipient in `to` and `cc`."
        ) from None


def prefixed(prefix: str, subject: str) -> str:
    return subject if subject.lower().startswith(prefix.lower()) else f"{prefix} {subject}"


def refuse_too_much(files: Sequence[ArtifactFile], more: int = 0) -> None:
    if (size := more + sum(file.size for file in files)) > MAX_ATTACHED_BYTES:
        raise VagusError(
            f"The attachments are {size / 1e6:.1f} MB, and a mail holds "
            f"{MAX_ATTACHED_BYTES // 10**6} MB. Send fewer or smaller ones."
        )


def message_id(owner: Person, call_id: str, letter: Letter) -> str:
    """Fixed for a call. The text is in it because two brains may give calls the same id."""
    call, content = digest(owner.address, call_id), digest(letter.subject, letter.text)
    return f"<{call}.{content}@{owner.address.rpartition('@')[2]}>"


def compose(letter: Letter, owner: Person, id: str) -> tuple[bytes, bytes]:
    """The message for its recipients, and the owner's copy, which alone names those in Bcc."""
    if len(letter.recipients) > MAX_RECIPIENTS:
        raise VagusError(f"A mail goes to at most {MAX_RECIPIENTS} people. Name fewer.")
    refuse_too_much(letter.files, len(letter.forwarded))
    headers = {
        "From": _addresses([owner]),
        "To": _addresses(letter.to),
        "Cc": _addresses(letter.cc),
        "Subject": _encoded(letter.subject, "Subject"),
        "Date": formatdate(localtime=True),
        "Message-ID": id,
    }
    if (original := letter.answers) and original.message_id:
        earlier = original.message_ids("references") or original.message_ids("in-reply-to")
        thread = [*earlier[:1], *earlier[1:][-MAX_REFERENCES:], original.message_id]
        headers |= {"In-Reply-To": original.message_id, "References": "\r\n ".join(thread)}
    sent = _lines(headers) + _content(letter)
    return sent, _lines({"Bcc": _addresses(letter.bcc)}) + sent


def _content(letter: Letter) -> bytes:
    content = EmailMessage(POLICY)
    content.set_content(whole_characters(letter.text).replace("\0", ""), cte="quoted-printable")
    for file in letter.files:
        name = plain_name(file.name)
        media_type, packing = mimetypes.guess_type(name)
        if packing or not media_type or media_type.startswith(("message/", "multipart/")):
            media_type = "application/octet-stream"
        content.add_attachment(file.path.read_bytes(), *media_type.split("/"), filename=name)
    if not letter.forwarded:
        return content.as_bytes()
    # Put in as bytes: parsed and written again, it would lose its signatures.
    stand_in, enclosed = secrets.token_hex(16), EmailMessage(POLICY)
    enclosed["Content-Type"] = "message/rfc822"
    enclosed["Content-Transfer-Encoding"] = "7bit" if letter.forwarded.isascii() else "8bit"
    enclosed["Content-Disposition"] = 'inline; filename="forwarded.eml"'
    enclosed.set_payload(stand_in)
    if not content.is_multipart():
        content.make_mixed()
    content.attach(enclosed)
    return content.as_bytes().replace(stand_in.encode(), _without_bcc(letter.forwarded))


def _without_bcc(message: bytes) -> bytes:
    """The owner's copy of a mail names its blind recipients. A lone CR or LF could end DATA."""
    head, gap, rest = re.sub(rb"\r\n|\r|\n", b"\r\n", message).partition(b"\r\n\r\n")
    return re.sub(rb"(?im)^bcc:.*\n([ \t].*\n)*", b"", head + gap) + rest


def _lines(headers: dict[str, str]) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value).encode()


def _addresses(named: Iterable[Person]) -> str:
    def written(each: Person) -> str:
        name = " ".join(each.name.split())[:200]
        is_plain = _PLAIN.fullmatch(name) and not {'"', "\\"} & set(name)
        phrase = f'"{name}"' if is_plain else _encoded(name, "From", always=True)
        return f"{phrase} <{each.address}>" if name else each.address

    return ",\r\n ".join(map(written, named))


def _encoded(text: str, header: str, always: bool = False) -> str:
    text = " ".join(whole_characters(text).replace("\0", "").split())
    charset = "us-ascii" if _PLAIN.fullmatch(text) and not always else "utf-8"
    return Header(text, charset, header_name=header).encode(linesep="\r\n")
