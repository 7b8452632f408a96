"""The engine's state after a prompt's fixed start, kept in files across starts.

An entry is a state file, which the engine writes, and a record with its text and checksum. The
engine would load damaged numbers without noticing. Several servers may share the folder.
"""

import hashlib
import os
import secrets
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Self

from vagus.core.base import Value, digest

# A token takes 72 KB, so this holds about ten kinds of prompt.
MOST_BYTES = 600_000_000


class Record(Value):
    maker: str
    text: str
    sha256: str


class SavedStarts:
    """Its methods block. They raise no OSError, as a start that is not saved is only read again."""

    def __init__(self, folder: Path, weights: Path) -> None:
        self.folder = folder
        stat = weights.stat()
        self._maker = digest(weights.name, stat.st_size, stat.st_mtime_ns, version("xllamacpp"))

    @classmethod
    def open(cls, folder: Path, weights: Path) -> Self | None:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
            return cls(folder.absolute(), weights)
        except OSError:
            return None

    def nearest(self, text: str, least: int) -> tuple[Path, str] | None:
        """The intact state, and its text, that shares most with `text`: `least` characters up."""
        ranked = sorted(
            self._records(),
            key=lambda record: (shared_length(record.text, text), record.text == text),
            reverse=True,
        )
        for record in ranked:
            if shared_length(record.text, text) < least:
                break
            state = self._state(record.text)
            with suppress(OSError):
                if _checksum(state) == record.sha256:
                    os.utime(state)
                    return state, record.text
            self.forget(state)
        return None

    def draft(self) -> Path:
        return self.folder / f"{secrets.token_hex(8)}.draft"

    def keep(self, text: str, draft: Path) -> None:
        state = self._state(text)
        with suppress(OSError):
            record = Record(maker=self._maker, text=text, sha256=_checksum(draft))
            draft.chmod(0o600)
            draft.replace(state)
            state.with_suffix(".json").touch(0o600)
            state.with_suffix(".json").write_text(record.model_dump_json(), encoding="utf-8")
        self._trim()

    def forget(self, state: Path) -> None:
        with suppress(OSError):
            state.with_suffix(".json").unlink(missing_ok=True)
            state.unlink(missing_ok=True)

    def _state(self, text: str) -> Path:
        return self.folder / f"{digest(self._maker, text)}.state"

    def _records(self) -> list[Record]:
        records = []
        for path in self.folder.glob("*.json"):
            with suppress(OSError, ValueError):
                records.append(Record.model_validate_json(path.read_bytes()))
        return [record for record in records if record.maker == self._maker]

    def _trim(self) -> None:
        """The longest unused go first. In time, so do other engines' states and killed drafts."""
        with suppress(OSError):
            files = {path: path.stat() for path in self.folder.iterdir() if path.suffix != ".json"}
            size = 0
            for path in sorted(files, key=lambda path: files[path].st_mtime_ns, reverse=True):
                size += files[path].st_size
                if size > MOST_BYTES:
                    self.forget(path)


def shared_length(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
