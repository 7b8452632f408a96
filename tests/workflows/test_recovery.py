"""A run that cannot go on is noticed, and is taken up from its state or shown as ended."""

import asyncio

import pytest
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import WorkflowExecutionStatus

from tests.harness.rig import act, obedient, on_both_backends, until
from tests.harness.scripted_model import call
from vagus.core import actions
from vagus.recovery import watchdog
from vagus.temporal import TASK_QUEUE
from workers import new_code
from workflows import calling

pytestmark = pytest.mark.slow


@pytest.fixture
async def upgrade(vagus, monkeypatch):
    """Restarts the brain on code that issues other commands, so that no history replays."""
    run_local = calling.run_local

    async def with_a_timer_first(stub, request):
        await calling.workflow.sleep(0.001)
        return await run_local(stub, request)

    async def restart(*signals):
        handles = [(vagus.workflow(workflow), rest) for workflow, *rest in signals]
        await vagus.stop()
        for handle, rest in handles:
            await handle.signal(*rest)
        monkeypatch.setattr(calling, "run_local", with_a_timer_first)
        monkeypatch.setattr(new_code, "_fingerprint", lambda: "other code")
        await vagus.start()

    return restart


@on_both_backends
async def test_runs_that_cannot_replay_go_on_with_their_unread_signals(vagus, lab, upgrade):
    await vagus.order("asks", act("a"), act("rock", tool="blast"), act("b"))
    approval = await vagus.approval()
    lab.hold("x")
    await vagus.order("works", act("x"), act("y"))
    await lab.reached("x")
    first = (await vagus.workflow("task-asks").describe()).run_id

    await upgrade(
        ("task-asks", "approval", {"call": approval["id"]}),
        ("agent-vagus", "order", {"text": "No id", "stack": "side", "steps": [act("plain")]}),
    )
    await lab.reached("plain")
    lab.release("x")

    await vagus.done("works")
    await vagus.done("asks")
    assert lab.effects == ["a", "x", "plain", "y", "blast rock", "b"]
    assert (await vagus.workflow("task-asks").describe()).run_id != first
    await vagus.stacks_are_empty()


async def test_a_parked_run_that_cannot_replay_is_taken_up_unasked(vagus, lab, upgrade):
    await vagus.order("t", act("rock", tool="blast"))
    approval = await vagus.approval()
    first = (await vagus.workflow("task-t").describe()).run_id

    await upgrade()

    async def has_a_new_run():
        return (await vagus.workflow("task-t").describe()).run_id != first

    await until(has_a_new_run)
    assert (await vagus.workflow("task-t").query("state"))["approval"]["call"] == approval["id"]


async def test_a_chat_that_cannot_replay_repeats_no_effect(vagus, lab, model, upgrade):
    model.script = lambda r: "Done." if r.results else call("lab__act", what="once")
    lab.hold("once")
    chat = await vagus.chat()
    sent = await chat.send("Do it")
    await lab.reached("once")

    await upgrade()
    lab.release("once")

    assert (await chat.answer(sent))["text"] == "Done."
    assert lab.effects == ["once"]


async def test_a_terminated_task_ends_with_its_sub_task_and_can_be_rewound(vagus, lab, model):
    def script(request):
        if request.occasion == "decide":
            return call("decide", decision="ADD_SUB_TASK", goal="Sub", steps=["do x"])
        if request.occasion == "step_done" and request.step == "Hard" and "x" not in lab.effects:
            return call("ask_for_help", reason="Too hard")
        return obedient(request)

    model.script = script
    lab.hold("x")
    await vagus.order("t", act("a"), "Hard")
    await lab.reached("x")
    child = (await vagus.get("stacks"))["main"][-1]

    await vagus.workflow("task-t").terminate()

    assert "terminated in Temporal" in (await vagus.becomes("t", "cancelled"))["result"]
    await vagus.becomes(child, "cancelled")
    await vagus.stacks_are_empty()
    await vagus.post("tasks/t/rewind", step=2)
    await vagus.done("t")
    assert lab.effects == ["a", "x"]


async def delete(vagus, workflow):
    temporal = vagus.brain.temporal
    await temporal.workflow_service.delete_workflow_execution(
        DeleteWorkflowExecutionRequest(
            namespace=temporal.namespace, workflow_execution={"workflow_id": workflow}
        )
    )


