"""Small real documents, made on the spot."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import docx
import xlsxwriter
from PIL import Image, ImageDraw


def pdf(
    *pages: Any, catalog: bytes = b"", page_keys: bytes = b"", objects: Sequence[bytes] = ()
) -> bytes:
    """Each page is a content stream, or (x, y, text) triples. `objects` are numbered from 4."""
    first = 4 + len(objects)
    kids = b" ".join(b"%d 0 R" % (first + 2 * index) for index in range(len(pages)))
    bodies = [
        b"<</Type/Catalog/Pages 2 0 R%b>>" % catalog,
        b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(pages)),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        *objects,
    ]
    for page in pages:
        stream = page if isinstance(page, bytes) else b"\n".join(drawn(*each) for each in page)
        bodies += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            b"/Contents %d 0 R%b>>" % (len(bodies) + 2, page_keys),
            b"<</Length %d>>stream\n%b\nendstream" % (len(stream), stream),
        ]
    data, index = bytearray(b"%PDF-1.7\n"), [b"0000000000 65535 f \n"]
    for number, body in enumerate(bodies, 1):
        index.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    end = b"xref\n0 %d\n%btrailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(data) + end % (len(index), b"".join(index), len(index), len(data))


def drawn(x: int, y: int, text: str) -> bytes:
    return b"BT /F 10 Tf %d %d Td <%b> Tj ET" % (x, y, text.encode("cp1252").hex().encode())


def saved(thing: Any, *arguments: Any, **options: Any) -> bytes:
    file = io.BytesIO()
    thing.save(file, *arguments, **options)
    return file.getvalue()


def picture(size: tuple[int, int] = (400, 300), format: str = "PNG", **options: Any) -> bytes:
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((20, 20), "Total 740", "black")
    return saved(image, format, **options)


def scan(pages: int) -> bytes:
    image = Image.open(io.BytesIO(picture((200, 280))))
    return saved(image, "PDF", save_all=True, append_images=[image] * (pages - 1))


def word(*paragraphs: str) -> bytes:
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def workbook(**sheets: Iterable[Iterable[object]]) -> bytes:
    """A cell is a value, or a value and its number format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd.mm.yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write(y, x, cell[0], book.add_format({"num_format": cell[1]}))
                    else:
                        sheet.write(y, x, cell)
    return file.getvalue()
