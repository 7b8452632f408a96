"""read_files: by lines, through the document reader, and many files in one result."""

import re
import sys
from email.message import EmailMessage

import pytest
from PIL import Image

from bodies.desktop import contents
from tests.harness import documents
from tests.harness.documents import picture, word, workbook
from tests.harness.servers import shared_cache
from vagus.configuration.secrets import Redactor
from vagus.core.weight import weight
from vagus.sdk.transfers import Transfers
from vagus.settings import Settings

CODE = "".join(f"    line {number}\r\n" for number in range(1, 901))
KEY = "sk_live_" + "a1B2c3D4e5F6g7H8i9J0k1L2"


@pytest.fixture(autouse=True)
def uploads(monkeypatch):
    """The brain of these tests is only a socket."""

    async def upload(*_):
        return "art_" + "0" * 16

    monkeypatch.setattr(Transfers, "upload", upload)


def pdf(*pages):
    """A page that is None is a scan."""
    scan = b"595 0 0 842 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \x80 EI"
    return documents.pdf(*([(50, 700, text)] if text else scan for text in pages))


def as_a_model(desktop, room=4_000, pictures=25):
    desktop.told |= {"room": room, "picture_room": pictures}


def stream(monkeypatch):
    monkeypatch.setattr(contents, "DECODED_WHOLE_BYTES", 1_000)
    monkeypatch.setattr(contents, "STRETCH_CHARACTERS", 700)


async def pages_of(desktop, path):
    more = {}
    while True:
        text = await desktop.done("read_files", paths=path, **more)
        assert weight(text) <= desktop.told["room"]
        yield text
        if not (way := re.search(r"Go on with (.*)\.\]$", text)):
            return
        more = dict(re.findall(r'(\w+)="?(\w+)', way[1]))


@pytest.mark.parametrize("is_huge", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_a_range_has_numbers_and_the_total(desktop, monkeypatch, is_huge, encoding):
    if is_huge:
        stream(monkeypatch)
    desktop.put({"a.py": CODE.encode(encoding)})
    for first, last, asked in [
        (611, 612, {"start_line": 611, "end_line": 612}),
        (1, 2, {"start_line": 0, "end_line": 2}),
        (899, 900, {"start_line": -2}),
        (900, 900, {"start_line": 900, "end_line": 5_000}),
    ]:
        assert (await desktop.done("read_files", paths="a.py", **asked)).split("\n") == [
            f"== a.py (lines {first} to {last} of 900) ==",
            *(f"{number}\t    line {number}" for number in range(first, last + 1)),
        ]
    assert "only 900 lines" in await desktop.failed("read_files", paths="a.py", start_line=901)
    assert "before" in await desktop.failed("read_files", paths="a.py", start_line=9, end_line=8)


@pytest.mark.parametrize("is_huge", [False, True])
async def test_a_model_pages_by_lines_and_misses_none(desktop, monkeypatch, is_huge):
    desktop.put({"a.py": CODE})
    whole = await desktop.done("read_files", paths="a.py")
    assert whole == "== a.py (900 lines, 1,800 words) ==\n" + CODE.replace("\r", "")
    if is_huge:
        stream(monkeypatch)
    as_a_model(desktop)
    seen = "\n".join([page async for page in pages_of(desktop, "a.py")])
    assert re.findall(r"(?m)^(\d+)\t    line \1$", seen) == [str(n) for n in range(1, 901)]


async def test_a_very_long_line_is_read_in_columns_and_hides_no_other(desktop):
    long = ",".join(f'"é{number}"' for number in range(3_000))
    desktop.put({"one.json": long, "mid.txt": f"a\n{long}\nb"})
    as_a_model(desktop, room=12_000)
    parts = [
        re.search(r"(?m)^1\t(?:… )?(.*?)(?: … \[.*)?$", page)[1]
        async for page in pages_of(desktop, "one.json")
    ]
    assert len(parts) > 2 and "".join(parts) == long
    text = await desktop.done("read_files", paths="mid.txt")
    assert re.search(r" … \[the line goes on at column=\d+\]\n3\tb$", text)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("lease.pdf", lambda: pdf("The rent is 740 a month."), "740"),
        ("lease.docx", lambda: word("The rent is 740 a month."), "740"),
        ("costs.xlsx", lambda: workbook(Costs=[["rent", 740]]), "740"),
        ("a.eml", lambda: "Subject: =?utf-8?q?M=C3=BCller?=\nFrom: a@example.com\n\nHi", "Müller"),
        ("utf16.txt", lambda: "Herr Müller zahlt 740.".encode("utf-16"), "Müller"),
        ("cp1252.csv", lambda: "name;rent\r\nMüller;740 €\r\n".encode("cp1252"), "Müller;740 €"),
        ("gbk.txt", lambda: "这个月的房租是七百四十元，请按时交。".encode("gbk"), "房租"),
    ],
)
async def test_documents_and_usual_encodings_are_read_and_searched(desktop, name, data, expected):
    desktop.put({name: data()})
    assert expected in await desktop.done("read_files", paths=name)
    assert (await desktop.done("search_files", text=expected)).startswith("1 line")


