"""Documents as passages. vagus.documents reads them."""

import re
from pathlib import Path

from vagus.documents import Document, Part, read_document
from vagus.errors import VagusError
from vagus.memory.importing.passages import Passage, as_reading, markdown_passages, plain_passages
from vagus.memory.importing.reading import Reading, text_and_caveats, with_plain_line_ends
from vagus.memory.importing.tables import table_passages

_PAGES_NAMED = 10
# An address would take most of a passage, and says nothing to a search.
_LINK = re.compile(r"\[([^\[\]]*)\]\((?:https?|mailto|tel):[^\s()]*\)")
_PADDING = re.compile(r" {2,}")


def read_plain(path: Path) -> Reading:
    text, caveats = text_and_caveats(path)
    return as_reading(path, plain_passages(text), caveats)


def read_markdown(path: Path) -> Reading:
    text, caveats = text_and_caveats(path)
    return as_reading(path, markdown_passages(text, numbered=True), caveats)


def read_other(path: Path) -> Reading:
    try:
        document = read_document(path, pictures=0, rows=True)
    except VagusError as error:
        raise VagusError(str(error).replace(path.name, "It", 1)) from None
    passages = [passage for part in document.parts for passage in _passages(part, document)]
    is_damaged = document.kind == "pdf" and bool(document.problems)
    if not passages and not is_damaged and (document.kind == "pdf" or document.next_page):
        raise VagusError("It has no text, so it may be a scan. Run OCR on it first.")
    reading = as_reading(path, passages, document.caveats)
    reading.problems, reading.whole = list(document.problems), not is_damaged
    worded = {part.place for part in document.parts if part.text.strip()}
    if scans := [number for number in document.scans if f"page {number}" not in worded]:
        named = ", ".join(map(str, scans[:_PAGES_NAMED]))
        if len(scans) > _PAGES_NAMED:
            named += "…"
        reading.problems.append(f"page {named}: Only pictures, perhaps scans. Run OCR on it.")
    return reading


def _passages(part: Part, document: Document) -> list[Passage]:
    if part.rows:
        # Only the text shows where a table has empty rows.
        rows = iter(part.rows)
        spaced = [next(rows) if line else [] for line in part.text.split("\n")]
        return table_passages(spaced, part.place)
    text = with_plain_line_ends(part.text)
    if document.kind == "pdf":
        return plain_passages(_PADDING.sub(" ", text), part.place)
    passages = markdown_passages(_LINK.sub(r"\1", text), numbered=False)
    if document.kind == "slides" and part.place:
        return [Passage(each.text, part.place) for each in passages]
    return [Passage(p.text, ", ".join(filter(None, [part.place, p.place]))) for p in passages]
