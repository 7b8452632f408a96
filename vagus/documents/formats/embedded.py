"""The pictures within a document that has no pages to render."""

import re
from dataclasses import replace

from vagus.documents.types import Document, Picture, Request, UnreadableError

# With fewer characters than this for each picture, the pictures are the content: pasted scans.
FEW_CHARACTERS = 40
SMALLEST_SIDE = 100
_PLACEHOLDER = re.compile(r"\[picture[^\]]*\]|\s")


def with_embedded(document: Document, files: list[bytes], request: Request) -> Document:
    """The pictures are numbered from 1, and `from_page` counts them."""
    if not files:
        return document
    characters = sum(len(_PLACEHOLDER.sub("", part.text)) for part in document.parts)
    if not request.every_page and characters >= FEW_CHARACTERS * len(files):
        return document
    from vagus.documents.formats.pictures import as_jpeg, chosen, open_picture

    shown, next_page = chosen(range(1, len(files) + 1), request)
    pictures, problems = [], list(document.problems)
    for number in shown:
        try:
            if max((image := open_picture(files[number - 1])).size) >= SMALLEST_SIDE:
                pictures.append(Picture(f"picture {number}", as_jpeg(image)))
        except (OSError, ValueError, UnreadableError):
            problems.append(f"picture {number}: It cannot be shown.")
    return replace(
        document, pictures=tuple(pictures), problems=tuple(problems), next_page=next_page
    )
