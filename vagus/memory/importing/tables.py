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
_DIGITS = re.compile(r"\d[\d.,]*")
_YEAR = re.compile(r"(19|20)\d\d")


def table_passages(rows: Sequence[Row], place: str) -> list[Passage]:
    return [
        Passage(words, ", ".join(filter(None, [place, f"part {number}"])))
        for number, (words, _, _) in enumerate(packed(_lines(rows)), 1)
    ]


def _lines(rows: Sequence[Row]) -> Iterator[Line]:
    names: Row = ()
    names_at = _row_of_names(rows)
    above: Row = ()
    follows_gap = False
    for at, cells in enumerate(rows):
        row = [" ".join(cell.split()) for cell in cells]
        if not any(row):
            follows_gap = True
            continue
        if at == names_at or (names and follows_gap and _opens_table(row, above, _below(rows, at))):
            names = [one_line(name, NAME_CHARACTERS) for name in row]
            yield Line(at + 1, _named(row, ()))
        else:
            yield Line(at + 1, _named(row, names))
        # A cell by itself may be the next table's title.
        if _filled(row) > 1:
            follows_gap, above = False, row


def _named(row: Row, names: Row) -> str:
    named = ((names[at] if at < len(names) else "", cell) for at, cell in enumerate(row) if cell)
    return " | ".join(f"{name}: {cell}" if name else cell for name, cell in named)


def _row_of_names(rows: Sequence[Row]) -> int | None:
    """The first one that spans the table, unless it holds values as the others do."""
    first = rows[:ROWS_BEFORE_NAMES]
    widest = max(map(_filled, first), default=0)
    # Above a wider table, pairs such as "Account, Savings" only describe it.
    is_wide = sum(_filled(row) > 2 for row in first) > 1
    for at, row in enumerate(first):
        if _filled(row) > max(widest / 2, 1) and (any(row[2:]) or not is_wide):
            if _may_be_names(row, _below(rows, at)):
                return at
            if _filled(row) == widest:
                break
    return None


def _opens_table(row: Row, above: Row, below: Row) -> bool:
    """It has words where the rows above had figures, or the first figures come under it."""
    beside = above if any(map(_is_figure, above)) else below
    in_their_place = (cell for cell, other in zip(row, beside, strict=False) if _is_figure(other))
    return _filled(row) > 1 and _may_be_names(row, below) and any(in_their_place)


def _may_be_names(row: Row, below: Row) -> bool:
    """A date may be a column's name, but not that of a column of dates."""
    return not any(map(_is_figure, row)) and not any(
        _DIGITS.search(cell)
        and not _YEAR.fullmatch(cell.strip())
        and _DIGITS.sub("0", cell) == _DIGITS.sub("0", under)
        for cell, under in zip(row, below, strict=False)
    )


def _below(rows: Sequence[Row], at: int) -> Row:
    return rows[at + 1] if at + 1 < len(rows) else ()


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_figure(cell: str) -> bool:
    """Years are often the names of columns."""
    return bool(_NUMBER.fullmatch(cell.strip())) and not _YEAR.fullmatch(cell.strip())
