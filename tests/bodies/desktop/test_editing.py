import codecs

import pytest

from tests.harness.servers import shared_cache
from vagus.sdk import keys_in

PEM = "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----\n".format(
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n" * 4
)
GERMAN = "Name;Betrag\r\nMüller;740 €\r\nSchäfer für die Straße;12\r\n"
CHINESE = "本月的房租是740元，请在月底之前付清。\n水电费另外计算，谢谢合作。\n"


def held(desktop, name):
    return (desktop.folder / name).read_bytes()


async def test_several_matches_change_nothing_and_are_named(desktop):
    desktop.put(before := {"a.py": "x = 1\r\ny = 2\r\nx = 1\r\n", "b": "go\ngo\ngo\n"})
    result = await desktop.call("edit_file", path="a.py", old="x = 1", new="x = 3")
    assert (result.status, result.untouched) == ("failed", True)
    assert "2 times, in lines 1, 3" in result.text and "all=true" in result.text
    assert "lines 1, 2" in await desktop.failed("edit_file", path="b", old="go\ngo", new="stop")
    assert desktop.files() == before


async def test_an_edit_shows_its_lines_with_their_numbers(desktop):
    desktop.put({"a": "".join(f"line {n}\n" for n in range(1, 101))})
    assert await desktop.done("edit_file", path="a", old="line 50\n", new="one\ntwo\n") == (
        "Replaced 1 occurrence in a.\n 49\tline 49\n-50\tline 50\n+50\tone\n+51\ttwo\n 52\tline 51"
    )
    shown = await desktop.done("edit_file", path="a", old="0\n", new="0\nten\n", all=True)
    assert "+11\tten\n" in shown and "+22\tten\n" in shown and shown.endswith("4 more places")
    shown = await desktop.done("edit_file", path="a", old="line", new="row", all=True)
    assert shown.startswith("Replaced 99 occurrences") and len(shown) < 3_000


async def test_what_an_edit_shows_is_short_and_has_no_part_of_a_secret(desktop):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    long = f"{'word ' * 50}{token} {'x' * 40} old {'word ' * 5_000}\n"
    desktop.put({"notes.md": f"{'a note' * 2_000}\n{PEM}port: 80\n{long}"})
    shown = await desktop.done("edit_file", path="notes.md", old="port: 80", new="port: 81")
    shown += await desktop.done("edit_file", path="notes.md", old=" old ", new=" new ")
    shown += await desktop.failed(
        "edit_file",
        path="notes.md",
        old="MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIB!",
        new="",
    )
    assert " new word" in shown and len(shown) < 1_500
    assert "MIIE" not in shown and "q7R8" not in shown


@pytest.mark.parametrize(
    "old, hint",
    [
        ("1\tdef f():\n2\t\treturn “a”", "Leave the line numbers out"),
        (
            'def f():\n    return "a"',
            "Line 2 differs only in spaces, tabs, letter case or punctuation:\n<\\t>return “a”",
        ),
        ("def g():", "Line 1 is the nearest:\ndef f():"),
        ("\treturn “a”\ndef f():", "not in that order"),
    ],
)
async def test_a_miss_says_what_may_be_wrong(desktop, old, hint):
    desktop.put({"a.py": "def f():\n\treturn “a”\n"})
    assert hint in await desktop.failed("edit_file", path="a.py", old=old, new="x")


async def test_a_secret_stays_masked_in_the_edit_that_renames_it(desktop):
    desktop.put({"a.py": "db_password = 'Xk9vTq2mWz7Lp4'\n"})
    said = await desktop.done("edit_file", path="a.py", old="db_password", new="pw")
    assert said.endswith("+1\tpw = '[secret]'")


async def test_a_key_after_a_tab_can_still_be_masked_in_a_hint(desktop):
    key = "dapi" + "3f9a1c7e5b2d80463f9a1c7e5b2d8147"
    desktop.put({"a.tsv": f"warehouse\t{key}\n"})
    said = await desktop.failed("edit_file", path="a.tsv", old="Warehouse", new="x")
    assert [said[start:end] for start, end in keys_in(said, shared_cache())] == [key]


