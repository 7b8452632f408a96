import os
import sys

import pytest

from bodies.desktop import disk, matching


@pytest.mark.parametrize(
    "paths",
    [["a.txt", "b.TXT"], "a.txt, b.TXT", '["a.txt", "b.TXT"]', "*.txt", ["*.{txt,md}", "a.txt/"]],
)
async def test_files_are_read_however_a_model_names_them(desktop, paths):
    desktop.put({"a.txt": "one two\nthree\n", "b.TXT": "\ufeff你好\r\n", ".hidden.txt": "no"})
    assert await desktop.done("read_files", paths=paths) == (
        "== a.txt (2 lines, 3 words) ==\none two\nthree\n\n== b.TXT (1 line, 1 word) ==\n你好\n"
    )


@pytest.mark.parametrize("name", ["a, b.txt", "[draft] {1,2}.txt", "~$lock.txt", " spaced.txt"])
async def test_a_real_name_is_never_taken_for_a_pattern(desktop, name):
    desktop.put({name: "mine"})
    await desktop.done("move_files", paths=name, to="kept")
    assert desktop.files() == {f"kept/{name}": "mine"}


@pytest.mark.parametrize("paths", ["note.txt", "*.md", "missing/note.txt", []])
async def test_a_wrong_name_is_answered_with_what_is_there(desktop, paths):
    desktop.put({"notes.txt": "", "old/a.txt": ""})
    assert "holds: notes.txt, old/." in await desktop.failed("read_files", paths=paths)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
async def test_a_pipe_is_not_waited_for(desktop):
    os.mkfifo(desktop.folder / "pipe")
    for tool, arguments in [
        ("read_files", {"paths": "pipe"}),
        ("write_file", {"path": "pipe", "content": "x"}),
        ("copy_files", {"paths": "pipe", "to": "other"}),
    ]:
        assert "not an ordinary file" in await desktop.failed(tool, **arguments)
    assert "0 lines" in await desktop.done("search_files", text="x")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
async def test_changes_keep_a_files_mark_and_line_endings(desktop, mark, end):
    def saved(text):
        return {"a.txt": mark + text.replace("\n", end)}

    desktop.put(saved("one\ntwo\none\ntwo"))
    await desktop.failed("edit_file", path="a.txt", old="one\n\ntwo", new="")
    edited = await desktop.done("edit_file", path="a.txt", old="one\ntwo", new="\\1\n2", all=True)
    assert edited.startswith("Replaced 2 occurrences in a.txt.")
    await desktop.done("write_file", path="a.txt", content="3\n", append=True)
    assert desktop.files() == saved("\\1\n2\n\\1\n2\n3\n")
    await desktop.done("write_file", path="a.txt", content="new\n")
    assert desktop.files() == saved("new\n")


async def test_an_edit_overlooks_spaces_at_the_ends_of_lines(desktop):
    desktop.put({"a.txt": "list \nmilk \t\neggs \n"})
    await desktop.done("edit_file", path="a.txt", old="milk\neggs", new="tea")
    assert desktop.files() == {"a.txt": "list \ntea \n"}


async def test_an_edit_that_finds_nothing_shows_the_nearest_line(desktop):
    desktop.put({"a.ini": "host = a\nPort = 80\n"})
    assert "Port = 80" in await desktop.failed("edit_file", path="a.ini", old="port=80", new="")
    assert "empty" in await desktop.failed("edit_file", path="a.ini", old="", new="x")


async def test_an_edited_script_keeps_its_permissions(desktop):
    desktop.put({"run.sh": "echo a"})
    (script := desktop.folder / "run.sh").chmod(0o750)
    before = script.stat().st_mode
    await desktop.done("edit_file", path="run.sh", old="a", new="b")
    assert script.stat().st_mode == before


@pytest.mark.parametrize(
    "paths, to, after",
    [
        ("a.txt", "c.txt", {"c.txt", "b.md", "old/x"}),
        ("a.txt", "c.txt/", {"c.txt", "b.md", "old/x"}),
        ("a.txt", "new", {"new/a.txt", "b.md", "old/x"}),
        ("a.txt", "2026.01", {"2026.01/a.txt", "b.md", "old/x"}),
        ("*.txt, *.md, *.pdf", "new/deep", {"new/deep/a.txt", "new/deep/b.md", "old/x"}),
        ("*", "old", {"old/a.txt", "old/b.md", "old/x"}),
        ("old", "new", {"a.txt", "b.md", "new/x"}),
        (["old", "old/x"], "new/", {"a.txt", "b.md", "new/old/x"}),
        ("**/x", ".", {"a.txt", "b.md", "x"}),
    ],
)
async def test_a_destination_is_a_folder_or_a_new_name(desktop, paths, to, after):
    desktop.put({"a.txt": "a", "b.md": "b", "old/x": "x"})
    await desktop.done("move_files", paths=paths, to=to)
    assert desktop.files().keys() == after


