import json
from pathlib import Path

import pytest

from vagus.core.orders import Order

EXAMPLE = Path(__file__).parents[3] / "examples" / "folder-report.json"


async def test_each_tool_declares_what_it_can_do(desktop):
    def named(flag):
        return {tool.name for tool in desktop.link.hello.tools if flag(tool)}

    assert named(lambda t: t.outside) == {
        "edit_file",
        "read_files",
        "search_files",
        "sandboxed_shell",
        "shell",
        "fetch_page",
    }
    assert named(lambda t: t.sends) == {"shell", "fetch_page"}
    assert named(lambda t: t.effect == "risky") == {"shell"}
    assert named(lambda t: t.effect == "write") == named(lambda t: t.undoable)


async def test_a_supervised_desktop_remembers_no_token_and_ends_with_its_supervisor(stage):
    process = await stage.spawn("-m", "bodies.desktop", VAGUS_SUPERVISED="1")
    assert (await (await stage.brain.joined()).call("wait", {"seconds": 0})).status == "done"
    process.stdin.close()
    await process.wait()
    assert b"Traceback" not in await process.stderr.read()
    assert not list(stage.home.glob("bodies/*/pairing.json"))


@pytest.mark.parametrize("where", ["project", "Vagus", ".", "empty"])
async def test_the_example_runs_twice_from_any_folder_and_can_be_undone(desktop, where):
    desktop.folder = desktop.user / where
    desktop.folder.mkdir(exist_ok=True)
    if where != "empty":
        desktop.put({"notes.md": "TODO: call the bank", "scan (1).pdf": b"\xff"})
    before = desktop.files(desktop.workspace)
    steps = Order.model_validate(json.loads(EXAMPLE.read_text())).steps
    results = [
        await desktop.call(step.tool.removeprefix("desktop__"), **step.arguments)
        for step in steps * 2
        if step.tool != "desktop__wait"
    ]
    assert {result.status for result in results} == {"done"}
    report = desktop.files(desktop.workspace / "folder-report")
    assert report["todo.txt"].count("call the bank") == (where != "empty")
    assert ("scan (1).pdf (1 byte" in report["clutter.txt"]) == (where != "empty")
    for result in reversed(results):
        if result.undoable:
            assert (await desktop.link.undo(result.id)).status == "done"
    assert desktop.files(desktop.workspace) == before
