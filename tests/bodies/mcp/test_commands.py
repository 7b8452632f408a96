"""`vagus mcp` as people run it, with servers that others wrote."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from tests.harness.extras import ROOT
from tests.harness.rig import until
from tests.harness.servers import Server, free_port, shared_cache
from tests.vagus.cli.running import Shell, brain_variables
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.base import digest
from vagus.launch.down import kill_brain
from vagus.launch.record import read_record
from vagus.running.run_folder import RunFolder

pytestmark = pytest.mark.slow

# On the SDK's first major version, as most servers are.
OTHERS = ("mcp==1.30.0", "mcp-proxy==0.13.0", "mcp-server-time==2026.10.10")
SMALL = {"command": sys.executable, "args": [str(Path(__file__).with_name("server.py"))]}


@pytest.fixture
def programs():
    folder = shared_cache() / "programs" / f"mcp-{digest(*OTHERS, sys.executable)[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            uv = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"
            where = ["--python", sys.executable, "--target", folder]
            subprocess.run([uv, "pip", "install", "-q", *where, *OTHERS], check=True)
            (folder / ".complete").touch()
    return folder


@pytest.fixture
def shell(tmp_path, model):
    shell = Shell(tmp_path, VAGUS_HOME=tmp_path / "home", **brain_variables(tmp_path, model))
    yield shell
    kill_brain(RunFolder(tmp_path / "home"))
    shell.close()


def write(shell, **servers):
    (shell.cwd / "mcp.json").write_text(json.dumps({"mcpServers": servers}))


async def test_a_server_added_with_no_brain_is_tried_and_serves_the_next_job(shell):
    write(shell, small=SMALL, keyed=SMALL | {"env": {"KEY": "${SMALL_KEY}"}})
    assert "lacks SMALL_KEY" in (await shell.run("mcp", "add", "mcp.json", "--dry-run")).out
    assert not (shell.cwd / "home/mcp").exists()

    added = await shell.run("mcp", "add", "mcp.json", "--start-timeout=120", code=1)
    assert "small works. Tools: 9 risky." in added.out
    assert "keyed: It needs the variable SMALL_KEY" in added.err

    await shell.start("mcp", "effect", "small", "read", "ecco").refuses("no tool ecco")
    await shell.run("mcp", "effect", "Small", "read", "small__echo")
    await shell.run("mcp", "remove", "keyed")
    [small] = (await shell.run("mcp", "list", "--json")).json()
    assert [tool["name"] for tool in small["tools"] if tool["effect"] == "read"] == ["echo"]

    two = {"tool": "small__pictures", "arguments": {"text": "2"}}
    done = await shell.run("do", shell.plan(two), "--allow=small")
    assert len(set(ARTIFACT_ID.findall(done.out))) == 2


async def test_servers_from_pypi_join_a_running_brain_and_end_with_their_host(shell, programs):
    port, variables = free_port(), {"PYTHONPATH": str(programs)}
    clock = [sys.executable, "-m", "mcp_server_time"]
    bridge = [sys.executable, "-m", "mcp_proxy", f"--port={port}", "--pass-environment", "--"]
    proxy = Server([*bridge, *clock], port, shell.cwd / "proxy.log", env=shell.env | variables)
    try:
        await shell.start("up", "--no-browser", "--no-desktop").says("Ready")
        write(
            shell,
            near={"command": clock, "env": {"PYTHONPATH": "${PROGRAMS}"}},
            far={"type": "http", "url": f"http://127.0.0.1:{port}/mcp"},
            older={"type": "sse", "url": f"http://127.0.0.1:{port}/sse"},
            small=SMALL,
        )
        added = await shell.run("mcp", "add", "mcp.json", "--start-timeout=90", PROGRAMS=programs)
        assert "near is running. Tools: 2 risky." in added.out
        assert "This shell's PROGRAMS is not saved" in added.err

        noon = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
        far, older, near = (
            {"tool": f"{name}__convert_time", "arguments": noon}
            for name in ("far", "older", "near")
        )
        await shell.run("mcp", "effect", "far", "read")
        done = await shell.run("do", shell.plan(older, far), "--allow=older")
        assert "T21:00:00+09:00" in done.out
        await shell.run("do", shell.plan(near), "--id=asks", code=3)
        [approval] = (await shell.run("approvals", "--json")).json()
        assert (approval["tool"], approval["arguments"]) == (near["tool"], noon)
        await shell.run("approve", approval["id"])
        stubborn = await shell.run(
            "do", shell.plan({"tool": "small__spawn"}), "--allow=small", "--after=asks"
        )
        tasks = {task["id"]: task for task in (await shell.run("tasks", "--json")).json()}
        assert "T21:00:00+09:00" in tasks["asks"]["result"]

        await shell.run("revoke", "far")
        assert "far: It is revoked" in (await shell.run("mcp", "restart", "far", code=1)).err
        await shell.run("revoke", "far", "--undo")

        await shell.run("mcp", "remove", "near", "older")
        assert {b["name"] for b in (await shell.run("bodies", "--json")).json()} == {"far", "small"}

        left = [psutil.Process(pid) for pid in json.loads(stubborn.out)]
        read_record(RunFolder(shell.cwd / "home")).parts["mcp"].find().kill()
        await until(lambda: not any(map(is_alive, left)), "the server and its child to end")
        await shell.run("do", shell.plan(far))
    finally:
        proxy.kill()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
