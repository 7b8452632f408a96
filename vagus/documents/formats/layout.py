"""A page's words as lines of text: a table keeps its columns, and prose is read column by column.

The order in which a PDF draws its words says little, and would lose whether an amount stands
under "Debit" or under "Credit".
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

# As shares of a line's height: a gap that is more than a space, and one that ends a paragraph.
GAP = 0.75
PARAGRAPH = 1.7
# Prose in columns has at least so many lines, of at least so many heights in width.
COLUMN_LINES = 5
COLUMN_WIDTH = 9
MAX_INDENT = 200


@dataclass(slots=True)
class Run:
    """Words with no more than spaces between them. `y` is their middle, and grows downward."""

    text: str
    left: float
    right: float
    y: float
    height: float
    turns: int = 0
    """Quarter turns from upright. Each direction is laid out by itself."""
    order: int = 0
    """When it was drawn."""


Line = list[Run]


def lay_out(words: list[Run]) -> str:
    directions: dict[int, list[Run]] = {}
    for run in _joined(words):
        directions.setdefault(run.turns, []).append(run)
    by_size = sorted(directions.values(), key=len, reverse=True)
    return "\n\n".join(_as_text(block) for runs in by_size for block in _blocks(_lines(runs)))


def _joined(words: list[Run]) -> list[Run]:
    runs: list[Run] = []
    for word in words:
        last = runs[-1] if runs else None
        if (
            last
            and last.turns == word.turns
            and abs(word.y - last.y) < last.height / 2
            and -last.height / 2 < word.left - last.right < GAP * last.height
        ):
            last.text += f" {word.text}"
            last.right = word.right
        else:
            runs.append(replace(word, order=len(runs)))
    return runs


def _lines(runs: list[Run]) -> list[Line]:
    lines: list[Line] = []
    for run in sorted(runs, key=lambda run: run.y):
        if lines and run.y - lines[-1][0].y < min(run.height, lines[-1][0].height) / 2:
            lines[-1].append(run)
        else:
            lines.append([run])
    return [sorted(line, key=lambda run: run.left) for line in lines]


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """The lines in reading order, split where they stand in columns of prose."""
    for gutter in _gutters(lines):
        start = 0
        for end in range(len(lines) + 1):
            if end < len(lines) and not any(r.left < gutter < r.right for r in lines[end]):
                continue
            runs = [run for line in lines[start:end] for run in line]
            left = _lines([run for run in runs if run.left < gutter])
            right = _lines([run for run in runs if run.left >= gutter])
            if _is_prose(left) and _is_prose(right) and not _is_table(runs, gutter):
                pieces = (lines[:start], left, right, lines[end:])
                return [block for piece in pieces if piece for block in _blocks(piece)]
            start = end + 1
    return [lines]


def _gutters(lines: list[Line]) -> list[float]:
    """Just left of where many wide runs start."""
    starts: dict[int, list[float]] = {}
    for line in lines:
        for run in filter(_is_wide, line):
            starts.setdefault(round(run.left / 4), []).append(run.left)
    return sorted(min(lefts) - 2 for lefts in starts.values() if len(lefts) >= COLUMN_LINES - 2)


def _is_wide(run: Run) -> bool:
    return run.right - run.left > COLUMN_WIDTH * run.height


def _is_prose(lines: list[Line]) -> bool:
    """Most lines are wide runs alone. A table's rows have dates or amounts beside theirs."""
    full = sum(all(map(_is_wide, line)) for line in lines)
    return full >= COLUMN_LINES and full > 0.55 * len(lines)


def _is_table(runs: list[Run], gutter: float) -> bool:
    """Long cells look like prose, but are drawn row by row and do not fill their column."""
    sides = [run.left < gutter for run in sorted(runs, key=lambda run: run.order)]
    if sum(one != other for one, other in pairwise(sides)) < len(runs) / 4:
        return False
    widths = [run.right - run.left for run in runs if run.left < gutter]
    full = 0.9 * max(widths)
    return sum(width > full for width in widths) < 0.7 * len(widths)


def _as_text(lines: list[Line]) -> str:
    runs = [run for line in lines for run in line]
    margin = min(run.left for run in runs)
    # Narrower than most letters, so that a long cell seldom pushes the next out of its column.
    letter = max(0.85 * median((run.right - run.left) / len(run.text) for run in runs), 1)
    texts: list[str] = []
    for above, line in zip([lines[0], *lines], lines, strict=False):
        if line[0].y - above[0].y > PARAGRAPH * max(line[0].height, above[0].height):
            texts.append("")
        text = ""
        for run in line:
            column = min(round((run.left - margin) / letter), len(text) + MAX_INDENT)
            text = text.ljust(max(column, len(text) + 2 if text else 0)) + run.text
        texts.append(text)
    return "\n".join(texts)
