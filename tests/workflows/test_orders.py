import asyncio
import itertools
import json

import pytest

from tests.harness.rig import act, obedient, on_both_backends, until
from tests.harness.scripted_model import call


@on_both_backends
async def test_an_order_is_planned_worked_through_and_reported(vagus, lab, model):
    model.script = lambda r: (
        call("plan", steps=["do a", "do b"]) if r.occasion == "plan" else obedient(r)
    )

    await vagus.order("t", text="Do a, then b")

    task = await vagus.done("t")
    assert lab.effects == ["a", "b"]
    assert task["steps"] == [{"text": "do a", "status": "done"}, {"text": "do b", "status": "done"}]
    assert (task["goal"], task["result"]) == ("Do a, then b", "Finished: do a\nFinished: do b")
    assert (task["agent"], task["stack"], task["parent"]) == ("vagus", "main", None)
    assert task["requester"] == "owner"
    (planning,) = model.asked("plan")
    assert planning.tools == ["plan"]
    work = model.asked("step_done")
    for earlier, later in itertools.pairwise(work):
        assert later.messages[: len(earlier.messages)] == earlier.messages
    described = await vagus.workflow("task-t").describe()
    assert described.parent_id == "agent-vagus"
    await vagus.stacks_are_empty()


@on_both_backends
async def test_an_order_by_temporal_signal_interrupts_a_task_which_then_resumes(vagus, lab):
    lab.hold("2")
    await vagus.order("long", "do 1", "do 2", "do 3")
    await lab.reached("2")
    lab.hold("x")

    order = json.dumps({"text": "Errand", "id": "errand", "steps": ["do x", "do y"]})
    asked = {"workflows": ["agent-vagus"], "name": "order", "payload": [json.loads(order)]}
    inputs = ("-i", order, "-i", json.dumps(await vagus.post("proofs", **asked)))
    await vagus.temporal("workflow", "signal", "-w", "agent-vagus", "--name", "order", *inputs)
    await vagus.becomes("errand", "paused")
    assert lab.effects == ["1", "2"], "a new order lets the running call finish"
    lab.release("2")
    await lab.reached("x")
    await vagus.becomes("long", "paused")
    assert await vagus.get("stacks") == {"main": ["long", "errand"]}
    lab.release("x")

    await vagus.done("long")
    assert lab.effects == ["1", "2", "x", "y", "3"]


async def test_an_order_may_be_plain_text_and_the_same_words_twice_are_two_orders(
    vagus, lab, model
):
    model.script = lambda r: call("plan", steps=["do a"]) if r.occasion == "plan" else obedient(r)

    for _ in range(2):
        await vagus.workflow("agent-vagus").signal("order", "Tidy my downloads")

    await lab.reached("a", times=2)
    assert [task["goal"] for task in await vagus.get("tasks")] == ["Tidy my downloads"] * 2


async def test_a_repeated_order_id_is_ignored(vagus, lab):
    agent = vagus.workflow("agent-vagus")
    for _ in range(2):
        await agent.signal("order", {"text": "Once", "id": "once", "steps": [act("a")]})
    await vagus.done("once")

    await agent.signal("order", {"text": "Again", "id": "once", "steps": [act("b")]})
    assert await vagus.post("orders", text="Again", id="once") == {"id": "once", "repeated": True}
    await vagus.order("next", act("c"))

    await vagus.done("next")
    assert lab.effects == ["a", "c"]
    assert (await vagus.task("once"))["goal"] == "Once"
    await vagus.stacks_are_empty()


@on_both_backends
async def test_one_task_uses_two_bodies_and_reports_to_a_third(vagus, lab, model):
    kitchen, phone = await vagus.lab("kitchen"), await vagus.lab("phone", role="owner")

    def script(request):
        if request.occasion == "plan":
            return call("plan", steps=["Use both"])
        if request.occasion == "step_done" and not request.results:
            return [call("lab__act", what="a"), call("kitchen__act", what="b")]
        return obedient(request)

    model.script = script

    task = await phone.body.order("Use the lab and the kitchen", chat="c1")

    (report,) = await until(lambda: phone.messages)
    assert (lab.effects, kitchen.effects, phone.effects) == (["a"], ["b"], [])
    assert (report.text, report.task, report.chat) == ("Finished: Use both", task, "c1")
    assert "phone (online, the owner used it last)" in model.asked("plan")[0].text


async def test_a_routine_needs_no_model(vagus, lab, model):
    await vagus.order("r", act("a"), act("b") | {"text": "Second"})

    task = await vagus.done("r")
    assert (lab.effects, model.requests, task["result"]) == (["a", "b"], [], "did b")
    assert [step["text"] for step in task["steps"]] == ["lab__act(what='a')", "Second"]


