"""What the desktop gives a script."""

import asyncio
import json
import os
import threading

import pytest
from openpyxl import Workbook

from bodies.desktop import contents, excerpts, finding, listing, names, writing
from tests.harness.documents import saved, word
from tests.harness.servers import shared_cache
from vagus.core.masks import mask_of

FRENCH = "Le café est très bon, déjà prêt à être bu près de la fenêtre.\r\nÀ bientôt, Zoë.\r\n"
CHINESE = "今天天气很好，我们去公园散步，然后回家吃饭。\n明天还要上班，所以早点休息。\n"
FILES = {
    "crlf.md": b"---\r\ntitle: a\r\n---\r\n\r\nbody \r\n",
    "mac.md": b"one\rtwo\r",
    "mixed.md": b"one\r\n\ntwo\n\r\nthree\rfour",
    "mixed-mask.md": b"one\r\na [secret] two\n",
    "late.md": b"line\n" * 20_000 + b"pasted\r\n",
    "bom.md": "\ufeffé\r\n".encode(),
    "two-boms.md": "\ufeff\ufeffa\n".encode(),
    "wide.md": "\ufeffé\r\nb".encode("utf-16-be"),
    "gbk.md": CHINESE.encode("gbk"),
    "cp1252.md": FRENCH.encode("cp1252"),
    # This sign has two codes, and Python would write the other.
    "cp932.md": "これは日本語の文章です。今日はとても良い天気ですね。\n".encode("cp932")
    + b"\x87\x90\n",
    "unended.md": b"no newline",
    "empty.md": b"",
    "excel.csv": b'\xef\xbb\xbfa,b\r\n"two\nlines",=SUM(A1)\r\n',
    "page.html": b"<html><body><p>Hi</p></body></html>\r\n",
}


@pytest.fixture
def script(desktop):
    desktop.told |= {"scripted": True, "tainted": True}

    async def call(tool, /, **arguments):
        result = await desktop.call(tool, **arguments)
        assert result.status == "done", result.text
        return json.loads(result.text) if result.is_data else result.text

    return call


async def test_what_is_read_and_written_back_keeps_every_other_byte(desktop, script):
    desktop.put(FILES)
    read = await script("read_files", paths=list(FILES))
    assert [file["path"] for file in read] == list(FILES)
    assert read[0]["text"] == "---\ntitle: a\n---\n\nbody \n"
    for file in read:
        await script("write_file", path=file["path"], content=file["text"] + "#tag")
    tags = {"wide.md": "#tag".encode("utf-16-be")}
    for name, data in FILES.items():
        assert (desktop.folder / name).read_bytes() == data + tags.get(name, b"#tag"), name

    await script("write_file", path="crlf.md", content=read[0]["text"].replace("a\n", "a\nb: c\n"))
    assert (desktop.folder / "crlf.md").read_bytes() == FILES["crlf.md"].replace(
        b"a\r\n", b"a\r\nb: c\r\n"
    )


async def test_a_masked_secret_is_put_back(desktop, script):
    desktop.put({"a.md": "x\r\nDB_PASSWORD=hunter2xyz\r\n"})
    desktop.told["mask_key"] = "key"
    (file,) = await script("read_files", paths="a.md")
    masked = file["text"].replace("hunter2xyz", mask_of("hunter2xyz", "key"))
    await script("write_file", path="a.md", content=f"y\n{masked}")
    assert desktop.files()["a.md"] == "y\r\nx\r\nDB_PASSWORD=hunter2xyz\r\n"


async def test_a_documents_text_does_not_replace_it(desktop, script):
    mail = b"From: a@example.com\nSubject: Hi\nMessage-ID: <1@example.com>\n\nHello\n"
    files = {"a.docx": word("Hello"), "b.xlsx": saved(Workbook()), "c.eml": mail}
    desktop.put(files)
    for file in await script("read_files", paths=list(files)):
        said = await desktop.failed("write_file", path=file["path"], content=file["text"])
        assert "would lose" in said
        assert (desktop.folder / file["path"]).read_bytes() == files[file["path"]]

    (source,) = await script("read_files", paths="c.eml", view="source")
    await script("write_file", path="c.eml", content=source["text"] + "Bye")
    assert (desktop.folder / "c.eml").read_bytes() == mail + b"Bye"
    for name in ("report.docx", "report.xlsx"):
        for week in ("one", "two"):
            await script("write_file", path=name, content=week)
        assert "two" in (await script("read_files", paths=name))[0]["text"]


