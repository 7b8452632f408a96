"""Text files. They are UTF-8, with or without a byte order mark, and with any line ending."""

import re
from pathlib import Path

from vagus import VagusError

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")


class NotTextError(VagusError):
    pass


def read_exactly(path: Path, limit: int) -> str:
    """At most `limit` characters, with the mark and the line endings as they are."""
    # Opening a pipe or a device could wait for ever.
    if not path.is_file():
        raise NotTextError(f"{path.name} is not an ordinary file.")
    try:
        with path.open(encoding="utf-8", newline="") as file:
            if "\0" not in (text := file.read(limit)):
                return text
    except UnicodeDecodeError:
        pass
    raise NotTextError(f"{path.name} is not UTF-8 text. If it is text, save it as UTF-8.")


def plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def with_endings_of(model: str, text: str) -> str:
    ending = LINE_END.search(model)
    return LINE_END.sub(ending[0], text) if ending else text


def line_count(text: str) -> int:
    lines = plain(text)
    return lines.count("\n") + (lines[-1:] not in ("", "\n"))