async def test_a_changed_document_is_read_again(desktop):
    for rent in ("740", "750"):
        desktop.put({"a.pdf": pdf(f"The rent is {rent} a month.")})
        assert rent in await desktop.done("read_files", paths="a.pdf")


async def test_html_is_source_unless_it_is_a_long_saved_page(desktop):
    page = "<html><body><p>Rent <b>740</b> for M&uuml;ller</p></body></html>"
    desktop.put({"a.html": page, "saved.html": f"<script>{'x = 1;' * 2_000}</script>{page}"})
    as_a_model(desktop)
    assert page in await desktop.done("read_files", paths="a.html")
    assert "Müller" in await desktop.done("read_files", paths="a.html", view="text")
    saved = await desktop.done("read_files", paths="saved.html")
    assert "Müller" in saved and "x = 1" not in saved and 'view="source"' in saved
    assert "x = 1" in await desktop.done("read_files", paths="saved.html", view="source")
    found = await desktop.done("search_files", text="müller", path="a.html")
    assert re.search(r'a.html:\d+ \(view="text"\): Rent', found)


async def test_pages_are_chosen_and_scans_are_shown(desktop):
    desktop.put({"a.pdf": pdf("The first page of it.", None, None, None, "The last page of it.")})
    as_a_model(desktop, pictures=2)
    result = await desktop.call("read_files", paths="a.pdf")
    assert [each.name for each in result.pictures] == ["a.pdf, page 2", "a.pdf, page 3"]
    assert 'Go on with pages="4-4"' in result.text
    result = await desktop.call("read_files", paths="a.pdf", pages="4-")
    assert [each.name for each in result.pictures] == ["a.pdf, page 4"]
    assert "last page" in result.text and "first page" not in result.text
    result = await desktop.call("read_files", paths="a.pdf", pages=1, view="pictures")
    assert [each.name for each in result.pictures] == ["a.pdf, page 1"]
    assert "pages 1 to 5" in await desktop.failed("read_files", paths="a.pdf", pages="6")
    as_a_model(desktop, pictures=0)
    result = await desktop.call("read_files", paths="a.pdf")
    assert "cannot see" in result.text and not result.pictures


async def test_a_faxs_pages_and_a_mails_photos_are_shown_in_turn(desktop):
    mail, page = EmailMessage(), Image.new("L", (40, 60))
    mail["Subject"] = "Receipts"
    for name in "abc":
        mail.add_attachment(picture(), "image", "png", filename=f"{name}.png")
    fax = documents.saved(page, "TIFF", save_all=True, append_images=[page] * 2)
    desktop.put({"a.eml": mail.as_bytes(), "fax.tif": fax})
    as_a_model(desktop, pictures=2)
    for name, last in [("a.eml", "a.eml, attachment c.png"), ("fax.tif", "fax.tif, page 3")]:
        first = await desktop.call("read_files", paths=name)
        assert len(first.pictures) == 2 and 'Go on with pages="3-"' in first.text
        rest = await desktop.call("read_files", paths=name, pages="3-")
        assert [each.name for each in rest.pictures] == [last] and "Go on" not in rest.text