async def test_a_literal_step_that_fails_goes_to_the_model_with_its_error(vagus, lab, model):
    def script(request):
        if request.occasion == "step_done" and len(request.results) == 1:
            return call("lab__act", what="mend")
        return obedient(request)

    model.script = script
    await vagus.order("r", act("break"), act("next"))

    await vagus.done("r")
    assert lab.effects == ["break", "mend", "next"]
    assert "the break went wrong" in model.requests[0].results[0]


async def test_a_finished_task_is_written_out_as_a_routine_of_the_calls_that_worked(vagus, lab):
    await vagus.order("t", "do a", "do break", "do b")
    await vagus.done("t")

    routine = await vagus.get("tasks/t/plan")
    await vagus.post("orders", id="again", **routine)

    await vagus.done("again")
    assert routine == {"text": "Order t", "steps": [act("a"), act("b")]}
    assert lab.effects == ["a", "break", "b", "a", "b"]


async def test_named_stacks_run_side_by_side(vagus, lab):
    lab.hold("slow")
    await vagus.order("slow", act("slow"))
    await lab.reached("slow")

    await vagus.order("side", act("side"), stack="garden")

    assert (await vagus.done("side"))["stack"] == "garden"
    assert (await vagus.task("slow"))["status"] == "active"


async def test_a_task_held_after_another_starts_however_that_ends(vagus, lab):
    lab.hold("first")
    await vagus.order("first", act("first"), act("never"))
    await lab.reached("first")

    await vagus.order("second", act("second"), after="first")
    await vagus.becomes("second", "waiting", waits_for="task")
    await vagus.post("tasks/first/cancel")

    await vagus.done("second")
    assert lab.effects == ["first", "second"]


async def test_a_new_order_interrupts_a_tool_that_is_safe_to_take_up_again(vagus, lab):
    starts, errand_done = [], asyncio.Event()

    @lab.body.tool(effect="write", resumable=True)
    async def dig(what: str) -> str:
        starts.append(what)
        await errand_done.wait()
        return "dug"

    await vagus.has_tool("lab", "dig")
    await vagus.order("long", act("hole", tool="dig"))
    await until(lambda: starts)

    await vagus.order("errand", act("x"))
    await vagus.done("errand")
    errand_done.set()

    assert (await vagus.done("long"))["result"] == "dug"
    assert starts == ["hole", "hole"]


@pytest.mark.settings(max_stack_height=1)
async def test_an_order_onto_a_full_stack_fails_and_says_why(vagus, lab):
    lab.hold("a")
    await vagus.order("first", act("a"))
    await lab.reached("a")

    await vagus.order("second", act("b"))

    assert "VAGUS_MAX_STACK_HEIGHT" in (await vagus.becomes("second", "failed"))["result"]


async def test_malformed_signals_are_named_and_wedge_nothing(vagus, lab):
    lab.hold("a")
    await vagus.order("t", act("a"))
    await lab.reached("a")
    agent, task = vagus.workflow("agent-vagus"), vagus.workflow("task-t")

    for payload in ([], [""], [7], [b"\xff"], ["a", "b"], [{"text": "x", "steps": [3]}], [[1]]):
        for name in ("order", "help", "claim", "wake", "no_such_signal"):
            await agent.signal(name, args=payload)
        for name in ("decision", "approval", "retry", "hold", "turn", "stand_by", "resume"):
            await task.signal(name, args=payload)
    await agent.signal("order", {"text": "  "})
    lab.release("a")

    await vagus.done("t")
    assert (await agent.query("state"))["refused_signals"][-1] == (
        "The signal 'order' is not valid: text: is empty; say in words what should be done. "
        "It was ignored; docs/temporal.md gives its form."
    )
    assert (await task.query("state"))["refused_signals"]
    assert [task["id"] for task in await vagus.get("tasks")] == ["t"]


@pytest.mark.settings(wake_seconds=0.3)
async def test_the_agent_wakes_at_its_interval_and_asks_no_model(vagus, model):
    async def wakes():
        history = await vagus.workflow("agent-vagus").fetch_history()
        return sum(event.HasField("timer_fired_event_attributes") for event in history.events) > 2

    await until(wakes)
    assert (model.requests, await vagus.get("tasks")) == ([], [])


async def test_the_web_ui_is_given_the_goal_the_step_and_the_tool_in_plain_words(vagus, lab):
    lab.hold("b")
    await vagus.order("t", "do a", "do b", text="Sort *the* 文件")
    await lab.reached("b")

    task = vagus.workflow("task-t")
    described = await task.describe()
    attributes = {pair.key.name: pair.value for pair in described.typed_search_attributes}
    details = (await task.query("__temporal_workflow_metadata")).current_details
    summaries = [event.user_metadata.summary.data for event in (await task.fetch_history()).events]

    assert attributes["Goal"] == "Sort *the* 文件"
    assert (attributes["Step"], attributes["AgentId"]) == ("2/2 do b", "vagus")
    assert await described.static_summary() == r"Sort \*the\* 文件"
    assert "1. ✓ do a\n2. ▶ do b" in details
    assert b"\"lab__act(what='b')\"" in summaries
