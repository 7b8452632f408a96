"""A value that a body keeps between starts, in a file that only its owner can read."""

import os
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from vagus.errors import VagusError

Kept = TypeVar("Kept", bound=BaseModel)


class Saved(Generic[Kept]):
    def __init__(self, path: Path, kind: type[Kept]) -> None:
        self._path, self._kind = path, kind

    def read(self) -> Kept:
        """With no file yet, the kind's defaults."""
        try:
            return self._kind.model_validate_json(self._path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return self._kind()
        except (OSError, ValueError):
            raise VagusError(f"{self._path} cannot be read. Delete it to start afresh.") from None

    def write(self, value: Kept) -> None:
        draft = self._path.with_suffix(f".{os.getpid()}.draft")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            draft.touch(mode=0o600)
            draft.write_text(value.model_dump_json(indent=2), encoding="utf-8")
            draft.replace(self._path)
        except OSError as error:
            raise VagusError(
                f"{self._path} cannot be written ({error.strerror}). Mend that."
            ) from None
