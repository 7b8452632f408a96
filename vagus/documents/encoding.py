"""Bytes as text, and changed text as the same kind of bytes again."""

import codecs
from contextlib import suppress
from dataclasses import dataclass

from vagus.errors import VagusError

# What people's programs save today. With DOS and Mac code pages too, short texts are misread.
USUAL_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
    "koi8-r", "gb18030", "big5hkscs", "cp932", "euc-jp", "cp949",
)  # fmt: skip

# Python's "utf-16" would save in this computer's byte order, and not in the file's.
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

    @property
    def guess(self) -> str:
        """A short text can be taken for another encoding, so its reader is told which it was."""
        return "" if self.encoding.startswith("utf") else f"read as {self.encoding}"

    @property
    def caveats(self) -> tuple[str, ...]:
        return (f"Its encoding is a guess: it was {self.guess}.",) if self.guess else ()

    def encode(self, text: str, name: str = "It") -> bytes:
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise VagusError(
                f"{name} is saved as {self.encoding}, which has no {text[error.start]!r}. "
                "Use another character, or write the text to a new file."
            ) from None


def decode(data: bytes, name: str = "It", *, partial: bool = False) -> Decoded:
    """`partial` says that the data is only a file's start, so it may end within a character."""
    import chardet

    found = chardet.detect(
        data, include_encodings=USUAL_ENCODINGS, max_bytes=len(data) + 1, compat_names=False
    )["encoding"]
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    # chardet names none for a log that is full of colour codes.
    encoding = _MARKS.get(mark) or (found if found and found != "ascii" else "utf-8")
    with suppress(UnicodeDecodeError):
        text = codecs.getincrementaldecoder(encoding)().decode(data[len(mark) :], not partial)
        if "\0" not in text or (found and not mark):
            return Decoded(text, encoding, mark)
    raise NotTextError(f"{name} is not text in a usual encoding. If it is, save it as UTF-8.")
