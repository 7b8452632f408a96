"""What asks after outside text and for an unproven order, and what one approval opens."""

import os
import sys

from bodies.desktop.self_running import SelfRunning
from tests.bodies.desktop.trees import bash

SELF_RUNNING = """
    .envrc .vscode/tasks.json .VSCode/settings.json .husky/pre-commit a.pth sub/.envrc
    .venv/lib/python3.11/site-packages/a.pth sitecustomize.py authorized_keys .bashrc .mcp.json
    .github/workflows/ci.yml .claude/settings.json .pre-commit-config.yaml .env
    .github/actions/a/node_modules/b/index.js __pycache__/.envrc .direnv/profile.rc
"""


async def test_after_outside_text_what_runs_by_itself_asks(desktop):
    desktop.put({"a": "a", "box/tasks.json": "x", "pack/.husky/x": "x", "env.sh": "", "rc": ""})
    desktop.put({"bash/rc": "", ".zed/x": ""})
    bash(desktop.folder, "git init -q . && git config core.hooksPath tools/git")
    desktop.link_to(".envrc", "env.sh")
    desktop.link_to("door", ".zed")
    (desktop.user / ".zshrc").symlink_to(desktop.folder / "bash" / "rc")
    os.link(desktop.folder / "rc", desktop.user / ".profile")
    await desktop.done("write_file", path=".vscode/launch.json", content="{}")
    desktop.told["tainted"] = True
    before = desktop.files()
    paths = [*SELF_RUNNING.split(), "tools/git/pre-push", "env.sh", "bash/rc", "door/y"]
    for tool, arguments in [
        *(("write_file", {"path": path, "content": "x"}) for path in paths),
        ("write_file", {"path": "rc", "content": "x", "append": True}),
        ("edit_file", {"path": ".vscode/launch.json", "old": "{", "new": "x"}),
        ("copy_files", {"paths": "a", "to": "sub/.envrc"}),
        ("move_files", {"paths": "box", "to": "sub/.vscode"}),
        ("move_files", {"paths": "pack", "to": "other"}),
        ("delete_files", {"paths": ".vscode"}),
        ("save_list", {"to": "sub/.envrc"}),
        ("sandboxed_shell", {"command": "echo x > env.sh"}),
        ("sandboxed_shell", {"command": "mv box .husky"}),
        ("sandboxed_shell", {"command": "ln -s box .github"}),
    ]:
        assert "can run by itself" in (await desktop.asks(tool, **arguments)).text
    assert desktop.files() == before

    command = "echo x > sub.pth"
    asked, ran = await desktop.allowed("sandboxed_shell", command=command, network=True)
    assert ran.status == "needs_approval" and ran.like != asked.like


async def test_ordinary_coding_asks_nothing(desktop):
    desktop.told["tainted"] = True
    for path in ("src/a.py", "Makefile", "package.json", "src/hooks/use.ts", ".env.example"):
        await desktop.done("write_file", path=path, content="x")
    in_a_drive = desktop.user / "Library" / "CloudStorage" / "Drive" / "notes.md"
    assert not SelfRunning(desktop.workspace, ()).holds(in_a_drive)
    packages = "$(echo .venv/lib/*/site-packages)"
    await desktop.done(
        "sandboxed_shell",
        command="git init -q . && git add -A && git -c user.name=a -c user.email=a@b commit -qm a"
        f" && {sys.executable} -m venv --without-pip .venv && mkdir -p node_modules/a/.github"
        f" && echo import _virtualenv > {packages}/_virtualenv.pth"
        " && touch node_modules/a/.github/x"
        r" && printf 'PK\3\4' > model.pth",
    )
    await desktop.asks("sandboxed_shell", command=f"echo x > {packages}/_virtualenv.py")
    await desktop.done("delete_files", paths=".venv, node_modules")


async def test_an_unproven_order_asks_before_it_reaches_beyond_the_workspace(desktop):
    desktop.put({"diary": "private", "../Vagus/mine": "shown", "../letter": "private"})
    (desktop.workspace / "door").symlink_to(desktop.folder / "diary")
    desktop.told["confined"] = True
    for tool, arguments in [
        *(("read_files", {"paths": p}) for p in ("diary", "gone", "*", "~/Vagus/door", "~/*/mine")),
        ("list_files", {}),
        ("search_files", {"text": "private"}),
        ("upload_file", {"path": "diary"}),
        ("write_file", {"path": "new", "content": "x"}),
        ("copy_files", {"paths": "diary", "to": "$VAGUS_WORKSPACE"}),
        ("save_list", {"to": "$VAGUS_WORKSPACE/list"}),
        ("sandboxed_shell", {"command": "ls"}),
    ]:
        assert "Nothing proves" in (await desktop.asks(tool, **arguments)).text
    assert "diary" not in await desktop.done("glance")
    assert await desktop.done("glance", paths=["diary", "*"]) == "{}"

    project, desktop.folder = desktop.folder, None
    await desktop.done("write_file", path="new", content="x")
    assert "door:" not in await desktop.done("search_files", text="private")
    ran = await desktop.run(f"cd {project}; cat door ~/letter diary; ls ~; cat mine; touch made")
    assert "private" not in ran.text and "\nproject" not in ran.text and "shown" in ran.text
    assert (desktop.workspace / "made").exists()
    assert "private" in (await desktop.allowed("read_files", paths="~/letter"))[1].text


async def test_one_approval_opens_a_folder_for_the_job(desktop):
    desktop.put({"a": "a", ".env": "A=hush", "../work/repo/.git/HEAD": "", "../work/b": "b"})
    project, desktop.folder = desktop.folder, None
    asked, _ = await desktop.allowed("move_files", paths="~/project/a", to="~/project/old/")
    assert f"opens {project}, with all below, for the rest of this job" in asked.text
    await desktop.done("write_file", path="~/project/new/deep/b", content="b")
    await desktop.done("sandboxed_shell", command="rm ~/project/old/a")
    assert desktop.files(project).keys() == {".env", "new/deep/b"}
    for path in ("project/.env", "project/.git/config", "project/.envrc", "work/c"):
        await desktop.asks("write_file", path=f"~/{path}", content="x")
    for path in ("~/top", "~/.config/a/b", "~/.ssh/x", "~/../beside"):
        assert not (await desktop.asks("write_file", path=path, content="x")).grants
    in_repository = await desktop.asks("write_file", path="~/work/repo/src/a", content="x")
    assert in_repository.grants == (f"folder:{desktop.user}/work/repo",)

    await desktop.allowed("sandboxed_shell", command="cd ~/work && mv b c")
    await desktop.done("delete_files", paths="~/work/c")
