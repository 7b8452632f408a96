"""Names that look the same on a screen, which neither a person nor a model can type apart."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from itertools import filterfalse, islice
from pathlib import Path

from bodies.desktop.names import names_in

# A name with no sign that has a double can differ only by an unseen mark, which is too rare to
# list a huge folder for.
NAMES_TRIED_FOR_A_PLAIN_NAME = 1_000

_DOUBLES = {
    " ": "\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
    "'": "\u2018\u2019\u201a\u201b\u2032\u02bc\xb4",
    '"': "\u201c\u201d\u201e\u201f\u2033",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212",
    "...": "\u2026",
    "": "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff",
}
_TO_PLAIN = {ord(sign): plain for plain, signs in _DOUBLES.items() for sign in signs}
_HAS_A_DOUBLE = re.compile(r"""[ '"-]|\.\.\.|[^\0-\x7f]""")


def look_of(name: str) -> str:
    """It is equal for names that look the same."""
    return name if name.isascii() else unicodedata.normalize("NFC", name.translate(_TO_PLAIN))


def has_a_double(name: str) -> bool:
    return bool(_HAS_A_DOUBLE.search(name))


def spelt_out(name: str) -> str:
    """With each sign that has a double as its escape, such as \\u202f."""
    return "".join(
        f"\\u{ord(sign):04x}" if ord(sign) in _TO_PLAIN or unicodedata.combining(sign) else sign
        for sign in name
    )


class Lookalikes:
    """Made for one call, as it remembers the folders that it has listed."""

    def __init__(self) -> None:
        self._listed: dict[tuple[Path, int | None], dict[str, list[str]]] = {}

    def of(self, name: str, folder: Path) -> list[str]:
        """The names in the folder that look like this one."""
        look = look_of(name)
        key = folder, None if has_a_double(name) else NAMES_TRIED_FOR_A_PLAIN_NAME
        if key not in self._listed:
            self._listed[key] = _unusual_names(*key)
        found = set(self._listed[key].get(look, ()))
        if look.isascii() and look.strip(".") and os.path.lexists(folder / look):
            found.add(look)
        return sorted(found)


def _unusual_names(folder: Path, limit: int | None) -> dict[str, list[str]]:
    by_look = defaultdict(list)
    with suppress(OSError), os.scandir(folder) as entries:
        names = (entry.name for entry in islice(entries, limit)) if limit else names_in(folder)
        for name in filterfalse(str.isascii, names):
            by_look[look_of(name)].append(name)
    return by_look
