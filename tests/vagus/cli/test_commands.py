"""The commands against a running brain."""

import json
import re
import signal

import pytest

from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import call
from tests.harness.servers import free_port
from tests.vagus.cli.running import Shell
from vagus import CallContext, VagusError


@pytest.fixture
def shell(vagus, tmp_path):
    settings, folder = vagus.settings, tmp_path / "folder"
    (folder / "api").mkdir(parents=True)
    (folder / "bodies.py").write_text("raise SystemExit('the current folder was imported')")
    shell = Shell(
        folder,
        VAGUS_HOME=settings.home,
        VAGUS_WORKSPACE=tmp_path / "workspace",
        VAGUS_PORT=settings.port,
        VAGUS_TEMPORAL_ADDRESS=settings.temporal_address,
        VAGUS_TEMPORAL_NAMESPACE=settings.temporal_namespace,
        http_proxy=f"http://127.0.0.1:{free_port()}",
        no_proxy="",
    )
    yield shell
    shell.close()


def blast(what):
    return act(what, tool="blast")


async def test_an_order_is_done_once_and_can_be_read_replayed_and_rewound(shell, vagus, lab):
    order = ("do", "Tidy \x1b[2J", "--step", "do one", "--step", "do two", "--id", "订单")
    first = await shell.run(*order)
    assert "Finished: do two" in first.out and "✓ 1. do one" in first.err
    assert "\x1b" not in first.err

    again = await shell.run(*order, "--json")
    assert again.json()["status"] == "done" and lab.effects == ["one", "two"]
    assert (await shell.run("tasks", "--json")).json() == await vagus.get("tasks")
    assert "lab__act(what='two')" in (await shell.run("tasks", "订单")).out
    assert "openai/scripted" in (await shell.run("usage")).out
    latest = (await shell.run("prompts", "log", "--task", "订单", "--json")).json()[0]
    assert "do two" in (await shell.run("prompts", "log", latest["id"])).out

    (shell.cwd / "again.json").write_text((await shell.run("tasks", "订单", "--plan")).out)
    await shell.run("do", "--plan", "again.json")
    assert lab.effects == ["one", "two"] * 2

    rewound = await shell.run("rewind", "订单", "--to-step", 2, "--undo")
    assert re.search(r"To undo.*two.*undone: .*two", rewound.out, re.DOTALL)
    assert lab.undone == ["two"]
    await lab.reached("two", times=3)


async def test_a_receipt_is_shown_and_an_undo_that_fails_exits_with_1(shell, vagus, lab):
    def refuse(what: str) -> None:
        raise VagusError(f"{what} is set in stone")

    @lab.body.tool(effect="write", undo=refuse)
    def carve(what: str, call: CallContext) -> None:
        call.undo_data = what

    await vagus.has_tool("lab", "carve")
    done = await shell.run("do", shell.plan(act("a", tool="carve"), act("b")), "--id", "t")
    assert "vagus undo t" in done.err and "Receipt" not in done.out

    last = (await shell.run("undo", "--last", 1, "--json")).json()
    assert [effect["undo"] for effect in last["effects"]] == ["done"] and lab.undone == ["b"]
    assert "a is set in stone" in (await shell.run("undo", "t", "--yes", code=1)).out
    left = (await shell.run("receipt")).out
    assert "lab__carve" in left and "lab__act" not in left


@pytest.mark.slow
async def test_without_a_terminal_a_task_that_needs_the_owner_is_left_waiting(shell, vagus, lab):
    stopped = await shell.run("do", shell.plan(blast("rock")), "--id", "t", code=3)
    (approval,) = (await shell.run("approvals", "--json")).json()
    assert f"vagus approve {approval['id']}" in stopped.err and not lab.effects

    await shell.run("approve", approval["id"], "--always")
    await shell.run("follow", "t")
    assert lab.effects == ["blast rock"]

    (rule,) = (await shell.run("rules", "--json")).json()
    await shell.run("rules", "remove", rule["id"])
    assert await vagus.get("rules") == []
    await shell.run("do", shell.plan(blast("hill")), "--allow", "web, explosives")


