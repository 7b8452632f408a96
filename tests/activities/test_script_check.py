"""Ordinary Python passes the check and runs. A fault is refused, with its line and its mend."""

import re
from pathlib import Path

import pytest

from tests.harness.script_runs import TEXT, Run, checked, listing, record
from vagus.core.tools import ToolSpec
from vagus.errors import VagusError

ORDINARY = re.findall(
    r"(?s)(.*?)--> (.*?)\n(?:\n|\Z)",
    (Path(__file__).parent / "ordinary_scripts.txt").read_text("utf-8"),
)


@pytest.mark.parametrize(
    ("code", "output"), ORDINARY, ids=[re.search("# (.*)", code)[1] for code, _ in ORDINARY]
)
async def test_ordinary_python_passes_and_runs(code, output):
    await checked(code)
    run = await Run(code).to_the_end()

    assert (run.ending.error, run.output) == (None, output)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("for x in", "SyntaxError"),
        ("await pc__read(path=3)", "cannot take 3 for path.\npc__read(path: str) -> {path, text}"),
        ("await pc__read(path=None)", "cannot take None"),
        ("await pc__read(path=['a'])", "cannot take list[str]"),
        ("await pc__read(path=files[0])", "cannot take {path, size, is_folder}"),
        ("await pc__read(files[0]['size'])", "cannot take int"),
        ("await pc__delete(paths='a.md')", "pc__delete(paths: list[str])"),
        ("await pc__delete(paths=files)", "cannot take list[{path"),
        ("await pc__list('.', order='date')", "order: 'name' | 'size' = ..."),
        ("await pc__write(path='p', content=await cam__photo())", "cannot take {artifact_id"),
        ("await pc__read(pth='a')", "no parameter pth. Did you mean path?"),
        ("await pc__write(path='a')", "pc__write needs content."),
        ("await pc__read('a', 'b')", "too many arguments"),
        ("await mail__find(from_='a')", "needs max_count"),
        ("'é' + files[0]['name']", "no key 'name' in `{path, size, is_folder}`"),
        ("files[0].path", "has no attribute `path`"),
        ("files.splitlines()", "has no attribute `splitlines`"),
        ("files['path']", "cannot be indexed"),
        ("files[0]['path'] + 1", "between objects of type `str` and `1`"),
        ("await pc__reed(path='a')", "Did you mean pc__read"),
        ("await read(path='a')", "Did you mean pc__read"),
        ("await run_script(code='1')", "run_script cannot be called in a script"),
        ("json.dumps(1)", "json is not defined. Import it."),
        ("pc__read(path='a')", "must be awaited"),
        ("row = pc__read(path='a'); print(row)", "must be awaited"),
        ("await pc__read(path='a')['text']", "must be awaited"),
        ("for f in pc__list(path='.'): pass", "must be awaited"),
        ("await pc__write(path='a', content=pc__delete([]))", "must be awaited"),
        ("[pc__read(p) for p in 'ab']", "must be awaited"),
        ("import asyncio; asyncio.gather(*map(pc__read, 'ab'))", "must be awaited"),
        ("async def save(): save()", "must be awaited"),
        ("async def main(): pass", "main is never called"),
        ("import requests", "No module named 'requests'. A script has asyncio"),
        ("from io import StringIO", "csv reads text.splitlines"),
        ("from typing import TypedDict", "Use plain dicts"),
        ("import re; re.subn('a', 'b', 'c')", "has no attribute 'subn'"),
        ("import asyncio; asyncio.as_completed([])", "Use gather"),
        ("def f(): yield 1", "Return a list instead"),
        ("class Late(Exception): pass", "Raise ValueError"),
        ("open('a').read()", "no files of its own"),
    ],
)
async def test_a_fault_is_refused_with_its_line(code, told):
    with pytest.raises(VagusError) as refusal:
        await checked(f"files = await pc__list(path='.')\r\n\r\n{code}")

    assert str(refusal.value).startswith(f"The script was not run.\nline 3: {code}\n")
    assert told in str(refusal.value)


async def test_any_schema_gives_stubs_and_its_text_stays_text():
    odd = "x'\"): ...\nimport é _Str \\"
    tree = record(children=listing({"$ref": "#/$defs/tree"}))
    properties = {
        "class": {"$ref": "#/$defs/name"},
        "class_": {"$ref": "#/$defs/tree"},
        "loop": {"$ref": "#/properties/loop"},
        "far": {"$ref": "other.json#/x"},
        "mode": {"anyOf": [{"enum": [odd, "b"]}, {"type": "integer"}, {"type": "null"}]},
        "2 b": {"type": ["string", "array"], "items": [TEXT]},
        "": True,
        odd: {"type": {"no": "type"}, "enum": 3, "anyOf": "x", "properties": []},
    }
    parameters = record("far", odd + "?", **properties) | {"$defs": {"name": TEXT, "tree": tree}}
    spec = ToolSpec(name="t", parameters=parameters, returns=record(**{odd: TEXT, "n": {}}))
    right = f"(await t('a', class_={{}}, loop=1, far=2, mode={odd!r}, _2_b=['x']))[{odd!r}].upper()"

    await checked(right, {"t": spec})
    with pytest.raises(VagusError, match="cannot take 1 for class__"):
        await checked("await t(class__=1, far=2)", {"t": spec})
