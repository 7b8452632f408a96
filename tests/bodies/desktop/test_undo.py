import errno
import os
import random
import resource
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.vagus.sdk.brain import until
from vagus.sdk import size_of

BIG = "line\n" * 100_000


@pytest.mark.parametrize("across_disks", [False, True])
async def test_undoing_in_reverse_restores_everything(desktop, other_disk, across_disks):
    if across_disks:
        desktop.folder = other_disk
    desktop.put(before := {"a.txt": "a\r\n", "big.log": BIG, "old/deep/b.txt": "b"})
    results = [
        await desktop.call("write_file", path="new/inner/c.txt", content="c"),
        await desktop.call("write_file", path="a.txt", content="replaced"),
        await desktop.call("edit_file", path="big.log", old="line", new="row", all=True),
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


async def test_what_was_left_alone_is_undone_once_it_is_out_of_the_way(desktop):
    desktop.put(before := {"a": "a", "b": "b"})
    result = await desktop.call("move_files", paths=["a", "b"], to="new/")
    desktop.put({"a": "mine"})
    assert await desktop.inspect("undo", result) == [
        f"Would be left alone: {desktop.folder}/a (its name is taken)."
    ]
    assert (await desktop.link.undo(result.id)).text.startswith("Undid 1 of 2")
    (desktop.folder / "a").unlink()
    assert (await desktop.link.undo(result.id)).text == "Undid 1 change."
    assert desktop.files() == before and not (desktop.folder / "new").exists()


async def test_a_preview_sees_through_later_calls_to_a_change_between_them(desktop):
    first = await desktop.call("write_file", path="a", content="1\n")
    second = await desktop.call("write_file", path="a", content="2\n", append=True)
    desktop.put({"a": "mine\n"})
    third = await desktop.call("edit_file", path="a", old="mine", new="3")
    assert await desktop.inspect("undo", third) == [""]
    problems = await desktop.inspect("undo", third, second, first)
    assert problems[0] == "" and "changed since" in problems[1]


def kept_bytes(desktop):
    return size_of(desktop.home / "bodies" / "kitchen" / "undo")


async def test_edits_of_a_big_file_keep_only_what_changed(desktop):
    desktop.put(before := {"big": "".join(f"línea {n}\n" for n in range(400_000))})
    edits = [
        await desktop.call("edit_file", path="big", old=f"línea {n}\n", new="gone\n")
        for n in (0, 200_000, 399_999)
    ]
    assert kept_bytes(desktop) < 20_000
    hunk = "@@ -199998,7 +199998,7 @@\n línea 199997\n línea 199998\n línea 199999\n-línea 200000\n"
    assert hunk in (await desktop.inspect("diff", edits[1]))[0]
    for edit in reversed(edits):
        await desktop.link.undo(edit.id)
    assert desktop.files() == before


@pytest.mark.parametrize(
    "tool, arguments",
    [
        ("delete_files", {"paths": "films"}),
        ("write_file", {"path": "films/b", "content": ""}),
        ("sandboxed_shell", {"command": "rm -r films"}),
    ],
)
async def test_a_change_too_big_to_keep_asks_and_is_then_not_kept(mortal, tool, arguments):
    await mortal.restart(VAGUS_MAX_UNDO_BYTES="100000")
    mortal.put({"a": bytes(60_000), "films/b": bytes(60_000)})
    kept = await mortal.call("delete_files", paths="a")
    frame = {"id": "big", "folder": str(mortal.folder)}
    asked = await mortal.link.call(tool, arguments, **frame)
    assert asked.status == "needs_approval" and "cannot be undone" in asked.text
    done = await mortal.link.call(tool, arguments, approved=True, **frame)
    assert (done.status, done.undoable) == ("done", False)
    assert not any(mortal.files().values()) and kept_bytes(mortal) < 100_000
    assert (await mortal.link.undo(kept.id)).status == "done"


async def test_a_change_too_big_to_keep_that_fails_leaves_no_copy(desktop, stage, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("VAGUS_MAX_UNDO_BYTES", "100000")
    desktop.link = await stage.restart(desktop.body)
    desktop.put(before := {"film": "a" * 200_000})
    monkeypatch.setattr(shutil, "copyfile", fill_the_disk)
    result = await desktop.call("write_file", path="film", content="b", approved=True)
    assert (result.status, desktop.files()) == ("failed", before)


async def test_the_oldest_undo_data_makes_room_and_its_undo_says_so(mortal):
    await mortal.restart(VAGUS_MAX_UNDO_BYTES="100000")
    mortal.put({"a": b"\xff" * 60_000, "b": b"\xff" * 60_000})
    old = await mortal.call("delete_files", paths="a")
    with closing(sqlite3.connect(mortal.home / "bodies/kitchen/journal.db")) as journal, journal:
        journal.execute("UPDATE kept SET time = time - 2 * 86400")
    new = await mortal.call("delete_files", paths="b")
    await until(lambda: kept_bytes(mortal) < 100_000)
    assert "VAGUS_MAX_UNDO_BYTES" in (await mortal.inspect("undo", new, old))[1]
    assert [(await mortal.link.undo(e.id)).status for e in (new, old)] == ["done", "failed"]


@pytest.mark.parametrize(
    "tool, arguments",
    [
        ("write_file", {"path": "log", "content": "x" * 200_000, "append": True}),
        ("copy_files", {"paths": "big", "to": "copy"}),
        ("move_files", {"paths": "big", "to": "$VAGUS_WORKSPACE/"}),
    ],
)
async def test_a_disk_that_fills_leaves_no_half_written_file(mortal, other_disk, tool, arguments):
    mortal.folder = other_disk
    mortal.workspace.mkdir()
    mortal.put(before := {"log": "a" * 899_999 + "\n", "big": "b" * 2_000_000})
    resource.prlimit(mortal.process.pid, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
    result = await mortal.call(tool, **arguments)
    assert (result.status, result.untouched) == ("failed", True)
    assert (mortal.files(), mortal.files(mortal.workspace)) == (before, {})


async def test_an_undo_with_no_room_to_rebuild_a_big_file_leaves_it_whole(mortal):
    mortal.put(before := {"big": "".join(f"line {n}\n" for n in range(400_000))})
    edit = await mortal.call("edit_file", path="big", old="line 200000\n", new="")
    after, pid = mortal.files(), mortal.process.pid
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))
    assert (await mortal.link.undo(edit.id)).status == "failed" and mortal.files() == after
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert (await mortal.link.undo(edit.id)).status == "done" and mortal.files() == before


async def test_a_file_that_was_made_private_since_does_not_get_its_old_mode_back(desktop):
    desktop.put({"a": "a"})
    result = await desktop.call("write_file", path="a", content="b")
    (desktop.folder / "a").chmod(0o600)
    assert "changed since" in (await desktop.inspect("undo", result))[0]
    assert (await desktop.link.undo(result.id)).status == "failed"


async def test_a_preview_sees_a_change_to_a_file_that_was_then_deleted(desktop):
    made = await desktop.call("write_file", path="a", content="a")
    desktop.put({"a": "mine"})
    deleted = await desktop.call("delete_files", paths="a")
    assert "changed since" in (await desktop.inspect("undo", deleted, made))[1]
