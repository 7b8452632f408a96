"""Changing cells of a saved workbook, and adding rows and sheets to it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xlsxwriter.utility import xl_rowcol_to_cell

from bodies.desktop.office.cells import Column
from bodies.desktop.office.package import Element, child
from bodies.desktop.office.saved_cells import as_number, is_same, typed_like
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
from bodies.desktop.office.workbook_parts import Area, Book
from bodies.desktop.wording import some
from vagus import VagusError

RECALCULATED = "Its formulas show no results until a spreadsheet program opens it."
HEADER_WITHIN_ROWS = 5

Values = dict[int, str | float]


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
        old, new = old.replace("<br>", "\n"), new.replace("<br>", "\n")
        return [[each] for sheet in book.sheets for each in _in_one_cell(book, sheet, old, new)]
    if list(map(len, before)) != list(map(len, after)):
        raise VagusError(
            "In a workbook, old and new must have the same rows and cells, as in `Rent | 740` and "
            "`Rent | 760`. To add rows, use write_file with append; to remove some, write it anew."
        )
    return [found for sheet in book.sheets for found in _in_rows(book, sheet, before, after)]


def change(book: Book, changes: list[CellChange]) -> None:
    arrays = {sheet: book.arrays(sheet) for sheet in {each.sheet for each in changes}}
    for each in changes:
        cell = book.cell_at(each.row, each.place)
        is_in_an_array = any(area.holds(*each.place) for area in arrays[each.sheet])
        if is_in_an_array or cell.find("{*}f") is not None:
            raise VagusError(f"{each.name} is a formula. Change the cells that it is made from.")
        if _heads_a_table(book, each):
            raise VagusError(f"{each.name} names a table's column, which only Excel can rename.")
        if len(each.new) > MAX_CELL_CHARACTERS:
            raise VagusError(f"A cell holds at most {MAX_CELL_CHARACTERS:,} characters.")
        if not each.old and _is_merged_away(book, each):
            raise VagusError(f"{each.name} is merged into another cell. Change that one.")
        column = Column(holds_quantities=isinstance(book.value(cell), float))
        value = typed_like(book, cell, each.new, column.read(each.new))
        book.put(each.sheet, each.row, each.place, value)


def append(data: bytes, content: str) -> tuple[bytes, str]:
    """Rows go under those of the sheet of their name, which is made if there is none."""
    book, added, notes = Book(data), dict[str, Sheet](), list[str]()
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
        filled = _filled(book, name)
        added[name] = _add_rows(book, name, filled, sheet)
        if filled and book.rows(name)[last := max(filled)].find("{*}c/{*}f") is not None:
            notes.append(
                f"The rows are under row {last + 1} of {name}, whose formulas were not copied and "
                "may not count them."
            )
    if book.forget_results():
        notes.append(RECALCULATED)
    return book.package.to_bytes(), " ".join([f"{summary(added)}.", *notes]).removesuffix(".")


def _grid(text: str) -> list[list[str]]:
    return [pipe_cells(line) for line in text.split("\n") if line.strip() and not is_rule(line)]


def _in_one_cell(book: Book, sheet: str, old: str, new: str) -> Iterator[CellChange]:
    """A number is matched whole, so that 740 is not found in 1740."""
    number = as_number(book, old.strip())
    for at, row in book.rows(sheet).items():
        for column, cell in book.cells(row).items():
            if isinstance(value := book.value(cell), str):
                before, after = value, value.replace(old, new)
                is_match = old in value
            else:
                before, after = old.strip(), new.strip()
                is_match = is_same(value, before, number)
            if is_match and cell.find("{*}f") is None:
                yield CellChange(sheet, row, (at, column), before, after)


def _in_rows(
    book: Book, sheet: str, before: list[list[str]], after: list[list[str]]
) -> Iterator[list[CellChange]]:
    rows = book.rows(sheet)
    values = _filled(book, sheet)
    filled, columns = list(values), _columns(values.values())
    wanted = [
        (down, right, text, as_number(book, text), new)
        for down, (olds, news) in enumerate(zip(before, after, strict=True))
        for right, (text, new) in enumerate(zip(olds, news, strict=True))
    ]
    for top in range(len(filled) - len(before) + 1) if wanted else ():
        for left in range(len(columns) - max(map(len, before)) + 1):
            if all(
                is_same(values[filled[top + down]].get(columns[left + right], ""), text, number)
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


def _filled(book: Book, sheet: str) -> dict[int, Values]:
    rows = book.rows(sheet).items()
    return {at: values for at, row in rows if (values := _values(book, row))}


def _columns(rows: Iterable[Values]) -> list[int]:
    """As they are read: without those that are empty throughout."""
    return sorted({column for row in rows for column in row})


def _values(book: Book, row: Element) -> Values:
    """A formula with no result is "="."""
    found = ((at, book.value(cell), cell.find("{*}f")) for at, cell in book.cells(row).items())
    return {
        at: "=" if value == "" else value for at, value, f in found if value != "" or f is not None
    }


def _heads_a_table(book: Book, change: CellChange) -> bool:
    tables = map(book.package.read, book.tables(change.sheet))
    areas = (Area.of(table) for table in tables if table.get("headerRowCount") != "0")
    return any(area.holds(*change.place) and area.top == change.place[0] for area in areas)


def _is_merged_away(book: Book, change: CellChange) -> bool:
    merged = book.package.read(book.sheets[change.sheet]).iterfind("{*}mergeCells/{*}mergeCell")
    areas = map(Area.of, merged)
    return any(a.holds(*change.place) and (a.top, a.left) != change.place for a in areas)


def _add_rows(book: Book, name: str, filled: dict[int, Values], sheet: Sheet) -> Sheet:
    """Gives what was added: a header that the sheet has already is left out."""
    rows = book.rows(name)
    start, skipped, above = 0, 0, dict[int, Element]()
    columns = list(range(max(map(len, sheet.rows), default=0)))
    if filled and sheet.rows:
        names, columns = _layout(filled, sheet)
        sheet, skipped = _under(names, sheet, name), 1
        start = max([*filled, *(area.bottom for area in book.arrays(name))]) + 1
        above = book.cells(rows[max(filled)]) if len(filled) > 1 else {}
    if start + len(sheet.rows) - skipped > MAX_ROWS:
        raise VagusError(f"{name} would have over {MAX_ROWS:,} rows, which is Excel's limit.")
    root = book.package.change(book.sheets[name])
    holder, later = root.findall("{*}sheetData")[0], [n for n in rows if n >= start]
    for number, column, cell, bold in sheet.cells():
        if number < skipped:
            continue
        at, like = start + number - skipped, above.get(columns[column])
        if at not in rows:
            rows[at] = child(holder, "row", r=str(at + 1))
            if (following := next((n for n in later if n > at), None)) is not None:
                rows[following].addprevious(rows[at])
        element = book.cell_at(rows[at], (at, columns[column]))
        if like is not None and like.get("s") and not element.get("s"):
            element.set("s", like.get("s"))
        cell = typed_like(book, like, sheet.rows[number][column], cell)
        book.put(name, rows[at], (at, columns[column]), cell, bold)
    _extend(book, name, start - 1, start + len(sheet.rows) - skipped - 1)
    return sheet


def _layout(filled: dict[int, Values], sheet: Sheet) -> tuple[list[str], list[int]]:
    """The saved headings, and the column that each cell of a new row goes to."""
    tops = list(filled)[:HEADER_WITHIN_ROWS]
    widest = max(tops, key=lambda at: len(filled[at]))
    # A row with a note beside it is wider than its header.
    own = {text.strip().casefold() for text in sheet.rows[0] if text}
    named = (at for at in tops if own <= {str(v).strip().casefold() for v in filled[at].values()})
    top = min(next(named, widest), widest)
    columns = _columns(row for at, row in filled.items() if at >= top)
    # A title may stand further out than its table, and reading then shows that column too.
    if (width := max(map(len, sheet.rows))) > len(columns):
        columns = _columns(filled.values())
    names = [str(filled[top].get(at, "")).removesuffix(".0") for at in columns]
    return names, [*columns, *range(columns[-1] + 1, columns[-1] + 1 + width)]


def _under(names: list[str], sheet: Sheet, name: str) -> Sheet:
    """With the saved header as its first row. If it has that header itself, in any order of
    columns, its cells are put under their names."""
    known = [each.strip().casefold() for each in names]
    own = [each.strip().casefold() for each in sheet.rows[0]]
    rows, bold = sheet.rows, {(row + 1, column) for row, column in sheet.bold}
    if 0 not in sheet.headers:
        return Sheet(sheet.name, [names, *rows], [0], bold, sheet.delimiter)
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
        if ":" in each.get("ref", "") and Area.of(each).bottom == last:
            each.set("ref", re.sub(r"\d+$", str(new_last + 1), each.get("ref")))
