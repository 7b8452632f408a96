"""Whole brains as people start them: every part a real process."""

import os
import re
import signal

import httpx
import psutil
import pytest

from tests.harness.full_disk import full_disk, on_linux
from tests.harness.rig import until
from tests.vagus.cli.running import Shell, brain_variables
from vagus.launch.child import LONGEST_BACK_OFF, back_off
from vagus.launch.down import kill_brain
from vagus.launch.record import read_record
from vagus.running.run_folder import RunFolder


@pytest.fixture
def shell(tmp_path, model):
    (tmp_path / "folder").mkdir()
    shell = Shell(tmp_path / "folder", VAGUS_HOME="../home", **brain_variables(tmp_path, model))
    yield shell
    for home in ("home", "restored"):
        kill_brain(RunFolder(tmp_path / home))
    shell.close()


def append(word):
    arguments = {"path": "effects.txt", "content": f"{word}\n", "append": True}
    return {"tool": "desktop__write_file", "arguments": arguments}


def effects(shell):
    return (shell.cwd / "effects.txt").read_text().split()


def parts_of(home):
    return read_record(RunFolder(home)).parts


RISKY = {"tool": "desktop__shell", "arguments": {"command": "echo risky >> effects.txt"}}


@pytest.mark.slow
async def test_up_mends_what_dies_and_a_waiting_task_outlives_it_all(shell, tmp_path):
    up = shell.start("up", "--no-browser")
    await up.says("Ready")
    first = parts_of(tmp_path / "home")
    printed = {name: int(pid) for name, pid in re.findall(r"(?m)^([a-z]+) +pid (\d+)", up.out)}
    assert printed == {name: first[name].pid for name in ("temporal", "brain", "desktop")}
    for part in first.values():
        listening = [c for c in part.find().net_connections() if c.status == psutil.CONN_LISTEN]
        assert all(connection.laddr.ip.startswith("127.") for connection in listening)
    await shell.start("up").refuses("already running")

    os.kill(first["desktop"].pid, signal.SIGKILL)
    await up.says("started again")
    assert f"desktop  pid {parts_of(tmp_path / 'home')['desktop'].pid}" in up.out
    await shell.run("do", shell.plan(append("one"), RISKY, append("two")), "--id", "t", code=3)

    await shell.run("backup", "home.tar.gz")
    (approval,) = (await shell.run("approvals", "--json")).json()
    await shell.start("restore", "home.tar.gz", "--replace").refuses("vagus down")

    leftovers = parts_of(tmp_path / "home")
    up.process.kill()
    await until(lambda: not leftovers["brain"].find() and not leftovers["desktop"].find())
    again = shell.start("up", "--no-browser", "--no-desktop")
    await again.says("Ready")
    last = parts_of(tmp_path / "home")
    assert not leftovers["temporal"].find() and list(last) == ["temporal", "brain"]
    again.process.send_signal(signal.SIGINT)
    await again.ends(0)
    assert not any(part.find() for part in last.values())

    shell.env["VAGUS_HOME"] = str(tmp_path / "restored")
    await shell.run("restore", "home.tar.gz")
    assert "`vagus down` stops it" in (await shell.run("follow", "t", code=3)).err
    await shell.run("approve", approval["id"])
    await until(lambda: "two" in effects(shell))
    assert effects(shell) == ["one", "risky", "two"]


@pytest.mark.slow
async def test_a_brain_started_for_a_job_stops_after_the_last_one(shell, tmp_path):
    run = RunFolder(tmp_path / "home")
    await shell.run("do", shell.plan(append("one"), RISKY), "--id", "a", "--detach")
    assert run.supervised
    await shell.run("follow", "a", code=3)
    assert "temporal (pid" in (await shell.run("down", "--kill")).out

    starter = shell.start("follow", "a", terminal=True)
    await starter.says("Allow?")
    joiner = shell.start("do", shell.plan(append("two"), RISKY), terminal=True)
    await joiner.says("Allow?")
    parts = parts_of(run.home)
    starter.type("y")
    await starter.ends(0)
    assert run.supervised

    joiner.type("y")
    await joiner.ends(0)
    assert not run.supervised and not any(part.find() for part in parts.values())
    assert effects(shell) == ["one", "two", "risky", "risky"]


@pytest.mark.slow
async def test_a_lasting_error_stops_everything_and_is_told_once(shell, tmp_path):
    do = await shell.run("do", "Tidy up", code=1, VAGUS_DATABASE_URL="mysql://127.0.0.1/x")

    assert do.err.count("VAGUS_DATABASE_URL") == 1
    assert read_record(RunFolder(tmp_path / "home")) is None


@pytest.mark.slow
@on_linux
async def test_a_full_disk_is_named_and_work_goes_on_when_there_is_room(shell, tmp_path):
    up = shell.start("up", "--no-browser")
    await up.says("Ready")
    await shell.run("do", shell.plan(append("one"), RISKY, append("two")), "--id", "t", code=3)
    (approval,) = (await shell.run("approvals", "--json")).json()
    gateway = httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{shell.env['VAGUS_PORT']}",
        headers={"Authorization": f"Bearer {(tmp_path / 'home/token').read_text().strip()}"},
        timeout=90,
        trust_env=False,
    )

    with full_disk(up.process.pid):
        await up.says("The disk is full")
        async with gateway:
            health = await gateway.get("/health")
            pairing = await gateway.post("/api/bodies", json={"name": "pi"})
            upload = await gateway.post("/api/artifacts?name=a.txt", content=b"a")
        for answer in (health, pairing, upload):
            assert (answer.status_code, answer.json()["detail"][:16]) == (503, "The disk is full")
        for part in parts_of(tmp_path / "home").values():
            os.kill(part.pid, signal.SIGKILL)
        await up.says("was killed", times=3)

    await up.says("started again", times=3)
    await shell.run("follow", "t", code=3)
    await shell.run("approve", approval["id"])
    await until(lambda: "two" in effects(shell))
    assert effects(shell) == ["one", "risky", "two"]
    assert all(part.find() for part in parts_of(tmp_path / "home").values())
    await shell.run("down")
    await up.ends(0)


def test_a_part_that_keeps_dying_is_started_less_and_less_often():
    waits = [back_off(deaths) for deaths in (1, 3, 6, 10_000)]
    assert waits[0] == 0 < waits[1] < waits[2] < waits[3] == LONGEST_BACK_OFF


@pytest.mark.slow
async def test_the_local_models_server_runs_only_while_it_is_the_saved_model(shell, tmp_path):
    shell.env = {name: value for name, value in shell.env.items() if "VAGUS_MODEL" not in name}
    await shell.run("setup", "--model", "groq/any", "--key-stdin", "--no-try", piped="sk-any")
    up = shell.start("up", "--no-browser")
    await until(lambda: (tmp_path / "home" / "token").exists())
    run = RunFolder(tmp_path / "home")
    brain = read_record(run).parts["brain"]
    assert "model" not in read_record(run).parts

    (tmp_path / "home" / ".env").write_text("VAGUS_MODEL=local\n")
    await until(lambda: "model" in read_record(run).parts)
    (tmp_path / "home" / ".env").write_text("VAGUS_MODEL=groq/any\n")

    await up.says("model is no longer needed")
    assert read_record(run).parts["brain"] == brain
