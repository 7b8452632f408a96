"""Which files can be imported, and which reader each needs. A new format is one more entry."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from vagus.errors import VagusError
from vagus.memory.importing import chatgpt, documents
from vagus.memory.importing.chat_log import read_chat_log
from vagus.memory.importing.reading import Reading, start_of
from vagus.memory.types import MAX_FILE_MEMORIES

MAX_FILE_BYTES = 200_000_000
SKIPPED_FOLDERS = ("node_modules", "__pycache__")


@dataclass(frozen=True)
class Format:
    claims: Callable[[Path], bool]
    """It is asked about folders too. One that it claims is read whole, and not looked into."""
    read: Callable[[Path], Reading]
    """Raises VagusError, with a reason that does not name the file."""
    max_bytes: float = MAX_FILE_BYTES


def _ending(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.suffix.lower() in suffixes and path.is_file()


def _is_json_lines(path: Path) -> bool:
    """A log under another name, such as .json or .txt, shows by its first line."""
    if not _ending(".json", ".txt", ".log", "")(path):
        return False
    line = start_of(path, "{").partition("\n")[0].strip().lower()
    return line.endswith("}") and '"text"' in line


_DOCUMENTS = (
    *(".pdf", ".docx", ".docm", ".doc", ".odt", ".rtf", ".epub", ".html", ".htm", ".xhtml"),
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".pptx", ".pptm", ".ppsx", ".ppt", ".odp", ".eml", ".mbox", ".msg"),
)
FORMATS = (
    Format(chatgpt.is_export, chatgpt.read_export, max_bytes=math.inf),
    Format(_ending(".jsonl", ".ndjson"), read_chat_log),
    Format(_is_json_lines, read_chat_log),
    Format(_ending(".md", ".markdown"), documents.read_markdown),
    Format(_ending(".txt", ".text", ".rst"), documents.read_plain),
    Format(_ending(*_DOCUMENTS), documents.read_other),
)
KNOWN = (
    "Markdown, text, PDF, Word, Excel, CSV, PowerPoint, HTML, mail, JSON Lines and ChatGPT's export"
)


@dataclass
class Found:
    files: dict[Path, Format] = field(default_factory=dict)
    others: int = 0
    """Files of no known format."""
    problems: list[str] = field(default_factory=list)

    def look_at(self, path: Path) -> None:
        """Hidden files, Word's lock files and links to folders are passed over."""
        try:
            if format := next((each for each in FORMATS if each.claims(path)), None):
                self.files[path] = format
            elif path.is_dir():
                for inner in sorted(path.iterdir()):
                    skipped = inner.name.startswith((".", "~$")) or inner.name in SKIPPED_FOLDERS
                    skipped = skipped or chatgpt.is_viewer(inner)
                    if not skipped and not (inner.is_symlink() and os.path.isdir(inner)):  # noqa: PTH112
                        self.look_at(inner)
            else:
                self.others += 1
        except OSError as error:
            self.problems.append(f"{path}: {error.strerror}.")


def read(path: Path, format: Format) -> Reading:
    try:
        if path.stat().st_size > format.max_bytes:
            raise VagusError(f"It is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
        reading = format.read(path)
    except OSError as error:
        raise VagusError(f"{error.strerror}.") from None
    if reading.whole and len(reading.entries) > MAX_FILE_MEMORIES:
        raise VagusError(f"It has over {MAX_FILE_MEMORIES:,} passages. Split it.")
    return reading
