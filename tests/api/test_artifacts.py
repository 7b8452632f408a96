import asyncio
import base64
import io
import json
import re
import tracemalloc
from datetime import timedelta
from types import SimpleNamespace

import pytest
from alembic import command
from PIL import Image
from sqlalchemy import text

from activities.model.provider import load_litellm
from activities.tools.builtins.artifacts import load_artifact
from activities.tools.builtins.context import BrainContext
from bodies.desktop import build
from tests.harness.rig import act, on_both_backends
from tests.harness.scripted_model import call
from vagus import ArtifactFile, Attachment, VagusError
from vagus.artifacts.blobs import CHUNK_BYTES, Folder
from vagus.artifacts.service import Artifacts
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.scope import Scope
from vagus.core.transcript import calls_in
from vagus.core.weight import weight
from vagus.settings import Settings
from vagus.store.database import Database, alembic_config, database_url
from vagus.store.tables import now


def last_id(request):
    return ARTIFACT_ID.findall(request.text)[-1]


def script(vagus, *moves):
    """The model makes these calls in turn. Gives the list that its last results are put in."""
    results = []

    def answer(request):
        if request.occasion == "judge_order":
            return call("judge_order", accept=True, reply="Yes.")
        if request.occasion != "step_done":
            return "Fine."
        if len(request.results) < len(moves):
            return moves[len(request.results)](request)
        results[:] = request.results
        return call("step_done", result="Finished.")

    vagus.model.script = answer
    return results


async def desktop_of(vagus, tmp_path):
    await vagus.pair("pc")
    settings = Settings(home=tmp_path / "pc", workspace=tmp_path / "work")
    await vagus.connect(build(settings, "pc", vagus.settings.local_url, vagus.tokens["pc"]))
    settings.workspace.mkdir()
    return settings.workspace


async def upload(vagus, data, name="notes.txt"):
    answer = await vagus.http.post("/api/artifacts", params={"name": name}, content=data)
    return answer.raise_for_status().json()


@pytest.mark.settings(model_vision=True)
async def test_a_photo_goes_from_one_body_to_others_by_id_and_the_model_sees_it(vagus, tmp_path):
    Image.effect_noise((1500, 1200), 60).save(file := io.BytesIO(), "PNG")
    photo, shown = file.getvalue(), []
    phone, frame = await vagus.pair("phone"), await vagus.pair("frame")

    @phone.tool(effect="write")
    def take_photo() -> Attachment:
        return Attachment("../door.png", photo)

    @frame.tool(effect="write")
    def show(pictures: list[bytes], border: bytes = b"") -> None:
        shown.extend([*pictures, border])

    await vagus.connect(phone)
    await vagus.connect(frame)
    work = await desktop_of(vagus, tmp_path)
    results = script(
        vagus,
        lambda _: call("phone__take_photo"),
        lambda _: call("frame__show", pictures=["door.png"]),
        lambda request: call("frame__show", pictures=[last_id(request)]),
        lambda request: call("pc__save_artifact", artifact_id=last_id(request), to="photos"),
        lambda request: call("pc__save_artifact", artifact_id=last_id(request), to="photos"),
        lambda request: call("load_artifact", artifact_id=last_id(request)),
    )
    await vagus.order("snap", "Take a photo and keep it")
    await vagus.done("snap")

    reference = json.loads(results[0])
    assert ARTIFACT_ID.fullmatch(reference.pop("artifact_id"))
    assert reference == {
        "kind": "image",
        "name": "door.png",
        "size": len(photo),
        "source": "phone__take_photo",
    }
    assert "not an artifact id" in results[1] and "already exists" in results[4]
    assert shown == [photo, b""] and (work / "photos/door.png").read_bytes() == photo
    first, *_, last = vagus.model.asked("step_done")
    assert "load_artifact" in last.tools and first.tools == last.tools
    url = last.messages[-1]["content"][1]["image_url"]["url"]
    assert Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size == (1024, 819)
    for entry in await vagus.get("prompts/log"):
        assert "base64" not in json.dumps(await vagus.get(f"prompts/log/{entry['id']}"))

    script(vagus)
    await vagus.post("tasks/snap/rewind", step=1, undo=True)
    assert not list(work.iterdir())


