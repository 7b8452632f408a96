"""Printing. Words from tasks, models and devices never reach a terminal as its commands."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

import click
from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from vagus.core.base import JsonObject, one_line, strings_in

NEEDS_OWNER = 3
INTERRUPTED = 130
LONG_TEXT = 200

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


def arguments_text(arguments: JsonObject) -> str:
    """A call's arguments, whole, for whoever must approve it. JSON, unless they hold a long text,
    which is then shown as it reads. A bar keeps its lines from passing for anything else."""
    # In a command each space and line ending counts, and JSON spells them out.
    if not any(map(_is_long, strings_in(arguments | {"command": ""}))):
        return as_json_text(arguments)
    return "\n".join(line for name, value in arguments.items() for line in _lines(name, value))


def _is_long(text: str) -> bool:
    return "\n" in text or len(text) > LONG_TEXT


def _lines(name: str, value: JsonValue) -> Iterator[str]:
    name = name.replace("\n", "\\n")
    if isinstance(value, str) and _is_long(value):
        yield f"{name}:"
        yield from (f"│ {line}" for line in value.replace("\r\n", "\n").split("\n"))
    elif isinstance(value, dict | list) and any(map(_is_long, strings_in(value))):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _lines(f"{name}.{key}", inner)
    else:
        yield f"{name}: {json.dumps(value, ensure_ascii=False)}"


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
