"""From the paths and patterns that a model writes, to the files that it means."""

import json
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fnmatch import translate
from itertools import islice, takewhile
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from bodies.desktop.disk import real
from bodies.desktop.lookalikes import has_a_double, look_of
from bodies.desktop.place import Entry, Place, is_a_folder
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


Filter = Callable[[Entry], bool]
Paths = Annotated[list[str], BeforeValidator(_as_list)]


def is_pattern(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def fitting(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a name fits one of them, whatever its letter case and lookalike signs."""
    any_of = re.compile("|".join(translate(look_of(each).casefold()) for each in patterns))
    return lambda name: bool(any_of.match(look_of(name).casefold()))


def filter_for(pattern: str, root: Path) -> Filter:
    """For what is below `root`, from a pattern however a model writes it."""
    if "\\." in pattern or pattern.endswith("$"):
        pattern = _glob_from_expression(pattern)
    globs = [part.removeprefix("./").replace("**/", "*") for part in alternatives(pattern)]
    fits = fitting(g if is_pattern(g) else f"*{g}" if g[:1] == "." else f"*{g}*" for g in globs)
    if "/" not in pattern:
        return lambda entry: fits(entry.name)
    start = len(str(root).rstrip(os.sep)) + 1
    return lambda entry: fits(entry.name) or fits(entry.path[start:].replace(os.sep, "/"))


def _glob_from_expression(expression: str) -> str:
    """Small models often write `.*\\.(jpg|png)$` where a glob is asked for."""
    glob = re.sub(r"(?<!\\)\.[*+]", "*", expression).replace("\\.", ".")
    return glob.translate(str.maketrans("(|)", "{,}" if "|" in glob else "(|)", "^$"))


def is_entered(entry: Entry) -> bool:
    """Unless it is named, a folder that is hidden or generated is not looked through."""
    return is_a_folder(entry) and entry.name[0] != "." and entry.name not in _GENERATED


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
        self.denied: list[Path] = []
        """The folders that it had no permission to list."""
        self._place = place
        self._seconds = seconds or SCAN_SECONDS
        self._deadline = time.monotonic() + self._seconds
        self._folders: dict[Path, list[Path]] = {}

    def has_time(self) -> bool:
        self.cut_short = time.monotonic() > self._deadline
        return not self.cut_short

    def if_cut_short(self) -> str:
        return (
            f" (stopped after {self._seconds:g} s, so there may be more)" if self.cut_short else ""
        )

    def require_none_denied(self) -> None:
        if self.denied:
            raise VagusError(
                f"{self._place.show(self.denied[0])} cannot be listed: permission denied. "
                "Name the other folders one by one."
            )

    def children(self, folder: Path, wanted: Filter | None = None) -> list[Entry]:
        self._place.reach(inside := real(folder))
        try:
            with os.scandir(folder) as entries:
                found = filter(wanted, entries) if self.has_time() else ()
                return self._place.open_among(inside, found)
        except PermissionError:
            self.denied.append(folder)
            return []
        except OSError:
            return []

    def below(self, folder: Path, wanted: Filter, enters: Filter = is_entered) -> Iterator[Entry]:
        """What is wanted under a folder, nearest first. Links and credentials are never entered."""
        pending = deque([folder])
        while pending and self.has_time():
            for entry in self.children(pending.popleft(), lambda e: is_a_folder(e) or wanted(e)):
                if not is_a_folder(entry) or wanted(entry):
                    yield entry
                if is_a_folder(entry) and self._may_enter(entry) and enters(entry):
                    pending.append(Path(entry))

    def glob(self, start: Path, pattern: Path) -> Iterator[Path]:
        """Found as they are asked for, so that whoever wants the first few pays for no more."""
        paths: Iterable[Path] = [start]
        for part in (*pattern.parts, "*") if pattern.name == "**" else pattern.parts:
            paths = self._step(paths, part)
        return (path for path in paths if not self._place.is_closed(real(path)))

    def _may_enter(self, folder: Entry) -> bool:
        return not self._place.credentials.is_in_a_store(Path(folder))

    def _step(self, paths: Iterable[Path], part: str) -> Iterator[Path]:
        seen: set[Path] = set()
        for found in (found for path in paths for found in self._fitting(path, part)):
            if not self.has_time():
                return
            if found not in seen:
                seen.add(found)
                yield found

    def _fitting(self, path: Path, part: str) -> Iterable[Path]:
        if part == "**":
            if path not in self._folders:
                self._folders[path] = [path, *map(Path, self.below(path, is_entered))]
            return self._folders[path]
        if os.path.lexists(path / part):
            return [path / part]
        if not (is_pattern(part) or has_a_double(part)):
            return []
        if not is_pattern(part):
            return filter(os.path.lexists, [self._place.spelt(path / part)])
        fits = fitting([part])
        found = self.children(path, lambda child: fits(child.name))
        return (Path(child) for child in found if part[0] == "." or child.name[0] != ".")


def expand(place: Place, texts: list[str], limit: int | None = None) -> list[Path]:
    """All that is named, with up to `limit` for each pattern. Every plain name must exist, and
    something must match. But to a script, an empty list or folder is no mistake."""
    if not texts and not place.call.scripted:
        raise VagusError(f"paths is empty. The folder holds: {place.contents(place.folder)}.")
    scan = Scan(place)
    found: list[Path] = []
    for text in texts:
        for part in [text] if os.path.lexists(place.locate(text)) else alternatives(text):
            if os.path.lexists(path := place.locate(part)):
                found.append(place.entry(path))
            elif is_pattern(part):
                found += map(place.entry, islice(scan.glob(*place.start_of(part)), limit))
            else:
                raise place.missing(path)
    if scan.cut_short:
        raise VagusError("That pattern covers too many folders. Start it from a deeper one.")
    if place.call.scripted:
        scan.require_none_denied()
    if not found and not (place.call.scripted and all(_is_open_ended(place, t) for t in texts)):
        first = place.target(place.locate((alternatives(texts[0]) or texts)[0]))
        folder = next(above for above in first.parents if above.is_dir())
        raise VagusError(
            f"Nothing matches {some(texts)}. "
            f"The folder {place.show(folder)} holds: {place.contents(folder)}."
        )
    return list(dict.fromkeys(found))


def _is_open_ended(place: Place, text: str) -> bool:
    """Whether it has a * below a folder that is there."""
    fixed = takewhile(lambda name: "*" not in name and "{" not in name, Path(text).parts)
    return "*" in text and place.locate(str(Path(*fixed))).is_dir()
