"""What reading one file gives."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vagus.documents import NotTextError, decode
from vagus.memory.types import NewMemory

START_BYTES = 1_000_000


@dataclass
class Reading:
    entries: list[NewMemory] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """The parts that were left out, each with its reason."""
    caveats: tuple[str, ...] = ()
    """What may be wrong in the parts that were read."""
    whole: bool = False
    """The entries are all of a document, so passages that it had before and lacks now must go."""


def read_text(path: Path) -> str:
    return text_and_caveats(path)[0]


def text_and_caveats(path: Path) -> tuple[str, tuple[str, ...]]:
    decoded = decode(path.read_bytes())
    return with_plain_line_ends(decoded.text), decoded.caveats


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def start_of(path: Path, openings: str) -> str:
    """Empty unless it is text that begins with one of these characters."""
    with path.open("rb") as file, suppress(NotTextError):
        # Finding the encoding of every text in a folder would be slow.
        first = file.read(200).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
        if first and first in openings.encode():
            file.seek(0)
            return decode(file.read(START_BYTES), partial=True).text.lstrip()
    return ""


def storable(text: str) -> str:
    """A client that cuts a message short can leave half of an emoji."""
    return text.encode(errors="replace").decode()
