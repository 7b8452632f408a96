"""A small model miscounts and missorts the lines that it has read. Code does neither."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from vagus.core.transcript import MadeCall, ToolCall

_COUNTS = re.compile(r"(?i)\bhow many\b|\bcount\b(?!\.\w| (?:to|up|down)\b)")
_QUALIFIES = re.compile(r"(?i)\b(?:not|or|than|except|other|without|different|unique|\d+)\b|n't\b")
_FUNCTION_WORDS = {"a", "and", "in", "is", "it", "me", "of", "on", "the", "to", "us"}
_IN_PART = re.compile(r"(?m)^== .* \((as text, )?lines \d+ to .*\) ==$|^The result is full")
# The whole order: any further word might ask for another sequence.
_PLAIN_SORT = re.compile(
    r"(?i)(?:please )?(?:sort|put) (?:the \w+ in )?\S+\.txt "
    r"(?:alphabetically|in alphabetical order)"
    r"(?:,? and (?:save|write) (?:them|it|the result) (?:as|to|in) \S+\.txt)?[.!]?"
)


def is_a_guess(order: str, call: ToolCall, made: Sequence[MadeCall]) -> bool:
    """It writes a count, often 0, though every look has failed."""
    endings = {each.answer.status for each in made if each.answer and "__" in each.call.tool}
    return _count_in(order, call) is not None and endings == {"failed"}


class Dispute(NamedTuple):
    tally: str
    is_certain: bool
    """It wrote more. A condition that code has missed could only make the number less."""


def disputed(order: str, call: ToolCall, made: Sequence[MadeCall]) -> Dispute | None:
    """If it writes another count than that of the rows which the order picks."""
    if (written := _count_in(order, call)) is None:
        return None
    words = {word.strip(".,?!'\"") for word in order.casefold().split()} - _FUNCTION_WORDS
    lines = (line.casefold() for line in _lines_read(made) if "," in line)
    # Without the result's own first line, which names the file and its size.
    rows = [[cell.strip(' "') for cell in line.split(",")] for line in lines if line[:3] != "== "]
    wanted = {word for word in words if any(word in row for row in rows[1:])}
    picked = [row for row in rows if wanted and wanted <= set(row)]
    columns = (column for column in zip(*picked, strict=False) if all(map(_is_count, column)))
    # One row is more likely the key of the number that is wanted.
    if not picked[1:] or written in (len(picked), *(sum(map(int, each)) for each in columns)):
        return None
    return Dispute(f"{len(picked)} rows say {' and '.join(sorted(wanted))}", written > len(picked))


def in_order(order: str, call: ToolCall, made: Sequence[MadeCall]) -> ToolCall:
    """With its lines sorted, if that is asked for and they are the lines of a list it has read."""
    if not _PLAIN_SORT.fullmatch(order.strip()):
        return call
    lines, read = str(call.arguments.get("content")).strip().splitlines(), _lines_read(made)
    # Not with headings or sections, nor in an alphabet that has its own order.
    is_list = all(re.fullmatch("[a-z][^:]*", _spelling(line)) for line in lines)
    # A result's own first line names the file.
    keeps_a_heading = lines[:1] == read[1:2] and lines[1:] == sorted(lines[1:], key=_spelling)
    if not (is_list and lines[1:] and set(lines) <= set(read)) or keeps_a_heading:
        return call
    content = "".join(f"{line}\n" for line in sorted(lines, key=_spelling))
    return call.but(arguments=call.arguments | {"content": content})


def _spelling(line: str) -> str:
    letters = unicodedata.normalize("NFKD", line.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _count_in(order: str, call: ToolCall) -> int | None:
    content = str(call.arguments.get("content")).strip()
    is_plain_count = _COUNTS.search(order) and not _QUALIFIES.search(order)
    return int(content) if is_plain_count and _is_count(content) else None


def _is_count(text: str) -> bool:
    return bool(re.fullmatch(r"\d{1,9}", text))


def _lines_read(made: Sequence[MadeCall]) -> list[str]:
    """Empty unless its reads all gave the same text, and whole."""
    answers = (each.answer for each in made if each.call.tool.endswith("__read_files"))
    texts = {(each.text, each.artifact) for each in answers if each and each.status == "done"}
    match list(texts):
        case [(text, None)] if not _IN_PART.search(text):
            return text.splitlines()
    return []
