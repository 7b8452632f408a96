import io
import zipfile

import docx
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.harness.documents import picture, saved, word
from vagus import VagusError
from vagus.documents import read_document


def open_document(kind, body):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{space}:{name}:1.0"' for name in ("office", "text", "table"))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:{kind}>{body}"
            f"</office:{kind}></office:body></office:document-content>",
        )
    return file.getvalue()


def test_word_gives_headings_numbers_tables_and_margins():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Flat 4"
    document.add_heading("Lease", 1)
    clause = document.add_paragraph("The [net] re", "List Number")
    clause.add_run("nt is ").bold = True
    clause.add_run("700").font.strike = True
    document.add_paragraph("No pets", "List Number")
    document.add_comment(clause.runs, "Too low")
    row = document.add_table(1, 3).rows[0].cells
    row[0].text, row[2].text = "Rent", "740"

    assert read_document(saved(document)).text == (
        "# Lease\n\n1. The [net] rent is ~~700~~\n2. No pets\n\n| Rent |  | 740 |\n\n"
        "[comments]\nToo low\n\n[header]\nFlat 4"
    )


def test_a_scan_pasted_into_word_is_shown_and_a_logo_is_not():
    document = docx.Document()
    document.add_picture(io.BytesIO(picture()))
    assert len(read_document(saved(document)).pictures) == 1

    document.add_paragraph("The rent is 740 euros. " * 5)
    assert read_document(saved(document)).pictures == ()


def test_rich_text_and_open_documents_are_read():
    cell = '<table:table-cell office:value-type="float" office:value="740"/>'
    table = f'<table:table table:name="A"><table:table-row>{cell}</table:table-row></table:table>'
    files = {
        rb"{\rtf1\ansi\ansicpg1252 M\'fcller pays {\b 740}\par}": "Müller pays 740",
        open_document("text", "<text:p>Rent: 740</text:p>"): "Rent: 740",
        open_document("spreadsheet", table): "[sheet A]\n| 740 |",
    }

    assert [read_document(data).text for data in files] == list(files.values())


def test_slides_give_groups_tables_charts_and_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Costs"
    slide.shapes.add_table(1, 2, 0, 200, 90, 90).table.cell(0, 1).text = "740"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 100, 90, 90).text = "Grouped"
    chart = CategoryChartData()
    chart.categories = ["May"]
    chart.add_series("Gas", [60])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 300, 90, 90, chart)
    slide.notes_slide.notes_text_frame.text = "Smile"

    assert read_document(saved(deck)).text == (
        "[slide 1]\n# Costs\n\nGrouped\n\n|  | 740 |\n\n[chart]\n|  | May |\n| Gas | 60 |\n\n"
        "Notes: Smile"
    )


def test_a_damaged_file_and_a_zip_bomb_are_refused():
    with pytest.raises(VagusError, match=r"a\.docx cannot be read as a Word document"):
        read_document(word("Rent")[:500], "a.docx")

    file = io.BytesIO(word("Rent"))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("word/more.xml", "")
        archive.getinfo("word/more.xml").file_size = 10**9
    with pytest.raises(VagusError, match="unpacks to over 500 MB"):
        read_document(file.getvalue(), "a.docx")


def test_a_tracked_deletion_in_rich_text_is_not_run_into_its_replacement():
    data = rb"{\rtf1 Rent {\deleted\revauthdel1 740}{\revised 760}}"

    assert read_document(data).text == "Rent ~~740~~760"
