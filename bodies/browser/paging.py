"""The part of a page's lines that fits a result."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from vagus import VagusError
from vagus.sdk import one_line, weight

NOTE_WEIGHT = 200
SHORT_PAGE_LINES = 25
LINES_AROUND = 2

_PASSING = re.compile(r" \[(focused|box=\S*|url=\S*)]")
_REF = re.compile(r" \[ref=\w+]")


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


def changes(lines: Sequence[str], before: Sequence[str], room: int) -> str:
    """A page that is much as it was is not given again."""
    if len(lines) <= SHORT_PAGE_LINES:
        return part(lines, 1, room)
    old, new = ([_PASSING.sub("", line) for line in each] for each in (before, lines))
    hunks = list(SequenceMatcher(None, old, new).get_grouped_opcodes(LINES_AROUND))
    focus = [line.strip() for line in lines if "[focused]" in line and line not in before][-1:]
    if not hunks:
        return "\n".join(["[Nothing on the page has changed.]", *focus])
    shown, kept = [], set(map(_key, new))
    for hunk in hunks:
        shown.append(f"[At line {hunk[0][3] + 1}:]")
        for _, old_start, old_end, start, end in hunk:
            shown += lines[start:end]
            gone = [line for line in old[old_start:old_end] if _key(line) not in kept]
            if gone:
                more = f", and {len(gone) - 1} more lines" if len(gone) > 1 else ""
                shown.append(f"[Gone: {one_line(_REF.sub('', gone[0]).strip(' -'), 80)}{more}]")
    if len(shown) > len(lines) / 2 or len(_fitting(shown, room - NOTE_WEIGHT)) < len(shown):
        # From where the largest change begins, unless all of it fits.
        largest = max(hunks, key=lambda hunk: hunk[-1][4] - hunk[0][3])
        fits = len(_fitting(lines, room - NOTE_WEIGHT)) == len(lines)
        return part(lines, 1 if fits else min(largest[0][3] + 1, len(lines)), room)
    return "\n".join([*shown, "[The rest of the page is as before.]"])


def _key(line: str) -> str:
    """An element whose state or text has changed is still there."""
    return found[0] if (found := _REF.search(line)) else line


def _fitting(lines: Sequence[str], room: int) -> list[str]:
    shown: list[str] = []
    for line in lines:
        room -= weight(line) + 1
        if room < 0 and shown:
            break
        shown.append(line)
    return shown
