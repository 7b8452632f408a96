"""What .gitignore files pass over. They count with no repository too, as in an unpacked project."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from bodies.desktop import git

MAX_RULES_BYTES = 2**20

_LAST_STARS = re.compile(r"(?:^!?|/)(\*\*?)$")


class _Rule(NamedTuple):
    start: int
    """How much of a path is the folder that it is for."""
    pattern: re.Pattern[str]
    is_for_folders: bool
    ignores: bool


class Ignored:
    """Made for one search. With no repository, only the files in and below its folders count."""

    def __init__(self, folder: Path, roots: Iterable[Path]) -> None:
        self._tops = {folder, *roots}
        self._rules: dict[str, list[_Rule]] = {}

    def holds(self, path: str, is_folder: bool) -> bool:
        """Given that no folder above it is ignored."""
        spelt = path.replace(os.sep, "/")
        for rule in self._rules_in(os.path.dirname(path)):  # noqa: PTH120 - faster
            if (is_folder or not rule.is_for_folders) and rule.pattern.fullmatch(
                spelt[rule.start :]
            ):
                return rule.ignores
        return False

    def covers(self, path: Path) -> bool:
        """Whether it or a folder above it is ignored."""
        for each in (path, *path.parents[:-1]):
            if os.path.lexists(each / ".git"):
                break
            if self.holds(str(each), each != path or each.is_dir()):
                return True
        return False

    def open(self, folder: Path) -> None:
        """It was asked for by name, so what ignores it does not count inside it."""
        self._rules[str(folder)] = _rules_of(folder, _read(folder / ".gitignore"))

    def _rules_in(self, name: str) -> list[_Rule]:
        """Those that take precedence first."""
        if name not in self._rules:
            folder = Path(name)
            own = _rules_of(folder, _read(folder / ".gitignore"))
            self._rules[name] = own + self._from_above(folder)
        return self._rules[name]

    def _from_above(self, folder: Path) -> list[_Rule]:
        if os.path.lexists(records := folder / ".git"):
            if records.is_file() and (around := git.around(folder)):
                records = around[1]
            excluded = _read(records / "info" / "exclude")
            return _rules_of(folder, git.ignored_everywhere(folder) + b"\n" + excluded)
        has_more = not self._tops.isdisjoint(folder.parents) or git.top_of(folder)
        return self._rules_in(str(folder.parent)) if has_more else []


def _read(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_RULES_BYTES:
            return file.read_bytes()
    return b""


def _rules_of(folder: Path, data: bytes) -> list[_Rule]:
    """Git matches each folder and file by itself, while pathspec's own matching lets a folder
    stand for all that is in it, which goes wrong after a `!`. So only its patterns are used."""
    rules, start = [], len(str(folder).rstrip(os.sep)) + 1
    for line in reversed(data.decode("utf-8-sig", "surrogateescape").splitlines()):
        line = line if line.endswith("\\ ") else line.rstrip(" ")
        name = line.removesuffix("/")
        if stars := _LAST_STARS.search(name):
            # The same in other words, for which pathspec takes no short cut.
            name += "?" if stars[1] == "*" else "/*?"
        # As Git does, pass over a line that is no pattern.
        with suppress(ValueError, re.error):
            if (each := GitIgnoreSpecPattern(name)).regex:
                rules.append(_Rule(start, each.regex, line.endswith("/"), bool(each.include)))
    return rules