@pytest.mark.slow
async def test_a_terminal_asks_and_notices_an_answer_from_elsewhere(shell, vagus, lab, model):
    lab.hold("first")
    plan = shell.plan(act("first"), blast("[red]a\x1b[2J"), blast("b"), blast("c"))
    do = shell.start("do", plan, terminal=True)
    await do.says("▶ 1. lab__act(what='first')")
    do.type("y")  # Typed ahead, so no answer to anything.
    lab.release("first")

    await do.says("Allow?")
    assert '"[red]a\\u001b[2J"' in do.err
    do.type("what?")
    await do.says("Allow?", 2)
    assert lab.effects == ["first"]
    do.type("y")

    await do.says("Allow?", 3)
    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="allow")
    await do.says("answered elsewhere")

    await do.says("Allow?", 4)
    model.script = lambda _: call("ask_for_help", reason="denied")
    do.type("n")
    await do.says("Why not?")
    do.type("too loud")
    await until(lambda: any("too loud" in request.text for request in model.requests))
    await vagus.post(f"tasks/{(await vagus.get('tasks'))[0]['id']}/cancel")
    await do.ends(1)
    assert lab.effects == ["first", "blast [red]a\x1b[2J", "blast b"]


@pytest.mark.settings(hold_help=True)
@pytest.mark.slow
async def test_following_passes_to_sub_tasks_and_replacements(shell, vagus, lab, model):
    def script(request):
        if request.occasion == "step_done" and request.step == "stumble":
            return call("ask_for_help", reason="stuck")
        if request.occasion == "step_done" and request.step == "boom" and not request.results:
            return call("lab__blast", what="wall")
        return obedient(request)

    model.script = script
    held = await shell.run("do", "Climb", "--step", "stumble", "--id", "t", code=3)
    assert "vagus decide t" in held.err

    await shell.run("decide", "t", "add-sub-task", "--goal", "Clear it", "--step", "boom")
    approval = await vagus.approval()
    assert approval["task"] != "t"
    assert approval["id"] in (await shell.run("follow", "t", code=3)).err
    await shell.run("approve", approval["id"])

    await vagus.becomes("t", "waiting", waits_for="decision")
    await shell.run("decide", "t", "REPLACE_TASK", "--goal", "Walk", "--step", "do walk")
    assert "Finished: do walk" in (await shell.run("follow", "t")).out


@pytest.mark.slow
async def test_ctrl_c_pauses_the_task_and_a_follower_outlasts_a_restart(shell, vagus, lab):
    plan = shell.plan(act("one", body="pi"), act("two"))
    pi = await vagus.lab("pi")
    await vagus.disconnect("pi")
    do = shell.start("do", plan, "--id", "t")
    await do.says("(waiting)")
    do.process.send_signal(signal.SIGINT)
    await do.ends(130)
    assert "vagus resume t" in do.err and (await vagus.task("t"))["status"] == "paused"

    follow = shell.start("follow", "t")
    await follow.says("(paused)")
    await vagus.stop()
    await follow.says("not answering")
    await vagus.start()
    await vagus.connect(pi.body)
    await shell.run("resume", "t")
    await follow.ends(0)
    assert (pi.effects, lab.effects) == (["one"], ["two"])


@pytest.mark.slow
async def test_the_command_that_pairing_prints_joins_the_device(shell, vagus, tmp_path):
    paired = await shell.run("pair", "laptop", "--display-name", "My laptop")
    assert "VAGUS_HOST" in paired.out
    join = re.search(r"vagus (body .*)", paired.out)[1].split()
    body = shell.start(*join, VAGUS_HOME=tmp_path / "far")
    await vagus.has_tool("laptop", "write_file")

    write = {"tool": "laptop__write_file", "arguments": {"path": "note.txt", "content": "hi"}}
    await shell.run("do", shell.plan(write))
    assert (tmp_path / "workspace" / "note.txt").read_text().strip() == "hi"
    assert re.search(r"laptop +My laptop +online", (await shell.run("bodies")).out)
    assert "laptop, with" in (await shell.run("doctor")).out

    await shell.run("revoke", "laptop")
    assert "revoked" in (await body.ends(1)).err


async def test_temporals_own_command_reaches_this_brain(shell, vagus, lab):
    order = json.dumps({"text": "Go", "id": "t", "steps": [act("one")]})
    await shell.run(
        *["temporal", "workflow", "signal", "-w", "agent-vagus", "--name", "order", "--input"],
        order,
    )
    await vagus.done("t")


async def test_a_wrong_token_or_id_is_one_line(shell):
    await shell.start("tasks", VAGUS_TOKEN="vg_wrong").refuses("VAGUS_TOKEN")
    await shell.start("follow", "what?#").refuses("There is no task what?#")