@pytest.mark.slow
async def test_a_big_file_streams_both_ways_and_is_stored_once(vagus, tmp_path):
    size, sizes = 32 * 2**20, []
    work, pi = await desktop_of(vagus, tmp_path), await vagus.pair("pi")
    (work / "film.log").write_bytes(b"x" * size)

    @pi.tool(effect="write")
    def keep(film: ArtifactFile) -> bytes:
        sizes.append((film.name, film.path.stat().st_size))
        return film.path.read_bytes()

    await vagus.connect(pi)
    # The worker imports litellm in the background, which would be counted.
    await load_litellm()
    tracemalloc.start()
    try:
        film = await pi.upload(work / "film.log")
        await pi.download(film, tmp_path / "back")
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
    await vagus.order(
        "move",
        {"tool": "pc__upload_file", "arguments": {"path": "film.log"}},
        {"tool": "pi__keep", "arguments": {"film": film}},
        {"tool": "pc__save_artifact", "arguments": {"artifact_id": film, "to": "copy.log"}},
        {"tool": "load_artifact", "arguments": {"artifact_id": film, "offset": size - 5}},
    )
    await vagus.done("move")

    store = vagus.brain.store
    rows = await store.transcripts.whole((await store.tasks.get("move")).view.head)
    uploaded, returned, _, page = (made.answer.text for made in calls_in(rows))
    assert json.loads(uploaded)["size"] == json.loads(returned)["size"] == size
    assert sizes == [("film.log", size)] and (work / "copy.log").stat().st_size == size
    assert page == (
        f"xxxxx\n[Characters {size - 5} to {size} of {size}. That is the end. "
        "It is read as utf-8, going by its start. \ufffd marks what is not.]"
    )
    assert len(list((vagus.settings.home / "artifacts").iterdir())) == 1
    assert not list(tmp_path.glob("*/bodies/*/incoming/*"))


async def test_a_guest_reaches_none_of_the_owners_artifacts_even_those_of_their_body(vagus):
    chat, posted = await vagus.pair("chat", role="owner"), []

    @chat.tool(effect="write")
    def post(file: bytes) -> None:
        posted.append(file)

    @chat.tool(effect="read")
    def menu() -> bytes:
        return b"soup"

    await vagus.connect(chat)
    diary = await chat.upload(b"my diary", "diary.txt")
    results = script(
        vagus,
        lambda _: call("load_artifact", artifact_id=diary),
        lambda _: call("chat__post", file=diary),
        lambda _: call("chat__menu"),
        lambda request: call("chat__post", file=last_id(request)),
    )
    await vagus.order("nosy", "Post it", player="Eve", body="chat")
    await vagus.done("nosy")

    assert all(f"There is no artifact {diary}" in result for result in results[:2])
    assert posted == [b"soup"]


@on_both_backends
@pytest.mark.settings(max_artifact_bytes=1_000)
async def test_a_file_is_served_inert_to_those_who_hold_it_until_it_expires(vagus, tmp_path):
    pi = await vagus.pair("pi")
    page = await upload(vagus, b"<script>alert(1)</script>", '页"\r\n.html')
    id = page["artifact_id"]

    served = await vagus.http.get(f"/api/artifacts/{id}")
    assert (page["kind"], page["source"], served.text) == (
        "text",
        "owner",
        "<script>alert(1)</script>",
    )
    assert served.headers["content-type"] == "application/octet-stream"
    assert served.headers["content-disposition"].startswith("attachment")
    with pytest.raises(VagusError, match="There is no artifact"):
        await pi.download(id, tmp_path / "page")
    await vagus.brain.artifacts.hand_to("pi", id)
    await pi.download(id, tmp_path / "page")
    assert (tmp_path / "page").read_bytes() == served.content
    with pytest.raises(VagusError, match="at most 1,000 bytes"):
        await pi.upload(bytes(3_000_000))

    await vagus.http.delete("/api/bodies/pi")
    with pytest.raises(VagusError, match="token"):
        await pi.upload(b"late")
    with pytest.raises(VagusError, match="There is no artifact"):
        await (await vagus.pair("pi")).download(id, tmp_path / "page")

    lab, kept = await vagus.lab(), (await upload(vagus, served.content))["artifact_id"]
    await upload(vagus, b"other bytes")
    await vagus.order("open", act("long" * 2_000), act(kept, tool="blast"))
    await vagus.approval()
    await vagus.brain.retention.prune(now() + timedelta(days=89))
    assert await vagus.brain.artifacts.get(id)
    await vagus.brain.retention.prune(now() + timedelta(days=91))
    assert not await vagus.brain.artifacts.get(id) and len(lab.effects) == 1
    assert (await vagus.http.get(f"/api/artifacts/{kept}")).content == served.content
    assert len(list((vagus.settings.home / "artifacts").iterdir())) == 1


