"""search_files, and what a glance or a listing of a huge folder shows."""

import os
import re
import subprocess

import pytest

from bodies.desktop import contents, hits, place
from tests.bodies.desktop.test_reading import pdf
from tests.bodies.desktop.trees import bash
from tests.harness.documents import picture, workbook
from vagus.core.weight import weight


async def found_in(desktop, **arguments):
    text = await desktop.done("search_files", text="needle", **arguments)
    return set(re.findall(r"(?m)^(\S+):\d+: ", text))


async def test_an_expression_is_matched_line_by_line_with_context(desktop):
    desktop.put(
        {"a.py": "a\ndef pay():\n  b\ndef Pay():\n  c\nd\ne\ndef\npay\ndef pay2", "b.md": "def pay"}
    )
    found = await desktop.done(
        "search_files", text=r"^def\s+[pP]ay", regex=True, context=1, pattern="*.py"
    )
    assert found.splitlines() == [
        r"3 lines with /^def\s+[pP]ay/, in 1 of 1 file searched:",
        *("a.py-1- a", "a.py:2: def pay():", "a.py-3-   b", "a.py:4: def Pay():", "a.py-5-   c"),
        *("--", "a.py-9- pay", "a.py:10: def pay2"),
    ]
    assert "a.py:8: def" in await desktop.done("search_files", text=r"def\npay", regex=True)
    assert (await desktop.done("search_files", text="Pay", regex=True)).startswith("1 line")
    assert "regex=true" in await desktop.done("search_files", text="def|pay")


async def test_text_is_found_as_it_looks(desktop):
    desktop.put({"a.txt": "Mu\u0308ller\u2019s\xa0rent\nMüller's rent\nMuller's rent"})
    assert (await desktop.done("search_files", text="MÜLLER's rent")).startswith("2 lines")
    assert (await desktop.done("search_files", text="\xa0rent")).startswith("1 line")


async def test_a_bad_or_endless_expression_is_answered(desktop, monkeypatch):
    monkeypatch.setattr(hits, "MATCH_SECONDS", 0.05)
    desktop.put({"a.txt": "a" * 60 + "!"})
    assert "not a regular" in await desktop.failed("search_files", text="f(", regex=True)
    assert "too often" in await desktop.failed("search_files", text="(a{9999}){9999}", regex=True)
    assert "too long on a.txt" in await desktop.done("search_files", text="(a|aa)+$", regex=True)


async def test_what_git_ignores_is_passed_over_and_named(desktop):
    names = """a.py a.log keep.log build/x top sub/top sub/b.log sub/c.tmp sub/build/x sub/mine
        out/x out/keep gen/x gen/keep gen/in/keep only/a.py only/a.txt only/in/b.py only/in/b.txt
        logs/x logs/a.log sub/doc/x"""
    desktop.put(dict.fromkeys(names.split(), "needle"))
    rules = (
        "*.log\r\n!keep.log\nbuild/\n/top\nout/*\n!out/keep\ngen/**\n!gen/keep\n!logs\nsub/doc\n"
    )
    desktop.put({".gitignore": f"\ufeff{rules}!\n[\n", "only/.gitignore": "*\n!*/\n!*.py"})
    desktop.put({"sub/.gitignore": "!b.log\n*.tmp\n!build/"})
    without_git = await found_in(desktop)
    bash(desktop.folder, "git init -q . && mkdir -p .git/info && echo mine > .git/info/exclude")
    listed = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard"], cwd=desktop.folder, text=True
    )
    by_git = {name for name in listed.split() if ".gitignore" not in name}
    assert await found_in(desktop) == by_git == without_git - {"sub/mine"}
    assert await found_in(desktop, path="**/*.log") == {"keep.log", "sub/b.log"}
    assert await found_in(desktop, include_ignored=True) == set(names.split())
    assert await found_in(desktop, path="build, a.log") == {"build/x", "a.log"}
    assert "searches them): a.log, build/" in await desktop.done("search_files", text="needle")
    desktop.folder /= "sub"
    assert await found_in(desktop) == {"top", "b.log", "build/x"}


