"""The light wheel, installed from a git URL into an environment that holds nothing else."""

import asyncio
import contextlib
import json
import os
import shlex
import shutil
import subprocess

import pytest

from tests.bodies.android.fake_phone import FakePhone
from tests.bodies.embedded.greenhouse import Greenhouse
from tests.harness.light_wheel import ROOT, install_light_wheel
from tests.harness.rig import until
from tests.harness.servers import free_port
from vagus.core.artifacts import ARTIFACT_ID

pytestmark = pytest.mark.slow

# The smallest body, and a tool that takes a file and gives one.
KITCHEN = '''
from pathlib import Path
from vagus import ArtifactFile, Attachment, Body

body = Body("kitchen")

@body.tool(effect="write")
def set_light(on: bool) -> str:
    """Switch the kitchen light."""

@body.tool(effect="read")
def shout(file: ArtifactFile) -> Attachment:
    """Put a file into capitals."""
    Path("loud.txt").write_text(file.path.read_text().upper())
    return Attachment("loud.txt", Path("loud.txt"))

body.run()
'''

IMPORT_ALL = """
import importlib, pathlib, pkgutil, re, vagus, vagus.sdk
for name in vagus.__all__:
    getattr(vagus, name)
for name in re.findall("import .+ as (.+)", pathlib.Path(vagus.sdk.__file__).read_text()):
    getattr(vagus.sdk, name)
for top in ("bodies", "vagus.sdk", "vagus.cli", "vagus.launch", "workers"):
    for module in pkgutil.walk_packages(importlib.import_module(top).__path__, f"{top}."):
        importlib.import_module(module.name)
"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    clutter = shutil.ignore_patterns("__pycache__", "node_modules")
    for name in ("bodies", "packaging", "vagus", "workers"):
        shutil.copytree(ROOT / name, folder / "clone" / name, ignore=clutter)
    for name in ("LICENSE", "pyproject.toml"):
        shutil.copy(ROOT / name, folder / "clone")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@localhost"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run([*git, *command], cwd=folder / "clone", check=True)
    url = f"git+{(folder / 'clone').as_uri()}#subdirectory=packaging/body"
    return install_light_wheel(folder / "environment", url)


def test_it_is_whole_and_small_and_its_command_offers_only_what_it_has(programs):
    def run(program, *arguments):
        ended = subprocess.run([programs / program, *arguments], capture_output=True, text=True)
        return ended.returncode, ended.stdout + ended.stderr

    assert run("python", "-I", "-c", IMPORT_ALL) == (0, "")
    [packages] = programs.parent.glob("lib/python*/site-packages")
    compiled = {path.relative_to(packages).parts[0] for path in packages.rglob("*.so")}
    # websockets and wcwidth also come as pure Python, and so does chardet, which mypyc compiles.
    compiled = {name for name in compiled if "__mypyc" not in name}
    assert compiled <= {"chardet", "pydantic_core", "wcwidth", "websockets"}

    listing = run("vagus", "--help")[1]
    assert "\n  body " in listing and "tasks" not in listing and "vagus do" not in listing
    assert run("vagus", "--version")[1].startswith("vagus-body ")
    assert "The kinds: android, embedded." in run("vagus", "body", "desktop")[1]
    code, said = run("vagus", "up")
    assert code == 1 and "beside the brain" in said and len(said.splitlines()) == 1


async def test_it_starts_a_body_at_login_and_no_brain(programs, tmp_path):
    (systemctl := tmp_path / "systemctl").write_text("#!/bin/sh\n")
    systemctl.chmod(0o755)
    variables = {"HOME": str(tmp_path), "PATH": str(tmp_path)}

    def service(*arguments):
        command = [programs / "vagus", "service", *arguments]
        return subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)

    assert "install body KIND" in service("status").stdout
    assert "has no brain" in service("install").stderr and not list(tmp_path.rglob("*.service"))

    url = f"http://127.0.0.1:{free_port()}"
    joining = ["--name", "pi", "--url", url, "--token", "vg_" + "t" * 43]
    pins = ["--mock", "--pins", Greenhouse(tmp_path).file]
    assert service("install", "body", "embedded", *joining, *pins).returncode == 0

    [unit] = tmp_path.rglob("vagus-body-pi.service")
    command = shlex.split(unit.read_text().partition("ExecStart=:")[2].splitlines()[0])
    with (
        (log := tmp_path / "log").open("w") as output,
        subprocess.Popen(command, env=variables, stdout=output, stderr=output) as body,
    ):
        try:
            await until(lambda: f"No brain at {url}" in log.read_text(), "the body to start")
            assert json.loads(service("status", "--json").stdout)[0]["state"] == "running"
        finally:
            body.terminate()
    assert service("uninstall", "pi").returncode == 0 and not unit.exists()


async def test_its_bodies_serve_a_real_brain(programs, vagus, tmp_path):
    (tmp_path / "kitchen.py").write_text(KITCHEN)
    house, phone = Greenhouse(tmp_path), FakePhone(tmp_path / "phone")
    commands = {
        "kitchen": ["python", "kitchen.py"],
        "pi": ["vagus", "body", "embedded", "--mock", "--pins", house.file],
        "phone": ["vagus", "body", "android"],
    }
    async with contextlib.AsyncExitStack() as running:
        for name, (program, *arguments) in commands.items():
            await vagus.pair(name)
            variables = phone.variables | {
                "VAGUS_HOME": str(tmp_path / "device"),
                "VAGUS_URL": vagus.settings.local_url,
                "VAGUS_TOKEN": vagus.tokens[name],
            }
            body = await asyncio.create_subprocess_exec(
                programs / program, *arguments, cwd=tmp_path, env=os.environ | variables
            )
            running.push_async_callback(body.wait)
            running.callback(body.terminate)
        for name, tool in {"kitchen": "shout", "pi": "set_lamp", "phone": "take_photo"}.items():
            await vagus.has_tool(name, tool)
        sent = await vagus.http.post("/api/artifacts", params={"name": "a.txt"}, content="tea")

        await vagus.order(
            "all",
            {"tool": "kitchen__set_light", "arguments": {"on": True}},
            {"tool": "pi__set_heater", "arguments": {"on": True}},
            {"tool": "phone__take_photo", "arguments": {}},
            {"tool": "kitchen__shout", "arguments": {"file": sent.json()["artifact_id"]}},
        )

        [loud] = set(ARTIFACT_ID.findall((await vagus.done("all"))["result"]))
        assert (await vagus.http.get(f"/api/artifacts/{loud}")).text == "TEA"
        assert len(phone.calls("termux-camera-photo")) == 1 and not vagus.model.requests
        house.warm_to(40)
        [summary] = await until(lambda: vagus.get("reflexes"), "the reflex")
        assert summary["reflex"] == "too_hot"
