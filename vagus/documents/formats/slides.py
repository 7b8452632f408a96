"""PowerPoint, slide by slide. Its old format and OpenDocument's are read as running text."""

import contextlib
import io
from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation
from pptx.exc import PythonPptxError
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from vagus.documents.formats import word
from vagus.documents.formats.cells import shown
from vagus.documents.formats.embedded import with_embedded
from vagus.documents.formats.packages import open_package
from vagus.documents.formats.tables import as_markdown
from vagus.documents.types import Document, Part, Request


def read(request: Request) -> Document:
    data = request.data()
    archive = open_package(data)
    if archive and "ppt/presentation.xml" in archive.namelist():
        # python-pptx opens no show or template, and trips over parts that PowerPoint does without.
        with contextlib.suppress(ValueError, KeyError, PythonPptxError):
            return _by_slide(data, request)
    return word.read(request)


def _by_slide(data: bytes, request: Request) -> Document:
    parts, pictures = [], []
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        title, texts = slide.shapes.title, []
        if title is not None and title.text.strip():
            texts.append(f"# {' '.join(title.text.split())}")
        for shape in _shapes(slide.shapes):
            if isinstance(shape, Picture):
                texts.append("[picture]")
                if link := shape.element.blip_rId:
                    pictures.append(slide.part.related_part(link).blob)
            elif shape != title:
                texts.append(_text(shape))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            texts.append(f"Notes: {notes.text}")
        text = "\n\n".join(filter(str.strip, texts)).replace("\v", "\n")
        parts.append(Part(f"slide {number}", text))
    return with_embedded(Document("slides", tuple(parts)), list(dict.fromkeys(pictures)), request)


def _shapes(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        yield from _shapes(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _text(shape: Any) -> str:
    if shape.has_text_frame:
        return "\n".join("  " * line.level + line.text for line in shape.text_frame.paragraphs)
    if getattr(shape, "has_table", False):
        return as_markdown([cell.text for cell in row.cells] for row in shape.table.rows)
    if getattr(shape, "has_chart", False):
        return _chart(shape.chart)
    # SmartArt keeps its words in a part of its own.
    links = shape.element.xpath(".//*[local-name()='relIds']/@*[local-name()='dm']")
    return "\n".join(word.paragraphs(shape.part.related_part(links[0]).blob)) if links else ""


def _chart(chart: Any) -> str:
    rows = []
    try:
        for plot in chart.plots:
            rows.append(["", *map(str, plot.categories)])
            rows += [[series.name, *map(shown, series.values)] for series in plot.series]
    except (ValueError, NotImplementedError):
        return "[chart]"
    title = chart.chart_title.text_frame.text if chart.has_title else ""
    return f"[chart] {title}".strip() + f"\n{as_markdown(rows)}"
