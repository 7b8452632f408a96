import errno
import itertools
import os
import resource

import pytest

from bodies.desktop.changes import in_place

CALLS = [
    ("edit_file", {"path": "a", "old": "740", "new": "7600"}, "rent 7600\n"),
    ("write_file", {"path": "a", "content": "x\n"}, "x\n"),
    ("write_file", {"path": "a", "content": "x\n", "append": True}, "rent 740\nx\n"),
    ("edit_file", {"path": "soft", "old": "740", "new": "7"}, "rent 7\n"),
]


def link(desktop, name, to="a"):
    (desktop.folder / name).parent.mkdir(parents=True, exist_ok=True)
    os.link(desktop.folder / to, desktop.folder / name)


@pytest.mark.parametrize("tool, arguments, after", CALLS)
async def test_every_name_of_a_file_sees_a_change_and_its_undo(desktop, tool, arguments, after):
    desktop.put({"a": "rent 740\n"})
    link(desktop, "deep/er/b")
    desktop.link_to("soft", "a")
    before = desktop.files()
    result = await desktop.call(tool, **arguments)
    assert desktop.files() == dict.fromkeys(before, after)
    undone = await desktop.link.undo(result.id)
    assert desktop.files() == before
    await desktop.link.undo(undone.id)
    assert desktop.files() == dict.fromkeys(before, after)
    assert (desktop.folder / "a").stat().st_nlink == 2 and (desktop.folder / "soft").is_symlink()


async def test_edits_of_a_big_file_under_two_names_are_undone_in_turn(desktop):
    desktop.put({"a": (text := "one two\n" + "line\n" * 300_000)})
    link(desktop, "b")
    first = await desktop.call("edit_file", path="a", old="one", new="1")
    second = await desktop.call("edit_file", path="b", old="two", new="2")
    assert "same file as b" in first.text
    assert await desktop.inspect("undo", second, first) == ["", ""]
    assert [(await desktop.link.undo(e.id)).status for e in (second, first)] == ["done"] * 2
    assert desktop.files() == {"a": text, "b": text}


async def test_a_name_beyond_the_jobs_folders_asks(desktop):
    desktop.put({"a": "rent 740\n"})
    link(desktop, "../other/b")
    for tool, arguments, _ in [*CALLS[:3], ("sandboxed_shell", {"command": "echo x >> a"}, "")]:
        assert "hard link" in (await desktop.asks(tool, **arguments)).text
    assert desktop.files() == {"a": "rent 740\n"}
    await desktop.allowed("edit_file", **CALLS[0][1])
    assert desktop.files(desktop.user / "other") == {"b": "rent 7600\n"}


async def test_another_name_is_guarded_as_if_it_were_named(desktop):
    desktop.put({"a": "x", "b": "x"})
    link(desktop, ".git/hooks/pre-commit")
    link(desktop, "deep/er/.envrc", to="b")
    assert "Git's own" in (await desktop.asks("write_file", path="a", content="y")).text
    desktop.told["tainted"] = True
    assert ".envrc" in (await desktop.asks("write_file", path="b", content="y")).text


async def test_a_name_that_was_deleted_asks_nothing(desktop):
    desktop.put({"a": "x"})
    link(desktop, "b")
    deleted = await desktop.call("delete_files", paths="b")
    await desktop.done("write_file", path="a", content="y")
    await desktop.link.undo(deleted.id)
    assert desktop.files() == {"a": "y", "b": "x"}


async def test_a_package_store_is_never_changed_through_a_project(desktop):
    desktop.put({"../store/x": "old\n"})
    for name in "abc":
        link(desktop, f"node_modules/p/{name}", to="../store/x")
    await desktop.done("edit_file", path="node_modules/p/a", old="old", new="old\nnew")
    await desktop.done("write_file", path="node_modules/p/b", content="new\n", append=True)
    await desktop.done("sandboxed_shell", command="echo new >> node_modules/p/c")
    assert set(desktop.files().values()) == {"old\nnew\n"}
    assert desktop.files(desktop.user / "store") == {"x": "old\n"}


async def test_a_command_that_parts_a_file_from_its_other_names_says_so(desktop):
    desktop.put({"a": "x"})
    link(desktop, "b")
    assert "of a keep the old" in await desktop.done("sandboxed_shell", command="sed -i s/x/y/ a")


async def test_an_edit_keeps_extended_attributes(desktop):
    desktop.put({"a": "rent 740\n"})
    try:
        os.setxattr(file := desktop.folder / "a", "user.xdg.tags", b"home")
    except OSError:
        pytest.skip("this disk has no extended attributes")
    await desktop.done("edit_file", **CALLS[0][1])
    assert os.getxattr(file, "user.xdg.tags") == b"home"


async def test_a_disk_that_fails_halfway_leaves_the_old_contents(desktop, monkeypatch):
    def fail_once(file, source):
        monkeypatch.setattr(in_place, "overwrite", overwrite)
        with file.open("r+b") as out:
            out.write(b"hal")
        raise OSError(errno.ENOSPC, "No space left on device")

    overwrite = in_place.overwrite
    monkeypatch.setattr(in_place, "overwrite", fail_once)
    desktop.put({"a": "rent 740\n"})
    link(desktop, "b")
    assert "No space" in await desktop.failed("write_file", path="a", content="half of it")
    assert desktop.files() == {"a": "rent 740\n", "b": "rent 740\n"}


@pytest.mark.slow
async def test_with_no_room_for_the_old_contents_nothing_is_written(mortal):
    mortal.put({"a": (text := "a" * 2_000_000)})
    link(mortal, "b")
    resource.prlimit(mortal.process.pid, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
    result = await mortal.call("write_file", path="a", content="short")
    assert (result.status, result.untouched, mortal.files()) == (
        "failed",
        True,
        {"a": text, "b": text},
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "tool, arguments, after",
    [
        ("write_file", {"path": "a", "content": "longer"}, ["longer", "longer", "c", "d"]),
        ("rename_files", {"renames": {"a": "c", "c": "d", "d": "a"}}, ["d", "old", "old", "c"]),
    ],
)
async def test_a_kill_at_any_point_is_finished_and_undone(mortal, tool, arguments, after):
    mortal.put({"a": "old", "c": "c", "d": "d"})
    link(mortal, "b")
    before, frame = mortal.files(), {"tool": tool, "arguments": arguments}
    for moment in itertools.count(1, int(os.environ.get("KILL_STEP", 7))):
        deaths, id = mortal.deaths, f"call{moment}"
        result = await mortal.insist([moment], "call", id=id, folder=str(mortal.folder), **frame)
        assert (result.status, mortal.files()) == ("done", dict(zip("abcd", after, strict=True)))
        undone = await mortal.insist([moment], "undo", id=f"back{moment}", call=id)
        assert (undone.status, mortal.files()) == ("done", before)
        assert (mortal.folder / "a").samefile(mortal.folder / "b")
        if mortal.deaths == deaths:
            break
    assert mortal.deaths


def test_what_someone_wrote_after_a_kill_is_told_from_half_a_write(tmp_path):
    (old := tmp_path / "old").write_text("old text")
    (new := tmp_path / "new").write_text("NEW AND LONGER")
    file, found = tmp_path / "file", []
    for text in ("old text", "old textLON", "NEW textLONGER", "my text!", "old", "old text, mine"):
        file.write_text(text)
        found.append(in_place.is_part_way(file, old, new))
    assert found == [True, True, True, False, False, False]
