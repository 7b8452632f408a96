"""Workbooks. openpyxl and xlrd know number formats. calamine does not, but reads every kind."""

import contextlib
import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from vagus.documents.formats.cells import shown
from vagus.documents.formats.packages import LOCKED, open_package
from vagus.documents.formats.tables import table_part
from vagus.documents.types import Document, Request, UnreadableError

# openpyxl reads about 3 MB of a sheet's XML a second, and calamine ten times that.
MAX_STREAMED_BYTES = 40_000_000
NO_FORMATS = "Number formats are left out, so 15% reads as 0.15, and a code such as 007 as 7."

Cells = dict[int, dict[int, str]]
"""The cells that hold something, by row and column."""


@dataclass
class Sheet:
    name: str
    hidden: bool
    cells: Cells
    uncalculated: int = 0


def read(request: Request) -> Document:
    data = request.data()
    archive = open_package(data)
    sheets: list[Sheet] = []
    is_xlsx = archive is not None and "xl/workbook.xml" in archive.namelist()
    if archive and is_xlsx and _size_of_sheets(archive) <= MAX_STREAMED_BYTES:
        # openpyxl refuses the styles that some exporters write, and finds no sheet in strict files.
        with contextlib.suppress(TypeError, ValueError, KeyError, IndexError, AttributeError):
            sheets = _by_openpyxl(data, archive)
    elif not archive:
        # xlrd is stricter than calamine too, and a file that it refuses can raise anything.
        with contextlib.suppress(Exception):
            sheets = list(_by_xlrd(data))
    parts, problems = [], []
    if is_xlsx and not sheets:
        problems.append("Formulas that have no result are left out.")
    for sheet in sheets or _by_calamine(data):
        place = f"sheet {sheet.name}" + (" (hidden)" if sheet.hidden else "")
        parts.append(table_part(place, _rows(sheet.cells), request.rows))
        if sheet.uncalculated:
            problems.append(
                f"{place}: Formulas that were saved without a result are shown as formulas."
            )
    caveats = () if sheets else (NO_FORMATS,)
    return Document("sheet", tuple(parts), problems=tuple(problems), caveats=caveats)


def _size_of_sheets(archive: zipfile.ZipFile) -> int:
    return sum(each.file_size for each in archive.infolist() if "/worksheets/" in each.filename)


def _rows(cells: Cells) -> Iterator[list[str]]:
    """Without empty columns, and with one empty row for many: a stray far cell costs nothing."""
    columns = sorted({column for row in cells.values() for column in row})
    previous = None
    for number in list(cells):
        row = cells.pop(number)
        if previous not in (None, number - 1):
            yield []
        previous = number
        yield [row.get(column, "") for column in columns]


def _by_openpyxl(data: bytes, archive: zipfile.ZipFile) -> list[Sheet]:
    from openpyxl import load_workbook

    def load(data_only: bool) -> Any:
        return load_workbook(io.BytesIO(data), True, data_only=data_only, keep_links=False)

    # Programs that cannot calculate save 0 for each result, and ask Excel to do it on opening.
    zero_is_unknown = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    sheets, results = [], None
    for worksheet in load(data_only=False).worksheets:
        sheet = Sheet(worksheet.title, worksheet.sheet_state != "visible", {})
        formulas = set()
        for cell in _filled(worksheet):
            if cell.data_type == "f":
                formulas.add((cell.row, cell.column))
                text = getattr(cell.value, "text", cell.value)
                text = text if isinstance(text, str) else "=TABLE()"
            else:
                text = _shown(cell)
            if text:
                sheet.cells.setdefault(cell.row, {})[cell.column] = text
        if formulas:
            results = results or load(data_only=True)
            for cell in _filled(results[sheet.name]):
                if (cell.row, cell.column) in formulas and not (zero_is_unknown and not cell.value):
                    formulas.remove((cell.row, cell.column))
                    sheet.cells[cell.row][cell.column] = _shown(cell)
        sheet.uncalculated = len(formulas)
        sheets.append(sheet)
    return sheets


def _filled(worksheet: Any) -> Iterable[Any]:
    # The size that a sheet states is often wrong, and would cut it short.
    worksheet.reset_dimensions()
    # A formula whose result is an empty text has the type "str" and no value.
    return (c for row in worksheet.rows for c in row if c.value is not None or c.data_type == "str")


def _shown(cell: Any) -> str:
    if isinstance(value := cell.value, str):
        if "_x" not in value:
            return value
        from openpyxl.utils.escape import unescape

        return str(unescape(value))
    return shown(value, cell.number_format or "General")


def _by_xlrd(data: bytes) -> Iterator[Sheet]:
    import xlrd
    from openpyxl.styles.numbers import is_timedelta_format
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True)
    epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH

    def text_of(cell: Any) -> str:
        style = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or "General"
        match cell.ctype:
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code[cell.value])
            case xlrd.XL_CELL_BOOLEAN:
                return shown(bool(cell.value))
            case xlrd.XL_CELL_DATE:
                return shown(from_excel(cell.value, epoch, is_timedelta_format(style)))
            case _:
                return shown(cell.value, style)

    for worksheet in book.sheets():
        cells: Cells = {}
        for number, row in enumerate(worksheet.get_rows()):
            for column, cell in enumerate(row):
                if cell.value != "":
                    cells.setdefault(number, {})[column] = text_of(cell)
        yield Sheet(worksheet.name, bool(worksheet.visibility), cells)


def _by_calamine(data: bytes) -> Iterator[Sheet]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise UnreadableError(LOCKED) from None
    for about in workbook.sheets_metadata:
        rows: Any = workbook.get_sheet_by_name(about.name).iter_rows(preserve_errors=True)
        cells: Cells = {}
        for number, row in enumerate(rows):
            if row.count("") == len(row):
                continue
            for column, value in enumerate(row):
                if text := value.value if isinstance(value, CellError) else shown(value):
                    cells.setdefault(number, {})[column] = text
        yield Sheet(about.name, about.visible != SheetVisibleEnum.Visible, cells)
