"""Small documents and pictures for the file tools to read."""

import io

from PIL import Image


def pdf(*pages):
    """A page that is None is a scan."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"",
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    image = b"/Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8"
    objects.append(b"<<%b/Length 4>>stream\n\0\xff\xff\0\nendstream" % image)
    kids = []
    for text in pages:
        drawn = b"300 0 0 300 0 0 cm /I Do"
        if text is not None:
            drawn = b"BT /F 12 Tf 20 250 Td (%b) Tj ET" % text.encode()
        objects.append(b"<</Length %d>>stream\n%b\nendstream" % (len(drawn), drawn))
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents %d 0 R" % len(objects)
            + b"/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>>>"
        )
        kids.append(b"%d 0 R" % len(objects))
    objects[1] = b"<</Type/Pages/Kids[%b]/Count %d>>" % (b" ".join(kids), len(kids))
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def photo():
    Image.new("RGB", (40, 60), "white").save(data := io.BytesIO(), "JPEG")
    return data.getvalue()


def word(text):
    import docx

    document = docx.Document()
    document.add_paragraph(text)
    document.save(data := io.BytesIO())
    return data.getvalue()


def workbook(sheet, *rows):
    import xlsxwriter

    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        cells = book.add_worksheet(sheet)
        for number, row in enumerate(rows):
            cells.write_row(number, 0, row)
    return data.getvalue()
