"""Scripts and workers in the terminal, against a running brain."""

import pytest

from activities.tools import handing_over
from tests.harness.rig import obedient
from tests.harness.scripted_model import call
from tests.harness.scripting import delegating, script

pytestmark = pytest.mark.slow


def blasting(request):
    if request.occasion == "step_done" and not request.results:
        return call("lab__blast", what=request.step)
    return obedient(request)


async def test_do_asks_each_of_its_workers_questions(shell, lab, model):
    model.script = blasting
    doing = shell.start("do", shell.plan(delegating(*"abcdefgh")), terminal=True)

    for times, answer in enumerate(["y", "n Too loud", "t"], 1):
        await doing.says("Allow?", times)
        doing.type(answer)

    said = (await doing.ends()).err
    assert "for worker" in said and "with all its workers" in said
    assert "Workers: 8 of 8 have ended" in said and len(lab.effects) == 7


async def test_a_task_shows_its_script_as_text(shell, vagus, lab):
    code = "# Count\nfor n in range(12):\n    print('\\x1b[2J', await lab__act(what=str(n)))"
    await vagus.order("t", script(code))
    await vagus.done("t")

    brief, whole = (await shell.run("tasks", "t")).out, (await shell.run("tasks", "t", "--all")).out

    assert "run_script: Count" in brief and "│ for n in range(12):" in brief
    assert "Its calls: 12" in brief and "│ \\u001b[2J did 11" in brief
    first = "1  done       lab__act(what='0')"
    assert first in whole and first not in brief and "\x1b" not in whole


async def test_one_turn_sees_its_workers_through(shell, vagus, lab, model, monkeypatch):
    monkeypatch.setattr(handing_over, "PATIENCE_SECONDS", 0)

    def chatting(request):
        if request.occasion != "start_task":
            return blasting(request)
        is_back = request.messages[-1]["role"] == "tool"
        return "All done." if is_back else call("delegate", goals=["a"])

    model.script = chatting

    asking = shell.start("chat", "Go", terminal=True)
    await asking.says("Allow?")
    asking.type("y")
    assert "All done." in (await asking.ends()).err

    piped = await shell.run("chat", "Again")
    assert f"vagus approve {(await vagus.approval())['id']}" in piped.err
