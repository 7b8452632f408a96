"""Files that are sent with a chat message."""

import base64
import re

import pytest

from activities import attachments
from tests.harness.documents import workbook
from tests.harness.scripted_model import call
from tests.vagus.memory.test_formats import pdf, word
from tests.workflows.test_conversation import reply_on, words
from tests.workflows.test_pictures import picture, scan, seen

# A square of grey 120. The library that reads HEIC cannot write it.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAVZtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAACJpbG9jAAAAAERAAAEAAQAAAAABegABAAAAAAAAABUAAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABo"
    "dmMxAAAAAA5waXRtAAAAAAABAAAA1mlwcnAAAAC3aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEA"
    "GEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQArQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbqSSmubgIaDAgAAAMAyAAA"
    "AwAIQGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAABAA0ABoAAAAAUaXNwZQAAAAAAAABAAAAAQAAAABBwaXhpAAAAAAMI"
    "CAgAAAAXaXBtYQAAAAAAAAABAAEEgQIDBAAAAB1tZGF0AAAAESgBrxOA5shoU//7mH+UYaOY"
)


async def send(vagus, text, files):
    phone = await vagus.lab("phone", role="owner")
    ids = [await phone.body.upload(data, name=name) for name, data in files.items()]
    return phone, await reply_on(phone, text, artifacts=ids)


async def saved(vagus):
    [chat] = await vagus.get("conversations")
    return (await vagus.brain.store.conversations.resume(chat["id"]))[1]


@pytest.mark.settings(model_window=120_000)
async def test_documents_come_with_the_message_as_outside_text(vagus, model):
    model.script = lambda _: "Read."
    files = {
        "long.txt": "".join(f"Clause {n} of the lease.\n" for n in range(20_000)).encode("utf-16"),
        "lease.pdf": pdf("Rent 740"),
        "lease.docx": word("Lease", "Rent 740"),
        "costs.xlsx": workbook(Costs=[["Rent", 740]]),
        "cut.pdf": pdf("Rent")[:99],
        "door.png": picture(0),
        "program": bytes(range(256)) * 9,
    }
    phone, _ = await send(vagus, "What is the rent?", files)

    [request] = model.requests
    shown = words(request)
    long, *short = shown.split("[The attached ")[1:]
    assert len(short) == 3 and all(re.search(r"Rent\W+740", text) for text in short)
    assert "Go on at offset" in long and 15_000 < len(long) < 30_000
    assert "cut.pdf cannot be read" in shown and "cannot see images, so door.png" in shown
    state = await saved(vagus)
    assert (state.tainted_by, state.has_private) == ("long.txt", True)
    await reply_on(phone, "Thanks")
    assert model.turns[-1].messages[: len(request.messages)] == request.messages


@pytest.mark.settings(model_vision=True, model_window=120_000)
async def test_photos_and_scans_are_seen_with_no_call_as_far_as_there_is_room(vagus, model):
    model.script = lambda _: "Seen."
    files = {"scan.pdf": scan(10, 20, 30, 40, 50, 60), "a.HEIC": HEIC, "b": picture(80)}
    await send(vagus, "What are these?", files)

    [request] = model.requests
    pages = {f"scan.pdf, page {n}": n * 10 for n in range(1, 5)}
    assert seen(request) == pages | {"a.HEIC": 120, "b": 80}
    assert "Go on at offset" in request.text


async def test_a_file_that_is_slow_to_read_is_left_to_load_artifact(vagus, model, monkeypatch):
    monkeypatch.setattr(attachments, "READING_SECONDS", 0)

    def script(request):
        if request.results:
            return request.results[0]
        assert "lease.pdf is not shown here" in words(request)
        return call("load_artifact", artifact_id=re.search(r"art_\w+", words(request))[0])

    model.script = script
    _, reply = await send(vagus, "What is the rent?", {"lease.pdf": pdf("Rent 740")})
    assert "Rent 740" in reply


async def test_forgetting_the_turn_erases_what_its_file_said(vagus, model):
    model.script = lambda _: "Read."
    await send(vagus, "Here is my quokka's pedigree", {"a.txt": b"Sire: Zebedee"})
    [turn] = await vagus.get("memory/search", q="quokka")
    await vagus.post("memory/forget", id=turn["id"])

    rows = await vagus.brain.store.transcripts.whole((await saved(vagus)).head)
    assert rows and "Zebedee" not in str(rows)
    for entry in await vagus.get("prompts/log"):
        assert "Zebedee" not in str(await vagus.get(f"prompts/log/{entry['id']}"))
