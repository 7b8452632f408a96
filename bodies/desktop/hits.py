"""The lines of one text that a search finds, with those around them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

import regex

from bodies.desktop.contents import Stretch
from bodies.desktop.excerpts import Span, edge_near, excerpts
from bodies.desktop.matching import Scan
from bodies.desktop.text import plain
from vagus import VagusError
from vagus.sdk import keys_in

SHOWN_CHARACTERS = 300
MATCH_SECONDS = 5.0
# The library writes a counted repeat out in full, and its timeout does not cover that.
MOST_REPEATS = 100_000

_TYPESET = {" ": "[ \xa0\u202f]", "'": "['\u2018\u2019]", '"': '["\u201c\u201d]'}


class Query:
    def __init__(
        self, text: str, is_regex: bool = False, context: int = 0, whole_lines: bool = False
    ) -> None:
        self.whole_lines = whole_lines
        self.text, self.is_regex, self.context = plain(text).strip("\n"), is_regex, context
        if not self.text.strip() or ("\n" in self.text and not is_regex):
            raise VagusError("text must be some words from one line. To see names, use list_files.")
        self.shown = f"/{self.text}/" if is_regex else repr(self.text)
        self._spans_lines = is_regex and ("\n" in self.text or "\\n" in self.text)
        if is_regex:
            self._pattern = _compiled(self.text)
        else:
            self._pattern = regex.compile(_as_written(self.text), regex.IGNORECASE)

    def first_in(self, text: str, start: int = 0, end: int | None = None) -> Span | None:
        """Raises TimeoutError."""
        found = self._pattern.search(text, start, end, concurrent=True, timeout=MATCH_SECONDS)
        return found.span() if found else None

    def lines_in(self, stretch: Stretch, scan: Scan) -> Iterator[tuple[int, int]]:
        """The number of each line that matches, and where in the text the match begins."""
        text, at, number = stretch.text, stretch.start, stretch.line
        while at < stretch.end and (found := self.first_in(text, at, stretch.end)):
            start, end = _line_at(text, found[0])
            if start >= stretch.end or not scan.has_time():
                return
            number += text.count("\n", at, start)
            # As for grep, `\s` and `[^x]` do not reach into the next line.
            if found[1] <= end or self._spans_lines or (found := self.first_in(text, start, end)):
                yield number, found[0]
            at, number = end + 1, number + 1


class Match(TypedDict):
    path: str
    line: int
    text: str
    place: str
    before: list[str]
    after: list[str]


@dataclass
class Hits:
    """In one file."""

    name: str
    total: int = 0
    kept: list[int] = field(default_factory=list)
    """The numbers of the first few."""
    lines: dict[int, str] = field(default_factory=dict)
    """Those and their context, as they are shown. Whole lines are bare."""
    places: dict[int, str] = field(default_factory=dict)

    def keep(
        self,
        text: str,
        found: dict[int, int],
        query: Query,
        place_at: Callable[[int], str],
        cache: Path,
    ) -> None:
        """`found` has what `lines_in` gives."""
        context = query.context
        spans = {n: span for hit in found.items() for n, span in _around(text, *hit, context)}
        spans = dict(sorted(spans.items()))
        self.kept += found
        if query.whole_lines:
            self.lines |= zip(spans, excerpts(text, list(spans.values()), cache), strict=True)
            self.places |= {number: place_at(at) for number, at in found.items()}
            return
        spans = {n: _clipped(text, span, found.get(n, 0)) for n, span in spans.items()}
        shown = excerpts(text, list(spans.values()), cache)
        for (number, (start, end)), line in zip(spans.items(), shown, strict=True):
            before = "… " if start > 0 and text[start - 1] != "\n" else ""
            after = "" if text[end : end + 1] in ("", "\n") else " …"
            line = before + (line if context else line.strip()) + after
            if number in found:
                place = f" ({at})" if (at := place_at(start)) else ""
                self.lines[number] = f"{self.name}:{number}{place}: {line}"
            else:
                self.lines.setdefault(number, f"{self.name}-{number}- {line}")

    def matches(self, context: int) -> Iterator[Match]:
        lines = self.lines
        for at in self.kept:
            yield Match(
                path=self.name,
                line=at,
                text=lines[at],
                place=self.places[at],
                before=[lines[n] for n in range(at - context, at) if n in lines],
                after=[lines[n] for n in range(at + 1, at + context + 1) if n in lines],
            )

    def added_by(self, hit: int, context: int) -> str:
        """What showing this one adds to those before it."""
        number = self.kept[hit]
        first = max(number - context, self.kept[hit - 1] + context + 1 if hit else 0)
        lines = (self.lines.get(each, "") for each in range(first, number + context + 1))
        return "\n".join([*lines, "--\n" if context else ""])

    def groups(self, hits: int, context: int) -> list[list[str]]:
        """The first `hits` with their context, as runs of lines that follow each other."""
        wanted = {n for hit in self.kept[:hits] for n in range(hit - context, hit + context + 1)}
        groups: list[list[str]] = []
        for number in sorted(wanted.intersection(self.lines)):
            if number - 1 not in wanted or not groups:
                groups.append([])
            groups[-1].append(self.lines[number])
        return groups


def without_private_keys(stretch: Stretch) -> Stretch:
    """With spaces in their place, so that a search tells nothing of them."""
    text = stretch.text
    for start, end in keys_in(text, None) if "PRIVATE KEY" in text else ():
        if "\n" in (key := text[start:end]):
            text = text[:start] + re.sub(".", " ", key) + text[end:]
    return stretch._replace(text=text)


def _as_written(text: str) -> str:
    """As a browser finds it: an accent may be a character of its own, and a quote curly."""

    def spellings(sign: str) -> str:
        parted = unicodedata.normalize("NFD", sign)
        return _TYPESET.get(sign) or (f"(?:{sign}|{parted})" if parted[1:] else regex.escape(sign))

    either = "".join(map(spellings, unicodedata.normalize("NFC", text)))
    return either if unicodedata.is_normalized("NFC", text) else f"{regex.escape(text)}|{either}"


def _compiled(expression: str) -> "regex.Pattern[str]":
    repeats = re.findall(r"(\)?)\{(\d{1,12})", expression)
    of_groups = math.prod(max(int(times), 1) for group, times in repeats if group)
    of_one = max((int(times) for group, times in repeats if not group), default=1)
    if of_groups * max(of_one, 1) > MOST_REPEATS:
        raise VagusError("That expression repeats too often. Use + or * in place of big counts.")
    try:
        return regex.compile(expression, regex.MULTILINE)
    except (regex.error, ValueError, KeyError, RecursionError) as error:
        raise VagusError(
            f"text is not a regular expression: {error}. Mend it, or leave out regex to find the "
            "text as it is written."
        ) from None


def _line_at(text: str, at: int) -> Span:
    end = text.find("\n", at)
    return text.rfind("\n", 0, at) + 1, len(text) if end < 0 else end


def _around(text: str, number: int, at: int, context: int) -> Iterator[tuple[int, Span]]:
    yield number, (above := (below := _line_at(text, at)))
    for distance in range(1, context + 1):
        if above[0] > 0:
            yield number - distance, (above := _line_at(text, above[0] - 1))
        if below[1] + 1 < len(text):
            yield number + distance, (below := _line_at(text, below[1] + 1))


def _clipped(text: str, line: Span, match: int) -> Span:
    if line[1] - line[0] <= SHOWN_CHARACTERS:
        return line
    start = max(match - SHOWN_CHARACTERS // 3, line[0])
    return edge_near(text, start, -1), edge_near(text, min(start + SHOWN_CHARACTERS, line[1]), 1)
