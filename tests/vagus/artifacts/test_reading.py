import io
from email.message import EmailMessage

import docx
import pytest
from PIL import Image

from tests.activities.test_images import artifacts
from tests.harness.documents import picture, saved, scan
from vagus.artifacts import reading
from vagus.artifacts.reading import Reader
from vagus.core.artifacts import RESULT_TYPE
from vagus.core.scope import Scope
from vagus.errors import VagusError

__all__ = ["artifacts"]

SCOPE = Scope(id="job", family="job")


async def opened(artifacts, name, data, media_type=None):
    kept = await artifacts.save(data, name=name, source="owner", media_type=media_type)
    return await Reader.open(artifacts, kept)


def mail_with_scans():
    mail = EmailMessage()
    mail.set_content("See these.")
    mail.add_attachment(scan(2), "application", "pdf", filename="bill.pdf")
    mail.add_attachment(picture(), "image", "png", filename="door.png")
    return mail.as_bytes()


def pasted_scans():
    document = docx.Document()
    for width in (300, 400, 500):
        document.add_picture(io.BytesIO(picture((width, 300))))
    return saved(document)


def fax():
    page = Image.new("1", (300, 400), 1)
    return saved(page, "TIFF", save_all=True, append_images=[page, page])


@pytest.mark.parametrize(
    ("name", "content"), [("a.eml", mail_with_scans), ("a.docx", pasted_scans), ("a.tif", fax)]
)
async def test_pictures_within_a_file_are_shown_and_the_rest_can_be_asked_for(
    artifacts, name, content
):
    reader = await opened(artifacts, name, content())

    first, rest = await reader.page(SCOPE, 0, 9_000, 2), await reader.look(SCOPE, 3, 2)

    assert (len(first.pictures), len(rest.pictures)) == (2, 1) and "page=3" in first.text
    assert len({label for _, label in (*first.pictures, *rest.pictures)}) == 3
    assert "You cannot see" in (await reader.page(SCOPE, 0, 9_000, None)).text
    with pytest.raises(VagusError, match="nothing to look at from page 4"):
        await reader.look(SCOPE, 4, 2)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "gbk"])
async def test_a_long_text_is_streamed_in_its_encoding(artifacts, monkeypatch, encoding):
    monkeypatch.setattr(reading, "WHOLE_TEXT_BYTES", 8_008)
    text = "".join(f"第{number}个月的房租已经交给房东了。\n" for number in range(1_000))
    reader = await opened(artifacts, "rent.log", text.encode(encoding))

    page, _, note = (await reader.page(SCOPE, 5_000, 2_000, None)).text.rpartition("\n")

    assert page and text.startswith(page, 5_000) and f"of {len(text)}." in note
    assert (await reader.search("第999", 0, 2_000)).startswith(f"At {text.index('第999')}: ")


async def test_a_long_result_keeps_its_offsets_whatever_it_looks_like(artifacts):
    reader = await opened(artifacts, "result.txt", b"%PDF-1.7 is how it starts", RESULT_TYPE)
    assert (await reader.page(SCOPE, 9, 2_000, None)).text.startswith("is how it starts\n")
    empty = await opened(artifacts, "empty.txt", b"")
    assert (await empty.page(SCOPE, 0, 2_000, None)).text == "[It has no text.]"


async def test_a_guessed_encoding_is_named_on_a_page_and_in_a_search(artifacts, monkeypatch):
    data = b"Transfer;100\n" * 100 + "Bäckerei Müller;740 €".encode("cp1252")
    whole = await opened(artifacts, "bank.csv", data)
    monkeypatch.setattr(reading, "WHOLE_TEXT_BYTES", 1_000)
    streamed = await opened(artifacts, "long.csv", data + b"\n")

    for reader, note in ((whole, "read as cp1252"), (streamed, "utf-8, going by its start")):
        assert note in (await reader.page(SCOPE, 0, 2_000, None)).text
        assert note in await reader.search("Müller", 0, 2_000)
