"""Bytes as text, and changed text as the same kind of bytes again."""

import codecs
import re
from dataclasses import dataclass
from itertools import islice

from vagus.errors import VagusError

# What people's programs save today. With DOS and Mac code pages too, short texts are misread.
USUAL_ENCODINGS = (
    "utf-16-le", "utf-16-be",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
    "koi8-r", "gb18030", "big5hkscs", "cp932", "euc-jp", "cp949",
)  # fmt: skip
# A lone "£" tells chardet next to nothing, and is far more often that than a Polish "Ł".
WESTERN_LEAD = 0.01

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
_CONTROL_BUT_NULL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_NOT_ASCII = re.compile(rb"[\x80-\xff][0-9\x40-\xff]*")
_LAST_LETTERS = re.compile(rb"[A-Za-z]*\Z")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class NotTextError(VagusError):
    pass


@dataclass(frozen=True)
class Decoded:
    text: str
    """Without the byte order mark, and with the line endings as they are."""
    encoding: str = "utf-8"
    mark: bytes = b""
    strays: int = 0
    """How many times U+FFFD stands in the text for bytes that are no character."""

    def encode(self, text: str, name: str = "It") -> bytes:
        if self.strays and "\ufffd" in text:
            raise VagusError(
                f"{name} has bytes that are no text, shown as \ufffd, which saving "
                "would lose. Replace them too, or write the text to a new file."
            )
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise VagusError(
                f"{name} is saved as {self.encoding}, which has no {text[error.start]!r}. "
                "Use another character, or write the text to a new file."
            ) from None


def decode(data: bytes, name: str = "It", *, partial: bool = False) -> Decoded:
    """`partial` says that the data is only a file's start, so it may end within a character."""
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    encoding: str | None
    encoding = _MARKS.get(mark, "utf-8")
    decoded = _as(encoding, data, mark, partial)
    if not mark and not _is_utf8(decoded, data) and (encoding := _detect(data, partial)):
        decoded = _as(encoding, data, mark, partial)
    if not encoding or "\0" in decoded.text:
        raise NotTextError(f"{name} is not text in a usual encoding. If it is, save it as UTF-8.")
    return decoded


def _as(encoding: str, data: bytes, mark: bytes, partial: bool) -> Decoded:
    data = data[len(mark) :]
    text = codecs.getincrementaldecoder(encoding)("replace").decode(data, final=not partial)
    strays = text.count("\ufffd")
    if strays and encoding.startswith("utf"):
        strays -= data.count("\ufffd".encode(encoding))
    # Binary data and UTF-16 have many. A few are what a crash or an export left in a text.
    if 0 < (nulls := text.count("\0")) < len(text) / 50 and not _CONTROL_BUT_NULL.search(text):
        text, strays = text.replace("\0", "\ufffd"), strays + nulls
    return Decoded(text, encoding, mark, max(strays, 0))


def _is_utf8(decoded: Decoded, data: bytes) -> bool:
    """Also with a stray byte, as in a log. In other encodings few bytes pass for UTF-8."""
    if "\0" in (text := decoded.text):
        return False
    invalid = decoded.strays and decoded.strays - data.count(0)
    if not invalid:
        return True
    return len(text) - len(text.encode("ascii", "ignore")) - decoded.strays > 3 * invalid


def _detect(data: bytes, partial: bool) -> str | None:
    import chardet

    if not _CONTROL.search(data, 0, 65_536):
        # Without the space, chardet takes the last byte for the start of a character.
        data = _telling_words(data) + (b"" if partial else b" ")
    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        include_encodings=USUAL_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )
    best = max(guesses, key=lambda g: g["confidence"] + WESTERN_LEAD * (g["encoding"] == "cp1252"))
    encoding = best["encoding"]
    # "Müller" is the same in several, and the choice decides which letters an edit can add.
    if encoding and data.decode(encoding, "replace") == data.decode("cp1252", "replace"):
        return "cp1252"
    return encoding


def _telling_words(data: bytes) -> bytes:
    """The words that are not ASCII. The rest of a table or a program would drown them out."""
    words = (
        _LAST_LETTERS.findall(data, max(found.start() - 20, 0), found.start())[0] + found[0]
        for found in islice(_NOT_ASCII.finditer(data), 2_000)
    )
    return b" " + b" ".join(dict.fromkeys(words))