@pytest.mark.parametrize("tool", ["copy_files", "move_files"])
@pytest.mark.parametrize(
    "paths, to, cause",
    [
        ("*.txt", "old", "overwrite old/b.txt"),
        ("a.txt", "b.txt", "overwrite b.txt"),
        ("**/b.txt", "new", "several files"),
        (["a.txt", "gone.txt"], "new", "No such file"),
        ("*.txt", "all.txt", "Name a folder"),
        ("a.txt", "*.md", "cannot hold *"),
        ("a.txt", "b.txt/inner", "is a file"),
        ("old", "old/inner", "inside itself"),
        ([""], "new", "empty"),
    ],
)
async def test_work_that_cannot_all_be_done_is_not_begun(desktop, tool, paths, to, cause):
    desktop.put(before := {"a.txt": "a", "b.txt": "b", "old/b.txt": "older"})
    assert cause in await desktop.failed(tool, paths=paths, to=to)
    assert desktop.files() == before


async def test_copying_twice_is_harmless(desktop):
    desktop.put({"a.txt": "a"})
    assert await desktop.done("copy_files", paths="a.txt", to="b") == "Copied a.txt to b/a.txt."
    assert "already" in await desktop.done("copy_files", paths="a.txt", to="b")


async def test_a_partial_failure_is_told_and_can_be_undone(desktop, monkeypatch):
    def relocate(source, *rest, really=disk.relocate):
        if source.name == "b.txt":
            raise PermissionError(13, "Permission denied")
        really(source, *rest)

    monkeypatch.setattr(disk, "relocate", relocate)
    desktop.put(before := {"a.txt": "a", "b.txt": "b", "c.txt": "c"})
    result = await desktop.call("move_files", paths="*.txt", to="new")
    assert (result.status, result.undoable) == ("failed", True)
    assert result.text == "Moved 2 of 3 files. These failed: b.txt (Permission denied)."
    await desktop.link.undo(result.id)
    assert desktop.files() == before


@pytest.mark.parametrize(
    "pattern", ["*.jpg,*.png", "*.{jpg,png}", ".jpg, .png", "**/*.??g", r".*\.(jpg|png)$"]
)
async def test_a_listing_finds_and_counts_however_the_pattern_is_written(desktop, pattern):
    desktop.put({"a.JPG": "12345", "trip/b.png": "", "c.txt": "", ".git/d.png": ""})
    summary, first, second = (await desktop.done("list_files", pattern=pattern)).splitlines()
    assert summary.startswith("2 files matching")
    assert first.startswith("a.JPG (5 bytes, 20") and second.startswith("trip/b.png")


async def test_a_search_gives_lines_counts_and_what_it_passed_over(desktop):
    desktop.put({"a.txt": "x\r\nPay (rent)\r\n", "old/b.md": "pay (RENT)", "c.bin": b"\0", "d": ""})
    assert (await desktop.done("search_files", text="pay (rent)")).splitlines() == [
        "2 lines with 'pay (rent)', in 2 of 3 files searched:",
        "a.txt:2: Pay (rent)",
        "old/b.md:1: pay (RENT)",
        "Not searched (not text, damaged or closed): c.bin.",
    ]
    assert "File names with it: old/b.md" in await desktop.done("search_files", text="b.md")


async def test_a_scan_that_runs_out_of_time_says_so_and_changes_nothing(desktop, monkeypatch):
    desktop.put({"a.txt": "a"})
    monkeypatch.setattr(matching, "SCAN_SECONDS", -1)
    assert "there may be more" in await desktop.done("list_files", pattern="*.txt")
    assert "too many folders" in await desktop.failed("delete_files", paths="**/*.txt")


@pytest.mark.parametrize(("tool", "argument"), [("list_files", "path"), ("read_files", "paths")])
async def test_a_folder_is_listed_whole_and_counted_by_kind(desktop, tool, argument):
    notes = {f"docs [old]/{number}.md": "" for number in range(30)}
    desktop.put(notes | {f"docs [old]/{name}": "" for name in ("A.MD", "b.txt", "c", "d.md/e.md")})
    summary, *lines = (await desktop.done(tool, **{argument: "docs [old]"})).splitlines()
    assert summary.startswith("33 files (31 .md, 1 .txt) and 1 folder in ")
    assert len(lines) == 34


async def test_the_glance_shows_the_orders_folder(desktop):
    desktop.put({"a.txt": "", "old/b.txt": "", ".git/config": ""})
    assert await desktop.done("glance") == (
        f"The current folder, {desktop.folder}, holds: a.txt, old/\nold/ holds: b.txt"
    )


async def test_writing_a_file_out_unchanged_is_pointed_out(desktop):
    desktop.put({"names.txt": "Tom\nAna\n"})
    copied = await desktop.done("write_file", path="sorted.txt", content="Tom\nAna\n")
    sorted_ = await desktop.done("write_file", path="sorted.txt", content="Ana\nTom\n")
    assert "unchanged copy of names.txt" in copied and "copy" not in sorted_


async def test_a_move_that_was_made_before_is_told_from_a_wrong_name(desktop):
    desktop.put({"Docs/tax.pdf": ""})
    assert "already holds tax.pdf" in await desktop.failed("move_files", paths="tax.pdf", to="Docs")


async def test_a_search_for_a_pattern_of_names_lists_them(desktop):
    desktop.put({"in/a.pdf": "a", "in/b.pdf": "b", "ignore": "*.log\n", "c.log": "c"})

    assert (await desktop.done("search_files", text="*.pdf", path="in")).startswith("2 files")
    assert "ignore:1: *.log" in await desktop.done("search_files", text="*.log")
