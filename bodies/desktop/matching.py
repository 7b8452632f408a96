"""From the paths and patterns that a model writes, to the files that it means."""

import json
import os
import re
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from bodies.desktop.disk import real
from bodies.desktop.place import Place
from bodies.desktop.wording import some
from vagus import VagusError

SCAN_SECONDS = 15.0
MAX_ALTERNATIVES = 200
_GENERATED = {"node_modules", "__pycache__"}


def _as_list(paths: object) -> object:
    if not isinstance(paths, str):
        return paths
    try:
        return json.loads(paths) if paths.startswith('["') else [paths]
    except ValueError:
        return [paths]


Paths = Annotated[list[str], BeforeValidator(_as_list)]


def is_pattern(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name.casefold(), pattern.casefold())


def alternatives(text: str) -> list[str]:
    """`a.txt, *.{jpg,png}` as `a.txt`, `*.jpg` and `*.png`."""
    pending = [part.strip() for part in re.split(r",(?![^{}]*\})", text) if part.strip()]
    found: list[str] = []
    while pending:
        if len(pending) + len(found) > MAX_ALTERNATIVES:
            raise VagusError(f"One pattern has at most {MAX_ALTERNATIVES} parts. Give a list.")
        part = pending.pop(0)
        if braces := re.search(r"\{([^{}]*,[^{}]*)\}", part):
            before, after = part[: braces.start()], part[braces.end() :]
            pending[:0] = [before + choice.strip() + after for choice in braces[1].split(",")]
        else:
            found.append(part)
    return found


class Scan:
    """A look through folders that stays out of Vagus's home, and ends in time."""

    def __init__(self, place: Place, seconds: float | None = None) -> None:
        self.cut_short = False
        self._place = place
        self._deadline = time.monotonic() + (seconds or SCAN_SECONDS)

    def has_time(self) -> bool:
        self.cut_short = time.monotonic() > self._deadline
        return not self.cut_short

    def children(self, folder: Path) -> list[Path]:
        inside = real(folder)
        self._place.reach(inside)
        try:
            names = sorted(path.name for path in inside.iterdir()) if self.has_time() else []
        except OSError:
            return []
        return [folder / name for name in names if not self._place.is_closed(inside / name)]

    def below(self, folder: Path) -> Iterator[Path]:
        """Everything under a folder, nearest first. Links and hidden folders are not entered."""
        level = [folder]
        while level:
            deeper = []
            for path in (path for above in level for path in self.children(above)):
                yield path
                if _is_entered(path) and not self._place.credentials.is_in_a_store(path):
                    deeper.append(path)
            level = deeper

    def glob(self, start: Path, pattern: Path) -> list[Path]:
        paths = [start]
        parts = (*pattern.parts, "*") if pattern.name == "**" else pattern.parts
        for part in parts:
            paths = list(dict.fromkeys(found for path in paths for found in self._step(path, part)))
        return [path for path in paths if not self._place.is_closed(real(path))]

    def _step(self, path: Path, part: str) -> list[Path]:
        if part == "**":
            return [path, *filter(_is_entered, self.below(path))]
        if os.path.lexists(path / part):
            return [path / part]
        return [
            child
            for child in (self.children(path) if is_pattern(part) else ())
            if fits(child.name, part) and (part[0] == "." or child.name[0] != ".")
        ]


def expand(place: Place, texts: list[str]) -> list[Path]:
    """All that is named. Every plain name must exist, and something must match."""
    if not texts:
        raise VagusError(f"paths is empty. The folder holds: {place.contents(place.folder)}.")
    scan = Scan(place)
    found: list[Path] = []
    for text in texts:
        for part in [text] if os.path.lexists(place.locate(text)) else alternatives(text):
            if os.path.lexists(path := place.locate(part)):
                found.append(place.entry(path))
            elif is_pattern(part):
                found += map(place.entry, scan.glob(*place.start_of(part)))
            else:
                raise place.missing(path)
    if scan.cut_short:
        raise VagusError("That pattern covers too many folders. Start it from a deeper one.")
    if not found:
        first = place.target(place.locate((alternatives(texts[0]) or texts)[0]))
        folder = next(above for above in first.parents if above.is_dir())
        raise VagusError(
            f"Nothing matches {some(texts)}. "
            f"The folder {place.show(folder)} holds: {place.contents(folder)}."
        )
    return list(dict.fromkeys(found))


def _is_entered(path: Path) -> bool:
    skipped = path.name.startswith(".") or path.name in _GENERATED
    return not skipped and os.path.isdir(path) and not path.is_symlink()  # noqa: PTH112
