"""A name is found as it looks, whichever of several like signs it is spelt with."""

import asyncio
import unicodedata

import pytest

from bodies.desktop import names

SHOT, TYPED = "Screenshot at 9.41.07\u202fPM.txt", "Screenshot at 9.41.07 PM.txt"


@pytest.mark.parametrize(
    ("real", "typed"),
    [
        (SHOT, TYPED),
        (TYPED, SHOT),
        (unicodedata.normalize("NFD", "Müller/한글.txt"), "Müller/한글.txt"),
        (
            "Ana\u2019s\xa0files/2025\u201326 \u201cfinal\u201d.txt",
            'Ana\'s files/2025-26 "final".txt',
        ),
        ("\u200enotes.txt", "notes.txt"),
    ],
)
async def test_every_tool_uses_the_one_name_that_looks_the_same(desktop, real, typed):
    desktop.put({real: "one\n"})
    assert await desktop.done("read_files", paths=typed) == f"== {real} (1 line, 1 word) ==\none\n"
    assert real in await desktop.done("read_files", paths=typed.replace(".txt", ".t*"))
    assert f"{real}:1: one" in await desktop.done("search_files", text="one", path=typed)
    assert real in await desktop.done("list_files", pattern=typed)
    await desktop.done("write_file", path=typed, content="two\n")
    await desktop.done("edit_file", path=typed, old="two", new="three")
    await desktop.done("copy_files", paths=typed, to="copy.txt")
    assert "overwrite" in await desktop.failed("move_files", paths="copy.txt", to=typed)
    assert desktop.files() == {real: "three\n", "copy.txt": "three\n"}
    await desktop.done("delete_files", paths=typed)
    assert desktop.files().keys() == {"copy.txt"}


async def test_a_new_file_goes_into_the_folder_that_looks_the_same(desktop):
    desktop.put({"Ana\u2019s/a.txt": ""})
    await desktop.done("write_file", path="Ana's/new/b\u2013c.txt", content="")
    assert desktop.files().keys() == {"Ana\u2019s/a.txt", "Ana\u2019s/new/b\u2013c.txt"}


async def test_a_big_folder_is_listed_again_once_it_has_changed(desktop, monkeypatch):
    monkeypatch.setattr(names, "KEPT_FROM_NAMES", 0)
    desktop.put({"a.txt": ""})
    await asyncio.sleep(0.1)
    await desktop.failed("read_files", paths=TYPED)
    desktop.put({SHOT: "late"})
    assert "late" in await desktop.done("read_files", paths=TYPED)


async def test_two_that_look_the_same_are_told_apart_and_neither_is_guessed(desktop):
    desktop.put(before := {"a\u202fb.txt": "narrow", "a\xa0b.txt": "wide"})
    for tool, more in [("write_file", {"content": ""}), ("upload_file", {})]:
        said = await desktop.failed(tool, path="a b.txt", **more)
        assert r"look like a b.txt: a\u00a0b.txt, a\u202fb.txt" in said
    assert "narrow" in await desktop.done("read_files", paths="a\u202fb.txt")
    assert desktop.files() == before


async def test_permission_goes_by_the_real_name(desktop):
    desktop.put({"../.ssh/id": "hush", "../else\xa0where/a.txt": "a"})
    desktop.link_to("my\xa0key", desktop.user / ".ssh" / "id")
    desktop.link_to("my\xa0door", desktop.home)
    assert (await desktop.asks("read_files", paths="my key")).secret
    assert "closed" in await desktop.failed("list_files", path="my door")
    asked = await desktop.asks("write_file", path="~/else where/a.txt", content="")
    assert "else\xa0where" in asked.text
