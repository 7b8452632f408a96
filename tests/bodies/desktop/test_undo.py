import errno
import os
import random
import sys
from pathlib import Path

import pytest

BIG = "line\n" * 100_000


@pytest.mark.parametrize("across_disks", [False, True])
async def test_undoing_in_reverse_restores_everything(desktop, monkeypatch, across_disks):
    def no_rename(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    if across_disks:
        monkeypatch.setattr(Path, "rename", no_rename)
    desktop.put(before := {"a.txt": "a\r\n", "big.log": BIG, "old/deep/b.txt": "b"})
    results = [
        await desktop.call("write_file", path="new/inner/c.txt", content="c"),
        await desktop.call("write_file", path="a.txt", content="replaced"),
        await desktop.call("edit_file", path="big.log", old="line", new="row"),
        await desktop.call("write_file", path="big.log", content="more", append=True),
        await desktop.call("copy_files", paths=["old", "big.log"], to="backup"),
        await desktop.call("move_files", paths="*.txt, *.log", to="old"),
        await desktop.call("save_list", to="list.txt"),
        await desktop.call("delete_files", paths=["old", "new/inner/c.txt"]),
    ]
    assert all(result.status == "done" and result.undoable for result in results)
    for result in reversed(results):
        undone = await desktop.link.undo(result.id)
        assert undone.status == "done", undone.text
    assert desktop.files() == before
    assert sorted(path.name for path in desktop.folder.iterdir()) == ["a.txt", "big.log", "old"]


@pytest.mark.parametrize(
    "tool, arguments, touched",
    [
        ("write_file", {"path": "new.txt", "content": "x"}, "new.txt"),
        ("write_file", {"path": "a.txt", "content": "x", "append": True}, "a.txt"),
        ("edit_file", {"path": "a.txt", "old": "a", "new": "x"}, "a.txt"),
        ("copy_files", {"paths": "old", "to": "new"}, "new/b.txt"),
        ("move_files", {"paths": "a.txt", "to": "new.txt"}, "new.txt"),
        ("move_files", {"paths": "a.txt", "to": "new.txt"}, "a.txt"),
        ("delete_files", {"paths": "a.txt"}, "a.txt"),
    ],
)
async def test_a_file_changed_since_is_left_alone_and_reported(desktop, tool, arguments, touched):
    desktop.put({"a.txt": "a", "old/b.txt": "b"})
    result = await desktop.call(tool, **arguments)
    desktop.put({touched: "y"})
    theirs = desktop.files()
    undone = await desktop.link.undo(result.id)
    assert undone.status == "failed"
    assert undone.text.startswith(f"Undid 0 of 1 change. Left alone: {desktop.folder}")
    assert desktop.files() == theirs


@pytest.mark.slow
async def test_sorting_3000_files_is_undone_but_for_the_one_that_changed(desktop):
    before = {f"{n}.{kind}": str(n) for kind in ("jpg", "pdf", "txt") for n in range(1_000)}
    desktop.put(before)
    moves = [await desktop.call("move_files", paths=f"*.{k}", to=k) for k in ("jpg", "pdf", "txt")]
    assert moves[0].text.startswith("Moved 1,000 files into jpg/")
    desktop.put({"jpg/7.jpg": "retouched"})
    undone = [await desktop.link.undo(move.id) for move in reversed(moves)]
    assert [result.status for result in undone] == ["done", "done", "failed"]
    assert "999 of 1,000" in undone[2].text and "7.jpg (changed since)" in undone[2].text
    del before["7.jpg"]
    assert desktop.files() == before | {"jpg/7.jpg": "retouched"}


async def test_an_undo_does_not_follow_a_folder_that_became_a_link(desktop):
    desktop.put({"old/a.txt": "a", "../other/b.txt": "b"})
    result = await desktop.call("delete_files", paths="old/a.txt")
    (desktop.folder / "old").rmdir()
    desktop.link_to("old", desktop.user / "other")
    assert (await desktop.link.undo(result.id)).status == "failed"
    assert desktop.files(desktop.user / "other") == {"b.txt": "b"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
async def test_a_name_that_is_not_utf8_is_moved_and_put_back(desktop):
    desktop.put(before := {os.fsdecode(b"caf\xe9.txt"): "a"})
    result = await desktop.call("move_files", paths="*.txt", to="new")
    assert (await desktop.link.undo(result.id)).text == "Undid 1 change."
    assert desktop.files() == before


async def at_once(desktop, tool, calls):
    for number, arguments in enumerate(calls):
        await desktop.link.start(f"{tool}{number}", tool, arguments, folder=str(desktop.folder))
    results = [await desktop.link.receive() for _ in calls]
    assert {result.status for result in results} == {"done"}, results
    return results


async def test_32_writes_at_once_in_a_new_folder_are_undone_in_any_order(desktop):
    desktop.put(before := {f"old{n}.txt": "old\n" for n in range(8)})
    paths = [*before, *(f"new/{n % 3}/{n}.txt" for n in range(24))]
    calls = [{"path": path, "content": path, "append": True} for path in paths]
    results = await at_once(desktop, "write_file", calls)
    assert desktop.files() == {path: before.get(path, "") + path for path in paths}
    random.Random(1).shuffle(results)
    for result in results:
        await desktop.link.send("undo", id=f"undo-{result.id}", call=result.id)
    assert {(await desktop.link.receive()).text for _ in results} == {"Undid 1 change."}
    assert desktop.files() == before
    assert not (desktop.folder / "new").exists()


async def test_one_file_changed_at_once_under_many_names_loses_no_change(desktop):
    desktop.put({"a.txt": "".join(f"old {n}.\n" for n in range(16))})
    for n in range(16):
        desktop.link_to(f"link{n}", desktop.folder / "a.txt")
    edits = [{"path": f"link{n}", "old": f"old {n}.", "new": f"new {n}."} for n in range(16)]
    await at_once(desktop, "edit_file", edits)
    assert desktop.files()["a.txt"] == "".join(f"new {n}.\n" for n in range(16))
