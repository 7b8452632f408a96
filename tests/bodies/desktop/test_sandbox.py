import json
import os
import shutil
import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from bodies.desktop.sandbox import bubblewrap
from tests.bodies.desktop.trees import bash, tree
from tests.harness.servers import shared_cache
from tests.vagus.sdk.brain import until
from vagus import VagusError
from vagus.settings import Settings

PYTEST = f"{sys.executable} -m pytest -q -p no:asyncio -p no:anyio"


@pytest.fixture
def repository(user, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (user / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")

    def make(desktop):
        test = "from calc import add\ndef test_add():\n    assert add(1, 2) == 3\n"
        files = {"calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": test}
        desktop.put(files | {".gitignore": "__pycache__/\nbuild/\n.env\n"})
        bash(desktop.folder, "git init -q . && git add . && git commit -qm first")
        return tree(desktop.folder)

    return make


def listed(desktop, result):
    return {(c.kind, os.path.relpath(c.path, desktop.folder)) for c in result.changes}


async def test_an_ordinary_user_fixes_tests_commits_and_takes_it_all_back(repository, mortal):
    before = repository(mortal)
    red = await mortal.run(f"id -u; {PYTEST}")
    assert red.status == "failed" and "1 failed" in red.text and "\n0\n" not in red.text
    fix = await mortal.call("edit_file", path="calc.py", old="a - b", new="b + a + 0")
    commit = await mortal.run(f"{PYTEST} && git commit -qam fixed")
    assert commit.status == "done", commit.text
    assert commit.changes == () and len(commit.bulk) == 2

    # Looking writes the index and the caches afresh.
    assert bash(mortal.folder, "git status --short; git log --format=%s") == "fixed\nfirst\n"
    bash(mortal.folder, PYTEST)
    assert await mortal.inspect("undo", commit, fix, red) == ["", "", ""]
    undos = [await mortal.link.undo(result.id) for result in (commit, fix, red)]
    assert tree(mortal.folder) == before, [undone.text for undone in undos]

    for undone in reversed(undos):
        assert (await mortal.link.undo(undone.id)).status == "done"
    assert bash(mortal.folder, "git fsck; git status -s; git log --format=%s") == "fixed\nfirst\n"


@pytest.mark.parametrize("command", ["git add -A", "git add -A; git commit -qm second"])
async def test_an_undo_takes_no_object_from_under_a_later_commit(repository, desktop, command):
    repository(desktop)
    result = await desktop.run(f"echo new > new.txt; {command}")
    bash(desktop.folder, "git commit -q --allow-empty -m mine")
    theirs = tree(desktop.folder)
    assert "moved on" in (await desktop.inspect("undo", result))[0]
    assert "moved on" in (await desktop.link.undo(result.id)).text
    assert tree(desktop.folder) == theirs


async def test_looking_changes_nothing(repository, desktop):
    before = repository(desktop)
    result = await desktop.run("GIT_OPTIONAL_LOCKS=1 git status -sb; : >> calc.py; ls")
    assert (result.status, result.undoable, result.changes, result.bulk) == ("done", False, (), ())
    assert tree(desktop.folder) == before


@pytest.mark.parametrize(
    "command",
    [
        "echo x > .git/hooks/pre-commit",
        "git config core.pager x",
        "rm -r .git/hooks; ln -s ../hooks .git/hooks",
        "echo .. > .git/commondir",
        "mkdir -p .git/modules/m; echo x > .git/modules/m/config",
        "rm -rf .git",
        "mkdir sub; echo 'gitdir: ../x' > sub/.git",
        "git init -q sub; git -C sub config core.fsmonitor x",
    ],
)
async def test_a_change_to_gits_settings_asks_and_then_is_what_was_seen(
    repository, stage, desktop, command
):
    before = repository(desktop)
    frame = {"id": "c", "folder": str(desktop.folder)}
    arguments = {"command": f"{command}; date +%s%N > made"}
    asked = await desktop.link.call("sandboxed_shell", arguments, **frame)
    assert asked.status == "needs_approval" and "Git" in asked.text
    assert tree(desktop.folder) == before
    desktop.link = await stage.restart(desktop.body)
    moment = int(bash(desktop.folder, "date +%s%N"))
    done = await desktop.link.call("sandboxed_shell", arguments, approved=True, **frame)
    assert done.status == "done" and int(desktop.files()["made"]) < moment
    await desktop.link.undo("c")
    assert tree(desktop.folder) == before


async def test_a_new_repository_and_a_branch_named_config_ask_nothing(repository, desktop):
    result = await desktop.run(
        "git init -q . && git commit -q --allow-empty -m a && git branch config"
    )
    assert result.status == "done", result.text
    await desktop.link.undo(result.id)
    assert tree(desktop.folder) == {}


@pytest.mark.parametrize(
    "command",
    [
        "git branch b && git branch -m b c && git branch -d c && git init -q",
        "git switch -qc b && echo 1 > calc.py && git commit -qam b && git switch -q - && "
        "echo 2 > calc.py && git commit -qam a && ! git rebase b",
        "git gc -q && git update-index --assume-unchanged calc.py",
    ],
)
async def test_everyday_git_asks_nothing_and_is_undone(repository, desktop, command):
    before = repository(desktop)
    result = await desktop.run(f"{command}; echo more >> calc.py")
    assert result.status == "done", result.text
    assert await desktop.inspect("undo", result) == [""]
    await desktop.link.undo(result.id)
    assert tree(desktop.folder) == before


async def test_in_a_part_of_a_repository_git_works_and_a_commit_asks(repository, desktop):
    desktop.put({"src/a": "a"})
    before, top = repository(desktop), desktop.folder
    desktop.folder = top / "src"
    assert await desktop.done("sandboxed_shell", command="echo b > a; git status -s") == " M a"
    frame = {"id": "c", "folder": str(desktop.folder), "arguments": {"command": "git commit -am b"}}
    assert (await desktop.link.call("sandboxed_shell", **frame)).status == "needs_approval"
    await desktop.link.call("sandboxed_shell", approved=True, **frame)
    assert bash(top, "git status -s; git log -1 --format=%s%an") == "bOwner\n"
    await desktop.link.undo("c")
    assert tree(top) == before | {"src/a": (before["src/a"][0], b"b\n")}


async def test_a_run_that_waits_is_not_taken_for_another_command(repository, desktop):
    repository(desktop)
    frame = {"id": "c", "folder": str(desktop.folder)}
    await desktop.link.call("sandboxed_shell", {"command": "rm -rf .git"}, **frame)
    result = await desktop.link.call("sandboxed_shell", {"command": "echo other"}, **frame)
    assert (result.text, result.changes) == ("other", ())


async def test_an_approval_for_a_run_that_is_gone_applies_no_other(repository, desktop):
    before = repository(desktop)
    result = await desktop.run("echo x > .git/hooks/pre-commit", approved=True)
    assert result.status == "failed" and tree(desktop.folder) == before


@pytest.mark.slow
async def test_a_repository_is_sound_at_any_kill_and_finished_with_no_sandbox(repository, mortal):
    repository(mortal)
    for moment in range(40, 160, 12):
        await mortal.link.call("die_after", {"changes": moment})
        arguments = {"command": f"echo {moment} > calc.py; git commit -qam {moment}"}
        frame = {"id": f"c{moment}", "tool": "sandboxed_shell", "arguments": arguments}
        with suppress(ConnectionClosed):
            await mortal.link.call(folder=str(mortal.folder), **frame)
        bash(mortal.folder, "git fsck && git log && git --no-optional-locks status")
        await mortal.restart(VAGUS_SANDBOX="false")
        await mortal.done("wait", seconds=0)
        assert bash(mortal.folder, "git status -s") == ""
        await mortal.restart()
    assert 1 < len(bash(mortal.folder, "git log --oneline").splitlines()) < 11


async def test_an_append_reaches_a_file_that_another_program_has_open(desktop):
    with (desktop.folder / "log").open("ab", buffering=0) as log:
        log.write(b"1\n")
        await desktop.run("echo 2 >> log")
        log.write(b"3\n")
    assert desktop.files() == {"log": "1\n2\n3\n"}


async def test_the_changes_are_reported_as_a_person_would_name_them(repository, desktop):
    repository(desktop)
    desktop.put({"old/deep/a": "a", "b": "b", ".env": "KEY=1\n", "build/dear": "x"})
    desktop.put({".git/info/exclude": "data/", "data/results": "dear", "build/old.o": "x"})
    result = await desktop.run(
        "mv old new; mv b c; mkdir -p trip/{a,b} build/o; touch build/o/{1,2}; rm build/dear\n"
        "echo MORE=2 >> .env; : > data/results; : > build/old.o"
    )
    assert listed(desktop, result) == {
        *[("removed", "old"), ("arrived", "new"), ("removed", "b"), ("arrived", "c")],
        *[("made", "trip/a"), ("made", "trip/b"), ("changed", ".env"), ("removed", "build/dear")],
        ("changed", "data/results"),
    }
    assert [each.places for each in result.bulk] == [(str(desktop.folder / "build"),)]
    (diff,) = await desktop.inspect("diff", result)
    assert "--- .env\n+++ .env\n@@ -1 +1,2 @@\n KEY=1\n+MORE=2\n" in diff


async def test_a_failing_command_keeps_its_changes_and_they_can_be_undone(desktop):
    result = await desktop.run('echo a > a; echo w > "$VAGUS_WORKSPACE/w"; echo oh; exit 3')
    assert (result.status, result.text) == ("failed", "Exit code 3.\noh")
    assert (desktop.files(), desktop.files(desktop.workspace)) == ({"a": "a\n"}, {"w": "w\n"})
    await desktop.link.undo(result.id)
    assert desktop.files() == desktop.files(desktop.workspace) == {}


async def test_the_rest_is_read_only_and_secrets_are_not_there(desktop, monkeypatch):
    secrets = [".ssh/id", ".config/any/login", ".bash_history", ".cargo/credentials.toml"]
    secrets += ["state/vagus/token", "dotfiles/aws/credentials", "stow/zshrc"]
    desktop.put({f"../{name}": "hush" for name in secrets})
    desktop.put({"../notes": "seen\n", "../.cargo/bin/tool": "seen\n"})
    settings = '[url "https://hush@x/"]\n[http] extraHeader = hush\n[user]\nname = seen\n'
    desktop.put({"../.gitconfig": settings})
    (desktop.user / ".zshrc").symlink_to("stow/zshrc")
    (desktop.user / ".aws").symlink_to("dotfiles/aws")
    monkeypatch.setenv("SOME_TOKEN", "hush")
    before = tree(desktop.user / ".config")
    for name in ("project", "dotfiles", "state"):
        desktop.folder = desktop.user / name
        text = (
            await desktop.run("env; git config -l; grep -Rhs 'hush\\|seen' ~; cat /proc/*/environ")
        ).text
        assert "hush" not in text.replace("hush\\|", "") and text.count("seen\n") >= 3
    for path in ("~/new", "~/notes", "~/.config/new", "~/.cargo/bin/tool", "/etc/new", "vagus/x"):
        assert "sandbox" in await desktop.failed("sandboxed_shell", command=f"echo x > {path}")
    await desktop.run("rm -rf vagus; mv vagus elsewhere")
    assert (desktop.home / "token").exists() and tree(desktop.user / ".config") == before
    desktop.folder = desktop.user / ".ssh"
    assert "holds secrets" in await desktop.failed("sandboxed_shell", command="ls")


async def test_an_order_given_in_the_users_home_changes_only_the_workspace(desktop):
    desktop.folder = desktop.user
    assert "Read-only" in await desktop.failed("sandboxed_shell", command="touch here")
    await desktop.done("sandboxed_shell", command="touch Vagus/here")


async def test_it_reaches_no_socket_and_the_network_only_once_approved(desktop, monkeypatch):
    monkeypatch.chdir(desktop.user)
    with socket.socket(socket.AF_UNIX) as unix, socket.create_server(("127.0.0.1", 0)) as tcp:
        unix.bind("host.sock")
        unix.listen()
        python = f"cd; {sys.executable} -c 'from socket import *; "
        by_file = python + 'socket(AF_UNIX).connect("host.sock")\''
        by_port = python + f'create_connection(("127.0.0.1", {tcp.getsockname()[1]}))\''
        assert "not permitted" in (await desktop.run(by_file)).text
        assert "refused" in (await desktop.run(by_port)).text
        assert (await desktop.run(python + "socketpair()'")).status == "done"
        assert (await desktop.run(by_port, network=True)).status == "needs_approval"
        sent = await desktop.run(by_port, network=True, approved=True)
        assert (sent.status, [each.verb for each in sent.bulk]) == ("done", ["sent"])
        assert (await desktop.run(by_file, network=True, approved=True)).status == "failed"


def sleepers(seconds):
    wanted = ["sleep", seconds]
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == wanted]


async def begin(desktop, command, **more):
    """Returns once the command is at its `sleep`."""
    seconds = f"100.{os.getpid()}"
    frame = {"id": "c", "tool": "sandboxed_shell", "folder": str(desktop.folder), "approved": True}
    frame["arguments"] = {"command": f"{command}; test -e again || sleep {seconds}; true", **more}
    await desktop.link.send("call", **frame)
    await until(lambda: sleepers(seconds))
    return frame, seconds


@pytest.mark.parametrize(
    "command", ["echo its > d/a", "rm -r d", "rm -r d; mkdir d", "echo > d/new"]
)
async def test_a_file_that_someone_changed_meanwhile_is_not_overwritten(desktop, command):
    desktop.put({"d/a": "old"})
    _, seconds = await begin(desktop, f"touch other; {command}")
    desktop.put(theirs := {"d/a": "mine", "d/new": "mine"})
    sleepers(seconds)[0].kill()
    result = await desktop.link.receive()
    assert (result.status, result.untouched) == ("failed", True)
    assert "Someone changed d" in result.text and desktop.files() == theirs


@pytest.mark.parametrize(
    ("command", "meanwhile"),
    [
        ("echo its >> d/a", "rm d/a"),
        ("echo its > d/a", "mv d/a d/b"),
        ("echo its > d/new", "rm -r d"),
        ("sed -i s/old/its/ d/a", "mv d f"),
        ("echo its > d/a", "mv d f; mv e d"),
        ("echo its > d/new", "chmod 700 d"),
        ("echo its > new", "chmod 700 ."),
        ("mv d/a e/b", "rm d/a"),
        ("rm d/a", "mv d/a d/b"),
        ("mv d f", "mv d mine"),
    ],
)
async def test_nor_is_a_deletion_a_move_or_a_new_mode_taken_back(desktop, command, meanwhile):
    desktop.put({"d/a": "old", "e/a": "other"})
    _, seconds = await begin(desktop, command)
    bash(desktop.folder, meanwhile)
    theirs = tree(desktop.folder)
    sleepers(seconds)[0].kill()
    assert "Someone changed" in (await desktop.link.receive()).text
    assert tree(desktop.folder) == theirs


@pytest.mark.parametrize(
    "command",
    [
        "echo its >> d/a; touch d/new d/__pycache__/new",
        "sed -i.bak s/old/its/ d/a",
        "mv d/a d/b; echo its >> d/b",
        "git mv d/a d/b; echo its >> d/b; git commit -qam its",
    ],
)
async def test_work_on_other_files_meanwhile_is_no_conflict(repository, desktop, command):
    desktop.put({"d/a": "old", "d/c": "c", "d/__pycache__/old": ""})
    repository(desktop)
    _, seconds = await begin(desktop, command)
    bash(desktop.folder, "rm -r d/c d/__pycache__; touch d/mine calc.py; git status")
    sleepers(seconds)[0].kill()
    result, files = await desktop.link.receive(), desktop.files(desktop.folder / "d")
    assert result.status == "done", result.text
    assert "its" in "".join(files.values()) and "mine" in files and "c" not in files


async def test_what_someone_staged_meanwhile_is_not_lost_to_a_commit(repository, desktop):
    repository(desktop)
    _, seconds = await begin(desktop, "echo >> calc.py; git commit -qam its")
    bash(desktop.folder, "touch mine; git add mine")
    sleepers(seconds)[0].kill()
    assert "Someone changed .git/index" in (await desktop.link.receive()).text
    assert bash(desktop.folder, "git status -s") == "A  mine\n"


async def test_a_file_that_is_deleted_while_a_run_waits_for_approval_stays_so(repository, desktop):
    repository(desktop)
    arguments = {"command": "sed -i s/-/+/ calc.py; git config core.pager x"}
    frame = {"id": "c", "folder": str(desktop.folder), "arguments": arguments}
    assert (await desktop.link.call("sandboxed_shell", **frame)).status == "needs_approval"
    (desktop.folder / "calc.py").unlink()
    result = await desktop.link.call("sandboxed_shell", approved=True, **frame)
    assert "Someone changed calc.py" in result.text and "calc.py" not in desktop.files()


@pytest.mark.parametrize("how", ["cancel", "kill"])
@pytest.mark.parametrize("network", [False, True])
async def test_one_that_is_interrupted_leaves_nothing_and_starts_over(mortal, how, network):
    frame, seconds = await begin(mortal, "echo once >> log", network=network)
    if how == "kill":
        await mortal.restart()
    for _ in range(1 if network or how == "kill" else 2):
        await mortal.link.send("cancel", id="c")
    last_word = await mortal.link.receive()
    await until(lambda: not sleepers(seconds))
    assert mortal.files() == {} and last_word.untouched != network

    mortal.put({"again": ""})
    await mortal.link.send("call", **frame)
    # What it may have sent is not sent again unasked.
    assert (await mortal.link.receive()).status == ("unknown" if network else "done")
    assert mortal.files().get("log") == (None if network else "once\n")


async def test_a_small_model_asks_before_a_command_destroys_what_is_not_its_own(desktop):
    desktop.put({"a": "a"})
    frame = {"folder": str(desktop.folder), "own_files": []}
    for command, status in [("rm a", "needs_approval"), ("mv a b; touch c", "done")]:
        result = await desktop.link.call("sandboxed_shell", {"command": command}, **frame)
        assert result.status == status


async def test_if_one_change_cannot_be_made_none_is(mortal):
    mortal.put({"a": "a", "z/b": "b"})
    before = tree(mortal.folder)
    mortal.workspace.mkdir(exist_ok=True)
    mortal.workspace.chmod(0o555)
    result = await mortal.run("rm a; mkdir new; touch new/n; touch $VAGUS_WORKSPACE/w")
    assert result.text.startswith("Nothing was changed") and not result.undoable
    assert tree(mortal.folder) == before


@pytest.mark.slow
def test_with_no_bubblewrap_on_the_system_it_is_fetched(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    for program in ("bash", "rmdir", "mkdir"):
        (folder / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(folder))
    assert bubblewrap.find(Settings(home=tmp_path, cache=tmp_path / "new"), fetch=False) is None
    found = bubblewrap.find(Settings(home=tmp_path / "home", cache=shared_cache()))
    assert found.is_relative_to(shared_cache())


def test_where_it_cannot_work_it_says_why(tmp_path, monkeypatch):
    """The program answers as bubblewrap does where user namespaces are turned off."""
    refusal = "bwrap: No permissions to create new namespace"
    script = f'#!/bin/sh\n[ "$1" = --help ] && echo --overlay-src\necho {refusal} >&2; exit 1\n'
    Path(tmp_path, "bwrap").write_text(script)
    Path(tmp_path, "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(VagusError, match=f"{refusal}.*user namespaces"):
        bubblewrap.find(Settings(home=tmp_path / "home", cache=tmp_path / "cache"))


@pytest.mark.parametrize("desktop", [{"sandbox": False}], indirect=True)
async def test_it_is_then_not_offered(desktop):
    assert "sandboxed_shell" not in {tool.name for tool in desktop.link.hello.tools}


async def test_a_script_gets_the_exit_code_and_the_changes_are_made(desktop):
    desktop.told["scripted"] = True
    for command, code in [("echo hi", 0), ("echo hi | tee made.txt; exit 2", 2)]:
        result = await desktop.run(command)
        assert json.loads(result.text) == {"exit_code": code, "output": "hi", "notes": []}
    assert (desktop.files(), result.undoable) == ({"made.txt": "hi\n"}, True)
