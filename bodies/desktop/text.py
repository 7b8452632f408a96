"""Text with any line ending, and changed text as the kind of bytes that it was read from."""

import re
from contextlib import suppress
from dataclasses import replace

from vagus.sdk import Decoded

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")

_STRAYS = re.compile("[\udc80-\udcff\ufffd]+")


def plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def with_endings_of(model: str, text: str) -> str:
    ending = LINE_END.search(model)
    return LINE_END.sub(ending[0], text) if ending else text


def line_count(text: str) -> int:
    lines = plain(text)
    return lines.count("\n") + (lines[-1:] not in ("", "\n"))


def encoded_like(held: Decoded, text: str, name: str, data: bytes = b"") -> bytes:
    """`data` is what `held` was read from, if `text` is an edit of that."""
    if held.encoding == "gb18030":
        # Programs that saved it as GBK cannot read the rest of GB 18030.
        with suppress(UnicodeError):
            held.text.replace("\ufffd", "").encode("gbk")
            held = replace(held, encoding="gbk")
    is_wide = held.encoding.startswith(("utf-16", "utf-32"))
    if data and not is_wide and held.mark + held.text.encode(held.encoding, "replace") != data:
        with suppress(ValueError):
            return held.mark + _line_by_line(held, text, data[len(held.mark) :])
    return held.encode(text, name)


def _line_by_line(held: Decoded, text: str, data: bytes) -> bytes:
    """Keeps bytes that are no character, and those of a character that has two codes."""
    old, new = list(zip(held.text.split("\n"), data.split(b"\n"), strict=True)), text.split("\n")
    saved: dict[str, list[bytes]] = {}
    for line, stored in reversed(old):
        saved.setdefault(line, []).append(stored)
    kept = [saved[line].pop() if saved.get(line) else None for line in new]
    gone = b"\n".join(stored for line, stored in old if saved[line])
    strays = _STRAYS.findall(gone.decode(held.encoding, "surrogateescape"))
    changed = (line for line, stored in zip(new, kept, strict=True) if stored is None)
    if sum(len(_STRAYS.findall(line)) for line in changed) not in (0, len(strays)):
        raise ValueError("which of them were kept is not known")

    def encode(line: str) -> bytes:
        return _STRAYS.sub(lambda _: strays.pop(0), line).encode(held.encoding, "surrogateescape")

    return b"\n".join(stored or encode(line) for line, stored in zip(new, kept, strict=True))
