"""`vagus instructions`, on a running brain."""

import pytest


@pytest.mark.slow
async def test_one_is_added_listed_edited_and_removed(shell, vagus):
    await vagus.post("agents", name="other")
    added = await shell.run("instructions", "add", "Use", "metric units")
    await shell.run("instructions", "--agent", "other", "add", "Be brief")
    (listed,) = (await shell.run("instructions", "list", "--json")).json()
    assert listed["text"] == "Use metric units" and listed["id"] in added.out

    await shell.run("instructions", "edit", listed["id"], "用公制\x1b[2J\nand SI")
    shown = (await shell.run("instructions")).out
    assert shown == f"{listed['id']}  用公制\\u001b[2J\n          and SI\n"

    await shell.run("instructions", "remove", listed["id"])
    await shell.start("instructions", "remove", listed["id"]).refuses("There is no instruction")
    await shell.start("instructions", "add", " ").refuses("is empty")
    assert await vagus.get("instructions") == []
    assert len(await vagus.get("instructions", agent="other")) == 1
