import io
from pathlib import Path

import pytest
from PIL import Image

from tests.harness.documents import drawn, pdf, scan
from vagus import VagusError
from vagus.documents import read_document


def test_each_page_is_marked_whatever_the_file_is_called():
    data = pdf([(72, 700, "Müller pays 740 €.")], [], [(72, 700, "Signed")])

    document = read_document(data, "download.php", "text/html")

    assert document.text == "[page 1]\nMüller pays 740 €.\n\n[page 2]\n\n[page 3]\nSigned"
    assert document.pictures == document.scans == ()


@pytest.mark.parametrize("turn", [b"1 0 0 1 0 0", b"0 1 -1 0 800 0", b"0 -1 1 0 -300 800"])
def test_an_amount_stays_under_its_heading_in_whatever_order_it_is_drawn(turn):
    rows = [("Item", "Debit", "Credit"), ("Rent", "740.00", ""), ("Pay", "", "2,000.00")]
    cells = [drawn(72 + 150 * x, 700 - 14 * y, rows[y][x]) for x in (2, 0, 1) for y in range(3)]

    head, rent, pay = read_document(pdf(b"\n".join([turn + b" cm", *cells]))).text.split("\n")[1:]

    assert rent.index("740.00") == head.index("Debit")
    assert pay.index("2,000.00") == head.index("Credit")


def test_prose_is_read_column_by_column_and_long_cells_row_by_row():
    def line(x, y, words):
        return 50 + 260 * x, 700 - 12 * y, f"{'AB'[x]}{y} " + "some words " * words

    prose = [line(x, y, 4) for x in range(2) for y in range(8)]
    table = [line(x, y, 2 + y % 3) for y in range(8) for x in range(2)]

    pages = read_document(pdf(prose, table)).parts

    columns, rows = ([word for word in page.text.split() if word.isupper()] for page in pages)
    assert columns == [text[:2] for _, _, text in prose]
    assert rows == [text[:2] for _, _, text in table]


def test_a_forms_values_and_notes_are_read():
    field = b"<</Type/Annot/Subtype/Widget/FT/Tx/T(tenant)/V(M\xfcller)/Rect[150 690 300 710]>>"
    note = b"<</Type/Annot/Subtype/Text/Contents(Too high?)/Rect[0 0 9 9]>>"
    data = pdf(
        [(72, 700, "Name:")],
        catalog=b"/AcroForm<</Fields[4 0 R]>>",
        page_keys=b"/Annots[4 0 R 5 0 R]",
        objects=[field, note],
    )

    assert read_document(data).parts[0].text == "Name:\n[field] tenant: Müller\n[note] Too high?"


def test_scanned_pages_come_as_pictures_a_few_at_a_time():
    first = read_document(scan(3), pictures=2)
    rest = read_document(scan(3), pictures=2, from_page=first.next_page)

    assert first.scans == (1, 2, 3) and rest.next_page is None
    assert [each.place for each in first.pictures + rest.pictures] == ["page 1", "page 2", "page 3"]
    assert 1_200 < Image.open(io.BytesIO(first.pictures[0].jpeg)).height <= 1_568
    assert read_document(scan(3), pictures=0).pictures == ()
    assert len(read_document(pdf([(72, 700, "A chart")]), every_page=True).pictures) == 1


def test_a_file_with_only_an_owners_password_opens():
    # Made with ReportLab, encrypted, and with copying forbidden.
    assert "Rent 740" in read_document(Path(__file__).with_name("no-copying.pdf")).text


def test_a_bad_pdf_is_refused_with_the_cause():
    good = pdf([(72, 700, "Rent")])
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%b)/U(%b)>>/ID[(a)(a)]" % (
        b"o" * 32,
        b"u" * 32,
    )
    causes = {
        good[:60]: "damaged or cut short",
        good.replace(b"/Root", lock + b"/Root"): "locked with a password",
        b"<!doctype html><p>Please sign in": "is a web page",
        b"": "is empty",
    }
    for data, cause in causes.items():
        with pytest.raises(VagusError, match=f"lease.pdf .*{cause}"):
            read_document(data, "lease.pdf")
