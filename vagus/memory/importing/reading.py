"""What reading one file gives."""

from dataclasses import dataclass, field
from pathlib import Path

from vagus.errors import VagusError
from vagus.memory.types import NewMemory


@dataclass
class Reading:
    entries: list[NewMemory] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """The parts that were left out, each with its reason."""
    whole: bool = False
    """The entries are all of a document, so passages that it had before and lacks now must go."""


def read_text(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise VagusError("It is not UTF-8 text. Save it as UTF-8.")
    return text
