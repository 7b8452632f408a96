import threading

from tests.harness.rig import act, obedient, on_both_backends, until, working
from tests.harness.scripted_model import call


@on_both_backends
async def test_pause_interrupts_the_call_others_go_on_and_resume_is_no_new_attempt(
    vagus, lab, model
):
    lab.hold("b")
    await vagus.order("t", "do a", "do b", "do c")
    await lab.reached("b")

    await vagus.temporal("workflow", "signal", "-w", "task-t", "--name", "pause")
    await vagus.becomes("t", "paused")
    await vagus.order("other", act("x"))
    await vagus.done("other")
    assert lab.effects == ["a", "b", "x"]
    await vagus.post("tasks/t/resume")

    await vagus.done("t")
    assert lab.effects == ["a", "b", "x", "c"]
    last = model.asked("step_done")[-1]
    assert "The outcome of this call is unknown" in last.text
    assert last.text.count("Step 2: ") == 1


async def test_pause_interrupts_the_model_too(vagus, lab, model):
    answer = threading.Event()
    working(model)(lambda request: answer.wait(60) and None)
    await vagus.order("t", "do a")
    await until(lambda: model.requests)

    await vagus.post("tasks/t/pause")
    await vagus.becomes("t", "paused")
    answer.set()
    await vagus.post("tasks/t/resume")

    await vagus.done("t")
    assert lab.effects == ["a"]


async def test_a_plain_tool_that_outlasts_a_pause_runs_once_and_its_result_counts(vagus, lab):
    runs, finish = [], threading.Event()

    @lab.body.tool(effect="write")
    def bake(what: str) -> str:
        runs.append(what)
        finish.wait(60)
        return "baked"

    await vagus.has_tool("lab", "bake")
    await vagus.order("t", act("bread", tool="bake"))
    await until(lambda: runs)

    await vagus.post("tasks/t/pause")
    await vagus.becomes("t", "paused")
    finish.set()
    await vagus.post("tasks/t/resume")

    assert ((await vagus.done("t"))["result"], runs) == ("baked", ["bread"])


@on_both_backends
async def test_each_call_has_exactly_one_result_when_a_task_is_cancelled(vagus, lab, model):
    working(model)(lambda request: [call("lab__act", what=what) for what in "abc"])
    lab.hold("b")
    await vagus.order("t", "Three at once", "Never")
    await lab.reached("b")

    await vagus.post("tasks/t/cancel")

    task = await vagus.becomes("t", "cancelled")
    calls = await vagus.get("tasks/t/calls")
    assert [made["status"] for made in calls] == ["done", "unknown", "cancelled"]
    assert [step["status"] for step in task["steps"]] == ["cancelled", "pending"]
    assert lab.effects == ["a", "b"]
    await vagus.workflow("task-t").result()
    assert (await vagus.http.post("/api/tasks/t/pause")).status_code == 409
    await vagus.stacks_are_empty()


async def test_a_pause_holds_the_sub_task_too(vagus, lab, model):
    def script(request):
        if request.occasion == "decide":
            return call("decide", decision="ADD_SUB_TASK", goal="Sub", steps=["do x", "do y"])
        if request.occasion == "step_done" and request.step == "Hard" and "y" not in lab.effects:
            return call("ask_for_help", reason="Too hard")
        return obedient(request)

    model.script = script
    lab.hold("x")
    await vagus.order("t", "Hard")
    await lab.reached("x")
    child = (await vagus.get("stacks"))["main"][-1]

    await vagus.post("tasks/t/pause")
    await vagus.says(child, "Paused")
    await vagus.post("tasks/t/resume")

    await vagus.done("t")
    assert lab.effects == ["x", "y"]


async def test_temporals_own_cancel_and_terminate_leave_the_stack_usable(vagus, lab):
    for id in ("cancelled", "terminated"):
        lab.hold(id)
        await vagus.order(id, act(id), act("never"))
        await lab.reached(id)
        workflow = vagus.workflow(f"task-{id}")
        await (workflow.cancel() if id == "cancelled" else workflow.terminate())

        await vagus.order(f"after-{id}", act("next"))
        await vagus.done(f"after-{id}")
        await vagus.becomes(id, "cancelled")

    assert lab.effects == ["cancelled", "next", "terminated", "next"]


async def test_a_terminated_agent_is_started_again_and_finds_its_tasks(vagus, lab):
    lab.hold("a")
    await vagus.order("t", act("a"), act("b"))
    await lab.reached("a")

    await vagus.workflow("agent-vagus").terminate()
    await vagus.order("errand", act("x"))
    await vagus.becomes("errand", "paused")
    lab.release("a")

    await vagus.done("t")
    await vagus.done("errand")
    assert lab.effects == ["a", "x", "b"]
