"""`vagus service`. The systems' own tools are stand-ins that record what they are told."""

import json
import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pytest

from tests.harness.extras import debian_packages
from tests.harness.rig import until
from tests.harness.servers import ROOT, free_port
from vagus.cli.commands import service
from vagus.cli.main import main
from vagus.launch.login import launchd, systemd, windows
from vagus.launch.login.entry import LoginItem

TOKEN = "vg_" + "t" * 43
STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >> "$HOME/told"
[ -e "$HOME/refuse" ] && echo "No bus" >&2 && exit 1
[ "$1" = /Create ] && cp "$6" "$HOME/task.xml"
[ "$1" != print ]
"""


@pytest.fixture
def home(tmp_path):
    (tools := tmp_path / "tools").mkdir()
    for name in ("systemctl", "launchctl", "schtasks"):
        (tools / name).write_text(STAND_IN)
        (tools / name).chmod(0o755)
    home = tmp_path / '100% %h %PATH% $HOME ${X} "it\'s" \\ <家>'
    variables = {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "XDG_CONFIG_HOME": str(tmp_path / "config"),
        "VAGUS_HOME": str(home),
    }
    with mock.patch.dict(os.environ, variables):
        yield home


@pytest.fixture
def run(home, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vagus", "service", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code or 0, *capsys.readouterr())

    return run


def told():
    return (Path.home() / "told").read_text()


def test_a_body_is_installed_and_removed_with_its_secrets_kept_from_the_system(run, home):
    home.mkdir()
    (home / ".env").write_text("VAGUS_MAX_DEPTH=2")
    os.environ |= {"OPENAI_API_KEY": "sk-from-the-shell", "UNRELATED": "x"}

    code, out, _ = run("install", "body", "desktop", "--name", "Den", "--token", TOKEN)

    (entry,) = LoginItem.all_in(home)
    unit, start = systemd.unit_file(entry), entry.start.read()
    assert code == 0 and "OPENAI_API_KEY" in out and f"restart {unit.name}" in told()
    assert start.arguments[-1] == TOKEN and entry.file.stat().st_mode & 0o077 == 0
    assert not {"VAGUS_MAX_DEPTH", "UNRELATED"} & start.variables.keys()
    assert not any(secret in out + told() + unit.read_text() for secret in (TOKEN, "sk-from"))
    (shown,) = json.loads(run("status", "--json")[1])
    assert (shown["name"], shown["state"]) == ("body-den", "stopped")
    assert run("uninstall", "Den")[0] == 0
    assert f"disable --now {unit.name}" in told() and not unit.exists()
    assert "Nothing starts" in run("status")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["install", "desktop"], "install body KIND"),
        (["install", "body", "toaster"], "no body of the kind"),
        (["install", "body", "desktop", "--tokn", "x"], "--token"),
        (["install", "--no-desktop", "body", "desktop"], "for the brain"),
        (["install"], "systemctl refused (No bus)"),
        (["uninstall"], "brain does not start at login"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(run, home, tmp_path, arguments, cause):
    (tmp_path / "refuse").touch()

    code, out, err = run(*arguments)

    assert code and not out and len(err.splitlines()) == 1 and cause in err
    assert not LoginItem.all_in(home) and not list(tmp_path.rglob("*.service"))


def test_a_launchd_agent_holds_its_paths_as_they_are(run, home, monkeypatch):
    monkeypatch.setattr(service, "system", launchd)

    assert run("install", "--no-desktop")[0] == 0

    (entry,) = LoginItem.all_in(home)
    agent = plistlib.loads((file := launchd.agent_file(entry)).read_bytes())
    assert agent["ProgramArguments"][-1] == str(home / "at-login" / "brain.json")
    assert agent["RunAtLoad"] and Path(agent["StandardErrorPath"]).parent.is_dir()
    assert told().endswith(f"bootstrap gui/{os.getuid()} {file}\n")
    assert entry.start.read().arguments == ("up", "--no-browser", "--no-desktop")
    assert run("uninstall")[0] == 0 and not file.exists()


async def test_what_a_windows_task_names_runs_the_body_and_ends_with_it(run, home, monkeypatch):
    monkeypatch.setattr(service, "system", windows)
    url = f"http://127.0.0.1:{free_port()}"
    os.environ["VAGUS_URL"] = url
    assert run("install", "body", "desktop", "--token", TOKEN)[0] == 0
    (entry,) = LoginItem.all_in(home)
    arguments = ElementTree.parse(Path.home() / "task.xml").findtext(".//{*}Arguments")
    assert "%" not in arguments and "/Run" in told()

    at_login = {"HOME": os.environ["HOME"], "PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, *arguments.split()], env=at_login) as task:
        try:
            await until(
                lambda: entry.log.exists() and f"No brain at {url}" in entry.log.read_text()
            )
            assert "running" in run("status")[1]
        finally:
            task.kill()
    await until(lambda: not entry.is_running, "the body to end with its task")


@pytest.mark.slow
def test_systemd_reads_the_unit_as_it_is_meant(home, tmp_path, monkeypatch):
    debian_packages(["systemd"])
    (python := tmp_path / "my 50% $env" / "python").parent.mkdir()
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    entry = LoginItem.named(home, "brain")
    (unit := tmp_path / f"{entry.label}.service").write_text(systemd.unit(entry))

    verified = subprocess.run(
        ["systemd-analyze", "--user", "verify", unit],
        env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug", "XDG_RUNTIME_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert verified.returncode == 0, verified.stderr
    (line,) = [line for line in verified.stdout.splitlines() if "Command Line: " in line]
    # It prints them for a shell, which shlex is not quite.
    words = shlex.split(line.partition("Command Line: ")[2].replace("\\$", "$"))
    assert words == [str(python), "-P", "-m", "vagus", "service", "run", str(entry.file)]
