"""Resets at moments that random faults seldom find."""

import pytest

from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import call
from vagus.core.orders import Order
from vagus.recovery.service import Recovery
from workers.wiring import open_brain

WITHOUT_SIGNALS = "--reapply-exclude=All"


async def reset(vagus, workflow, *options):
    await vagus.temporal("workflow", "reset", "-w", workflow, "--reason=test", *options)


async def reset_points(vagus, workflow):
    """Each event that can be reset to, with how many children had been asked for and started."""
    points, asked, started = [], 0, 0
    for event in (await vagus.workflow(workflow).fetch_history()).events:
        asked += event.HasField("start_child_workflow_execution_initiated_event_attributes")
        started += event.HasField("child_workflow_execution_started_event_attributes")
        if event.HasField("workflow_task_completed_event_attributes"):
            points.append((f"--event-id={event.event_id}", asked, started))
    return points


async def order_with_a_sub_task(vagus, model):
    def script(request):
        if request.occasion == "decide":
            return call("decide", decision="ADD_SUB_TASK", goal="Sub", steps=["do x", "do y"])
        working = request.occasion == "step_done"
        if working and request.step == "Hard" and "Sub (done)" not in request.text:
            return call("ask_for_help", reason="Too hard")
        return obedient(request)

    async def sub_task():
        return next((task["id"] for task in await vagus.get("tasks") if task["parent"]), None)

    model.script = script
    await vagus.order("t", "Hard", "do z")
    return await until(sub_task, "the sub-task")


async def test_an_accepted_order_outlives_an_agents_reset_that_drops_its_signal(vagus, lab):
    await vagus.order("first", act("a"))
    await vagus.done("first")
    await vagus.stop()
    async with open_brain(vagus.settings) as without_a_worker:
        await without_a_worker.tasks.give_order(Order(text="Unread", id="unread", steps=[act("b")]))

    await reset(vagus, "agent-vagus", "--type=LastWorkflowTask", WITHOUT_SIGNALS)
    await vagus.start()

    await vagus.done("unread")
    assert lab.effects == ["a", "b"]


@pytest.mark.slow
async def test_an_order_without_an_id_is_not_doubled_by_a_reset_as_its_task_starts(vagus, lab):
    agent, given = vagus.workflow("agent-vagus"), []

    async def moment_of_starting():
        for _ in range(3):
            given.append(str(len(given)))
            await agent.signal("order", {"text": f"No id {given[-1]}", "steps": [act(given[-1])]})
        points = await reset_points(vagus, "agent-vagus")
        return next((point for point, asked, started in points if asked > started), None)

    point = await until(moment_of_starting)
    await until(lambda: len(lab.effects) == len(given))

    await reset(vagus, "agent-vagus", point, WITHOUT_SIGNALS)

    await vagus.order("last", act("last"))
    await vagus.done("last")
    await vagus.stacks_are_empty()
    assert sorted(lab.effects) == sorted([*given, "last"])


@pytest.mark.slow
async def test_a_reset_to_just_before_a_sub_task_starts_lifts_the_pause_on_it(vagus, lab, model):
    lab.hold("x")
    child = await order_with_a_sub_task(vagus, model)
    await lab.reached("x")
    await vagus.post("tasks/t/pause")
    await vagus.becomes(child, "paused", doing=f"Paused. Go on with: vagus resume {child}")
    points = await reset_points(vagus, "task-t")

    await reset(vagus, "task-t", [point for point, asked, _ in points if not asked][-1])

    await vagus.done(child)
    await vagus.done("t")


@pytest.mark.slow
async def test_a_rewind_leaves_no_sub_task_paused(vagus, lab, model):
    child = await order_with_a_sub_task(vagus, model)
    await vagus.done("t")
    lab.hold("x")
    await reset(vagus, f"task-{child}", "--type=FirstWorkflowTask")
    await lab.reached("x", times=2)

    await vagus.post("tasks/t/rewind", step=2)
    await vagus.done(child)

    await reset(vagus, f"task-{child}", "--type=FirstWorkflowTask")
    await lab.reached("x", times=3)
    await vagus.post("tasks/t/rewind", step=1)
    await vagus.becomes(child, "cancelled")


async def test_a_rewind_whose_worker_is_lost_after_the_reset_resets_once(vagus, lab, monkeypatch):
    await vagus.order("t", act("a"))
    await vagus.done("t")

    async def lost_once(*arguments, really=Recovery.rewind):
        monkeypatch.undo()
        await really(*arguments)
        await vagus.workflow("task-t").signal("resume")
        await lab.reached("a", times=2)
        raise ConnectionError

    monkeypatch.setattr(Recovery, "rewind", lost_once)

    await vagus.post("tasks/t/rewind", step=1)

    await vagus.order("next", act("b"), after="t")
    await vagus.done("next")
    assert lab.effects == ["a", "a", "b"]
