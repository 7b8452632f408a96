"""A table as passages in which each row says what its values are."""

import re
from collections.abc import Iterator, Sequence

from vagus.core.base import one_line
from vagus.memory.importing.passages import Line, Passage, packed

Row = Sequence[str]

# A title and some notes may come before the row of names.
ROWS_BEFORE_NAMES = 30
NAME_CHARACTERS = 80

_NUMBER = re.compile(r"[^\w]{0,4}\d[\d\s.,'’]*[^\w]{0,3}")
_YEAR = re.compile(r"(19|20)\d\d")


def table_passages(rows: Sequence[Row], place: str) -> list[Passage]:
    return [
        Passage(words, ", ".join(filter(None, [place, f"part {number}"])))
        for number, (words, _, _) in enumerate(packed(_lines(rows)), 1)
    ]


def _lines(rows: Sequence[Row]) -> Iterator[Line]:
    names: Row = ()
    names_at = _row_of_names(rows)
    previous: Row = ()
    follows_gap = False
    for at, cells in enumerate(rows):
        row = [" ".join(cell.split()) for cell in cells]
        if not any(row):
            follows_gap = True
            continue
        if at == names_at or (names and follows_gap and _opens_another_table(row, previous)):
            names = [one_line(name, NAME_CHARACTERS) for name in row]
            yield Line(at + 1, " | ".join(filter(None, row)))
        elif names:
            yield Line(at + 1, _named(row, names))
        else:
            yield Line(at + 1, " | ".join(filter(None, row)))
        follows_gap = follows_gap and _filled(row) == 1
        previous = previous if _filled(row) == 1 else row


def _named(row: Row, names: Row) -> str:
    named = ((names[at] if at < len(names) else "", cell) for at, cell in enumerate(row) if cell)
    return " | ".join(f"{name}: {cell}" if name else cell for name, cell in named)


def _row_of_names(rows: Sequence[Row]) -> int | None:
    """The first one that spans the table, unless it holds figures as the others do."""
    first = rows[:ROWS_BEFORE_NAMES]
    widest = max(map(_filled, first), default=0)
    for at, row in enumerate(first):
        if _filled(row) > max(widest / 2, 1):
            if not any(map(_is_figure, row)):
                return at
            if _filled(row) == widest:
                break
    return None


def _opens_another_table(row: Row, previous: Row) -> bool:
    """It has no figures, and words where the table above had them."""
    under_figures = (cell for cell, above in zip(row, previous, strict=False) if _is_figure(above))
    return _filled(row) > 1 and not any(map(_is_figure, row)) and any(under_figures)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_figure(cell: str) -> bool:
    """Years are often the names of columns."""
    return bool(_NUMBER.fullmatch(cell.strip())) and not _YEAR.fullmatch(cell.strip())
