"""The few lines of a file that an edit's result shows.

Results are masked later, but a secret that was cut, or parted from its name, would no longer be
known as one. So those that show by their shape are masked here, and no word is cut."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterator

from bodies.desktop.excerpts import Span
from bodies.desktop.text import LINE_END, plain
from bodies.desktop.wording import count
from vagus.sdk import BARE_MASK, keys_in

PLACES_SHOWN = 5
LINES_SHOWN = 12
"""Of those that one place lost, and of those that it gained."""
LINE_CHARACTERS = 200
# More than any private key takes.
AROUND_A_SECRET = 20_000
LINES_COMPARED = 2_000
HINTED_CHARACTERS = 500_000

_NUMBERED = re.compile(r"[-+ ]*\d+(\t|: |→|\|)")
_WORD = r"[!-~]"


def line_numbers(found: list[re.Match[str]]) -> Iterator[int]:
    number, last = 1, 0
    for each in found:
        number += len(LINE_END.findall(each.string, last, each.start()))
        last = each.start()
        yield number


def changes(found: list[re.Match[str]], new: str, edited: str, numbered: bool = True) -> str:
    """As a diff, with a line of context on each side."""
    text, lines, shift, at, end = found[0].string, list[str](), 0, 0, 0
    for _ in range(PLACES_SHOWN):
        if at == len(found):
            break
        # The line before may have been changed, and shown, with the last place.
        start = max(_line_start(text, found[at].start(), int(numbered)), end)
        end, moved = 0, shift
        # Those close by are shown with it, but not a whole file of them.
        near = _line_end(text, found[at].end(), LINES_SHOWN)
        while at < len(found) and (not end or found[at].start() < min(end, near)):
            # One long line may hold them all.
            if found[at].end() >= end:
                end = _line_end(text, found[at].end(), int(numbered))
            shift, at = shift + len(new) - len(found[at][0]), at + 1
        if at < len(found) and found[at].start() < end:
            end = max(_line_start(text, found[at].start(), 0), found[at - 1].end())
        sides = _masked_alike(text, (start, end), edited, (start + moved, end + shift))
        firsts = (1 + _lines_in(text[:start]), 1 + _lines_in(edited[: start + moved]))
        lines += _compared(sides[0], sides[1], firsts if numbered else None)
    if left := len(found) - at:
        lines.append(f"… and {count(left, 'more place')}")
    return "\n".join(lines) or "Only a secret changed."


def around(found: re.Match[str]) -> str:
    text = found.string
    start = _line_start(text, found.start(), 0)
    line = _masked(text, start, _line_end(text, found.start(), 0))[0]
    return _cut(line, found.start() - start, LINE_CHARACTERS // 2)


def of_a_cell(old: str, new: str) -> str:
    sides = _masked_alike(old, (0, len(old)), new, (0, len(new)))
    cut = (_cut(" ".join(lines), 0, LINE_CHARACTERS // 2) or "(empty)" for lines in sides)
    return " → ".join(cut)


def hint(text: str, old: str) -> str:
    """Why `old` may not have been found."""
    sought = [line for line in old.split("\n") if line.strip()] or [old]
    if all(map(_NUMBERED.match, sought)):
        return "Leave the line numbers out of old and new."
    text = plain(text[:HINTED_CHARACTERS])
    lines = _masked(text, 0, len(text))
    loose = [_loosely(line[: 10 * LINE_CHARACTERS]) for line in lines]
    # The first of its lines that is not in the file is the one to mend.
    missing = next((line for line in sought if line not in text), None)
    if missing is None:
        return (
            "Each of its lines is there, but not in that order or with those blanks. Read it again."
        )
    wanted = _loosely(missing[: 10 * LINE_CHARACTERS])
    if alike := [at for at, line in enumerate(loose) if wanted in line]:
        at, how = alike[0], "differs only in spaces, tabs, letter case or punctuation"
    elif near := difflib.get_close_matches(wanted[:300], [line[:300] for line in loose], n=1):
        at, how = [line[:300] for line in loose].index(near[0]), "is the nearest"
    else:
        return "Read it, and copy old exactly."
    line = _cut(lines[at], max(lines[at].find(missing.strip()[:10]), 0), LINE_CHARACTERS)
    # In brackets, as a key that ran on from the t of \t would not be known as one.
    shown = "".join(each if each.isprintable() else f"<{ascii(each)[1:-1]}>" for each in line)
    return f"Line {at + 1} {how}:\n{shown}"


def _loosely(line: str) -> str:
    line = unicodedata.normalize("NFKC", line).translate(str.maketrans("‘’“”–—", "''\"\"--"))
    return "".join(line.casefold().split())


def _lines_in(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _line_start(text: str, at: int, lines_before: int) -> int:
    for step in range(lines_before + 1):
        at = max(at - step * (1 + text.endswith("\r\n", 0, at)), 0)
        at = max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1
    return at


def _line_end(text: str, at: int, lines_after: int) -> int:
    for _ in range(lines_after + 1):
        at = found.end() if (found := LINE_END.search(text, at)) else len(text)
    return at


def _secrets(text: str, start: int, end: int) -> Iterator[Span]:
    """As far as they are between those places."""
    base = max(start - AROUND_A_SECRET, 0)
    for first, last in keys_in(text[base : end + AROUND_A_SECRET], None):
        if (first := max(base + first, start)) < (last := min(base + last, end)):
            yield first, last


def _masked(text: str, start: int, end: int) -> list[str]:
    """The lines between those places."""
    parts, at = [], start
    for first, last in _secrets(text, start, end):
        parts += [text[at:first], BARE_MASK, "\n" * _lines_in(text[first:last])]
        at = last
    whole = plain("".join([*parts, text[at:end]]))
    return whole.removesuffix("\n").split("\n") if whole else []


def _masked_alike(text: str, old: Span, edited: str, new: Span) -> tuple[list[str], list[str]]:
    """An edit may have changed the name by which a secret was known."""
    before, after = _masked(text, *old), _masked(edited, *new)
    for secret in (text[first:last] for first, last in _secrets(text, *old)):
        if not any(secret in line for line in before):
            after = [line.replace(secret, BARE_MASK) for line in after]
    return before, after


def _compared(old: list[str], new: list[str], firsts: tuple[int, int] | None) -> Iterator[str]:
    def shown(sign: str, lines: list[str], start: int, end: int, other: list[str]) -> Iterator[str]:
        for step, at in enumerate(range(start, min(end, start + LINES_SHOWN))):
            alike = os.path.commonprefix([lines[at], *other[step : step + 1]])  # noqa: RUF071
            number = f"{firsts[sign != '-'] + at}\t" if firsts else " "
            yield f"{sign}{number}{_cut(lines[at], len(alike) * bool(other), LINE_CHARACTERS)}"
        if (left := end - start - LINES_SHOWN) > 0:
            yield f"{sign}… {count(left, 'more line')}"

    steps = difflib.SequenceMatcher(None, old[:LINES_COMPARED], new[:LINES_COMPARED]).get_opcodes()
    if all(kind == "equal" for kind, *_ in steps):
        return
    for number, (kind, a, b, c, d) in enumerate(steps[:LINES_SHOWN]):
        if kind != "equal":
            yield from shown("-", old, a, b, new[c:d][:LINES_SHOWN])
            yield from shown("+", new, c, d, old[a:b][:LINES_SHOWN])
        elif firsts:
            edges = {c} if number else set()
            edges |= {d - 1} if number < len(steps) - 1 else set()
            for at in sorted(edges):
                yield from shown(" ", new, at, at + 1, [])
    if len(steps) > LINES_SHOWN:
        yield "…"


def _cut(line: str, at: int, room: int) -> str:
    """The part around `at`."""
    if len(line) <= room:
        return line
    start = max(min(at - room // 3, len(line) - room), 0)
    part = line[start : start + room]
    if start:
        part = "…" + re.sub(f"^{_WORD}+", "", part)
    if start + room < len(line):
        part = re.sub(f"(?<!{_WORD}){_WORD}+$", "", part) + "…"
    return part
