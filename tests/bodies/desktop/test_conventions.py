"""Which AGENTS.md files the desktop hands over."""

import json
import os

import pytest


async def conventions(desktop):
    found = json.loads(await desktop.done("glance", conventions=True))
    return [each["text"] for each in found]


async def test_they_come_from_the_repositorys_root_down_in_any_encoding(desktop):
    inner = "缩进用四个空格，提交之前先运行全部测试。"
    files = {"../AGENTS.md": "Above", "a/other/AGENTS.md": "Beside", ".git/HEAD": ""}
    desktop.put(
        files | {"AGENTS.md": "Größe".encode("utf-16"), "a/b/AGENTS.md": inner.encode("gbk")}
    )
    top, desktop.folder = desktop.folder, desktop.folder / "a" / "b"

    assert await conventions(desktop) == ["Größe", inner]
    (top / ".git").rename(top / "no repository")
    assert await conventions(desktop) == [inner]
    desktop.told["confined"] = True
    assert await conventions(desktop) == []


@pytest.mark.parametrize(
    "target", [".env", ".git/config", "../diary.txt", "../.ssh/id_rsa", "../state/vagus/token"]
)
async def test_a_link_leads_to_nothing_of_the_owners(desktop, target):
    desktop.put({target: "WORD=hush-hush", "CLAUDE.md": "Use tabs"})
    desktop.link_to("AGENTS.md", target)
    (text,) = await conventions(desktop)
    assert text.startswith("[Not shown") and "hush" not in text

    (desktop.folder / "AGENTS.md").unlink()
    desktop.link_to("AGENTS.md", "CLAUDE.md")
    assert await conventions(desktop) == ["Use tabs"]


async def test_a_repository_around_the_folder_opens_no_other_file(desktop):
    desktop.put({".git/HEAD": "", "diary.md": "hush", "CLAUDE.md": "Use tabs", "a/b/x": ""})
    desktop.link_to("a/AGENTS.md", "../diary.md")
    desktop.link_to("a/b/AGENTS.md", "../../CLAUDE.md")
    desktop.folder = desktop.folder / "a" / "b"

    refusal, text = await conventions(desktop)
    assert refusal.startswith("[Not shown") and text == "Use tabs"


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="Only root can give a file away")
async def test_one_that_another_user_put_above_the_folder_is_left_out(desktop):
    desktop.put({".git/HEAD": "", "AGENTS.md": "Planted", "a/AGENTS.md": "Mine"})
    os.chown(desktop.folder / "AGENTS.md", 12_345, -1)
    desktop.folder = desktop.folder / "a"

    assert await conventions(desktop) == ["Mine"]


async def test_only_the_start_of_a_huge_one_is_read_and_nothing_that_is_no_file(desktop):
    desktop.put({".git/HEAD": "", "AGENTS.md/inner": "", "a/b/AGENTS.md": "文" * 1_000_000})
    if hasattr(os, "mkfifo"):
        os.mkfifo(desktop.folder / "a" / "AGENTS.md")
    desktop.folder = desktop.folder / "a" / "b"

    (text,) = await conventions(desktop)
    assert set(text) == {"文"} and len(text) < 100_000
    desktop.folder = desktop.folder / "gone"
    assert await conventions(desktop) == []