async def test_an_upload_outlasts_a_restart_of_the_brain(vagus):
    pi = await vagus.pair("pi")
    await vagus.stop()
    uploading = asyncio.create_task(pi.upload(b"patient"))
    await vagus.start()
    assert (await vagus.brain.artifacts.get(await uploading)).size == 7


@on_both_backends
async def test_an_artifact_from_before_files_were_shared_is_still_there(tmp_path, backend):
    database = Database(database_url(Settings(home=tmp_path, **backend)))
    old = "art_" + "0" * 16
    async with database.engine.begin() as connection:
        await connection.run_sync(lambda sync: command.upgrade(alembic_config(sync), "0001"))
    row = f"'{old}', 'job', 'a.txt', 'text/plain', 1, 'pi__cat', '2026-01-01 00:00:00'"
    await database.write(text(f"INSERT INTO artifacts VALUES ({row})"))
    await database.migrate()

    artifacts = Artifacts(database, Folder(tmp_path), 1)
    (tmp_path / old).write_bytes(b"a")
    guest = Scope(id="job", family="job", requester={"kind": "guest"})
    assert await artifacts.read(await artifacts.visible_to(guest, old)) == b"a"
    await database.close()


async def test_a_download_can_be_a_range(vagus):
    path = f"/api/artifacts/{(await upload(vagus, b'0123456789'))['artifact_id']}"

    for asked, status, span, content in [
        ("bytes=2-4", 206, "2-4", "234"),
        ("bytes=0-0", 206, "0-0", "0"),
        ("bytes=7-", 206, "7-9", "789"),
        ("Bytes=8-99", 206, "8-9", "89"),
        ("bytes=-2", 206, "8-9", "89"),
        ("bytes=-99", 206, "0-9", "0123456789"),
        ("bytes=10-", 416, "*", "outside the file"),
        ("bytes=-0", 416, "*", "outside the file"),
    ]:
        answer = await vagus.http.get(path, headers={"Range": asked})
        assert (answer.status_code, answer.headers["content-range"]) == (status, f"bytes {span}/10")
        assert answer.text == content if status == 206 else content in answer.text
    for headers in [
        {"Range": "bytes=0-1,4-5"},
        {"Range": "bytes=-"},
        {"Range": f"bytes={'9' * 5_000}-"},
        {"Range": "bytes=2-4", "If-Range": '"another"'},
    ]:
        answer = await vagus.http.get(path, headers=headers)
        assert (answer.status_code, answer.text) == (200, "0123456789")


async def test_a_text_pages_by_characters_wherever_its_chunks_break(tmp_path):
    await (database := Database(database_url(Settings(home=tmp_path)))).migrate()
    artifacts, scope = Artifacts(database, Folder(tmp_path), 2**30), Scope(id="job", family="job")
    words = "".join(f"第{number}行\r\n" for number in range(200_000))
    saved = await artifacts.save(words.encode("utf-8-sig"), name="rows", source="owner")
    context = BrainContext(
        id="call", services=SimpleNamespace(artifacts=artifacts), scope=scope, room=9_000
    )

    at_a_break = len(words.encode()[:CHUNK_BYTES].decode(errors="ignore")) - 100
    for offset in (0, at_a_break, 0):
        page, _, note = (await load_artifact(saved.id, context, offset)).rpartition("\n")
        assert words.startswith(page, offset) and f"of {len(words)}." in note
        assert 8_500 < weight(page) < context.room
    around = words[at_a_break + 95 : at_a_break + 108]
    found = await load_artifact(saved.id, context, find=around)
    assert found.startswith(f"At {words.index(around.strip())}: ") and found.count("\n") == 1
    places = re.findall(
        r"At (\d+):|offset (\d+)", await load_artifact(saved.id, context, 9, "99行")
    )
    assert [int(a or b) for a, b in places] == [m.start() for m in re.finditer("99行", words)][
        : len(places)
    ]
    await database.close()
