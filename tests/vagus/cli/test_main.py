"""The commands with no brain running."""

import socket
import subprocess
import sys

import pytest

from tests.harness.servers import free_port
from vagus.cli.main import MODULES, main
from vagus.models.choice import ModelChoice
from vagus.models.learnt import Learnt


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VAGUS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VAGUS_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for name in ("VAGUS_PORT", "VAGUS_TEMPORAL_PORT", "VAGUS_TEMPORAL_UI_PORT"):
        monkeypatch.setenv(name, str(free_port()))

    def run(*arguments, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(sys, "argv", ["vagus", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["do", " "], {}, "is empty"),
        (["do"], {}, "Say what should be done"),
        (["do", "x" * 30_000], {}, "at most 20000"),
        (["do", "bad \udcff byte"], {}, "not valid"),
        (["do", "x", "--id", "../a"], {}, "id: use"),
        (["do", "x", "--budget", "0"], {}, "greater than 0"),
        (["do", "--plan", "missing.json"], {}, "no plan file"),
        (["taks"], {}, "Did you mean 'tasks'"),
        (["tasks"], {}, "vagus up"),
        (["tasks"], {"VAGUS_PORT": "many"}, "VAGUS_PORT"),
        (["tasks"], {"VAGUS_URL": "brain:80"}, "http://HOST:PORT"),
        (["tasks"], {"VAGUS_TOKEN": "a\nb"}, "holds no token"),
        (["tasks", ".."], {}, "Nothing has the name"),
        (["resume", "t"], {}, "no task t"),
        (["decide", "t", "revise_steps"], {}, "needs steps"),
        (["rewind", "t", "--to-step", "0"], {}, "--to-step"),
        (["pair", "my pi"], {}, "--display-name"),
        (["body", "toaster"], {}, "desktop"),
        (["backup", "b.tar.gz"], {}, "nothing to back up"),
        (["up"], {"VAGUS_HOME": __file__}, "VAGUS_HOME"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(run, tmp_path, arguments, variables, cause):
    code, out, err = run(*arguments, **variables)

    assert code and not out
    assert len(err.splitlines()) == 1 and cause in err
    assert not (tmp_path / "home" / "logs").exists()


@pytest.mark.parametrize(
    "variable", ["VAGUS_PORT", "VAGUS_TEMPORAL_PORT", "VAGUS_TEMPORAL_UI_PORT"]
)
def test_a_port_in_use_is_named_with_its_setting(run, variable):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, out, err = run("up", **{variable: port})

    assert (code, out) == (1, "")
    assert err == f"Error: Port {port} is in use. Stop what uses it, or set {variable}.\n"


def test_doctor_finds_a_token_that_others_can_read(run, tmp_path):
    assert "Not running" in run("doctor")[1]
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "token").touch()
    (tmp_path / "home" / "token").chmod(0o644)

    code, out, _ = run("doctor")
    assert code == 1 and "chmod 600" in out


def test_doctor_tells_what_providers_have_shown_of_their_models(run, tmp_path):
    (home := tmp_path / "home").mkdir()
    Learnt(home).note(ModelChoice(name="openai/own", why=""), window=8_000, blind=True)

    out = run("doctor")[1]

    assert "openai/own takes only about 8,000 tokens" in out and "refused images" in out


def test_every_command_explains_itself(run):
    listing = run()[1]
    for name in MODULES:
        code, out, _ = run(name, "--help")
        assert code == 0 and f"\n  {name} " in listing and f"Usage: vagus {name}" in out


@pytest.mark.parametrize("module", ["tasks", "body"])
def test_quick_commands_load_nothing_heavy(module):
    code = f"import sys, vagus.cli.main, vagus.cli.commands.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()

    heavy = {"temporalio", "litellm", "sqlalchemy", "fastapi", "rich", "httpx", "rattler", "psutil"}
    assert not heavy & set(loaded)
