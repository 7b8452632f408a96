import asyncio
import io
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from PIL import Image

from tests.harness.documents import pdf, picture, saved
from vagus import VagusError
from vagus.documents import kind_of, read_document, read_document_async
from vagus.documents import pool as pools


def endless():
    """Forms that each draw the next ten times: a small file that never ends."""
    form = (
        b"<</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>/Length 60>>"
        b"stream\n%b\nendstream"
    )
    forms = [form % (number + 1, b"/X Do " * 10) for number in range(4, 20)]
    data = pdf(b"/X Do", objects=[*forms, b"null"])
    return data.replace(b"/Font<</F 3 0 R>>", b"/XObject<</X 4 0 R>>")


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def children(monkeypatch):
    """The processes that a pool of its own has started."""
    started = []

    class Counted(pools.Child):
        def __init__(self):
            super().__init__()
            started.append(psutil.Process(self.process.pid))

    monkeypatch.setattr(pools, "Child", Counted)
    monkeypatch.setattr(pools, "pool", pools.Pool(2))
    yield started
    pools.pool.close()


def test_many_files_from_many_threads_share_two_children_which_then_leave(children, monkeypatch):
    def read(number):
        return read_document(pdf([(72, 700, str(number))])).parts[0].text

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(read, range(40))) == list(map(str, range(40)))
    assert len(children) <= 2

    pools.pool.close()
    monkeypatch.setattr(pools, "IDLE_SECONDS", 0.05)
    read(0)
    soon(lambda: all(map(is_gone, children)))


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_SECONDS", 0.5, "takes over 0.5 seconds"), ("MAX_MEMORY_BYTES", 2**27, "memory|large")],
)
def test_an_endless_file_is_stopped_and_the_next_is_read(children, limit, value, cause):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(VagusError, match=cause):
        patch.setattr(pools, limit, value)
        read_document(endless(), "a.pdf")

    assert is_gone(children[0])
    assert "Rent" in read_document(pdf([(72, 700, "Rent")])).text


async def test_cancelling_ends_the_child(children):
    reading = asyncio.create_task(read_document_async(endless()))
    await asyncio.to_thread(soon, lambda: children)

    reading.cancel()

    await asyncio.to_thread(soon, lambda: is_gone(children[0]))


def test_the_child_does_not_outlive_a_parent_that_is_killed():
    code = (
        "from vagus.documents import read_document as read\n"
        "read(b'<p>', 'a.html'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        parent.stdout.readline()
        started = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()

    assert started
    soon(lambda: all(map(is_gone, started)))


def test_text_needs_no_child_and_source_code_stays_text(children):
    assert read_document(b"<html>{{ rent }}\r\n", "page.jinja").text == "<html>{{ rent }}\r\n"
    assert kind_of(b'start = "%PDF-1.7"', "a.py") == kind_of(b"BMW: 740 a month") == "text"
    assert children == []


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such pipes")
def test_what_is_no_file_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe.pdf")
    for name, cause in {"pipe.pdf": "is not text", "gone.pdf": "cannot be opened"}.items():
        with pytest.raises(VagusError, match=f"{name} {cause}"):
            read_document(tmp_path / name)


def test_a_photo_is_upright_small_and_without_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "At home"

    [photo] = read_document(picture((2_000, 1_500), "JPEG", exif=exif), "a.heic").pictures

    shown = Image.open(io.BytesIO(photo.jpeg))
    assert shown.width == 928 < shown.height and b"At home" not in photo.jpeg
    assert Image.open(io.BytesIO(read_document(photo.jpeg).pictures[0].jpeg)).size == shown.size


def test_a_phones_heic_is_shown_upright():
    # Made with pillow-heif: 64 by 32, red on the left, and marked as turned by a quarter.
    [photo] = read_document(Path(__file__).with_name("turned.heic")).pictures

    shown = Image.open(io.BytesIO(photo.jpeg))
    assert shown.size == (32, 64) and shown.getpixel((16, 8))[1] < 20


def test_a_fax_has_pages():
    page = Image.new("1", (300, 400), 1)
    fax = saved(page, "TIFF", save_all=True, append_images=[page])

    assert [each.place for each in read_document(fax).pictures] == ["page 1", "page 2"]


def test_a_picture_that_unpacks_to_gigabytes_is_refused():
    header = bytearray(picture((1, 1), "BMP"))
    header[18:26] = (30_000).to_bytes(4, "little") * 2

    with pytest.raises(VagusError, match="has over 120,000,000 pixels"):
        read_document(bytes(header))


@pytest.mark.slow
def test_neither_the_brain_nor_the_desktop_loads_a_parser_as_it_starts():
    code = "import sys, api.app, activities.registry, bodies.desktop.reading; print(*sys.modules)"
    parsers = """anydoc bs4 chardet docx lxml olefile openpyxl oxmsg pi_heif pptx pypdfium2
        python_calamine xlrd xlsxwriter"""

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not set(parsers.split()).intersection(loaded)
