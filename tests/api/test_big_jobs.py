"""What the API shows of scripts and workers."""

import pytest

from tests.harness.rig import act, on_both_backends, working
from tests.harness.scripted_model import call
from tests.harness.scripting import delegating, script
from vagus.core.orders import describe_call
from vagus.tasks import listing

CODE = """
for what in ["a", "break", "held", "d"]:
    try:
        print(await lab__act(what=what))
    except RuntimeError:
        print("oops")
"""


async def test_a_script_is_shown_as_it_runs_and_afterwards(vagus, lab):
    lab.hold("held")
    await vagus.order("t", script(CODE))
    await lab.reached("held")

    (made,) = await vagus.get("tasks/t/calls")
    early = made["script"]
    assert (early["code"], early["printed"], early["unsuccessful"]) == (CODE, "did a\noops\n", 1)
    assert [each["status"] for each in early["latest"]] == ["done", "failed", None]
    assert (await vagus.task("t"))["doing"].startswith("Running a script, at call 3: lab__act")

    lab.release("held")
    await vagus.done("t")
    late = (await vagus.get("tasks/t/calls"))[0]["script"]
    assert [each["status"] for each in late["latest"]] == ["done", "failed", "done", "done"]
    page = await vagus.get(f"scripts/{late['id']}/calls", offset=2, limit=1)
    assert [(each["number"], each["result"]) for each in page] == [(3, "did held")]
    (failed,) = await vagus.get(f"scripts/{early['id']}/calls", unsuccessful=True)
    assert "went wrong" in failed["result"]
    for no_script in ("nothing", made["id"].partition("-")[0]):
        assert (await vagus.http.get(f"/api/scripts/{no_script}/calls")).status_code == 404


@on_both_backends
async def test_workers_are_counted_and_crowd_no_order_out(vagus, lab, model, monkeypatch):
    monkeypatch.setattr(listing, "ENDED_WORKERS_SHOWN", 1)
    working(model)(lambda r: r.step == "fail" and call("step_failed", reason="no way"))
    await vagus.order("mine", act("first"))
    await vagus.done("mine")
    lab.hold("held")
    await vagus.order("t", delegating("rest", "fail", "do held", "later", at_once=1))
    await lab.reached("held")

    async def goals(path, **query):
        return [task["goal"] for task in await vagus.get(path, **query) if task["is_worker"]]

    counted = {"total": 4, "done": 1, "failed": 1, "cancelled": 0}
    assert (await vagus.task("t"))["workers"] == counted
    assert "mine" in [task["id"] for task in await vagus.get("tasks", ended=1)]
    assert await goals("tasks", family="t", ended=0) == ["do held", "fail", "rest"]
    assert await goals("tasks", folded=True) == ["do held", "fail"]
    assert await goals("tasks/t/workers") == ["do held", "fail", "rest"]
    assert await goals("tasks/t/workers", offset=1, limit=1) == ["fail"]

    lab.release("held")
    assert (await vagus.done("t"))["workers"] == counted | {"done": 3}
    assert await goals("tasks", folded=True) == []


@pytest.mark.parametrize(
    ("tool", "arguments", "label"),
    [
        ("run_script", {"code": "\n# Tag the notes\nimport re"}, "run_script: Tag the notes"),
        ("run_script", {"code": "6 * 7"}, "run_script: 6 * 7"),
        ("run_script", {"code": ""}, "run_script:"),
        ("run_script", {"code": CODE}, "run_script: 5 lines that call lab__act"),
        ("run_script", {"code": 7}, "run_script(code=7)"),
        ("delegate", {"goals": ["Do\nit", "b"]}, "delegate: 2 goals, the first: Do it"),
        ("save_routine", {"code": CODE, "name": "n"}, "save_routine(name='n')"),
        ("delegate", {"goals": []}, "delegate(goals=[])"),
    ],
)
def test_labels(tool, arguments, label):
    assert describe_call(tool, arguments) == label
