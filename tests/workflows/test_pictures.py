"""What a model is shown of pictures and documents, in a task."""

import base64
import io
import re
from itertools import pairwise

import pytest
from PIL import Image

from activities.model import dialects
from tests.api.test_artifacts import script, upload
from tests.harness.documents import workbook
from tests.harness.scripted_model import call
from tests.vagus.memory.test_formats import pdf, word
from vagus import Attachment, CallContext, Illustrated
from vagus.artifacts import reading
from vagus.core.artifacts import ARTIFACT_ID
from vagus.sdk import tool
from vagus.sdk.protocol import File, Result


def picture(grey, format="PNG"):
    Image.new("L", (60, 80), grey).save(file := io.BytesIO(), format)
    return file.getvalue()


def scan(*greys):
    first, *rest = (Image.new("RGB", (60, 80), (grey,) * 3) for grey in greys)
    first.save(file := io.BytesIO(), "PDF", save_all=True, append_images=rest)
    return file.getvalue()


def seen(request):
    """Each picture's grey, to the nearest 10, by the label right before it."""
    parts = [
        part
        for m in request.messages
        if isinstance(m.get("content"), list)
        for part in m["content"]
    ]
    greys = {}
    for before, part in pairwise(parts):
        if part["type"] == "image_url":
            jpeg = base64.b64decode(part["image_url"]["url"].partition(",")[2])
            label = re.search(r"Loaded: art_\w+ (.*)$", before["text"])[1]
            greys[label] = round(Image.open(io.BytesIO(jpeg)).convert("L").getpixel((9, 9)), -1)
    return greys


async def with_receipts(vagus, count):
    pc, rooms = await vagus.pair("pc"), []

    @pc.tool(effect="read", outside=True)
    def receipts(call: CallContext, first: int = 0) -> Illustrated:
        rooms.append(call.picture_room)
        greys = range(first * 10, (first + count) * 10, 10)
        return Illustrated("Receipts.", [Attachment(f"{n}/r.png", picture(n)) for n in greys])

    await vagus.connect(pc)
    return rooms


@pytest.mark.settings(model_vision=True, model_window=32_000)
async def test_pictures_follow_their_result_under_their_labels_as_far_as_there_is_room(vagus):
    rooms = await with_receipts(vagus, 8)
    results = script(
        vagus,
        lambda _: call("pc__receipts"),
        lambda request: call(
            "load_artifact", artifact_id=ARTIFACT_ID.findall(request.results[0])[-1]
        ),
    )
    await vagus.order("sum", "Add up the receipts")
    await vagus.done("sum")

    _, first, last = vagus.model.asked("step_done")
    assert seen(first) == {f"{n}/r.png": n for n in range(0, 60, 10)} and rooms == [5]
    assert re.search(r"2 of 8 pictures are not shown.*\n\w+: 60/r.png\n\w+: 70/r.png", results[0])
    assert seen(last) == seen(first) | {"r.png": 70}
    assert last.messages[: len(first.messages)] == first.messages


@pytest.mark.settings(model_vision=True, model_window=120_000)
async def test_a_request_never_has_more_pictures_than_its_provider_takes(vagus, monkeypatch):
    monkeypatch.setitem(dialects.FEW_PICTURES, "compatible", 3)
    await with_receipts(vagus, 3)
    turns = iter([call("pc__receipts"), call("pc__receipts", first=3)])
    script(vagus, *[lambda _: next(turns, call("step_done", result="Finished."))] * 3)
    await vagus.order("sum", "Add up the receipts")
    await vagus.done("sum")

    shown = [list(seen(request).values()) for request in vagus.model.asked("step_done")]
    assert shown == [[], [0, 10, 20], [30, 40, 50]]


