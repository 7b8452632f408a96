import json
import textwrap
from datetime import UTC, datetime
from email.message import EmailMessage

import docx
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import documents
from tests.harness.documents import workbook
from vagus.errors import VagusError
from vagus.memory.importing import formats
from vagus.memory.importing.passages import PASSAGE_BYTES, markdown_passages
from vagus.memory.importing.times import read_time

NOTES = "# House\n\n## Boiler\n\nReset it twice.\n```\n# no heading\n```\n\n花园\n---\n周日浇水。\n"


def pdf(*pages):
    return documents.pdf(*([(10, 100, text)] if text else [] for text in pages))


def word(heading, text):
    document = docx.Document()
    document.add_heading(heading)
    document.add_table(1, 1).cell(0, 0).text = text
    return documents.saved(document)


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path, found = tmp_path / name, formats.Found()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        found.look_at(path)
        return formats.read(path, found.files[path])

    return read


def places(reading):
    return {entry.source.partition(", ")[2]: entry.text for entry in reading.entries}


def test_markdown_is_placed_by_heading_and_line_however_it_was_saved(read):
    clean = read("notes.MD", NOTES)
    assert list(places(clean)) == ["House > Boiler, lines 1-8", "House > 花园, lines 10-12"]
    assert read("notes.MD", "\ufeff" + NOTES.replace("\n", "\r\n")) == clean


def test_each_format_names_the_place(read):
    assert places(read("a.txt", "\nOne\nTwo\n")) == {"lines 2-3": "One\nTwo"}
    assert places(read("a.pdf", pdf("One", "", "Three"))) == {"page 1": "One", "page 3": "Three"}
    assert "四月" in places(read("a.docx", word("Rent", "四月")))["Rent, part 1"]
    page = '<meta charset="gbk"><script>track()</script><h2>Menu</h2><p>饺子 &amp; <b>tea</b>'
    assert places(read("a.html", page.encode("gbk"))) == {"Menu, part 1": "## Menu\n\n饺子 & tea"}


def test_slides_and_mail_with_its_attachment_are_placed(read):
    slides = pptx.Presentation()
    for title in ("Plan", "Budget"):
        slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = title
    mail = EmailMessage()
    mail["Subject"] = "Lease"
    mail.set_content('<p>See <a href="https://example.org/t?id=1">the terms</a>.', "html")
    mail.add_attachment(pdf("Rent 740"), "application", "pdf", filename="lease.pdf")

    assert places(read("a.pptx", documents.saved(slides))) == {
        "slide 1": "# Plan",
        "slide 2": "# Budget",
    }
    body, attached = places(read("a.eml", mail.as_bytes())).items()
    assert "Subject: Lease" in body[1] and body[1].endswith("See the terms.")
    assert attached == ("attachment lease.pdf, page 1, part 1", "Rent 740")


@pytest.mark.parametrize(
    ("name", "text", "encoding", "found"),
    [
        ("a.txt", "Frau Müller zahlt die Miete.", "utf-16", "Müller"),
        ("a.csv", "Name;Betrag\r\nMüller;12,50\r\n", "cp1252", "Name: Müller | Betrag: 12,50"),
        ("a.md", "这个月的房租是七百四十元，已经交给房东了。", "gbk", "房租"),
        ("log.txt", '{"text": "Grüße von Müller"}', "utf-16", "Grüße von Müller"),
    ],
)
def test_text_in_any_usual_encoding(read, name, text, encoding, found):
    [entry] = read(name, text.encode(encoding)).entries
    assert found in entry.text and "{" not in entry.text


def test_every_row_keeps_the_names_of_its_columns(read):
    plants = "".join(f"Fern {n},every {n} days,\n" for n in range(200))
    reading = read("plants.csv", f"My plants,,\n\nplant,water,note\n{plants}")
    lines = [line for entry in reading.entries for line in entry.text.split("\n")]
    assert len(reading.entries) > 5 and lines[:2] == ["My plants", "plant | water | note"]
    assert lines[2:] == [f"plant: Fern {n} | water: every {n} days" for n in range(200)]

    costs = [["Item", 2024], ["Rent", 740], [], ["Total", 740], [], ["Who", "Share"], ["Bo", 0.5]]
    sheets = places(read("costs.xlsx", workbook(Costs=costs, Bare=[["Gas", 31], ["Water", 12]])))
    assert sheets == {
        "sheet Costs, part 1": "Item | 2024\nItem: Rent | 2024: 740\nItem: Total | 2024: 740\n"
        "Who | Share\nWho: Bo | Share: 0.5",
        "sheet Bare, part 1": "Gas | 31\nWater | 12",
    }


