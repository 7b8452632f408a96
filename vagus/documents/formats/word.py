"""Word, OpenDocument text, rich text and e-books, by anydoc.

Its own Markdown marks bold within words and escapes brackets, which a search would then miss.
"""

import re
import zipfile
from collections.abc import Iterator, Sequence

import anydoc
from lxml import etree

from vagus.documents.formats.embedded import with_embedded
from vagus.documents.formats.packages import LOCKED, open_package
from vagus.documents.formats.tables import as_markdown
from vagus.documents.types import Document, Part, Request, UnreadableError

OLD_WORD = "Of a .doc, text boxes are left out, and words deleted as a tracked change are left in."

# anydoc leaves these parts of a .docx out.
_MARGINS = re.compile(r"word/(header|footer|comments)\d*\.xml")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def read(request: Request) -> Document:
    data = request.data()
    archive = open_package(data)
    if request.kind == "rtf":
        # anydoc would run a tracked deletion into the words that replace it.
        data = re.sub(rb"(?<!\\)\\deleted(?![a-z])", rb"\\strike", data)
    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError:
        raise UnreadableError(LOCKED) from None
    notes = [f"[^{note.id}]: {_blocks(note.blocks)}" for note in document.notes]
    parts = [Part("", "\n\n".join(filter(None, [_blocks(document.blocks), *notes])))]
    if archive:
        parts += _margins(archive)
    pictures = [asset.data for asset in document.assets if asset.media_type.startswith("image/")]
    caveats = (OLD_WORD,) if request.kind == "word" and not archive else ()
    return with_embedded(Document(request.kind, tuple(parts), caveats=caveats), pictures, request)


def _margins(archive: zipfile.ZipFile) -> Iterator[Part]:
    found: dict[str, list[str]] = {}
    for name in sorted(archive.namelist()):
        if match := _MARGINS.fullmatch(name):
            found.setdefault(match[1], []).extend(paragraphs(archive.read(name)))
    return (Part(place, "\n".join(dict.fromkeys(lines))) for place, lines in found.items() if lines)


def paragraphs(xml: bytes) -> Iterator[str]:
    """The words in one part of an Office file."""
    for paragraph in etree.fromstring(xml, etree.XMLParser(resolve_entities=False)).iter("{*}p"):
        if text := "".join(each.text or " " for each in paragraph.iter("{*}t", "{*}tab")).strip():
            yield text


def _blocks(blocks: Sequence[anydoc.Block] | None, between: str = "\n\n") -> str:
    return between.join(filter(str.strip, map(_block, blocks or ())))


def _block(block: anydoc.Block) -> str:
    if listed := block.list:
        items = []
        for number, item in enumerate(listed.items, listed.start):
            label = item.marker_label or _label(listed.marker, number)
            items.append(f"{label} " + _blocks(item.blocks, "\n").replace("\n", "\n  "))
        return "\n".join(items)
    if table := block.table:
        rows = [[_blocks(s.cell.blocks, "\n") if s.cell else "" for s in row] for row in table.grid]
        if table.kind == "layout":
            return "\n\n".join(cell for row in rows for cell in row if cell)
        return as_markdown(rows)
    match block.kind:
        case "heading":
            return f"{'#' * (block.level or 1)} {_inline(block.content)}"
        case "block_quote":
            return "> " + _blocks(block.blocks).replace("\n", "\n> ")
        case "code_block":
            return f"```\n{block.text}\n```"
        case _:
            return block.text or _inline(block.content)


def _label(marker: str, number: int) -> str:
    if marker == "bullet":
        return "-"
    label = str(number)
    if marker.endswith("alpha") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif marker.endswith("roman") and 0 < number < 4000:
        label = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            label += letters * times
    return f"{label.upper() if marker.startswith('upper') else label}."


def _inline(content: Sequence[anydoc.Inline] | None) -> str:
    return "".join(map(_piece, content or ()))


def _piece(piece: anydoc.Inline) -> str:
    match piece.kind:
        case "link":
            text, target = _inline(piece.content), piece.target
            if target and target.kind == "external" and target.value != text:
                return f"[{text}]({target.value})"
            return text
        case "image":
            return f"[picture: {piece.alt}]" if piece.alt else "[picture]"
        case "note_ref":
            return f"[^{piece.note_id}]"
        case "line_break":
            return "\n"
        case "checkbox":
            return "[x] " if piece.checked else "[ ] "
        case _:
            # Words that are struck out no longer count, which plain text would hide.
            struck = piece.style and piece.style.strike
            return f"~~{piece.text}~~" if struck else piece.text or ""
