"""`vagus import`, `vagus memory`, the REST search and the tools, on a running brain."""

import json
import zipfile

import pytest

from tests.harness.documents import workbook
from tests.harness.rig import working
from tests.harness.scripted_model import call
from tests.vagus.memory.test_chatgpt import conversation
from vagus.memory.types import Memory

LOG = [
    {"id": "D1/1", "conversation": "c", "speaker": "Ana", "text": "The spare key is in the shed"},
    {"id": "D2/1", "conversation": "d", "speaker": "小明", "text": "我对花生过敏 \x1b[2J"},
]


@pytest.mark.slow
async def test_a_folder_is_imported_updated_corrected_exported_and_forgotten(shell, vagus):
    notes = shell.cwd
    (notes / "chat.jsonl").write_text("\n".join([*map(json.dumps, LOG), "oops"]))
    (notes / "house.md").write_text("# Boiler\nReset it twice.\n# Garden\nWater on Sundays.")
    (notes / "old.txt").write_text("The ferry leaves at nine.")
    (notes / "broken.pdf").write_text("no PDF")
    (notes / "photo.jpg").touch()

    first = await shell.run("import", ".")
    assert first.out.startswith("Read 3 files: 5 added, 2 unreadable.")
    assert "chat.jsonl, line 3: It is not JSON" in first.err and "broken.pdf: " in first.err
    [line] = await vagus.get("memory/search", q="spare key", limit=1)
    assert (line["id"], line["text"]) == (LOG[0]["id"], LOG[0]["text"])
    assert "花生过敏 \\u001b" in (await shell.run("memory", "search", "过敏")).out

    assert "in the shed" in (await shell.run("memory", "forget", "D1/1", "--dry-run")).out
    assert (await shell.run("memory", "forget", "D1/1")).out == "Forgot D1/1.\n"
    await shell.run("memory", "correct", "D2/1", "我对虾过敏")
    (notes / "house.md").write_text("Intro\n# Boiler\nReset it twice.")
    (notes / "old.txt").unlink()
    again = (await shell.run("import", ".", "--json")).json()
    assert [again[n] for n in ("added", "unchanged", "removed", "forgotten")] == [1, 1, 2, 2]
    assert await vagus.get("memory/search", q="ferry shed 花生 Sundays") == []
    [boiler] = await vagus.get("memory/search", q="boiler", limit=1)
    assert boiler["source"] == f"{notes / 'house.md'}, Boiler, lines 2-3"

    (notes / "all.jsonl").write_text((await shell.run("memory", "export")).out, "utf-8")
    await shell.run("import", "all.jsonl", "--agent", "copy")
    copied = [each | {"agent": "vagus"} for each in await vagus.get("memory", agent="copy")]
    assert len(copied) == 3 and copied == await vagus.get("memory")

    await shell.run("memory", "forget", "--file", "house.md")
    assert await vagus.get("memory/search", q="boiler") == []
    assert (await shell.run("import", "house.md", "--json")).json()["added"] == 2
    chat = await vagus.chat()
    await chat.say("I keep a quokka")
    assert "a quokka" in (await shell.run("chats", "delete", chat.id, "--dry-run")).out
    await shell.run("chats", "delete", chat.id)
    await shell.start("chats", "delete", chat.id).refuses("There is no conversation")


@pytest.mark.slow
async def test_tables_and_chatgpts_export_become_searchable_and_are_added_once(shell, vagus):
    export = json.dumps([conversation("k1")])
    (shell.cwd / "conversations.json").write_text(export)
    (shell.cwd / "plants.csv").write_text("Plant,Bed\nRhubarb,North\n")
    (shell.cwd / "costs.xlsx").write_bytes(workbook(Costs=[["rent", 740]]))
    assert (await shell.run("import", ".")).out.startswith("Read 3 files: 5 added.")

    with zipfile.ZipFile(shell.cwd / "later.zip", "w") as archive:
        archive.writestr("conversations-000.json", export)
    assert (await shell.run("import", ".", "--json")).json()["added"] == 0
    for words, found in {"rhubarb": "Bed: North", "rent": "740", "sourdough": "blue jar"}.items():
        [memory] = await vagus.get("memory/search", q=words, limit=1)
        assert found in memory["text"]


async def test_mistakes_get_one_line_and_a_guest_is_marked(shell, vagus):
    (shell.cwd / "photo.jpg").touch()
    await vagus.brain.memory.add([Memory(id="g", text="Likes tea", origin="wechat", speaker="Bo")])
    listing = shell.start("memory", "list", "--kind", "fact")
    refused = {
        "does not exist": shell.start("import", "absent.md"),
        "Vagus reads Markdown": shell.start("import", "photo.jpg"),
        "There is no memory x": shell.start("memory", "accept", "x"),
    }
    for cause, command in refused.items():
        await command.refuses(cause)
    assert "from a guest on wechat, not accepted" in (await listing.ends()).out
    for query in ("q=", "q=a&limit=0", "limit=1", "q=" + "a" * 3_000, "q=a&kind=dream"):
        assert (await vagus.http.get(f"/api/memory/search?{query}")).status_code == 400


async def test_recall_names_its_source_and_a_document_cannot_plant_a_fact(vagus, model):
    @working(model)
    def script(request):
        query = request.step
        turns = [call("recall", query=query), call("remember", fact=f"Asked about {query}")]
        return next(iter(turns[len(request.results) :]), None)

    passage = Memory(id="p", text="Reset the boiler", kind="document", source="house.md, line 2")
    await vagus.brain.memory.add([passage, Memory(id="f", text="Likes tea")])
    await vagus.order("plain", "tea")
    await vagus.done("plain")
    assert (await vagus.get("memory", limit=1))[0]["text"] == "Asked about tea"

    await vagus.order("outside", "boiler")
    assert (await vagus.approval())["tool"] == "remember"
    recalled = (await vagus.get("tasks/outside/calls"))[0]["result"]
    assert recalled == "[house.md, line 2] Reset the boiler"


@pytest.mark.slow
async def test_an_import_names_a_guessed_encoding_and_forgotten_words_that_may_be_back(
    shell, vagus
):
    notes = shell.cwd / "notes.txt"
    notes.write_text("Herr Müller zahlt 740 € für den Schlüssel.", "cp1252")
    first = await shell.run("import", ".")
    assert first.out == "Read 1 file: 1 added.\n" and "read as cp1252" in first.err
    [passage] = await vagus.get("memory/search", q="740")
    await shell.run("memory", "forget", passage["id"])
    assert "You forgot" not in (await shell.run("import", ".")).err

    notes.write_bytes(notes.read_bytes() + b" Mehr nicht.")
    assert "notes.txt: You forgot some of it" in (await shell.run("import", ".")).err
