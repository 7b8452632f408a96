"""JSON as people save it, and records in it that may each be broken."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pyjson5
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from vagus import VagusError
from vagus.sdk import MAX_NESTING, decode, explain, one_line

MAX_BYTES = 20_000_000
RESTORE = "Restore it from a copy, and import again."
CUT_SHORT = f"It is cut short. {RESTORE}"

T = TypeVar("T")


class Saved(BaseModel):
    """A record whose keys may be in any case, and null where they have no value."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _as_people_save_it(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError("is not an object, in { }")
        return fields_of(data)


def fields_of(data: object) -> dict[str, Any]:
    if not isinstance(data, dict):
        return {}
    return {name.strip().lower(): value for name, value in data.items() if value is not None}


@dataclass
class Notes:
    """What is to be said of some files."""

    took: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    files: int = 0
    """How many could be read."""

    def add(self, other: "Notes") -> None:
        self.took += other.took
        self.left += other.left
        self.problems += other.problems
        self.files += other.files

    def leave(self, path: Path, what: str | Iterable[str], why: str) -> None:
        if named := what if isinstance(what, str) else ", ".join(what):
            self.left.append(f"{one_line(named, 500)} ({path.name}): {why}")

    def fault(self, path: Path, error: VagusError | ValidationError, where: str = "") -> None:
        reason = f"{explain(error)}." if isinstance(error, ValidationError) else error
        self.problems.append(f"{path}{where and ', '}{where}: {reason}")

    def part(self, kind: type[T], data: object, path: Path, where: str) -> T | None:
        """None if it is absent or broken. What is broken is named, and spoils nothing else."""
        if data is None:
            return None
        try:
            read: T = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
        except ValidationError as error:
            self.fault(path, error, where)
            return None
        # A record was given no nulls, so one in it stands for a time that could not be read.
        if isinstance(read, Saved) and any(getattr(read, n) is None for n in read.model_fields_set):
            self.leave(path, "Some dates", "they are unclear. Write them as 2025-11-09T18:30.")
        return read

    def each(self, kind: type[T], data: object, path: Path, where: str) -> list[T]:
        items = enumerate(self.part(list, data, path, where) or [], 1)
        read = (self.part(kind, item, path, f"{where} {number}") for number, item in items)
        return [item for item in read if item is not None]


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def read_source(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise VagusError(f"It is over {MAX_BYTES // 10**6} MB, which no such file is.")
        if not path.is_file():
            raise VagusError("It is not a file.")
        # A file that was cut within a character is then found to be cut short by its parser.
        return decode(path.read_bytes(), partial=True).text.replace("\r\n", "\n")
    except OSError as error:
        raise VagusError(f"{error.strerror}.") from None


def read_json(path: Path) -> Any:
    """An error quotes nothing from the file, which may hold keys."""
    text = read_source(path)
    try:
        return pyjson5.decode(text, maxdepth=MAX_NESTING)
    except pyjson5.Json5EOF:
        raise VagusError(CUT_SHORT if text.strip() else f"It is empty. {RESTORE}") from None
    except pyjson5.Json5NestingTooDeep:
        raise VagusError(f"It is nested more than {MAX_NESTING} levels deep.") from None
    except pyjson5.Json5Exception as error:
        near = re.findall(r"near (\d+)", str(error.message))
        line = text.count("\n", 0, max(int(near[-1]) - 1, 0)) + 1 if near else 1
        is_cut = not text.rstrip().endswith(("}", "]")) and line > text.rstrip().count("\n")
        fault = "It is cut short" if is_cut else "It is not JSON"
        raise VagusError(f"{fault}, near line {line}. Fix it, and import again.") from None


def read_object(path: Path) -> dict[str, Any]:
    data = read_json(path)
    if not isinstance(data, dict):
        raise VagusError("It does not hold an object, in { }.")
    return data


def children(folder: Path | None) -> dict[str, Path]:
    """By their names in lower case. Hidden ones are passed over."""
    try:
        inside = sorted(folder.iterdir()) if folder else []
    except OSError:
        return {}
    return {path.name.lower(): path for path in inside if not path.name.startswith(".")}


def mentions(path: Path, pattern: str) -> bool:
    """Whether a file starts as one of some kind does. It may be too broken to parse."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(re.search(pattern.encode(), file.read(200_000), re.IGNORECASE))
    except OSError:
        return False


def count(number: int, thing: str, things: str = "") -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"
