"""A value that a body keeps between starts, in a file that only its owner can read."""

from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from vagus.errors import VagusError
from vagus.sdk.private import write_privately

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
        try:
            write_privately(self._path, value.model_dump_json(indent=2))
        except OSError as error:
            raise VagusError(
                f"{self._path} cannot be written ({error.strerror}). Fix that."
            ) from None
