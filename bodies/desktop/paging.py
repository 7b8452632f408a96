"""As many of a text's lines as fit in a result, with their numbers and the way to go on."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bodies.desktop.contents import Stretch
from bodies.desktop.excerpts import Span, edge_near, excerpts
from bodies.desktop.wording import count
from vagus import CallContext, VagusError
from vagus.sdk import ROOM, start_within, weight, whole_characters

# Among other lines. Alone, a line may fill the result.
LONGEST_LINE = 5_000
NOTE_WEIGHT = 150
SKIPPED_AT_ONCE = 2**16


@dataclass(frozen=True)
class Room:
    """How much a result may hold. A model's is far less than a program's."""

    size: int
    of_a_model: bool

    @classmethod
    def of(cls, call: CallContext) -> "Room":
        return cls(ROOM, False) if call.room is None else cls(call.room, True)

    def taken_by(self, text: str) -> int:
        return weight(whole_characters(text)) if self.of_a_model else len(text)

    def holds(self, text: str) -> bool:
        return len(text) <= self.size and self.taken_by(text) <= self.size

    def of_size(self, size: int) -> "Room":
        return Room(size, self.of_a_model)


@dataclass(frozen=True)
class Range:
    """From 1, or from -1 for the last line."""

    first: int = 1
    last: int = -1
    column: int = 1


@dataclass(frozen=True)
class Page:
    about: str
    text: str
    span: Span
    """What it shows of its stretch."""
    go_on: str = ""
    """The arguments that read on, if it stops short of what was asked."""


def page_of(
    name: str, text: Callable[[], Iterable[Stretch]], wanted: Range | None, room: Room, cache: Path
) -> Page:
    """With no range, a text that fits is given as it is, with no numbers."""
    asked = wanted or Range()
    stretch, total = _find(text(), asked.first)
    guess = f", {stretch.guess}" if stretch.guess else ""
    if not total or (not wanted and stretch.end == len(stretch.text) and room.holds(stretch.text)):
        about = f"{count(total, 'line')}, {count(len(stretch.text.split()), 'word')}{guess}"
        return Page(about, stretch.text, (0, stretch.end))
    first, last = (n if n > 0 else total + 1 + n for n in (asked.first, asked.last))
    first, last = max(first, 1), min(last, total)
    if first > total:
        raise VagusError(f"{name} has only {count(total, 'line')}.")
    if last < first:
        raise VagusError(f"end_line is before start_line. {name} has {count(total, 'line')}.")
    if asked.first < 0 and stretch.end < len(stretch.text):
        stretch, _ = _find(text(), first)
    spans = _fitting(stretch, Range(first, last, asked.column), room)
    shown = excerpts(stretch.text, spans, cache)
    lines, go_on = [], ""
    for number, (line, (start, end)) in enumerate(zip(shown, spans, strict=True), first):
        begins = stretch.text.rfind("\n", 0, start) + 1
        line = f"{number}\t… {line}" if start > begins else f"{number}\t{line}"
        if stretch.text[end : end + 1] not in ("", "\n"):
            go_on = f"start_line={number}, column={end - begins + 1}"
            line += f" … [the line goes on at column={end - begins + 1}]"
        lines.append(line)
    reached = first + len(lines) - 1
    if lines[1:] or not go_on:
        go_on = f"start_line={reached + 1}" if reached < last else ""
    about = f"lines {first} to {reached} of {total}{guess}"
    return Page(about, "\n".join(lines), (spans[0][0], spans[-1][1]), go_on)


def lines_of(text: Callable[[], Iterable[Stretch]], wanted: Range, cache: Path) -> Iterator[str]:
    """All that are wanted, bare and in pieces. Past the end there are none."""
    counts_back = wanted.first < 0 or wanted.last < -1
    total = _find(text(), 1)[1] if counts_back else sys.maxsize
    first, last = (n if n > 0 else total + 1 + n for n in (wanted.first, wanted.last))
    for stretch in text():
        if stretch.line > last:
            return
        start, end = _start_of(stretch, first), _start_of(stretch, last + 1)
        if first >= stretch.line and wanted.column > 1:
            column = min(start + wanted.column - 1, _end_of_line(stretch.text, start))
            start = max(edge_near(stretch.text, column, -1), start)
        if start < end:
            yield from excerpts(stretch.text, [(start, end)], cache)


def _start_of(stretch: Stretch, line: int) -> int:
    """Or the stretch's nearer end, if it does not have that line."""
    ahead = max(line - stretch.line, 0)
    if ahead > stretch.text.count("\n", stretch.start, stretch.end):
        return stretch.end
    return _after_lines(stretch.text, stretch.start, ahead)


def _find(stretches: Iterable[Stretch], line: int) -> tuple[Stretch, int]:
    """The one that holds the line, or else the first; and the number of lines in all."""
    found = None
    for last in stretches:
        found = last if not found or last.line <= line else found
    assert found
    is_unended = last.text[-1:] not in ("", "\n")
    return found, last.line - 1 + last.text.count("\n", last.start) + is_unended


def _fitting(stretch: Stretch, wanted: Range, room: Room) -> list[Span]:
    """At least one line, or a part of one."""
    text, left = stretch.text, room.size
    start = _after_lines(text, stretch.start, wanted.first - stretch.line)
    is_followed = wanted.column > 1 or wanted.first == wanted.last or not room.of_a_model
    longest = room.size if is_followed else LONGEST_LINE
    if wanted.column > 1:
        if (length := _end_of_line(text, start) - start) < wanted.column:
            raise VagusError(f"Line {wanted.first} has only {count(length, 'character')}.")
        start = edge_near(text, start + wanted.column - 1, -1)
    spans: list[Span] = []
    for number in range(wanted.first, wanted.last + 1):
        end_of_line = _end_of_line(text, start)
        line = text[start : min(end_of_line, start + longest)]
        left -= room.taken_by(f"{number}\t{line}\n")
        left -= NOTE_WEIGHT * (start + len(line) < end_of_line)
        if spans and (left < 0 or start >= len(text)):
            break
        if left < 0:
            line = start_within(line, max(room.size - NOTE_WEIGHT, 1_000))
        end = start + len(line)
        spans.append((start, end if end == end_of_line else _cut(text, start, end)))
        if end < end_of_line and (left < 0 or wanted.column > 1):
            break
        start = end_of_line + 1
    return spans


def _cut(text: str, start: int, end: int) -> int:
    return edge if (edge := edge_near(text, end, -1)) > start else end


def _end_of_line(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)


def _after_lines(text: str, at: int, lines: int) -> int:
    while at < len(text) and (ends := text.count("\n", at, at + SKIPPED_AT_ONCE)) < lines:
        at, lines = at + SKIPPED_AT_ONCE, lines - ends
    for _ in range(lines):
        at = text.index("\n", at) + 1
    return at
