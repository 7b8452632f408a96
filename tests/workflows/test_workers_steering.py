"""Steering one worker, and resetting, terminating and undoing while workers run."""

import json
from unittest.mock import AsyncMock

import pytest

from tests.harness.rig import act, until, working
from tests.harness.scripted_model import call, error
from tests.harness.scripting import all_become, delegating, workers_of
from vagus.recovery import history
from vagus.recovery.history import UPGRADE
from vagus.recovery.watchdog import Watchdog
from workflows import calling

pytestmark = pytest.mark.slow


@pytest.fixture
async def team(vagus, lab, model):
    """Of the goals a to d, the worker of `a` has ended, and those of `b` and `c` are in a call."""
    working(model)(lambda r: None)
    for what in "bc":
        lab.hold(what)
    await vagus.order("t", delegating("do a", "do b", "do c", "do d", at_once=2))
    await lab.reached("b")
    await lab.reached("c")
    return {task["goal"][-1]: task["id"] for task in await workers_of(vagus, "t")}


async def statuses(vagus):
    results = json.loads((await vagus.done("t"))["result"])
    await vagus.stacks_are_empty()
    return [each["status"] for each in results]


def release(lab):
    lab.release("b")
    lab.release("c")


async def reset(vagus, workflow, *options):
    await vagus.temporal("workflow", "reset", "-w", workflow, "--reason=test", *options)


async def point_after_children(vagus, count):
    """The first event that the parent can be reset to once it has started so many."""
    for event in (await vagus.workflow("task-t").fetch_history()).events:
        count -= event.HasField("child_workflow_execution_started_event_attributes")
        if count <= 0 and event.HasField("workflow_task_completed_event_attributes"):
            return f"--event-id={event.event_id}"


async def test_a_paused_worker_holds_up_only_the_end(vagus, lab, team):
    await vagus.post(f"tasks/{team['b']}/pause")
    await vagus.becomes(team["b"], "paused")
    lab.release("c")
    await vagus.says("t", "3 of 4")
    await vagus.order("other", act("x"))
    await vagus.done("other")
    assert (await vagus.task(team["b"]))["status"] == "paused"

    await vagus.post(f"tasks/{team['b']}/resume")

    assert await statuses(vagus) == ["done"] * 4
    assert sorted(lab.effects) == ["a", "b", "c", "d", "x"]


@pytest.mark.parametrize("how", ["cancel", "terminate"])
async def test_a_worker_that_is_ended_is_reported_and_the_rest_go_on(vagus, lab, team, how):
    if how == "cancel":
        await vagus.post(f"tasks/{team['b']}/cancel")
    else:
        await vagus.workflow(f"task-{team['b']}").terminate()
    await lab.reached("d")
    lab.release("c")

    assert await statuses(vagus) == ["done", "cancelled", "done", "done"]


async def test_a_terminated_parent_ends_with_its_workers(vagus, lab, team):
    await vagus.workflow("task-t").terminate()

    await vagus.becomes("t", "cancelled")
    found = {task["goal"][-1]: task["status"] for task in await workers_of(vagus, "t")}
    assert found == {"a": "done", "b": "cancelled", "c": "cancelled"}
    await vagus.stacks_are_empty()


@pytest.mark.parametrize(("how", "status"), [("cancel", "cancelled"), ("pause", "paused")])
async def test_a_worker_that_is_between_two_runs_is_told_again(
    vagus, lab, model, monkeypatch, how, status
):
    working(model)(lambda r: call("lab__blast", what=r.step))
    await vagus.order("t", delegating("a", "b"))
    await all_become(vagus, "t", "waiting", 2)
    between, other = (task["id"] for task in await workers_of(vagus, "t"))
    with monkeypatch.context() as patch:
        patch.setattr(Watchdog, "_take_up", AsyncMock(return_value=False))
        await vagus.workflow(f"task-{between}").terminate(reason=UPGRADE)
        await vagus.post(f"tasks/t/{how}")
        await vagus.becomes(other, status)

    await all_become(vagus, "t", status, 2)
    await vagus.becomes("t", status)


async def test_a_new_run_hears_the_renewal_and_the_undo_that_its_last_one_left_unread(
    vagus, lab, model
):
    @working(model)
    def script(request):
        if request.step == "Share it out" and not request.results:
            return call("delegate", goals=["do a"])
        return None if is_mended or request.step != "do a" else error(401, "Incorrect API key")

    is_mended = False
    await vagus.order("t", "Share it out")
    await vagus.becomes("t", "waiting", needs_owner=True)
    (worker,) = await workers_of(vagus, "t")
    parent, child = vagus.workflow("task-t"), vagus.workflow(f"task-{worker['id']}")
    await vagus.stop()
    is_mended = True
    await parent.signal("taken_back", "The walnut is gone")
    await child.signal("renew", {"retries": 1, "allowances": 3, "budget": 1, "confined": False})
    for run in (parent, child):
        await run.terminate(reason=UPGRADE)

    await vagus.start()

    await vagus.done("t")
    heard = model.asked("step_done")[-1]
    assert "The walnut is gone" in heard.text and "Finished: do a" in heard.results[0]
    began_with = (await history.read(vagus.brain.temporal, child.id)).input
    assert began_with["loop"]["scope"]["allowances"] == 3


async def test_a_worker_that_is_rewound_meanwhile_is_waited_for(vagus, lab, team):
    await vagus.post(f"tasks/{team['a']}/rewind", step=1, undo=True, paused=True)
    await vagus.becomes(team["a"], "paused")
    release(lab)
    await vagus.says("t", "3 of 4")

    await vagus.post(f"tasks/{team['a']}/resume")

    assert await statuses(vagus) == ["done"] * 4
    assert (sorted(lab.effects), lab.undone) == (["a", "a", "b", "c", "d"], ["a"])


