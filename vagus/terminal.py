"""Printing. Words from tasks, models and devices never reach a terminal as its commands."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import click
from pydantic_core import to_jsonable_python

from vagus.core.base import one_line

NEEDS_OWNER = 3
INTERRUPTED = 130

# Control characters but tab and newline, the marks that reorder text, and halves of characters.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def safe(text: str) -> str:
    """The text with each unsafe character spelt out, as JSON would spell it."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def safe_line(text: str, limit: int = 200) -> str:
    return safe(one_line(text, limit))


def show(text: str = "", color: str | None = None) -> None:
    """What was asked for, on standard output."""
    click.secho(safe(text), fg=color)


def note(text: str = "", color: str | None = None) -> None:
    """Progress and advice, on standard error."""
    click.secho(safe(text), fg=color, err=True)


def as_json_text(data: object) -> str:
    return json.dumps(to_jsonable_python(data), indent=2, ensure_ascii=False)


def show_json(data: object) -> None:
    show(as_json_text(data))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = [headings, *([safe_line(cell, 300) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (cell + " " * (wide - _width(cell)) for cell, wide in zip(row, widths, strict=True))
        click.secho("  ".join(cells).rstrip(), bold=row is headings or None)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def local_time(moment: datetime) -> str:
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone().strftime("%Y-%m-%d %H:%M")


def can_ask() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
