"""Changing cells of a saved workbook, and adding rows and sheets to it."""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from bodies.desktop.office.cells import Cell, Column
from bodies.desktop.office.package import Element, child
from bodies.desktop.office.tables import (
    MAX_CELL_CHARACTERS,
    MAX_ROWS,
    Sheet,
    is_rule,
    legal_name,
    pipe_cells,
    sheets_in,
)
from bodies.desktop.office.workbook import summary, widths
from bodies.desktop.office.workbook_parts import Book
from bodies.desktop.wording import some
from vagus import VagusError

RECALCULATED = "Its formulas show no results until a spreadsheet program opens it."

# As a number's format may show it: with leading zeros, or a currency after it.
_WITH_A_UNIT = re.compile(r"(-?\d+(?:\.\d+)?)( [^\d\s]{1,3})?", re.ASCII)


class CellChange(NamedTuple):
    sheet: str
    row: Element
    place: tuple[int, int]
    old: str
    new: str

    @property
    def name(self) -> str:
        return f"{self.sheet}!{xl_rowcol_to_cell(*self.place)}"


def matches(book: Book, old: str, new: str) -> list[list[CellChange]]:
    """For each place that holds `old`, what would change. Several cells are given as `a | b`."""
    before, after = _grid(old), _grid(new)
    if "|" not in old:
        return [[each] for sheet in book.sheets for each in _in_one_cell(book, sheet, old, new)]
    if list(map(len, before)) != list(map(len, after)):
        raise VagusError(
            "In a workbook, old and new must have the same rows and cells, as in `Rent | 740` and "
            "`Rent | 760`. To add rows, use write_file with append; to remove some, write it anew."
        )
    return [found for sheet in book.sheets for found in _in_rows(book, sheet, before, after)]


def change(book: Book, changes: list[CellChange]) -> None:
    for each in changes:
        cell = book.cell_at(each.row, each.place)
        if cell.find("{*}f") is not None:
            raise VagusError(f"{each.name} is a formula. Change the cells that it is made from.")
        if _heads_a_table(book, each):
            raise VagusError(f"{each.name} names a table's column, which only Excel can rename.")
        if len(each.new) > MAX_CELL_CHARACTERS:
            raise VagusError(f"A cell holds at most {MAX_CELL_CHARACTERS:,} characters.")
        was = book.value(cell)
        is_number = isinstance(was, float)
        value = Column(str(was).isdigit(), holds_quantities=is_number).read(each.new)
        old, new = (_WITH_A_UNIT.fullmatch(text) for text in (each.old, each.new))
        if is_number and old and new and old[2] and old[2] == new[2]:
            value = Cell(float(new[1]))
        book.put(each.sheet, each.row, each.place, value)


def append(data: bytes, content: str) -> tuple[bytes, str]:
    """Rows go under those of the sheet of their name, which is made if there is none."""
    book, added = Book(data), dict[str, Sheet]()
    for sheet in sheets_in(content):
        if not sheet.name and len(book.sheets) > 1:
            raise VagusError(
                f'Begin with the sheet that it goes to, as in "## {next(iter(book.sheets))}". '
                f"There are: {some(list(book.sheets))}. Another name makes a new sheet."
            )
        known = {name.casefold(): name for name in book.sheets}
        name = known.get(sheet.name.casefold()) or known.get(legal_name(sheet.name, []).casefold())
        if not (name := name if sheet.name else next(iter(book.sheets))):
            name, frozen = legal_name(sheet.name, book.names), sheet.headers == [0]
            book.add_sheet(name, widths(sheet), int(frozen))
        added[name] = _add_rows(book, name, sheet)
    note = f". {RECALCULATED[:-1]}" * book.forget_results()
    return book.package.to_bytes(), summary(added) + note


def _grid(text: str) -> list[list[str]]:
    return [pipe_cells(line) for line in text.split("\n") if line.strip() and not is_rule(line)]


def _in_one_cell(book: Book, sheet: str, old: str, new: str) -> Iterator[CellChange]:
    """A number is matched whole, so that 740 is not found in 1740."""
    number = _as_number(book, old.strip())
    for at, row in book.rows(sheet).items():
        for column, cell in book.cells(row).items():
            if isinstance(value := book.value(cell), str):
                before, after = value, value.replace(old, new)
                is_match = old in value
            else:
                before, after = old.strip(), new.strip()
                is_match = math.isclose(value, number, rel_tol=1e-12)
            if is_match and cell.find("{*}f") is None:
                yield CellChange(sheet, row, (at, column), before, after)


def _in_rows(
    book: Book, sheet: str, before: list[list[str]], after: list[list[str]]
) -> Iterator[list[CellChange]]:
    rows = book.rows(sheet)
    values = {at: _values(book, row) for at, row in rows.items()}
    filled = [at for at in rows if values[at]]
    # As it is read: without the columns that are empty throughout.
    columns = sorted({column for row in values.values() for column in row})
    wanted = [
        (down, right, text, _as_number(book, text), new)
        for down, (olds, news) in enumerate(zip(before, after, strict=True))
        for right, (text, new) in enumerate(zip(olds, news, strict=True))
    ]
    for top in range(len(filled) - len(before) + 1) if wanted else ():
        for left in range(len(columns) - max(map(len, before)) + 1):
            if all(
                _is_same(values[filled[top + down]].get(columns[left + right], ""), text, number)
                for down, right, text, number, _ in wanted
            ):
                yield [
                    CellChange(
                        sheet,
                        rows[at := filled[top + down]],
                        (at, columns[left + right]),
                        text,
                        new,
                    )
                    for down, right, text, _, new in wanted
                    if text != new
                ]