async def test_a_cancel_reaches_a_worker_that_was_rewound(vagus, lab, team):
    await vagus.post(f"tasks/{team['a']}/rewind", step=1, paused=True)
    await vagus.becomes(team["a"], "paused")

    await vagus.post("tasks/t/cancel")

    await vagus.becomes("t", "cancelled")
    await all_become(vagus, "t", "cancelled", 3)


async def test_a_worker_can_be_rewound_in_its_call_and_after_the_order_ended(vagus, lab, team):
    await vagus.post(f"tasks/{team['b']}/rewind", step=1)
    await lab.reached("b", times=2)
    release(lab)
    assert await statuses(vagus) == ["done"] * 4

    await vagus.post(f"tasks/{team['a']}/rewind", step=1, undo=True)

    await lab.reached("a", times=2)
    await vagus.done(team["a"])
    await vagus.stacks_are_empty()
    assert lab.undone == ["a"]


@pytest.mark.parametrize("started", [1, 2, 3])
async def test_a_parent_that_is_reset_in_its_wait_keeps_its_workers(vagus, lab, team, started):
    await reset(vagus, "task-t", await point_after_children(vagus, started))
    await vagus.says("t", "1 of 4")
    release(lab)

    assert await statuses(vagus) == ["done"] * 4
    assert sorted(lab.effects) == ["a", "b", "c", "d"]


async def test_a_parent_that_is_reset_to_its_start_has_new_workers(vagus, lab, team):
    await reset(vagus, "task-t", "--type=FirstWorkflowTask")
    for what in "bc":
        await vagus.becomes(team[what], "cancelled")
    release(lab)

    assert await statuses(vagus) == ["done"] * 4
    assert len(await workers_of(vagus, "t")) == 7


async def test_workers_that_are_reset_are_waited_for(vagus, lab, team):
    for what in "ab":
        await reset(vagus, f"task-{team[what]}", "--type=FirstWorkflowTask")
        await lab.reached(what, times=2)
    release(lab)

    assert await statuses(vagus) == ["done"] * 4


@pytest.mark.parametrize("how", ["reset", "terminate"])
async def test_an_agent_finds_the_team_again(vagus, lab, team, how):
    if how == "reset":
        await reset(vagus, "agent-vagus", "--type=FirstWorkflowTask", "--reapply-exclude=All")
    else:
        await vagus.workflow("agent-vagus").terminate()
    await vagus.order("newer", act("x"))
    await vagus.becomes("newer", "paused")
    release(lab)

    assert await statuses(vagus) == ["done"] * 4
    assert lab.effects[3:] == ["x", "d"]


async def test_a_rewind_of_the_parent_ends_the_workers_that_run(vagus, lab, team):
    await vagus.post("tasks/t/rewind", step=1, undo=True)
    for what in "bc":
        await vagus.becomes(team[what], "cancelled")
    release(lab)

    assert await statuses(vagus) == ["done"] * 4
    assert sorted(lab.undone) == ["a", "b", "c"]
    assert sorted(lab.effects[3:]) == ["a", "b", "c", "d"]


async def test_an_undo_ends_them_all_and_starts_no_more(vagus, lab, team):
    await vagus.post("undo")

    assert (await vagus.task("t"))["status"] == "cancelled"
    assert sorted(lab.undone) == sorted(lab.effects) == ["a", "b", "c"]
    await vagus.stacks_are_empty()


@pytest.mark.parametrize("target", ["the last", "a worker"])
async def test_undoing_a_part_stops_no_other_worker_and_the_parent_hears_of_it(
    vagus, lab, model, target
):
    @working(model)
    def script(request):
        if request.step == "Share it out" and not request.results:
            return call("delegate", goals=["do a", "ask", "do c"], at_once=1)
        return request.step == "ask" and not request.results and call("lab__blast", what="x")

    await vagus.order("t", "Share it out")
    asked = await vagus.approval()

    if target == "the last":
        await vagus.post("undo", id="t", last=1)
        await vagus.becomes(asked["task"], "paused")
        await vagus.post("tasks/t/resume")
    else:
        await vagus.post("undo", id=(await workers_of(vagus, "t"))[0]["id"])
    await vagus.post(f"approvals/{asked['id']}", answer="allow")

    await vagus.done("t")
    assert (lab.effects, lab.undone) == (["a", "blast x", "c"], ["a"])
    (told,) = [r for r in model.asked("step_done") if "taken these back" in r.text]
    assert [each["status"] for each in json.loads(told.results[0])] == ["done"] * 3


async def test_the_parent_and_the_agent_continue_as_new_in_the_wait(vagus, lab, model, monkeypatch):
    monkeypatch.setattr(calling, "MAX_HISTORY_EVENTS", 50)
    working(model)(lambda r: None)
    await vagus.order("t", delegating(*(f"do {at}" for at in range(12)), at_once=3))

    assert await statuses(vagus) == ["done"] * 12
    assert sorted(map(int, lab.effects)) == list(range(12))
    started = (await vagus.workflow("task-t").fetch_history()).events[0]
    assert started.workflow_execution_started_event_attributes.continued_execution_run_id


async def test_an_older_order_stays_behind_until_the_last_worker_has_ended(vagus, lab, model):
    working(model)(lambda r: None)
    lab.hold("first")
    await vagus.order("older", act("first"), act("second"))
    await lab.reached("first")
    await vagus.order("t", delegating("do a", "do b", "do c", at_once=1))
    await vagus.becomes("t", "paused")
    lab.release("first")

    await until(lambda: len(lab.effects) == 5)
    assert lab.effects == ["first", "a", "b", "c", "second"]
