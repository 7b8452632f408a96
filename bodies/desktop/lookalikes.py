"""Names that look the same on a screen, which neither a person nor a model can type apart."""

import re
import unicodedata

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
