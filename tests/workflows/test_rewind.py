import pytest

from tests.harness.rig import act, obedient, on_both_backends, until
from tests.harness.scripted_model import call


async def reset(vagus, workflow, *more):
    arguments = ("-w", workflow, "--type", "FirstWorkflowTask", "--reason", "again", *more)
    await vagus.temporal("workflow", "reset", *arguments)


async def test_plain_reset_runs_a_running_paused_cancelled_or_finished_task_again(vagus, lab):
    lab.hold("b")
    await vagus.order("t", act("a"), act("b"), act("c"))
    await lab.reached("b")

    await reset(vagus, "task-t")
    await lab.reached("b", times=2)
    await vagus.post("tasks/t/pause")
    await vagus.becomes("t", "paused")
    await reset(vagus, "task-t")
    await lab.reached("b", times=3)
    await vagus.post("tasks/t/cancel")
    await vagus.becomes("t", "cancelled")
    lab.release("b")
    await reset(vagus, "task-t")
    await lab.reached("c")
    await vagus.done("t")
    await reset(vagus, "task-t")
    await lab.reached("c", times=2)

    await vagus.done("t")
    assert "".join(lab.effects) == "ab" * 3 + "abc" * 2
    await vagus.stacks_are_empty()


async def test_an_approval_that_a_reset_applies_again_allows_nothing(vagus, lab):
    await vagus.order("t", act("rock", tool="blast"))
    first = await vagus.approval()
    await vagus.post(f"approvals/{first['id']}", answer="task")
    await vagus.done("t")

    await reset(vagus, "task-t")

    await vagus.approval(other_than=first["id"])
    assert lab.effects == ["blast rock"]


@pytest.mark.settings(hold_help=True)
async def test_a_decision_that_a_reset_applies_again_decides_nothing(vagus, model):
    model.script = lambda request: call("ask_for_help", reason="Stuck")
    await vagus.order("t", "Hard")
    await vagus.becomes("t", "waiting")
    await vagus.workflow("task-t").signal("decision", {"decision": "DISCARD_TASK"})
    await vagus.becomes("t", "cancelled")

    await reset(vagus, "task-t")

    await vagus.becomes("t", "waiting", waits_for="decision")


@pytest.mark.parametrize("excluded", [(), ("--reapply-exclude", "All")])
async def test_resetting_the_agent_repeats_no_order_and_loses_no_task(vagus, lab, excluded):
    agent = vagus.workflow("agent-vagus")
    await agent.signal("order", {"text": "No id", "steps": [act("once")]})
    await lab.reached("once")
    await vagus.stacks_are_empty()
    lab.hold("a")
    await vagus.order("below", act("a"), act("b"))
    await lab.reached("a")
    await vagus.order("above", act("x"))
    await vagus.becomes("above", "paused")

    await reset(vagus, "agent-vagus", *excluded)

    async def stacks_are_back():
        return await vagus.get("stacks") == {"main": ["below", "above"]}

    await until(stacks_are_back)
    lab.release("a")
    await vagus.done("below")
    await agent.signal("order", {"text": "No id", "steps": [act("once")]})
    await lab.reached("once", times=2)
    assert lab.effects == ["once", "a", "x", "b", "once"]


def needs_a_sub_task(model):
    def script(request):
        if request.occasion == "decide":
            return call("decide", decision="ADD_SUB_TASK", goal="Sub", steps=["do x", "do y"])
        if (
            request.occasion == "step_done"
            and request.step == "Hard"
            and "sub-task" not in request.text
        ):
            return call("ask_for_help", reason="Too hard")
        return obedient(request)

    model.script = script


@pytest.mark.slow
async def test_a_sub_task_can_be_reset_and_goes_when_its_task_is_rewound(vagus, lab, model):
    needs_a_sub_task(model)
    lab.hold("y")
    await vagus.order("t", "do a", "Hard")
    await lab.reached("y")
    child = (await vagus.get("stacks"))["main"][-1]

    await reset(vagus, f"task-{child}")
    await lab.reached("y", times=2)
    assert await vagus.get("stacks") == {"main": ["t", child]}
    await vagus.post("tasks/t/rewind", step=1, undo=True)
    await vagus.becomes(child, "cancelled")
    lab.release("y")

    await vagus.done("t")
    assert "".join(lab.effects) == "axyxy" + "axy"
    assert "".join(lab.undone) == "yxyxa"
    await vagus.stacks_are_empty()


@on_both_backends
async def test_a_rewind_undoes_later_effects_in_reverse_and_leaves_no_trace(vagus, lab, model):
    pi = await vagus.lab("pi")
    steps = ["do a", "do b", act("c", body="pi"), act("d", tool="blast"), "do e"]
    await vagus.order("t", *steps, allow=["explosives"])
    await vagus.done("t")
    model.requests.clear()

    preview = await vagus.get("tasks/t/rewind", step=2)
    assert [(e["summary"][-3], e["undoable"]) for e in preview] == [
        ("e", True),
        ("d", False),
        ("c", True),
        ("b", True),
    ]
    assert lab.undone == []
    undone = await vagus.post("tasks/t/rewind", step=2, undo=True)

    assert [effect["undo"] for effect in undone] == ["done", None, "done", "done"]
    await lab.reached("e", times=2)
    await vagus.done("t")
    assert (lab.undone, pi.undone) == (["e", "b"], ["c"])
    assert lab.effects == ["a", "b", "blast d", "e", "b", "blast d", "e"]
    first = model.requests[0]
    assert first.step == "do b" and "did a" in first.text
    assert "did b" not in first.text and "Step 3" not in first.text

    await vagus.post("tasks/t/rewind", step=1, undo=True)
    assert lab.undone == ["e", "b", "e", "b", "a"], "each effect is undone at most once"


async def test_a_rewind_that_cannot_be_made_says_why_and_changes_nothing(vagus, lab):
    lab.hold("b")
    await vagus.order("t", act("a"), act("b"), act("c"))
    await lab.reached("b")

    async def refusal(task, **how):
        response = await vagus.http.post(f"/api/tasks/{task}/rewind", json=how)
        assert response.is_client_error
        return response.json()["detail"]

    assert "from 1 to 2" in await refusal("t", step=3)
    assert "from 1 to 2" in await refusal("t", step=0)
    assert "no task nope" in await refusal("nope", step=1)
    assert (await vagus.task("t"))["status"] == "active"
    await vagus.disconnect("lab")
    await vagus.becomes("t", "waiting")
    assert "lab must be online" in await refusal("t", step=1, undo=True)


async def test_ended_tasks_stay_rewindable_for_90_days(vagus):
    assert "2160h" in await vagus.temporal("operator", "namespace", "describe")


async def test_a_rewind_drops_a_later_correction(vagus, lab, model):
    lab.hold("b")
    await vagus.order("t", "do a", "do b")
    await lab.reached("b")
    await vagus.post("tasks/t/correct", text="Use the other folder")
    lab.release("b")
    await vagus.done("t")
    assert "other folder" in model.asked("verdict")[0].text
    model.requests.clear()

    await vagus.post("tasks/t/rewind", step=2)

    await until(lambda: model.asked("verdict"))
    assert not any("other folder" in request.text for request in model.requests)
