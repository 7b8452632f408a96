"""Mail addresses: strictly from a caller, and as well as can be from others' headers."""

import email.utils
import re
from dataclasses import dataclass

import idna

from vagus import VagusError
from vagus.host import header_text
from vagus.sdk import one_line

_NAMED = re.compile(r"([^<>]*)<([^<>]*)>")
# Without % and !, by which old servers pass a message on to another address.
_LOCAL = re.compile(r"[\w#$&'*+/=^`{|}~-]+(\.[\w#$&'*+/=^`{|}~-]+)*")
MAX_HEADER = 20_000
# Newer Pythons would drop a whole header for one stray comma.
_LENIENT = {"strict": False} if hasattr(email.utils, "supports_strict_parsing") else {}


@dataclass(frozen=True)
class Person:
    name: str
    address: str

    def __str__(self) -> str:
        """A name is in quotes, so that it cannot pass for the address."""
        name = one_line(self.name, 80).replace('"', "'")
        return f'"{name}" <{self.address}>' if name else self.address


def person(text: str) -> Person:
    """From `a@b.example` or `Name <a@b.example>`. The domain is given in ASCII."""
    named = _NAMED.fullmatch(text.strip())
    name, address = named.groups() if named else ("", text)
    local, _, domain = address.strip().rpartition("@")
    try:
        domain = idna.encode(domain, uts46=True).decode()
    except UnicodeError:
        domain = ""
    is_plain = text.strip().isprintable() and "@" not in name.replace(address, "")
    if not (is_plain and domain and len(local) <= 64 and _LOCAL.fullmatch(local)):
        raise VagusError(
            f"{one_line(text, 80)!r} is not one mail address. Write it like name@example.com."
        )
    return Person(name.strip().strip('"'), f"{local}@{domain}")


def people_in(raw: str) -> list[Person]:
    """Names are decoded after the split, so that an encoded comma adds no address."""
    try:
        pairs = email.utils.getaddresses([" ".join(raw[:MAX_HEADER].split())], **_LENIENT)
    except RecursionError:
        return []
    return [Person(header_text(name), _literal(address)) for name, address in pairs if address]


def _literal(address: str) -> str:
    text = address.encode(errors="surrogateescape").decode(errors="replace")
    return one_line("".join(each if each.isprintable() else "\ufffd" for each in text), 320)