async def test_forty_receipts_a_damaged_one_and_a_long_text_take_two_calls(desktop):
    desktop.put({f"r/{n:02}.pdf": pdf(f"Receipt with the total {n}.50") for n in range(20)})
    desktop.put({f"r/{n}.jpg": picture((40, 60), "JPEG") for n in range(20, 40)})
    desktop.put({"r/0.log": CODE * 20, "r/05x.pdf": b"%PDF-1.4 torn", "r/old/a.txt": ""})
    as_a_model(desktop, room=20_000, pictures=15)
    first = await desktop.call("read_files", paths="r/*")
    assert weight(first.text) <= 20_000
    assert all(f"total {n}.50" in first.text for n in range(20))
    assert all(n in first.text for n in ("r/05x.pdf", "r/old/", "1\t    line 1", "start_line="))
    rest = re.search(r"in another call: (.*)\.\n", first.text)[1]
    second = await desktop.call("read_files", paths=rest)
    labels = [each.name for each in (*first.pictures, *second.pictures)]
    assert labels == [f"r/{n}.jpg" for n in range(20, 40)]


async def test_files_come_whole_or_are_named(desktop):
    desktop.put({f"{letter}.txt": f"{letter} " * 700 for letter in "abcdef"} | {"z.txt": "late"})
    as_a_model(desktop)
    text = await desktop.done("read_files", paths="*")
    assert re.findall(r"== (\S+) \(1 line", text) == ["a.txt", "b.txt", "z.txt"]
    assert "4 of 7 files are not in it. Read these in another call: c.txt, d.txt, e.txt, f" in text


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such a name")
async def test_a_name_that_is_not_utf8_stops_nothing(desktop):
    desktop.put({"a\udcfc.txt": "rent", "b\udcfc.pdf": pdf("The rent is 740 a month.")})
    as_a_model(desktop)
    assert "740" in await desktop.done("read_files", paths="*")
    assert (await desktop.done("search_files", text="rent")).startswith("2 lines")
    assert (await desktop.done("list_files")).startswith("2 files")


async def test_no_part_of_a_file_gives_a_secret_away(desktop):
    body = "".join(f"  {'Ab1' * 20}{letter}\n" for letter in "wxyz")
    pem = f"  -----BEGIN PRIVATE KEY-----\n{body}  -----END PRIVATE KEY-----\n"
    line = f"{'x' * 4_985}={KEY}{' y' * 200}needle{' y' * 140} password={KEY[8:]} z"
    desktop.put({"tls.yml": f"key: |\n{pem}port: 1\nkey = {KEY}\n{line}\nend"})
    as_a_model(desktop, room=20_000)
    mask = Redactor(Settings(home=desktop.home, cache=shared_cache())).mask_keys
    for tool, arguments in [
        *(("read_files", {"start_line": first}) for first in (1, 4)),
        *(("read_files", {"start_line": 10, "column": at}) for at in (4_995, 5_000, 5_697)),
        ("search_files", {"text": "port", "context": 4}),
        *(("search_files", {"text": text}) for text in ("Ab1", "needle", "k1L2", " z")),
        ("search_files", {"text": r"(?<=L2( y){45}) ", "regex": True}),
    ]:
        path = {"paths" if tool == "read_files" else "path": "tls.yml"}
        seen = mask(await desktop.done(tool, **path, **arguments)).partition("\n")[2]
        assert not re.search("Ab1|a1B2|e5F6|k1L2", seen), arguments
    seen = mask(await desktop.done("read_files", paths="tls.yml", start_line=9, end_line=9))
    assert re.search(r"9\tkey = \[secret:\w+\]$", seen)


async def test_a_key_in_a_document_is_still_known_for_one(desktop):
    desktop.put({"a.docx": word(KEY), "b.xlsx": workbook(A=[[KEY]]), "c.html": f"<p>{KEY}</p>"})
    mask = Redactor(Settings(home=desktop.home, cache=shared_cache())).mask_keys
    assert mask(await desktop.done("read_files", paths="*", view="text")).count("[secret:") == 3


async def test_a_private_key_in_another_encoding_asks_too(desktop):
    key = f"-----BEGIN PRIVATE KEY-----\n{'Ab1' * 20}\n-----END PRIVATE KEY-----\n"
    desktop.put({"kept": key.encode("utf-16")})
    assert (await desktop.asks("read_files", paths="kept")).secret
    assert "credentials: kept" in await desktop.done("search_files", text="begin")


async def test_a_log_that_ends_within_a_character_is_read(desktop):
    desktop.put({"a.log": ("房租已付\n" * 1_000).encode()[:-2]})
    assert (await desktop.done("read_files", paths="a.log", start_line=-1)).endswith("\t房租已")
