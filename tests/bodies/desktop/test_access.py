import sys

import pytest


async def test_the_workspace_and_the_orders_folder_need_no_approval(desktop):
    await desktop.done("write_file", path="here.txt", content="1")
    await desktop.done("write_file", path="$VAGUS_WORKSPACE/a.txt", content="2")
    assert desktop.files() == {"here.txt": "1"}
    desktop.folder = None
    await desktop.done("write_file", path="b.txt", content="3")
    assert desktop.files(desktop.workspace) == {"a.txt": "2", "b.txt": "3"}


@pytest.mark.parametrize(
    "tool, arguments",
    [
        ("write_file", {"path": "../other/new.txt", "content": "x"}),
        ("write_file", {"path": "door/new.txt", "content": "x"}),
        ("write_file", {"path": "dangling", "content": "x"}),
        ("edit_file", {"path": "~/other/b.txt", "old": "b", "new": "x"}),
        ("copy_files", {"paths": "a.txt", "to": "door"}),
        ("move_files", {"paths": "door/b.txt", "to": "."}),
        ("delete_files", {"paths": "*/b.txt"}),
        ("save_list", {"to": "door/list.txt"}),
    ],
)
async def test_a_change_elsewhere_waits_for_approval(desktop, tool, arguments):
    other = desktop.user / "other"
    desktop.put({"a.txt": "a", "../other/b.txt": "b"})
    desktop.link_to("door", other)
    desktop.link_to("dangling", other / "new.txt")
    asked = await desktop.call(tool, **arguments)
    assert (asked.status, asked.like) == ("needs_approval", f"changes in {other}")
    assert desktop.files(other) == {"b.txt": "b"}
    await desktop.done(tool, approved=True, **arguments)
    assert desktop.files(other) != {"b.txt": "b"}


async def test_the_users_home_the_folder_itself_and_git_hooks_need_approval(desktop):
    hook = await desktop.call("write_file", path=".git/hooks/pre-commit", content="x")
    assert hook.status == "needs_approval" and "Git" in hook.text
    assert (await desktop.call("delete_files", paths=".")).status == "needs_approval"
    for folder in (desktop.user, desktop.user.parent):
        desktop.folder = folder
        assert (await desktop.call("write_file", path="a", content="")).status == "needs_approval"


async def test_deleting_a_link_leaves_what_it_leads_to(desktop):
    desktop.put({"../other/b.txt": "b"})
    desktop.link_to("door", desktop.user / "other")
    await desktop.done("delete_files", paths="door/")
    assert desktop.files(desktop.user / "other") == {"b.txt": "b"}
    assert not list(desktop.folder.iterdir())


async def test_a_folder_that_is_gone_is_not_replaced_by_another(desktop):
    desktop.folder.rmdir()
    assert "not on this computer" in await desktop.failed("delete_files", paths="*")
    await desktop.done("write_file", path=str(desktop.workspace / "a.txt"), content="a")


@pytest.mark.parametrize(
    "tool, arguments",
    [
        ("read_files", {"paths": "~/state/vagus/private.txt"}),
        ("read_files", {"paths": "~/state/vagus/missing.txt"}),
        ("read_files", {"paths": "~/state/vagus/*"}),
        ("read_files", {"paths": "~/state/*/p*"}),
        ("read_files", {"paths": "~/state/**"}),
        ("read_files", {"paths": "key"}),
        ("read_files", {"paths": "door/private.txt"}),
        ("list_files", {"path": "door"}),
        ("search_files", {"text": "hush", "path": "door"}),
        ("write_file", {"path": "door/new.txt", "content": "x"}),
        ("edit_file", {"path": "key", "old": "hush", "new": "x"}),
        ("copy_files", {"paths": "key", "to": "copy"}),
        ("copy_files", {"paths": "~/state", "to": "copy"}),
        ("copy_files", {"paths": "above", "to": "copy"}),
        ("copy_files", {"paths": "a.txt", "to": "door"}),
        ("move_files", {"paths": "~/st*", "to": "moved"}),
        ("delete_files", {"paths": "~/state"}),
        ("delete_files", {"paths": "door/*"}),
    ],
)
async def test_vaguss_home_is_closed_even_with_approval(desktop, tool, arguments):
    desktop.put({"a.txt": "a", desktop.home / "private.txt": "hush", desktop.home / "unnamed": ""})
    desktop.link_to("door", desktop.home)
    desktop.link_to("above", desktop.home.parent)
    desktop.link_to("key", desktop.home / "private.txt")
    text = await desktop.failed(tool, approved=True, **arguments)
    assert "hush" not in text and "unnamed" not in text
    assert {path.name for path in desktop.home.iterdir()} == {"bodies", "private.txt", "unnamed"}
    assert (desktop.home / "private.txt").read_text() == "hush"


async def test_looking_through_a_parent_passes_over_vaguss_home(desktop):
    desktop.put({"a.txt": "hush a", desktop.home / "private.txt": "hush b"})
    desktop.link_to("key", desktop.home / "private.txt")
    found = await desktop.done("search_files", text="hush", path="~")
    assert "hush a" in found and "hush b" not in found
    assert "private" not in await desktop.done("list_files", path="~", pattern="**/*")
    desktop.folder = desktop.home.parent
    assert (await desktop.done("glance")).endswith("holds: nothing")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
async def test_the_bodys_own_environment_is_closed(desktop):
    assert "closed" in await desktop.failed("copy_files", paths="/proc/self/environ", to="copy")