def _values(book: Book, row: Element) -> dict[int, str | float]:
    """A formula with no result is "="."""
    found = ((at, book.value(cell), cell.find("{*}f")) for at, cell in book.cells(row).items())
    return {
        at: "=" if value == "" else value for at, value, f in found if value != "" or f is not None
    }


def _is_same(value: str | float, text: str, number: float) -> bool:
    if isinstance(value, str):
        return value.split() == text.split() or value == text[:1] == "="
    return math.isclose(value, number, rel_tol=1e-12)


def _as_number(book: Book, text: str) -> float:
    stored = book.stored(Column(holds_quantities=True, decimal_mark=".").read(text))
    if isinstance(stored, float):
        return stored
    return float(found[1]) if (found := _WITH_A_UNIT.fullmatch(text)) else math.nan


def _span(reference: str) -> tuple[tuple[int, int], tuple[int, int]]:
    first, _, last = reference.partition(":")
    return xl_cell_to_rowcol(first), xl_cell_to_rowcol(last or first)


def _heads_a_table(book: Book, change: CellChange) -> bool:
    for table in map(book.package.read, book.tables(change.sheet)):
        (top, left), (_, right) = _span(table.get("ref"))
        is_inside = change.place[0] == top and left <= change.place[1] <= right
        if is_inside and table.get("headerRowCount") != "0":
            return True
    return False


def _add_rows(book: Book, name: str, sheet: Sheet) -> Sheet:
    """Gives what was added: a header that the sheet has already is left out."""
    rows = book.rows(name)
    filled = [n for n, row in rows.items() if _values(book, row)]
    start, left, skipped, above = 0, 0, 0, dict[int, Element]()
    if filled and sheet.rows:
        tops = [_values(book, rows[n]) for n in filled[:5]]
        header = max(tops, key=len)
        names = [str(header.get(at, "")).removesuffix(".0") for at in range(max([-1, *header]) + 1)]
        left = min(header, default=0)
        sheet, skipped = _under(names[left:], sheet, name), 1
        start = filled[-1] + 1
        above = book.cells(rows[filled[-1]]) if len(filled) > 1 else {}
    if start + len(sheet.rows) - skipped > MAX_ROWS:
        raise VagusError(f"{name} would have over {MAX_ROWS:,} rows, which is Excel's limit.")
    root = book.package.change(book.sheets[name])
    holder, later = root.findall("{*}sheetData")[0], [n for n in rows if n >= start]
    for number, column, cell, bold in sheet.cells():
        if number < skipped:
            continue
        at, like = start + number - skipped, above.get(left + column)
        if at not in rows:
            rows[at] = child(holder, "row", r=str(at + 1))
            if (following := next((n for n in later if n > at), None)) is not None:
                rows[following].addprevious(rows[at])
        element = book.cell_at(rows[at], (at, left + column))
        if like is not None and like.get("s") and not element.get("s"):
            element.set("s", like.get("s"))
        if str(book.value(like)).isdigit() and not isinstance(cell.value, datetime):
            cell = Cell(sheet.rows[number][column])
        book.put(name, rows[at], (at, left + column), cell, bold)
    _extend(book, name, start - 1, start + len(sheet.rows) - skipped - 1)
    return sheet


def _under(names: list[str], sheet: Sheet, name: str) -> Sheet:
    """With the saved header as its first row. If it has that header itself, in any order of
    columns, its cells are put under their names."""
    known = [each.strip().casefold() for each in names]
    own = [each.strip().casefold() for each in sheet.rows[0]]
    rows, bold = sheet.rows, {(row + 1, column) for row, column in sheet.bold}
    if own == known[: len(own)]:
        rows, bold = rows[1:], sheet.bold
    elif len(set(own)) == len(own) and set(own) <= set(known):
        records = (dict(zip(own, row, strict=False)) for row in rows[1:])
        if any(any(row[len(own) :]) for row in rows):
            raise VagusError("A row has more cells than there are headings. Quote its separators.")
        rows = [[each.pop(column, "") for column in known] for each in records]
        bold = {(row, known.index(own[column])) for row, column in sheet.bold}
    elif 2 * len(set(filter(None, own)) & set(known)) >= len(own):
        raise VagusError(
            f"The columns of {name} are: {some(names)}. Use those, or name a new sheet, as in "
            '"## Other".'
        )
    return Sheet(sheet.name, [names, *rows], [0], bold, sheet.delimiter)


def _extend(book: Book, name: str, last: int, new_last: int) -> None:
    """A table or a filter that ended at the last row takes the new ones in."""
    root = book.package.change(book.sheets[name])
    for stale in root.findall("{*}dimension"):
        root.remove(stale)
    ranges = root.findall("{*}autoFilter")
    for table in map(book.package.change, book.tables(name)):
        if table.get("totalsRowCount", "0") == "0":
            ranges += [table, *table.findall("{*}autoFilter")]
    for each in ranges:
        if ":" in each.get("ref", "") and _span(each.get("ref"))[1][0] == last:
            each.set("ref", re.sub(r"\d+$", str(new_last + 1), each.get("ref")))
