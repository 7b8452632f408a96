"""Text with any line ending, and changed text as the kind of bytes that it was read from."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from vagus.sdk import Decoded

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")


def plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def has_mixed_endings(text: str) -> bool:
    return len(set(LINE_END.findall(text))) > 1


def for_a_script(text: str) -> str:
    """With line feeds, as Python reads a file, unless a write could not tell which to put back."""
    return text if has_mixed_endings(text) else LINE_END.sub("\n", text)


def with_endings_of(model: str, text: str) -> str:
    ending = LINE_END.search(model)
    return LINE_END.sub(ending[0], text) if ending else text


def line_count(text: str) -> int:
    lines = plain(text)
    return lines.count("\n") + (lines[-1:] not in ("", "\n"))


def encoded_like(held: Decoded, text: str, name: str, data: bytes = b"") -> bytes:
    """`data` is what `held` was read from, if `text` is an edit of that."""
    held = _in_the_commonest(held)
    whole = held.encode(text, name)
    if not (data and held.guess) or held.encode(held.text) == data:
        return whole
    # Some characters have two codes, and those that were not touched keep theirs.
    stored = dict(zip(held.text.split("\n"), data.split(b"\n"), strict=True))
    lines = text.split("\n")
    touched = b"".join(stored[line] for line in sorted(stored.keys() - set(lines)))
    codes = dict(_codes_in(touched, held.encoding))
    return b"\n".join(
        stored.get(line) or b"".join(codes.get(sign) or held.encode(sign) for sign in line)
        for line in lines
    )


def guess_said(held: Decoded, added: str) -> str:
    """A wrong guess harms only what is added, and only outside ASCII."""
    if added.isascii() or not held.guess:
        return ""
    return f" It is saved as {_in_the_commonest(held).encoding}, which is what it seemed to be in."


def _codes_in(data: bytes, encoding: str) -> Iterator[tuple[str, bytes]]:
    decoder, start = codecs.getincrementaldecoder(encoding)(), 0
    for end in range(1, len(data) + 1):
        if sign := decoder.decode(data[end - 1 : end]):
            yield sign, data[start:end]
            start = end


def _in_the_commonest(held: Decoded) -> Decoded:
    """The same bytes may fit several encodings, and the choice decides what an edit can add."""
    for usual in ("cp1252", "gbk") if held.guess else ():
        with suppress(UnicodeError):
            if held.text.encode(usual) == held.text.encode(held.encoding):
                return replace(held, encoding=usual)
    return held