@pytest.mark.parametrize("how", ["terminate", "delete"])
async def test_a_task_whose_workflow_is_gone_can_be_cancelled(vagus, lab, how):
    await vagus.order("t", act("rock", tool="blast"))
    await vagus.approval()
    await (vagus.workflow("task-t").terminate() if how == "terminate" else delete(vagus, "task-t"))

    assert (await vagus.http.post("/api/tasks/t/cancel")).status_code in (204, 409)

    await vagus.becomes("t", "cancelled")
    assert (await vagus.get("approvals"), lab.effects) == ([], [])


async def test_a_task_that_is_deleted_before_it_has_begun_holds_up_no_other(
    vagus, lab, monkeypatch
):
    lab.hold("a")
    await vagus.order("below", act("a"), act("b"))
    await lab.reached("a")
    reached = asyncio.Event()

    async def hang(*_):
        monkeypatch.undo()
        reached.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(vagus.brain.store.transcripts, "save_plan", hang)
    await vagus.order("t", act("x"))
    await reached.wait()
    # So that the watchdog cannot see it as terminated, on its way out.
    monkeypatch.setattr(watchdog, "_STOPPED", "WorkflowId = 'none'")
    monkeypatch.setattr(watchdog, "ORDER_OVERDUE", watchdog.ORDER_OVERDUE / 10)

    await delete(vagus, "task-t")
    lab.release("a")

    await vagus.done("below")
    await vagus.done("t")
    assert sorted(lab.effects) == ["a", "b", "x"]


@pytest.mark.parametrize("how", ["cancel", "terminate"])
async def test_a_schedule_that_is_ended_in_temporal_shows_as_paused(vagus, how):
    made = await vagus.post("schedules", text="Stretch", remind=True, every="1h")
    workflow = vagus.workflow(f"schedule-{made['id']}")

    await getattr(workflow, how)()

    async def paused():
        return [each for each in await vagus.get("schedules") if each["status"] == "paused"]

    assert "ended in Temporal" in (await until(paused))[0]["note"]
    assert (await vagus.post(f"schedules/{made['id']}/resume"))["status"] == "active"
    assert (await workflow.describe()).status == WorkflowExecutionStatus.RUNNING


@pytest.mark.parametrize("how", ["cancel", "terminate"])
async def test_a_chat_that_is_ended_in_temporal_stops_its_reply_and_hears_the_next(
    vagus, lab, model, how
):
    model.script = lambda r: "Hello." if "Hi" in r.text else call("lab__act", what="slow")
    lab.hold("slow")
    chat = await vagus.chat()
    sent = await chat.send("Do it")
    await lab.reached("slow")

    await getattr(vagus.workflow(f"chat-{chat.id}"), how)()

    assert (await chat.answer(sent))["kind"] == "stopped"
    assert (await chat.say("Hi"), lab.effects) == ("Hello.", ["slow"])


async def test_a_terminated_agent_keeps_an_order_that_it_had_not_read(vagus, lab):
    agent = vagus.workflow("agent-vagus")
    await agent.signal("order", {"text": "Same", "steps": [act("a")]})
    await lab.reached("a")
    await vagus.stop()
    await agent.signal("order", {"text": "Same", "steps": [act("b")]})
    await agent.terminate()

    await vagus.start()

    await lab.reached("b")
    await vagus.stacks_are_empty()
    assert lab.effects == ["a", "b"]


async def test_a_task_that_fails_in_every_run_is_shown_as_failed(vagus, lab, monkeypatch):
    await vagus.order("t", act("rock", tool="blast"))
    await vagus.approval()
    move = actions._move
    monkeypatch.setattr(actions, "_move", lambda task: move(task) if task.outcome else 1 / 0)

    await vagus.post("tasks/t/pause")

    assert "cannot get past" in (await vagus.becomes("t", "failed"))["result"]
    await vagus.stacks_are_empty()


async def test_a_run_that_was_started_with_no_state_holds_up_no_other(vagus, lab):
    await vagus.brain.temporal.start_workflow("Task", id="task-bare", task_queue=TASK_QUEUE)
    await vagus.order("t", act("rock", tool="blast"))
    await vagus.approval()

    await vagus.workflow("task-t").terminate()

    await vagus.becomes("t", "cancelled")
