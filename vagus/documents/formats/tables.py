"""Tables as text."""

import re
from collections.abc import Iterable, Sequence

from vagus.documents.types import Part

_LINE_END = re.compile(r"\r\n|\r|\n")


def as_markdown(rows: Iterable[Sequence[str]]) -> str:
    """A line for each row. One empty line stands for any number of empty rows."""
    lines: list[str] = []
    for row in rows:
        if any(row):
            lines.append(f"| {' | '.join(map(_cell, row))} |")
        elif lines and lines[-1]:
            lines.append("")
    return "\n".join(lines).rstrip("\n")


def table_part(place: str, rows: Iterable[list[str]], keep_rows: bool) -> Part:
    if not keep_rows:
        return Part(place, as_markdown(rows))
    kept = list(rows)
    return Part(place, as_markdown(kept), [row for row in kept if any(map(str.strip, row))])


def _cell(text: str) -> str:
    if "\n" in text or "\r" in text:
        text = _LINE_END.sub("<br>", text)
    return text.replace("|", "\\|")
