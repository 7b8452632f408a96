import json
import os
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

from bodies.desktop import keeper
from tests.vagus.sdk.brain import until


def python(desktop, program):
    desktop.put({"program.py": program})
    return f'"{sys.executable}" program.py'


async def test_a_command_runs_in_the_orders_folder_after_approval(desktop):
    command = python(desktop, "open('made', 'w'); print('hello')")
    assert (await desktop.call("shell", command=command)).status == "needs_approval"
    assert "made" not in desktop.files()
    assert await desktop.done("shell", command=command, approved=True) == "hello"
    assert "made" in desktop.files()


async def test_a_failing_command_gives_its_code_and_output(desktop):
    command = python(desktop, "import sys; sys.stdin.read(); sys.exit('broken')")
    assert await desktop.failed("shell", command=command, approved=True) == "Exit code 1.\nbroken"


async def test_a_command_sees_no_keys(desktop, monkeypatch):
    (desktop.home / ".env").write_text("ODD_PROVIDER=hush")
    for name in (
        "VAGUS_DATABASE_URL",
        "OPENAI_API_KEY",
        "HF_TOKEN",
        "ODD_PROVIDER",
        "PGPASSWORD",
        "SMTP_PASS",
    ):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("DATABASE", "postgres://me:hush@127.0.0.1/db")
    monkeypatch.setenv("KEYBOARD", "kept")
    command = python(desktop, "import json, os; print(json.dumps(list(os.environ.values())))")
    values = json.loads(await desktop.done("shell", command=command, approved=True))
    assert ("hush" in str(values), "kept" in values) == (False, True)


async def test_long_output_keeps_its_start_and_end(desktop):
    command = python(desktop, "print('start', 'x' * 5_000_000, 'end')")
    text = await desktop.done("shell", command=command, approved=True)
    assert text.startswith("start") and text.endswith("end") and "bytes left out" in text
    assert len(text) < 2 * keeper.KEPT_BYTES + 100


STARTS_A_CHILD = """
import os, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], {options})
with open("draft", "w") as file:
    file.write(str(child.pid))
os.rename("draft", "pid")
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("options", ["", "start_new_session=True"])
async def test_a_cancel_kills_the_commands_children(desktop, options):
    command = python(desktop, STARTS_A_CHILD.format(options=options) + "child.wait()")
    folder = str(desktop.folder)
    await desktop.link.start("a", "shell", {"command": command}, folder=folder, approved=True)
    await until((desktop.folder / "pid").exists)
    await desktop.link.send("cancel", id="a")
    assert (await desktop.link.receive()).status == "cancelled"
    await until(lambda: is_gone(int(desktop.files()["pid"])))


@pytest.mark.parametrize("options", ["", "start_new_session=True"])
async def test_a_command_does_not_outlive_a_killed_body(mortal, options):
    command = python(mortal, STARTS_A_CHILD.format(options=options) + "child.wait()")
    folder = str(mortal.folder)
    await mortal.link.start("a", "shell", {"command": command}, folder=folder, approved=True)
    await until((mortal.folder / "pid").exists)
    mortal.process.kill()
    await until(lambda: is_gone(int(mortal.files()["pid"])))


async def test_a_server_goes_on_printing_after_its_call_and_its_body(mortal):
    server = "(while :; do cat said 2>/dev/null && rm said; sleep 0.05; done) & echo started"
    text = await mortal.done("shell", command=server, approved=True)
    log, group = re.fullmatch(
        r"started\n.* goes to (.*)\. To stop it: kill -- -(\d+)", text
    ).groups()
    try:
        await mortal.restart()
        mortal.put({"draft": "a request\n"})
        (mortal.folder / "draft").rename(mortal.folder / "said")
        await until(lambda: "a request" in Path(log).read_text())
        assert "started\na request" in await mortal.done("read_files", paths=[log])
    finally:
        os.killpg(int(group), signal.SIGKILL)


async def test_commands_run_in_bash(desktop):
    await desktop.done("shell", command="mkdir -p trip/{a,b}", approved=True)
    assert sorted(path.name for path in (desktop.folder / "trip").iterdir()) == ["a", "b"]


@pytest.mark.parametrize("tool", ["shell", "sandboxed_shell"])
@pytest.mark.parametrize("command", [" ", "echo \0", "#" * 200_000], ids=["empty", "nul", "long"])
async def test_a_command_that_cannot_run_is_refused(desktop, tool, command):
    result = await desktop.call(tool, command=command, approved=True)
    assert (result.status, result.untouched) == ("failed", True)
    assert result.text.startswith("The command is")
