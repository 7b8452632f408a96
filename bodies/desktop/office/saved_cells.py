"""Between the cells of a saved workbook and the text that reading shows for them."""

import math
import re
from datetime import datetime, timedelta

from bodies.desktop.office.cells import EXACT_DIGITS, Cell, Column
from bodies.desktop.office.package import Element
from bodies.desktop.office.workbook_parts import Book
from vagus import VagusError

# As a number's format may show it: with leading zeros, or a currency after it.
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)(?: ([^\d\s]{1,3}))?", re.ASCII)
_TIME = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?", re.ASCII)
_UNCLEAR_DATE = re.compile(r"\d+[./-]\d+[./-]\d+")
_UNCLEAR_NUMBER = re.compile(r"\W{0,2}[\d.]+(,[\d.]+)+\W{0,2}")


def as_number(book: Book, text: str) -> float:
    """What a cell that is read as this text holds; NaN if that is no number, date or time."""
    stored = book.stored(Column(holds_quantities=True, decimal_mark=".").read(text))
    if isinstance(stored, float):
        return stored
    if time := _TIME.fullmatch(text):
        hours, minutes, seconds = map(int, time.groups("0"))
        return timedelta(hours=hours, minutes=minutes, seconds=seconds) / timedelta(days=1)
    return float(found[1]) if (found := _NUMBER.fullmatch(text)) else math.nan


def is_same(value: str | float, text: str, number: float) -> bool:
    """`number` is the text's. A formula with no result has the value "="."""
    if isinstance(value, str):
        return value.split() == text.split() or value == text[:1] == "="
    # Reading leaves out the noise in a number's last digits.
    return math.isclose(value, number, rel_tol=1e-12, abs_tol=1e-10)


def typed_like(book: Book, saved: Element | None, text: str, cell: Cell) -> Cell:
    """For a text that replaces a saved cell or goes under it. `cell` is how it reads alone.

    Sums pass over text, so a number must not become text unnoticed."""
    value = book.value(saved)
    if saved is None or isinstance(cell.value, datetime):
        return cell
    if saved.get("t") == "b" and text.upper() in ("TRUE", "FALSE"):
        return Cell(text.upper() == "TRUE")
    if isinstance(value, str):
        return Cell(text) if value.isdigit() else cell
    shown_as, is_a_date = book.number_format(saved), book.shows(saved) == "date"
    if isinstance(cell.value, float):
        if shown_as.endswith("%") and "%" not in text and abs(cell.value) > 1:
            raise VagusError(
                f"Nothing was changed: {text} goes among percentages. Give it with a %."
            )
        return cell
    if is_a_date and _TIME.fullmatch(text):
        return Cell(as_number(book, text), "h:mm")
    if (_UNCLEAR_DATE if is_a_date else _UNCLEAR_NUMBER).fullmatch(text):
        like = "2026-01-31" if is_a_date else "1234.50"
        raise VagusError(
            f"Nothing was changed: {text} can be read in two ways. Write it as {like}."
        )
    if (found := _NUMBER.fullmatch(text)) and len(found[1]) <= EXACT_DIGITS:
        keeps_its_digits = text.isdigit() and (text[0] != "0" or shown_as == "0" * len(text))
        if keeps_its_digits or (found[2] and found[2] in shown_as):
            return Cell(float(found[1]))
    return cell