@pytest.mark.parametrize(
    ("table", "last"),
    [
        ("Konto;Giro\nInhaber;Ana\n\nTag;Text;Betrag\nMo;Brot;-2,50", "Tag: Mo | Text: Brot"),
        ("Owner,Ana\n\nItem,Cost\nRent,740", "Item: Rent | Cost: 740"),
        (",Mon,Tue\nAna,early,late", "Ana | Mon: early | Tue: late"),
        ("Item,2024-01-01\nRent,740", "Item: Rent | 2024-01-01: 740"),
        ("2024-05-08,Rent,paid\n2024-05-09,Gas,open", "2024-05-09 | Gas | open"),
        ("Rent,740.50 EUR\nGas,31 EUR", "Gas | 31 EUR"),
    ],
)
def test_values_are_not_taken_for_the_names_of_columns(read, table, last):
    [entry] = read("a.csv", table).entries
    assert entry.text.split("\n")[-1].startswith(last)


@pytest.mark.parametrize("width", [10**6, 76])
def test_a_picture_embedded_in_a_note_makes_no_passages(read, width):
    picture = "\n".join(textwrap.wrap("iVBORw0KGgo/+A" * 11_000, width))
    note = f"The meter is in the cellar.\n\n![meter](data:image/png;base64,{picture})\nRead it."
    entries = read("note.md", note).entries
    assert len(entries) <= 2 and sum(len(entry.text.split()) for entry in entries) < 15
    assert "in the cellar" in entries[0].text and entries[-1].text.endswith("Read it.")


@pytest.mark.parametrize(
    ("times", "days"),
    [
        (["08.05.2024", "23.05.2024 10:00"], ["05-08", "05-23"]),
        (["08.05.2024"], ["05-08"]),
        (["08/05/24, 9:15", "2024/03/04", "23/05/24"], ["05-08", "03-04", "05-23"]),
        (["08/05/2024", "05/23/2024", "3 May 2024"], ["08-05", "05-23", "05-03"]),
        (["08/05/2024", "05/23/2024", "23/05/2024"], ["05-23", "05-23"]),
    ],
)
def test_the_whole_log_decides_whether_the_day_comes_first(read, times, days):
    reading = read("a.jsonl", "\n".join(json.dumps({"text": "Hi", "time": t}) for t in times))
    assert [f"{entry.time:%m-%d}" for entry in reading.entries] == days
    assert len(reading.problems) == len(times) - len(days)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("scan.pdf", lambda: documents.scan(1), "may be a scan"),
        ("cut.pdf", lambda: pdf("One")[:200], "cannot be read as a PDF"),
        ("cut.docx", lambda: word("A", "B")[:60], "cannot be read as a Word"),
        ("error.pdf", lambda: "Please sign in.", "^It is plain text"),
        ("program.txt", lambda: bytes(range(256)) * 9, "^It is not text"),
        ("array.jsonl", lambda: '[{"text": "a"}]', "one object a line"),
    ],
)
def test_a_file_that_cannot_be_read_gives_its_reason(read, name, content, reason):
    with pytest.raises(VagusError, match=reason):
        read(name, content())


def test_a_log_keeps_its_good_lines_and_names_the_bad(read):
    lines = [
        {"ID": 7, "Speaker": "Ana", "text": "a\u2028b \ud83d", "time": 1715176560, "likes": 3},
        {"id": "8", "text": ""},
        {"id": "9", "text": "x", "time": "01/02/2024"},
        {"id": 7, "text": "other words"},
        ["no object"],
        {"id": "10", "text": ["parts"]},
        {"text": "Only text", "time": None},
    ]
    reading = read("chat.json", "\ufeff" + "\r\n".join([*map(json.dumps, lines), "", '{"cut']))
    assert [(e.id[:5], e.text) for e in reading.entries] == [
        ("7", "a\u2028b ?"),
        ("turn-", "Only text"),
    ]
    reasons = {2: "no text", 3: "two ways", 4: "Line 1", 5: "object", 6: "string", 9: "not JSON"}
    for problem, (line, reason) in zip(reading.problems, reasons.items(), strict=True):
        assert problem.startswith(f"line {line}: ") and reason in problem


@pytest.mark.parametrize(
    "written",
    [
        "2024-05-08T15:56:00+02:00",
        1715176560000,
        "1:56 pm on 8 May, 2024",
        "2024/5/8 13:56",
        "Wed, 08 May 2024 21:56:00 +0800",
        "Wed May 08 2024 09:56:00 GMT-0400",
        "8 May 2024 13:56 CST",
        "2024年5月8日 13:56",
    ],
)
def test_times_as_logs_write_them(written):
    assert read_time(written) == datetime(2024, 5, 8, 13, 56, tzinfo=UTC)


@given(
    st.lists(st.sampled_from(["word ", "x" * 700, "茶" * 400, "。", "\n", "\n\n", "# T\n", " "]))
)
def test_passages_are_small_and_lose_nothing(parts):
    passages = markdown_passages(text := "".join(parts), numbered=True)
    assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())
    assert all(0 < len(p.text) <= PASSAGE_BYTES for p in passages)
