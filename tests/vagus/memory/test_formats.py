import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from vagus.errors import VagusError
from vagus.memory.importing import formats
from vagus.memory.importing.passages import PASSAGE_BYTES, markdown_passages
from vagus.memory.importing.times import read_time

NOTES = "# House\n\n## Boiler\n\nReset it twice.\n```\n# no heading\n```\n\n花园\n---\n周日浇水。\n"


def pdf(*pages, password=None):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    resources = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
    for name in ("/F", "/Font"):
        resources = DictionaryObject({NameObject(name): resources})
    for text in pages:
        page, content = writer.add_blank_page(200, 200), ContentStream(None, writer)
        content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = resources
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(written := io.BytesIO())
    return written.getvalue()


def word(heading, text):
    body = (
        f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{heading}</w:t></w:r></w:p>'
        f"<w:tbl><w:tr><w:tc><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    schema = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
        document = f'<w:document xmlns:w="{schema}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return written.getvalue()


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
    for content in (pdf("One", "", "Three"), pdf("One", "", "Three", password="")):
        assert places(read("a.pdf", content)) == {"page 1": "One", "page 3": "Three"}
    assert "四月" in places(read("a.docx", word("Rent", "四月")))["Rent, part 1"]
    page = '<meta charset="gbk"><script>track()</script><h2>Menu</h2><p>饺子 &amp; <b>tea</b>'
    assert places(read("a.html", page.encode("gbk"))) == {"Menu, part 1": "## Menu\n\n饺子 & tea"}


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("locked.pdf", lambda: pdf("Secret", password="x"), "locked with a password"),
        ("scan.pdf", lambda: pdf(""), "may be a scan"),
        ("cut.pdf", lambda: pdf("One")[:200], "cannot be read as PDF"),
        ("cut.docx", lambda: word("A", "B")[:60], "cannot be read as Word"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0", "old format"),
        ("wide.txt", lambda: "wide".encode("utf-16"), "Save it as UTF-8"),
        ("deep.html", lambda: "<div>" * 3_000, "nested too deeply"),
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