async def test_a_folder_that_may_not_be_listed_does_not_pass_for_empty(
    desktop, script, monkeypatch
):
    desktop.put({"a.md": "todo", "locked/b.md": "todo"})

    def scandir(folder, scandir=os.scandir):
        # Permissions do not bind root, who may be running this.
        if folder == desktop.folder / "locked":
            raise PermissionError
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", scandir)
    assert "locked cannot be listed" in await desktop.failed("read_files", paths="locked/*.md")
    assert "locked cannot be listed" in await desktop.failed("list_files", pattern="*.md")
    assert (await script("search_files", text="todo"))["not_searched"] == ["locked"]


async def test_a_file_that_cannot_be_read_is_an_error_and_no_text(desktop, script):
    desktop.put({"a.md": "fine", "b.md": bytes(range(256)), "c.pdf": "%PDF-1.4", "d.md/e": ""})
    said = await desktop.failed("read_files", paths=["*.md", "c.pdf"])
    assert "b.md is not text" in said
    assert "c.pdf" in said
    assert "is a folder" in await desktop.failed("read_files", paths=["a.md", "d.md"])
    assert [file["text"] for file in await script("read_files", paths="[ad]*.md")] == ["fine"]


@pytest.mark.parametrize("in_stretches", [False, True])
async def test_a_range_is_bare_lines(desktop, script, monkeypatch, in_stretches):
    if in_stretches:
        monkeypatch.setattr(contents, "DECODED_WHOLE_BYTES", 50)
        monkeypatch.setattr(contents, "STRETCH_CHARACTERS", 40)
    lines = [f"line {n}\n" for n in range(1, 100)] + ["last"]
    desktop.put({"a.log": "".join(lines)})
    for asked, wanted in [
        ({"start_line": 3, "end_line": 60}, lines[2:60]),
        ({"start_line": -2}, lines[-2:]),
        ({"start_line": 50, "end_line": -3}, lines[49:-2]),
        ({"start_line": 90, "end_line": 500}, lines[89:]),
        ({"start_line": 70, "end_line": 71, "column": 6}, ["70\n", lines[70]]),
        ({"start_line": 101}, []),
    ]:
        assert (await script("read_files", paths="a.log", **asked))[0]["text"] == "".join(wanted)


async def test_tables_come_as_rows(desktop, script):
    desktop.put({"a.csv": 'item;price\r\n  \r\n"a;b";1,50\r\n', "broken.csv": 'a,"b\nc'})
    await script("write_file", path="b.xlsx", content="## Costs\nitem,price\ntea,3")
    table, book, broken = await script("read_files", paths=["a.csv", "b.xlsx", "broken.csv"])
    assert table["text"] == 'item;price\n  \n"a;b";1,50\n'
    assert table["tables"] == [{"name": "", "rows": [["item", "price"], ["a;b", "1,50"]]}]
    assert book["tables"] == [{"name": "Costs", "rows": [["item", "price"], ["tea", "3"]]}]
    assert (broken["tables"], len(broken["notes"])) == ([], 1)


async def test_a_listing_is_whole_or_an_error(desktop, script, monkeypatch):
    desktop.put({f"notes/{n:04}.md": "abc" for n in range(1_200)} | {"notes/old/a.txt": ""})
    os.utime(desktop.folder / "notes/0000.md", (1.7e9, 1.7e9))
    first, *_, last = listed = await script("list_files", path="notes")
    assert len(listed) == 1_201
    assert first.pop("modified").startswith("2023-11-1")
    assert first == {"path": "notes/0000.md", "name": "0000.md", "is_folder": False, "size": 3}
    assert (last["path"], last["is_folder"]) == ("notes/old", True)
    assert [e["path"] for e in await script("list_files", pattern="*.txt")] == ["notes/old/a.txt"]
    monkeypatch.setattr(listing, "MOST_FOR_A_SCRIPT", 1_000)
    for asked in ({"path": "notes"}, {"path": "notes/*.md"}, {"pattern": "*.md"}):
        assert "up to 1,000 names" in await desktop.failed("list_files", **asked)


async def test_nothing_to_work_on_is_no_error_but_a_missing_folder_is(desktop, script):
    desktop.put({"inbox/a.txt": ""})
    assert await script("list_files", path="inbox/*.pdf") == []
    assert await script("read_files", paths="inbox/*.pdf") == []
    assert await script("read_files", paths=[]) == []
    assert (await script("search_files", text="a", path="inbox/*.pdf"))["matches"] == []
    for tool, more in [("move_files", {"to": "done"}), ("delete_files", {})]:
        assert "Nothing to do" in await script(tool, paths=[], **more)
    assert "Nothing to do" in await script("rename_files", renames=[])
    assert "Nothing matches" in await desktop.failed("read_files", paths="inbx/*.pdf")
    assert desktop.files() == {"inbox/a.txt": ""}


