"""A new workbook."""

import io
import unicodedata
from datetime import datetime
from functools import cache
from typing import Any

import xlsxwriter

from bodies.desktop.office.cells import Cell
from bodies.desktop.office.tables import Sheet, legal_name, sheets_in
from bodies.desktop.wording import count, some

NARROWEST, WIDEST = 9, 60
LAST_FROZEN_ROW = 5


def make(content: str) -> tuple[bytes, str]:
    """With what it holds, in words."""
    sheets, names, file = sheets_in(content), list[str](), io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True})

    @cache
    def style(number_format: str, bold: bool, wraps: bool, quoted: bool) -> Any:
        wanted = {"num_format": number_format, "bold": bold, "text_wrap": wraps}
        wanted["quote_prefix"] = quoted
        return book.add_format({name: value for name, value in wanted.items() if value})

    for sheet in sheets:
        names.append(legal_name(sheet.name, names))
        page = book.add_worksheet(names[-1])
        for row, column, cell, bold in sheet.cells():
            text = cell.value if isinstance(cell.value, str) else ""
            wraps = "\n" in text or (len(text) > WIDEST and len(sheet.rows[row]) > 1)
            # With the prefix it stays text when a person edits the cell, too.
            look = style(cell.format, bold, wraps, text.startswith(("=", "+", "-", "@")))
            _write(page, row, column, cell, look)
        for column, width in widths(sheet).items():
            page.set_column(column, column, width)
        if len(sheet.headers) == 1 and sheet.headers[0] < LAST_FROZEN_ROW:
            page.freeze_panes(sheet.headers[0] + 1, 0)
    book.close()
    return file.getvalue(), summary(dict(zip(names, sheets, strict=True)))


def summary(sheets: dict[str, Sheet]) -> str:
    sizes = [
        f"{name} ({count(sum(map(any, sheet.rows)) - len(sheet.headers), 'row')})"
        for name, sheet in sheets.items()
    ]
    long = [f"row {n} of {name}" for name, sheet in sheets.items() if (n := sheet.first_long_row)]
    said = f"sheets {some(sizes)}" if len(sizes) > 1 else f"sheet {some(sizes)}"
    if long:
        said += f". There are more cells than headings in {some(long, 3)}; a comma may need quotes"
    return said


def widths(sheet: Sheet) -> dict[int, int]:
    found: dict[int, int] = {}
    is_table = any(len(row) > 1 for row in sheet.rows)
    # A title runs on over the empty cells beside it.
    for row in (row for row in sheet.rows if len(row) > 1 or not is_table):
        for at, text in enumerate(row):
            found[at] = min(max(found.get(at, NARROWEST), _width(text[:WIDEST]) + 2), WIDEST)
    return found


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def _write(page: Any, row: int, column: int, cell: Cell, look: Any) -> None:
    if isinstance(cell.value, datetime):
        page.write_datetime(row, column, cell.value, look)
    elif isinstance(cell.value, float):
        page.write_number(row, column, cell.value, look)
    elif cell.value.startswith("<r>") and cell.value.endswith("</r>"):
        # The library would put such a string into the file as XML.
        page.write_rich_string(row, column, "<", "r", cell.value[2:], look)
    else:
        page.write_string(row, column, cell.value, look)