@pytest.mark.parametrize(
    "encoding, mark, text, word",
    [
        ("utf-16-le", codecs.BOM_UTF16_LE, GERMAN, "Größe"),
        ("utf-16-be", codecs.BOM_UTF16_BE, GERMAN, "房租"),
        ("utf-8", codecs.BOM_UTF8, GERMAN, "Größe"),
        ("cp1252", b"", GERMAN, "Größe"),
        ("gbk", b"", CHINESE, "押金"),
    ],
)
async def test_changes_keep_the_encoding_and_show_on_a_receipt(desktop, encoding, mark, text, word):
    end = text[len(text.rstrip()) :]
    desktop.put({"a.txt": mark + text.rstrip().encode(encoding)})
    edit = await desktop.call("edit_file", path="a.txt", old="740", new=word)
    added = await desktop.call("write_file", path="a.txt", content=f"{word}\n", append=True)
    expected = f"{text.replace('740', word)}{word}{end}"
    assert held(desktop, "a.txt") == mark + expected.encode(encoding)
    diffs = await desktop.inspect("diff", edit, added)
    changed = next(line for line in expected.splitlines() if word in line)
    assert f"\n+{changed}" in diffs[0] and f"\n+{word}" in diffs[1]
    await desktop.done("write_file", path="a.txt", content=f"{word}\n")
    assert held(desktop, "a.txt") == mark + f"{word}{end}".encode(encoding)


@pytest.mark.parametrize("encoding, text", [("cp1252", GERMAN), ("gbk", CHINESE)])
async def test_what_an_encoding_cannot_hold_is_refused(desktop, encoding, text):
    desktop.put({"a.txt": (data := text.encode(encoding))})
    for tool, arguments in [
        ("edit_file", {"old": "740", "new": "🙂"}),
        ("write_file", {"content": "🙂"}),
        ("write_file", {"content": "🙂", "append": True}),
    ]:
        said = await desktop.failed(tool, path="a.txt", **arguments)
        assert f"saved as {encoding}, which has no '🙂'" in said
    assert held(desktop, "a.txt") == data


async def test_bytes_that_an_edit_does_not_touch_stay(desktop):
    # cp932 has two codes for this character, and Python writes the other.
    japanese = (
        "これは日本語の文章です。".encode("cp932")
        + b"\xfb\xfc"
        + "橋さんの家賃です。\n".encode("cp932")
    )
    late = b"plain\n" * 20_000 + GERMAN.encode("cp1252")
    desktop.put({"a": japanese + b"740\n", "b": "a\r\nb\nc\nd\r", "c": late})
    await desktop.done("edit_file", path="a", old="740", new="760")
    await desktop.done("edit_file", path="b", old="b\nc", new="B\nC")
    await desktop.done("write_file", path="c", content="für", append=True)
    assert held(desktop, "a") == japanese + b"760\n"
    assert (held(desktop, "b"), held(desktop, "c")) == (b"a\r\nB\nC\nd\r", late + b"f\xfcr")


async def test_a_touched_line_keeps_its_other_bytes_whatever_the_guess(desktop):
    japanese = "これは日本語の文章です。".encode("cp932") + b"\xfb\xfc" + "橋,740\n".encode("cp932")
    broken = "Größe für Müller 740\n".encode() + b"caf\xe9\n"
    desktop.put(before := {"a": japanese, "b": broken, "c": "naïve,740".encode("cp1252")})
    for name, data in before.items():
        await desktop.done("edit_file", path=name, old="740", new="760")
        assert held(desktop, name) == data.replace(b"740", b"760")
    said = await desktop.done("write_file", path="b", content="für", append=True)
    assert "It is saved as cp125" in said


async def test_a_text_that_fits_several_encodings_is_edited_in_the_commonest(desktop):
    desktop.put({"a": "Name;Miete\r\nMüller;740,50 €\r\n".encode("cp1252")})
    await desktop.done("edit_file", path="a", old="Müller", new="Peña")
    assert held(desktop, "a") == "Name;Miete\r\nPeña;740,50 €\r\n".encode("cp1252")


async def test_cells_of_a_csv_do_not_become_formulas(desktop):
    harmless = '-5,+4.5,-1e+5,+49 (30) 123/45,@ana,- milk,-,"a,=b",=\n'
    desktop.put({"a.csv": "=SUM(A1:A2),x\n"})
    harmful = '=1+1,"=HYPERLINK(""x"")",@SUM(A1),-2+3;+cmd|x\n'
    said = await desktop.done("write_file", path="a.csv", content=harmless + harmful, append=True)
    await desktop.done("edit_file", path="a.csv", old="A2),x", new="A2),=B2")
    assert "5 cells" in said
    assert desktop.files()["a.csv"] == (
        f"=SUM(A1:A2),'=B2\n{harmless}'=1+1,\"'=HYPERLINK(\"\"x\"\")\",'@SUM(A1),'-2+3;'+cmd|x\n"
    )