async def test_including_what_is_ignored_opens_no_credentials(desktop):
    desktop.put(dict.fromkeys([".ci/a", ".git/a", "node_modules/a", ".aws/a", ".env"], "needle"))
    assert await found_in(desktop) == set()
    assert await found_in(desktop, include_ignored=True) == {".ci/a", "node_modules/a"}
    assert await found_in(desktop, include_ignored=True, pattern=".env") == set()


async def test_documents_are_searched_and_the_page_or_sheet_is_named(desktop):
    desktop.put(
        {"a.pdf": pdf("Nothing on this page.", "The rent is 740.", None), "c.jpg": picture()}
    )
    desktop.put({"b.xlsx": workbook(Costs=[["rent", 740]]), "d.pdf": b"%PDF-1.4 torn"})
    found = await desktop.done("search_files", text="rent")
    line = re.search(r"a.pdf:(\d+) \(page 2\): The rent is 740", found)[1]
    assert re.search(r"b.xlsx:\d+ \(sheet Costs\): .*rent", found)
    assert "closed): d.pdf." in found and "scanned pages: c.jpg, 1 page of a.pdf." in found
    read = await desktop.done("read_files", paths="a.pdf", start_line=line, end_line=line)
    assert f"from within page 2) ==\n{line}\tThe rent" in read


@pytest.mark.parametrize("context", [0, 2])
async def test_a_file_with_many_hits_hides_no_other_and_the_rest_is_counted(desktop, context):
    desktop.put({"a.log": "needle\n" * 5_000, "b.txt": "x\nneedle\n"})
    desktop.told["room"] = 3_000
    found = await desktop.done("search_files", text="needle", context=context)
    assert weight(found) <= 3_000 and found.startswith("5,001 lines") and "b.txt:2: needle" in found
    assert re.search(r"\[Only \d+ are shown. The rest are in a.log \(4,\d+\)", found)
    desktop.told.clear()
    await desktop.done("save_list", to="all.txt", text="needle")
    assert desktop.files()["all.txt"].count(": needle") == 5_001


async def test_a_huge_file_is_searched_in_stretches(desktop, monkeypatch):
    monkeypatch.setattr(contents, "DECODED_WHOLE_BYTES", 100)
    monkeypatch.setattr(contents, "STRETCH_CHARACTERS", 30)
    desktop.put({"a": "".join(f"line {number}\n" for number in range(1, 100))})
    found = await desktop.done("search_files", text="[27]$", regex=True, context=2)
    assert found.startswith("20 lines")
    assert re.findall(r"(?m)^a.(\d+). line \1$", found) == [str(n) for n in range(1, 100)]


async def test_a_huge_folder_is_sampled_for_a_glance_and_counted_for_a_listing(
    desktop, monkeypatch
):
    monkeypatch.setattr(place, "SAMPLED_NAMES", 50)
    desktop.put({f"{number}.txt": "" for number in range(400)} | {"sub/a": ""})
    desktop.told["room"] = 3_000
    looked_at, lstat = [], os.lstat
    monkeypatch.setattr(
        os, "lstat", lambda path, **more: looked_at.append(path) or lstat(path, **more)
    )
    assert "holds: over 50 names, such as " in await desktop.done("glance")
    assert "holds: over 50 names" in await desktop.failed("read_files", paths="gone.md")
    assert not [path for path in looked_at if str(path).endswith(".txt")]
    listed = await desktop.done("list_files")
    assert listed.startswith("400 files (400 .txt) and 1 folder") and weight(listed) <= 3_000
    assert "\nsub/\n" in listed and "are shown. Narrow it" in listed
    desktop.told.clear()
    await desktop.done("save_list", to="all.md")
    assert desktop.files()["all.md"].count(".txt (0 bytes") == 400
