import json
import sys

import psutil
import pytest

from bodies.desktop import shell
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
    for name in ("VAGUS_DATABASE_URL", "OPENAI_API_KEY", "HF_TOKEN", "ODD_PROVIDER"):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("KEYBOARD", "kept")
    command = python(desktop, "import json, os; print(json.dumps(list(os.environ.values())))")
    values = json.loads(await desktop.done("shell", command=command, approved=True))
    assert ("hush" in values, "kept" in values) == (False, True)


async def test_long_output_keeps_its_start_and_end(desktop):
    command = python(desktop, "print('start', 'x' * 5_000_000, 'end')")
    text = await desktop.done("shell", command=command, approved=True)
    assert text.startswith("start") and text.endswith("end") and "bytes left out" in text
    assert len(text) < 2 * shell.KEPT_BYTES + 100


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


async def test_a_program_left_in_the_background_does_not_hold_the_call(desktop):
    command = python(desktop, STARTS_A_CHILD.format(options=""))
    assert "no output" in await desktop.done("shell", command=command, approved=True)
    child = int(desktop.files()["pid"])
    assert not is_gone(child)
    psutil.Process(child).kill()