async def test_a_blind_model_is_told_and_a_body_shows_only_its_own_files(vagus, monkeypatch):
    diary = (await upload(vagus, picture(0), "diary.png"))["artifact_id"]
    scanned = (await upload(vagus, scan(0), "scan.pdf"))["artifact_id"]
    own = File(name="own.png", base64=base64.b64encode(picture(0)).decode())

    async def forged(id, *_):
        return Result(id=id, status="done", pictures=(File(name="x", artifact_id=diary), own))

    monkeypatch.setattr(tool, "result_of_pictures", forged)
    rooms = await with_receipts(vagus, 1)
    results = script(
        vagus, lambda _: call("pc__receipts"), lambda _: call("load_artifact", artifact_id=scanned)
    )
    await vagus.order("sum", "Add up the receipts")
    await vagus.done("sum")

    assert "x was lost" in results[0] and "cannot see images, so own.png is" in results[0]
    assert "You cannot see" in results[1] and rooms == [0]
    assert "image_url" not in str(vagus.model.turns[-1].body)


@pytest.mark.settings(model_vision=True)
async def test_an_image_from_an_outside_tool_is_shown_at_once_and_any_other_is_not(vagus):
    pc = await vagus.pair("pc")
    pc.tool(
        lambda: Attachment("screen.png", picture(50)), name="screen", effect="read", outside=True
    )
    pc.tool(lambda: Attachment("sent.png", picture(90)), name="send", effect="read")
    await vagus.connect(pc)
    script(vagus, lambda _: call("pc__screen"), lambda _: call("pc__send"))
    await vagus.order("look", "Look")
    await vagus.done("look")

    assert seen(vagus.model.asked("step_done")[-1]) == {"screen.png": 50}


@pytest.mark.settings(model_vision=True, model_window=20_000)
async def test_a_long_scan_is_seen_page_by_page_and_none_is_missed(vagus):
    id = (await upload(vagus, scan(10, 20, 30, 40, 50), "scan.pdf"))["artifact_id"]

    def go_on(request):
        offset = re.search(r"Go on at offset (\d+)", request.results[-1])[1]
        return call("load_artifact", artifact_id=id, offset=int(offset))

    results = script(vagus, lambda _: call("load_artifact", artifact_id=id), go_on)
    await vagus.order("read", "Read it")
    await vagus.done("read")

    _, first, last = vagus.model.asked("step_done")
    assert 1 < len(seen(first)) < 5 and "That is the end" in results[1]
    assert seen(last) == {f"scan.pdf, page {n}": n * 10 for n in range(1, 6)}


@pytest.mark.settings(model_vision=True, model_window=120_000)
async def test_documents_are_read_by_their_content_and_only_once(vagus, monkeypatch):
    reads, read = [], reading.read_document_async

    def counted(path, name, *rest, **options):
        reads.append(name)
        return read(path, name, *rest, **options)

    monkeypatch.setattr(reading, "read_document_async", counted)
    page = b"<html><h1>Rent</h1><p>740</p></html>"
    files = {
        "lease.pdf": pdf("Terms", "Rent 740"),
        "unnamed": word("Lease", "Rent 740"),
        "costs.jpg": workbook(Costs=[["Rent", 740]]),
        "page.html": page,
        "wide.txt": "Müller 740".encode("utf-16"),
        "program": bytes(range(256)) * 9,
    }
    ids = {name: (await upload(vagus, data, name))["artifact_id"] for name, data in files.items()}
    asked = [(name, {}) for name in files]
    asked += [("lease.pdf", {"find": "rent"}), ("page.html", {"source": True})]
    asked += [("lease.pdf", {"page": 2})]
    calls = [call("load_artifact", artifact_id=ids[name], **more) for name, more in asked]
    results = script(vagus, *(lambda _, each=each: each for each in calls))
    await vagus.order("read", "Read them")
    await vagus.done("read")

    *texts, program, found, source, _ = results
    assert all("740" in text for text in texts) and "Müller" in texts[-1]
    assert texts[3].startswith("# Rent") and source.startswith(page.decode())
    assert "to a tool that takes a file" in program
    assert found.startswith(f"At {texts[0].index('Rent')}: ")
    assert list(seen(vagus.model.asked("step_done")[-1])) == ["lease.pdf, page 2"]
    assert reads.count("lease.pdf") == 2, "once for its text, and once to draw a page"
