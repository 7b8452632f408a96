import json

import pytest

from bodies.desktop import disk

PDF, PNG = b"%PDF-1.4\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def pairs(names):
    return [{"old": old, "new": new} for old, new in names.items()]


@pytest.mark.parametrize(
    "names",
    [
        {"a": "2024/05/rent", "b": "2024/06/rent", "c": "c"},
        {"a": "b", "b": "c", "c": "d"},
        {"c": "d", "a": "b", "b": "c"},
        {"a": "b", "b": "a"},
        {"a": "b", "b": "c", "c": "a"},
        {"a": "A", "b": "[b], c"},
    ],
)
async def test_renames_are_one_effect_with_one_undo(desktop, names):
    desktop.put(before := {name: name for name in "abc"})
    result = await desktop.call("rename_files", renames=pairs(names))
    assert desktop.files() == (after := {names.get(name, name): name for name in before})
    assert await desktop.inspect("undo", result) == [""]
    undone = await desktop.link.undo(result.id)
    assert desktop.files() == before and len(list(desktop.folder.iterdir())) == 3
    await desktop.link.undo(undone.id)
    assert desktop.files() == after


@pytest.mark.parametrize("given", [{"a": "in/"}, [["a", "in/a"]], '[{"old": "a", "new": "in/a"}]'])
async def test_pairs_are_taken_however_a_model_writes_them(desktop, given):
    desktop.put({"a": "a"})
    assert await desktop.done("rename_files", renames=given) == "Renamed 1 file: a → in/a."
    (spec,) = (tool for tool in desktop.link.hello.tools if tool.name == "rename_files")
    assert "$" not in json.dumps(spec.parameters)


async def test_every_bad_pair_is_named_and_nothing_is_done(desktop):
    desktop.put(before := dict.fromkeys([*"abcdefgh", "box/i", "notes.md"], "x"))
    names = {
        "a": "fine",
        "gone": "x",
        "b": "h",
        "c": "same",
        "d": "same",
        "e": "h/e",
        "f": "n" * 300,
    }
    names |= {"box": "crate", "box/i": "j", "notes.md": "notes.DOCX", "g": ""}
    said = await desktop.failed("rename_files", renames=pairs(names))
    assert [line.partition(" → ")[0] for line in said.splitlines()[1:]] == [
        old for old in names if old not in ("a", "box")
    ]
    assert desktop.files() == before


async def test_a_rename_that_the_disk_refuses_takes_the_others_back(desktop, monkeypatch):
    def relocate(source, *rest, really=disk.relocate):
        if source.name == "d":
            raise PermissionError(13, "Permission denied")
        really(source, *rest)

    monkeypatch.setattr(disk, "relocate", relocate)
    desktop.put(before := {name: name for name in "abcd"})
    said = await desktop.failed("rename_files", renames={"a": "b", "b": "a", "c": "x/c", "d": "e"})
    assert said.startswith("Nothing was changed") and desktop.files() == before


async def test_files_that_traded_names_are_undone_together_or_not_at_all(desktop):
    desktop.put({"a": "a", "b": "b"})
    result = await desktop.call("rename_files", renames={"a": "b", "b": "a"})
    desktop.put({"a": "mine"})
    assert "changed since" in (await desktop.inspect("undo", result))[0]
    assert (await desktop.link.undo(result.id)).status == "failed"
    assert desktop.files() == {"a": "mine", "b": "a"}


async def test_renames_outside_the_orders_folder_ask_once(desktop):
    desktop.put({f"../other/{n}": "x" for n in range(40)})
    names = {f"../other/{n}": f"../other/{n % 12}-month/{n}" for n in range(40)}
    _, done = await desktop.allowed("rename_files", renames=pairs(names))
    assert done.text.startswith("Renamed 40 files")


@pytest.mark.parametrize("tool", ["rename_files", "move_files", "copy_files"])
async def test_a_new_name_does_not_promise_another_format(desktop, tool):
    desktop.put({"a.md": "# A", "b.pdf": PDF, "c.png": PNG, "d": PDF, "e.jpg": PNG, "f.txt": "f"})

    async def status(old, new):
        arguments = {"renames": {old: new}} if tool == "rename_files" else {"paths": old, "to": new}
        return (await desktop.call(tool, **arguments)).status

    for old, new in [
        ("a.md", "a.docx"),
        ("b.pdf", "b.txt"),
        ("b.pdf", "b.jpg"),
        ("c.png", "c.jpg"),
    ]:
        assert await status(old, new) == "failed"
    for old, new in [
        ("d", "d.pdf"),
        ("e.jpg", "e.png"),
        ("f.txt", "f.csv"),
        ("b.pdf", "b.pdf.bak"),
    ]:
        assert await status(old, new) == "done"


async def test_a_name_is_respelt_and_gets_no_twin(desktop):
    desktop.put({"1\u202fPM": "a", "2\u202fPM": "b", "in/3\u202fPM": "c", "3 PM": "d"})
    await desktop.done("rename_files", renames={"1\u202fPM": "1 PM"})
    await desktop.done("move_files", paths="2\u202fPM", to="2 PM")
    assert "overwrite" in await desktop.failed("move_files", paths="3 PM", to="in")
    assert desktop.files().keys() == {"1 PM", "2 PM", "in/3\u202fPM", "3 PM"}


@pytest.mark.slow
async def test_2000_files_are_renumbered_in_one_call(desktop):
    desktop.put(before := {f"{n}.pdf": str(n) for n in range(2_000)})
    names = {f"{n}.pdf": f"{n + 1}.pdf" for n in range(2_000)}
    result = await desktop.call("rename_files", renames=pairs(names))
    assert [(each.verb, each.count) for each in result.bulk] == [("moved", 2_000)]
    assert desktop.files() == {names[name]: text for name, text in before.items()}
    await desktop.link.undo(result.id)
    assert desktop.files() == before


async def test_a_folder_too_is_moved_into_what_ends_in_a_slash(desktop):
    desktop.put({"a/1": "1", "b/2": "2", "old/3": "3"})
    await desktop.done("rename_files", renames=[["a", "old/"], ["b/", "c/"]])
    assert desktop.files() == {"old/a/1": "1", "c/2": "2", "old/3": "3"}