async def test_a_search_gives_whole_lines_and_names_what_it_could_not_search(
    desktop, script, monkeypatch
):
    long = f"  {'word ' * 200}todo"
    desktop.put({"a.md": f"one\n{long}\nthree", "b.md": "todo\n" * 300, "c.bin": bytes(range(256))})
    found = await script("search_files", text="todo", context=1)
    assert found["not_searched"] == ["c.bin"]
    assert len(found["matches"]) == 301
    assert found["matches"][0] == {
        **{"path": "a.md", "line": 2, "text": long, "place": ""},
        **{"before": ["one"], "after": ["three"]},
    }
    monkeypatch.setattr(finding, "MOST_FOR_A_SCRIPT", 300)
    assert "up to 300 lines" in await desktop.failed("search_files", text="todo")


async def test_an_exit_code_is_data_and_cut_output_an_error(desktop, script):
    ran = await script("shell", approved=True, command="echo oops; exit 3")
    assert ran == {"exit_code": 3, "output": "oops", "notes": []}
    said = await desktop.failed("shell", approved=True, command="yes | head -c 3000000")
    assert "over 2 MiB" in said


async def test_many_writes_at_once_ask_nothing_and_are_undone(desktop):
    desktop.put(before := {f"notes/note {n}.md": f"text {n}\n" for n in range(20)})
    frame = {"folder": str(desktop.folder), "scripted": True, "tainted": True}
    calls = {
        f"w{n}": ("write_file", {"path": f"tags/{n % 2}/{n}.md", "content": "x"}) for n in range(20)
    } | {
        f"e{n}": ("edit_file", {"path": name, "old": "text", "new": "#tag"})
        for n, name in enumerate(before)
    }
    for id, (tool, arguments) in calls.items():
        await desktop.link.send("call", id=id, tool=tool, arguments=arguments, **frame)
    assert {(await desktop.link.receive()).status for _ in calls} == {"done"}
    assert len(desktop.files()) == 40
    assert desktop.files()["notes/note 7.md"] == "#tag 7\n"
    for id in calls:
        await desktop.link.send("undo", id=f"undo-{id}", call=id)
    assert {(await desktop.link.receive()).status for _ in calls} == {"done"}
    assert desktop.files() == before
    assert not (desktop.folder / "tags").exists()


async def test_writes_to_different_files_overlap_and_to_one_file_do_not(desktop, monkeypatch):
    desktop.put({"a.md": "", "b.md": "", "same.md": "x"})
    desktop.link_to("other-name.md", "same.md")
    both, met = threading.Barrier(2), []

    def save(*arguments, save=writing.save):
        try:
            met.append(both.wait(patience) >= 0)
        except threading.BrokenBarrierError:
            met.append(False)
        return save(*arguments)

    monkeypatch.setattr(writing, "save", save)
    for paths, patience in [(["a.md", "b.md"], 20), (["same.md", "other-name.md"], 0.3)]:  # noqa: B007
        for path in paths:
            frame = {"tool": "write_file", "arguments": {"path": path, "content": "new"}}
            await desktop.link.send("call", id=path, folder=str(desktop.folder), **frame)
        assert [(await desktop.link.receive()).status for _ in paths] == ["done", "done"]
    assert met == [True, True, False, False]


async def test_a_run_of_writes_lists_a_big_folder_once_and_misses_nothing(
    desktop, script, monkeypatch
):
    desktop.put({f"{n}.md": "" for n in range(20)})
    monkeypatch.setattr(names, "KEPT_FROM_NAMES", 10)
    monkeypatch.setattr(names, "TRUSTED_SECONDS", 100)
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    for name in ["1.md", "new one.md", "Ana\u2019s.md", "Ana's.md"]:
        await script("write_file", path=name, content=name)
    assert listed.count(desktop.folder) == 1
    assert desktop.files()["Ana\u2019s.md"] == "Ana's.md"

    await asyncio.sleep(0.05)
    desktop.link_to(".envrc", "2.md")
    await desktop.asks("write_file", path="2.md", content="")


def test_a_cell_that_only_its_table_shows_for_a_secret_is_masked():
    masked = excerpts.masked_cells("| id | 7 |\npassword: hunter2xyz\n", shared_cache())
    assert masked(["id", " hunter2xyz"]) == ["id", "[secret]"]
