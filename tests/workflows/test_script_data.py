"""What reaches a script through a real brain: files, pictures, masks and the built-in tools."""

import json

import pytest

from activities.tools import toolbox
from activities.tools.scripts.values import masked_json
from bodies.desktop import build
from tests.harness.documents import picture, scan
from tests.harness.scripting import script
from vagus import Attachment, Illustrated
from vagus.configuration.secrets import Redactor
from vagus.sdk import scripted
from vagus.settings import Settings

KEY = "sk_live_" + "a1B2c3D4e5F6g7H8i9J0k1L2"


async def value_of(vagus, code, id="t"):
    await vagus.order(id, script(code))
    result = (await vagus.done(id))["result"]
    return json.loads(result.partition("\n")[0])


@pytest.fixture
async def folder(vagus, tmp_path):
    await vagus.pair("desktop")
    work = tmp_path.resolve() / "work"
    work.mkdir()
    settings = vagus.settings.but(home=tmp_path / "b", workspace=work, screen=False, sandbox=False)
    await vagus.connect(build(settings, url=settings.local_url, token=vagus.tokens["desktop"]))
    return work


async def test_notes_keep_their_bytes_and_secrets_and_scans_come_as_files(vagus, folder):
    note = f"---\r\nkey: {KEY}\r\n---\r\n茶".encode("utf-8-sig")
    for name, data in {"a.md": note, "cat.png": picture(), "lease.pdf": scan(2)}.items():
        (folder / name).write_bytes(data)
    code = """
    note, cat, lease = await desktop__read_files([f["path"] for f in await desktop__list_files()])
    await desktop__write_file(note["path"], note["text"].replace("---\\n", "---\\ntags: a\\n", 1))
    await desktop__save_artifact(lease["pictures"][1], "page.jpg")
    try:
        scanned = await load_artifact(await desktop__upload_file("lease.pdf"))
    except RuntimeError as error:
        scanned = str(error)
    whole = await load_artifact(await desktop__upload_file("a.md"))
    [[p["kind"] for p in cat["pictures"] + lease["pictures"]], "sk_live" in whole, whole, scanned]
    """

    kinds, saw_the_key, whole, scanned = await value_of(vagus, code)

    assert (kinds, saw_the_key) == (["image"] * 3, False)
    assert whole.endswith("---\r\n茶")
    assert "has pictures and no text" in scanned
    assert (folder / "a.md").read_bytes() == note.replace(b"---\r\n", b"---\r\ntags: a\r\n", 1)
    assert (folder / "page.jpg").read_bytes().startswith(b"\xff\xd8")


async def test_each_kind_of_result_has_one_shape(vagus, monkeypatch):
    monkeypatch.setattr(scripted, "ROOM", 2_000)
    shop = await vagus.pair("shop")

    @shop.tool(effect="read")
    async def show(pictures: int) -> Illustrated:
        return Illustrated("words", [Attachment("a.png", picture())] * pictures)

    @shop.tool(effect="read")
    async def bills() -> dict[str, list[Attachment]]:
        return {"paid": [Attachment("bill.txt", b"740")]}

    @shop.tool(effect="write")
    async def ring() -> None:
        pass

    @shop.tool(effect="write")
    async def flood() -> str:
        return "x" * 3_000

    await vagus.connect(shop)
    code = """
    try:
        flooded = await shop__flood()
    except RuntimeError as error:
        flooded = str(error)
    bill = await load_artifact((await shop__bills())["paid"][0])
    [await shop__show(0), await shop__show(1), bill, await shop__ring(), flooded]
    """

    bare, shown, bill, rung, flooded = await value_of(vagus, code)

    assert (bare, bill, rung) == ({"text": "words", "pictures": []}, "740", None)
    assert [(each["name"], each["kind"]) for each in shown["pictures"]] == [("a.png", "image")]
    assert flooded.startswith("shop__flood was done, but what it gave was lost.")


async def test_the_built_in_tools_give_data(vagus, lab):
    await vagus.order("first", script('"The rent is paid."'), text="Pay the rent")
    await vagus.done("first")
    code = """
    came = await wait_for_event("lab", "moved")
    [came, await past_work(id="first"), await recall("rent"), await list_skills("zzzz")]
    """
    await vagus.order("t", script(code))
    await vagus.says("t", "Waiting for lab moved")
    await lab.body.emit("moved", {"room": "hall"})

    came, (past,), recalled, skills = json.loads((await vagus.done("t"))["result"])

    assert (came["event"], came["data"], skills) == ("moved", {"room": "hall"}, [])
    assert (past["status"], past["text"]) == ("done", "The rent is paid.")
    assert [(each["kind"], each["source"]) for each in recalled] == [("work", "first")]


async def test_found_tools_come_as_data(vagus, folder, monkeypatch):
    monkeypatch.setattr(toolbox.Toolbox, "is_crowded", True)
    code = '[each["name"] for each in await find_tools("rename files")]'
    assert "desktop__rename_files" in await value_of(vagus, code)


def test_data_is_masked_as_its_text_would_be(tmp_path):
    mask = Redactor(Settings(home=tmp_path)).mask_keys
    data = {"rows": [{"password": "hunter2xyz", "note": f'"a"\n{KEY}', "user": "ana \ud83d"}]}

    (row,) = json.loads(masked_json(json.dumps(data), mask))["rows"]

    assert row["password"].startswith("[secret:")
    assert (row["note"], row["user"]) == (f'"a"\n{mask(KEY)}', "ana \ufffd")
