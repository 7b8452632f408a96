"""Sheets, from tables as a model writes them: Markdown, CSV, TSV or JSON, under headings."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Any

from bodies.desktop.office.cells import Cell, Column
from bodies.desktop.text import plain
from vagus import VagusError

MAX_SHEETS, MAX_ROWS, MAX_COLUMNS = 255, 1_048_576, 16_384
MAX_CELL_CHARACTERS, MAX_NAME_CHARACTERS = 32_767, 31
LINES_SAMPLED = 20

_HEADING = re.compile(r"(?:\[sheet (?P<read>.*)\]|(?P<level>#{1,6}) +(?:Sheet: *)?(?P<name>.*))")
_RULE = re.compile(r"(?=.*\|)\|? *:?-+:? *(\| *:?-+:? *)*\|?")
_FENCE = re.compile(r"```\w*")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")


@dataclass
class Sheet:
    name: str = ""
    """Empty if none was given."""
    rows: list[list[str]] = field(default_factory=list)
    headers: list[int] = field(default_factory=list)
    bold: set[tuple[int, int]] = field(default_factory=set)
    delimiter: str = ""

    def cells(self) -> Iterator[tuple[int, int, Cell, bool]]:
        """Each that is not empty, row by row: its row, its column, and whether it is bold."""
        for start, end in pairwise(sorted({0, *self.headers, len(self.rows)})):
            has_header = start in self.headers
            texts: dict[int, list[str]] = {}
            for row in self.rows[start + has_header : end]:
                for at, text in enumerate(row):
                    texts.setdefault(at, []).append(text)
            names = dict(enumerate(self.rows[start])) if has_header else {}
            columns = {
                at: Column.of(names.get(at, ""), each, self.delimiter) for at, each in texts.items()
            }
            for number in range(start, end):
                is_header = has_header and number == start
                for at, text in enumerate(self.rows[number]):
                    if text:
                        cell = Cell(text) if is_header else columns[at].read(text)
                        yield number, at, cell, is_header or (number, at) in self.bold

    @property
    def first_long_row(self) -> int | None:
        """From 1. A comma that was not quoted shifts the cells after it."""
        if len(self.headers) != 1:
            return None
        width = len(self.rows[self.headers[0]])
        return next((n for n, row in enumerate(self.rows, 1) if any(row[width:])), None)


def sheets_in(content: str) -> list[Sheet]:
    sheets = _from_json(content) or _from_lines(plain(content).split("\n"))
    if len(sheets) > MAX_SHEETS:
        raise VagusError(f"That is {len(sheets):,} sheets, and {MAX_SHEETS} are the most.")
    for sheet in sheets:
        while sheet.rows and not any(sheet.rows[-1]):
            sheet.rows.pop()
        sheet.headers = [n for n in sheet.headers if n < len(sheet.rows)] or _header_of(sheet.rows)
        _require_within_limits(sheet)
    return sheets


def legal_name(wanted: str, taken: list[str]) -> str:
    name = re.sub(r"[:\\/?*\x00-\x1f]", "-", wanted).replace("[", "(").replace("]", ")")
    name = name.strip("' ") or f"Sheet{len(taken) + 1}"
    # Excel keeps that one for itself.
    used, ending, number = {"history", *map(str.casefold, taken)}, "", 1
    while (found := _cut(name, MAX_NAME_CHARACTERS - len(ending)) + ending).casefold() in used:
        number += 1
        ending = f" ({number})"
    return found


def pipe_cells(line: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    cells = (cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner))
    return [re.sub(r"<br ?/?>", "\n", cell) for cell in cells]


def is_rule(line: str) -> bool:
    """Single dashes between spaces are cells, as accounts have them for nothing."""
    return bool(_RULE.fullmatch(line.strip())) and not re.fullmatch(r"(\| - )+\|", line.strip())


def _cut(name: str, room: int) -> str:
    """Excel counts in UTF-16."""
    return name.encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore").rstrip("' ")


def _from_lines(lines: list[str]) -> list[Sheet]:
    sheets, level, at, in_table = [Sheet()], 0, 0, False
    while at < len(lines):
        sheet, line = sheets[-1], lines[at].strip()
        at += 1
        is_header = not in_table and "|" in line and at < len(lines) and is_rule(lines[at])
        in_table = is_header or (in_table and "|" in line) or _is_pipe_row(line, sheet)
        if in_table:
            _add_pipe_row(sheet, line, is_header)
            at += is_header
        elif not line or _FENCE.fullmatch(line):
            sheet.rows += [[]] if sheet.rows and not line else []
        elif (heading := _HEADING.fullmatch(line)) and not _is_data(lines, at - 1, sheet):
            deeper = len(heading["level"] or "#" * 7)
            # A heading with nothing but lesser ones under it is the title of them all.
            if not sheet.rows and level < deeper:
                sheets.pop()
            sheets.append(Sheet(heading["read"] or (heading["name"] or "").strip("* ")))
            level = deeper
        elif _is_above_a_pipe_table(lines, at) or sheet.delimiter == "|":
            _add_marked(sheet, [line])
        else:
            sheet.delimiter = sheet.delimiter or _delimiter(lines[at - 1 : at + LINES_SAMPLED])
            row, at = _record(lines, at - 1, sheet.delimiter)
            sheet.rows.append(row)
    return sheets


def _is_pipe_row(line: str, sheet: Sheet) -> bool:
    return sheet.delimiter in ("", "|") and len(line) > 1 and line[0] == line[-1] == "|"


def _is_above_a_pipe_table(lines: list[str], at: int) -> bool:
    for line in lines[at : at + 4]:
        if line.startswith(("#", "[sheet ")):
            return False
        if line.startswith("|") and line.rstrip().endswith("|"):
            return True
    return False


def _add_pipe_row(sheet: Sheet, line: str, is_header: bool) -> None:
    sheet.delimiter = "|"
    if is_header:
        sheet.headers.append(len(sheet.rows))
    _add_marked(sheet, pipe_cells(line))


def _add_marked(sheet: Sheet, row: list[str]) -> None:
    for at, text in enumerate(row):
        if bold := _BOLD.fullmatch(text):
            row[at] = bold[1]
            sheet.bold.add((len(sheet.rows), at))
    sheet.rows.append(row)


def _is_data(lines: list[str], at: int, sheet: Sheet) -> bool:
    """As is `# of items,price`, which has the fields of the line beside it."""
    if sheet.delimiter == "|" or not lines[at].startswith("#") or lines[at].startswith("##"):
        return False
    beside = (lines[at - 1 : at] if sheet.rows else lines[at + 1 : at + 2]) or [""]
    fields = ([line.count(mark) for line in (lines[at], beside[0])] for mark in ",;\t")
    return not beside[0].startswith("|") and any(own == other > 0 for own, other in fields)


def _delimiter(lines: list[str]) -> str:
    """The one that gives the most lines the same number of fields."""
    ends = (at for at, line in enumerate(lines) if at and _HEADING.fullmatch(line))
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(lines[: next(ends, None)])).split("\n")

    def agreement(mark: str) -> int:
        return max(Counter(n for line in unquoted if (n := line.count(mark))).values(), default=0)

    best = max("\t;,", key=agreement)
    is_usual = 2 * agreement(best) > sum(map(bool, unquoted))
    return best if is_usual or best in unquoted[0] else ","


def _record(lines: list[str], at: int, delimiter: str) -> tuple[list[str], int]:
    """With the line after it. Quotes that do not enclose a field are part of its text."""
    if '"' in lines[at]:
        rest = (f"{lines[n]}\n" for n in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        with suppress(csv.Error):
            return next(reader), at + reader.line_num
    return [text.strip(" ") for text in lines[at].split(delimiter)], at + 1


def _from_json(content: str) -> list[Sheet]:
    """A list of rows or of records, or such lists by their sheets' names."""
    try:
        data = json.loads(content, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return []
    if not isinstance(data, dict | list):
        return []
    tables = data if isinstance(data, dict) else {"": data}
    return [Sheet(name, _json_rows(table)) for name, table in tables.items()]


def _json_rows(table: Any) -> list[list[str]]:
    if isinstance(table, list) and all(isinstance(row, dict) for row in table):
        keys = list(dict.fromkeys(key for row in table for key in row))
        table = [keys, *([row.get(key) for key in keys] for row in table)]
    is_table = isinstance(table, list) and all(isinstance(row, list) for row in table)
    if not is_table or any(isinstance(each, dict | list) for row in table for each in row):
        raise VagusError('That JSON is no table. Give CSV or Markdown, each sheet under "## Name".')
    return [["" if each is None else str(each) for each in row] for row in table]


def _header_of(rows: list[list[str]]) -> list[int]:
    """The first row of several cells, below any title, unless it holds dates or amounts."""
    if not rows:
        return []
    at = next((n for n, row in enumerate(rows[:4]) if len(row) > 1), 0)
    values = [Column().read(text).value for text in rows[at] if text]
    numbers = [each for each in values if isinstance(each, float | datetime)]
    are_years = all(each in range(1900, 2200) for each in numbers)
    return [at] if are_years and len(numbers) < len(values) else []


def _require_within_limits(sheet: Sheet) -> None:
    name = f"Sheet {sheet.name}" if sheet.name else "The sheet"
    if len(sheet.rows) > MAX_ROWS:
        raise VagusError(f"{name} has over {MAX_ROWS:,} rows, which is Excel's limit. Split it.")
    for number, row in enumerate(sheet.rows, 1):
        if len(row) > MAX_COLUMNS:
            raise VagusError(
                f"{name} has over {MAX_COLUMNS:,} cells in row {number}, which is Excel's limit. "
                "Give each row a line of its own."
            )
        if any(len(text) > MAX_CELL_CHARACTERS for text in row):
            raise VagusError(
                f"{name} has a cell of over {MAX_CELL_CHARACTERS:,} characters in row {number}, "
                "which is Excel's limit. Split it."
            )
