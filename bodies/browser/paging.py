"""The part of a page's lines that fits a result."""

import re
from collections.abc import Collection, Sequence

from vagus import VagusError
from vagus.sdk import weight

NOTE_WEIGHT = 200
LINES_BEFORE = 8

_FOCUS = re.compile(r" \[focused\]")


def part(lines: Sequence[str], start: int, room: int) -> str:
    """From the line `start`, counted from 1."""
    if start > max(len(lines), 1):
        raise VagusError(f"The page has only {len(lines)} lines.")
    shown = _fitting(lines[start - 1 :], room - NOTE_WEIGHT)
    end = start - 1 + len(shown)
    if len(shown) < len(lines):
        more = f"Go on with read(start={end + 1}), or" if end < len(lines) else "To search, use"
        shown.append(f"[Lines {start}-{end} of {len(lines)}. {more} read(find=WORDS).]")
    return "\n".join(shown) or "[The page shows nothing.]"


def matches(lines: Sequence[str], words: str, start: int, room: int) -> str:
    """Each with its number, and the lines around it."""
    wanted = words.casefold()
    hits = [at for at, line in enumerate(lines) if at + 1 >= start and wanted in line.casefold()]
    near = sorted({at for hit in hits for at in range(max(hit - 1, 0), min(hit + 4, len(lines)))})
    shown = _fitting([f"{at + 1}: {lines[at]}" for at in near], room - NOTE_WEIGHT)
    if left := [hit for hit in hits if hit > near[len(shown) - 1]]:
        shown.append(f"[{len(left)} more lines match. Search again with start={left[0] + 1}.]")
    return "\n".join(shown) or f"[None of the page's {len(lines)} lines has that.]"


def after_action(lines: Sequence[str], before: Collection[str], ref: str, room: int) -> str:
    """Of a long page, the place of the action, and what has changed anywhere else."""
    if len(_fitting(lines, room - NOTE_WEIGHT)) == len(lines):
        return part(lines, 1, room)
    known = {_FOCUS.sub("", line) for line in before}
    new = [at for at, line in enumerate(lines) if _FOCUS.sub("", line) not in known]
    if len(new) > len(lines) * 0.8:
        return part(lines, 1, room)
    acted = (at for at, line in enumerate(lines) if f"[ref={ref}]" in line)
    place = next(acted, new[0] if new else 0)
    first = place - len(_fitting(lines[:place][-LINES_BEFORE:][::-1], room // 8, at_least=0))
    half = room // 2 - NOTE_WEIGHT
    end = first + len(_fitting(lines[first:], half))
    if not (elsewhere := [f"{at + 1}: {lines[at]}" for at in new if not first <= at < end]):
        return part(lines, first + 1, room)
    shown = _fitting(elsewhere, half)
    title = f"[Changed elsewhere on the page ({len(shown)} of {len(elsewhere)} lines):]"
    return "\n".join([part(lines, first + 1, room // 2), title, *shown])


def _fitting(lines: Sequence[str], room: int, at_least: int = 1) -> list[str]:
    shown: list[str] = []
    for line in lines:
        room -= weight(line) + 1
        if room < 0 and len(shown) >= at_least:
            break
        shown.append(line)
    return shown
