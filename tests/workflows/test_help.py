import pytest

from tests.harness.rig import obedient, on_both_backends, until
from tests.harness.scripted_model import call, error

pytestmark = pytest.mark.slow


def stuck_until(model, fixed, decide):
    """Steps that begin "stuck" ask for help until `fixed(request)`."""

    def script(request):
        if request.occasion == "decide":
            return decide(request)
        if (
            request.occasion == "step_done"
            and request.step.startswith("stuck")
            and not fixed(request)
        ):
            return call("ask_for_help", reason=f"No ladder for {request.step}")
        return obedient(request)

    model.script = script


def deciding(model, fixed=lambda request: False, **decision):
    stuck_until(model, fixed, lambda request: call("decide", **decision))


@on_both_backends
async def test_revise_steps_replaces_the_failed_step_and_all_after_it(vagus, lab, model):
    deciding(model, decision="REVISE_STEPS", steps=["do x", "do y"], goal=None)

    await vagus.order("t", "do a", "stuck roof", "do never", text="Build a house")

    task = await vagus.done("t")
    assert [step["text"] for step in task["steps"]] == ["do a", "do x", "do y"]
    assert lab.effects == ["a", "x", "y"]
    (asked,) = model.asked("decide")
    assert asked.tools == ["decide"]
    for part in ("2. stuck roof", "No ladder for stuck roof", "- Build a house (active)"):
        assert part in asked.text


@on_both_backends
async def test_add_sub_task_runs_a_child_and_then_tries_the_step_afresh(vagus, lab, model):
    deciding(
        model,
        lambda request: "Finished: do ladder" in request.text,
        decision="ADD_SUB_TASK",
        goal="Get a ladder",
        steps=["do ladder"],
    )
    lab.hold("ladder")
    await vagus.order("t", "stuck roof", "do b")
    await lab.reached("ladder")

    (child,) = [task for task in await vagus.get("tasks") if task["parent"] == "t"]
    assert await vagus.get("stacks") == {"main": ["t", child["id"]]}
    assert (await vagus.workflow(f"task-{child['id']}").describe()).parent_id == "task-t"
    lab.release("ladder")

    await vagus.done("t")
    assert (child["goal"], lab.effects) == ("Get a ladder", ["ladder", "b"])
    routine = await vagus.get("tasks/t/plan")
    assert [step["arguments"]["what"] for step in routine["steps"]] == ["ladder", "b"]


async def test_replace_task_cancels_the_task_and_its_successor_reports_in_its_place(vagus, model):
    lab = await vagus.lab(role="owner")
    deciding(model, decision="REPLACE_TASK", goal="Pitch a tent", steps=["do tent"])

    await lab.body.order("Build a house", ["stuck roof", "do never"], id="t")

    successor = (await vagus.becomes("t", "cancelled"))["replaced_by"]
    assert (await vagus.done(successor))["goal"] == "Pitch a tent"
    await until(lambda: lab.messages)
    assert (lab.effects, [m.text for m in lab.messages]) == (["tent"], ["Finished: do tent"])


async def test_discard_task_cancels_it_and_the_task_below_goes_on(vagus, lab, model):
    deciding(model, decision="DISCARD_TASK", guidance="There is no roof.")
    lab.hold("a")
    await vagus.order("below", "do a", "do b")
    await lab.reached("a")
    await vagus.order("t", "stuck roof", "do never")
    await vagus.becomes("t", "paused")
    lab.release("a")

    await vagus.done("below")
    task = await vagus.task("t")
    assert (task["status"], task["result"]) == ("cancelled", "Discarded: There is no roof.")
    assert lab.effects == ["a", "b"]


async def test_reject_request_tries_the_step_afresh_with_the_guidance(vagus, lab, model):
    deciding(
        model,
        lambda r: "Use the stairs" in r.text,
        decision="REJECT_REQUEST",
        guidance="Use the stairs",
    )

    await vagus.order("t", "stuck roof", "do b")

    await vagus.done("t")
    assert (lab.effects, len(model.asked("decide"))) == (["b"], 1)


async def test_no_help_request_is_lost_when_several_come_at_once(vagus, lab, model):
    def decide(request):
        number = request.text.split("No ladder for stuck ")[1][0]
        return call("decide", decision="REVISE_STEPS", steps=[f"do {number}"])

    stuck_until(model, lambda request: False, decide)

    for number in range(6):
        await vagus.order(f"t{number}", f"stuck {number}", stack=f"s{number}")

    for number in range(6):
        assert (await vagus.done(f"t{number}"))["result"] == f"Finished: do {number}"


async def test_after_three_help_requests_a_task_waits_for_the_owner_and_others_go_on(
    vagus, lab, model
):
    deciding(model, lambda request: "b" in lab.effects, decision="REJECT_REQUEST")
    await vagus.order("t", "stuck roof")

    task = await vagus.becomes("t", "waiting", needs_owner=True)
    assert len(model.asked("decide")) == 3 and "vagus retry t" in task["doing"]
    await vagus.order("other", "do b")
    await vagus.done("other")

    await vagus.workflow("task-t").signal("retry")
    await vagus.done("t")


@pytest.mark.settings(hold_help=True)
async def test_held_help_is_decided_by_a_person_and_only_while_it_is_open(vagus, lab, model):
    deciding(model, decision="DISCARD_TASK")
    await vagus.order("t", "stuck one")
    await vagus.becomes("t", "waiting", waits_for="decision")
    task = vagus.workflow("task-t")

    await task.signal("decision", {"decision": "DISCARD_TASK", "request": "another"})
    await task.signal("decision", {"decision": "REVISE_STEPS", "steps": ["stuck two"]})
    await vagus.says("t", "No ladder for stuck two. Help requests are held")
    await vagus.post("tasks/t/decision", decision="revise_steps", steps=["do x"])

    await vagus.done("t")
    assert (lab.effects, model.asked("decide")) == (["x"], [])
    late = await vagus.http.post("/api/tasks/t/decision", json={"decision": "DISCARD_TASK"})
    assert late.status_code == 409


@pytest.mark.settings(max_depth=2)
async def test_sub_tasks_go_no_deeper_than_the_limit(vagus, model):
    deciding(model, decision="ADD_SUB_TASK", goal="Deeper", steps=["stuck again"])
    await vagus.order("t", "stuck roof")

    async def waiting():
        return [task for task in await vagus.get("tasks") if task["status"] == "waiting"]

    (deepest,) = await until(waiting)
    assert "VAGUS_MAX_DEPTH" in deepest["doing"]
    assert len(await vagus.get("tasks")) == 3

    await vagus.post("tasks/t/cancel")
    await vagus.stacks_are_empty()
    assert {task["status"] for task in await vagus.get("tasks")} == {"cancelled"}


async def test_a_help_request_outlasts_the_providers_outage(vagus, lab, model):
    answers = [error(503, "down"), call("decide", decision="REVISE_STEPS", steps=["do x"])]
    stuck_until(model, lambda request: False, lambda request: answers.pop(0))

    await vagus.order("t", "stuck roof")

    await vagus.done("t")
    assert lab.effects == ["x"]
