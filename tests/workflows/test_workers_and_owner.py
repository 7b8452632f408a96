"""What stops many workers at once needs the owner once."""

import json

import pytest

from tests.harness.rig import obedient, until, working
from tests.harness.scripted_model import call, error
from tests.harness.scripting import all_become, delegating, workers_of


@pytest.fixture
async def phone(vagus):
    return await vagus.lab("phone", role="owner")


def blasting(model):
    working(model)(lambda r: not r.results and call("lab__blast", what=r.step[0]))


async def approvals(vagus, count):
    async def probe():
        found = await vagus.get("approvals")
        return len(found) == count and found

    return await until(probe, f"{count} approvals")


async def results(vagus):
    return [each["status"] for each in json.loads((await vagus.done("t"))["result"])]


async def held_up(vagus, phone, kind):
    task = await vagus.becomes("t", "waiting", needs_owner=True, waits_for=kind)

    async def all_wait():
        return all(t["status"] != "active" for t in await workers_of(vagus, "t"))

    await until(all_wait)
    await until(lambda: phone.messages)
    return task


@pytest.mark.settings(max_task_tokens=1_000)
@pytest.mark.parametrize("whom", ["parent", pytest.param("worker", marks=pytest.mark.slow)])
async def test_at_the_orders_limit_one_retry_lets_all_go_on(vagus, lab, phone, model, whom):
    working(model)(lambda r: None)
    await vagus.order("t", delegating(*(f"do {at}" for at in range(8)), at_once=3))
    assert "vagus retry t" in (await held_up(vagus, phone, "budget"))["doing"]
    waiting = [task for task in await workers_of(vagus, "t") if task["status"] == "waiting"]
    assert not any(task["needs_owner"] for task in waiting)

    await vagus.post(f"tasks/{'t' if whom == 'parent' else waiting[0]['id']}/retry")

    assert await results(vagus) == ["done"] * 8
    assert len(phone.messages) == 1


@pytest.mark.slow
@pytest.mark.settings(max_day_tokens=500)
async def test_at_the_days_limit_no_goal_is_lost(vagus, lab, phone, model):
    working(model)(lambda r: None)
    await vagus.order("t", delegating(*(f"do {at}" for at in range(6)), at_once=3))
    await held_up(vagus, phone, "budget")

    await vagus.restart(max_day_tokens=100_000)
    await vagus.post("tasks/t/retry")

    assert await results(vagus) == ["done"] * 6
    assert len(phone.messages) == 1


@pytest.mark.slow
async def test_a_wrong_key_fails_no_goal_at_any_depth(vagus, phone, model):
    def script(request):
        if request.step.startswith("part"):
            if not request.results:
                return call("delegate", goals=["leaf"] * 3, at_once=2)
            return call("step_done", result=request.results[0])
        return obedient(request) if mended else error(401, "Incorrect API key")

    mended, model.script = False, script
    await vagus.order("t", delegating("part 1", "part 2", "part 3", at_once=2))
    assert "refused the key" in (await held_up(vagus, phone, "mend"))["doing"]

    mended = True
    await vagus.post("tasks/t/retry")

    assert await results(vagus) == ["done"] * 3
    assert [task["status"] for task in await vagus.get("tasks")] == ["done"] * 13
    assert len(phone.messages) == 1


@pytest.mark.slow
async def test_an_outage_is_sat_out_and_a_refused_request_fails_only_its_goal(vagus, phone, model):
    def script(request):
        if is_down:
            return error(503, "Overloaded")
        return error(400, "Bad picture") if request.step == "odd" else obedient(request)

    is_down, model.script = True, script
    await vagus.order("t", delegating("odd", "b", "c", at_once=2))
    await all_become(vagus, "t", "waiting", 2)
    is_down = False

    assert await results(vagus) == ["failed", "done", "done"]
    assert phone.messages == []


async def test_leave_for_the_task_covers_its_workers_and_itself_and_no_other_order(
    vagus, lab, model
):
    blasting(model)
    afterwards = {"tool": "lab__blast", "arguments": {"what": "z"}}
    await vagus.order("other", delegating("x"), stack="side")
    other = await vagus.approval()
    await vagus.order("t", delegating("a", "b", "c", "d", at_once=3), afterwards)
    asked = next(each for each in await approvals(vagus, 4) if each != other)
    await vagus.says("t", "need your approval")

    await vagus.post(f"approvals/{asked['id']}", answer="task")

    assert await vagus.get("approvals") == [other]
    await vagus.done("t")
    assert sorted(lab.effects) == [f"blast {what}" for what in "abcdz"]


@pytest.mark.slow
async def test_leave_for_the_task_reaches_the_workers_of_other_workers(vagus, lab, model):
    @working(model)
    def script(request):
        if request.step.startswith("part") and not request.results:
            return call("delegate", goals=[request.step[-1]])
        return not request.results and call("lab__blast", what=request.step)

    await vagus.order("t", delegating("part a", "part b"))
    asked, _ = await approvals(vagus, 2)
    await vagus.says("t", "need your approval")

    await vagus.workflow(f"task-{asked['task']}").signal(
        "approval", {"call": asked["id"], "answer": "task"}
    )

    assert await results(vagus) == ["done"] * 2


@pytest.mark.slow
async def test_always_releases_those_that_it_covers_and_once_releases_none(vagus, lab, model):
    blasting(model)
    await vagus.order("t", delegating("a1", "a2", "b1", "b2"))
    asked = {each["arguments"]["what"]: each["id"] for each in await approvals(vagus, 4)}

    await vagus.post(f"approvals/{asked['a']}", answer="always")
    await vagus.post(f"approvals/{asked['b']}", answer="allow")

    await vagus.says("t", "3 of 4")
    assert sorted(lab.effects) == ["blast a", "blast a", "blast b"]
    assert [each["arguments"] for each in await vagus.get("approvals")] == [{"what": "b"}]


@pytest.mark.slow
async def test_confined_workers_share_no_leave(vagus, lab, model):
    blasting(model)
    order = {"id": "t", "text": "Blast", "steps": [delegating("a", "b", "c", at_once=2)]}
    await (await vagus.stranger()).get_workflow_handle("agent-vagus").signal("order", order)
    asked, _ = await approvals(vagus, 2)

    await vagus.post(f"approvals/{asked['id']}", answer="task")

    await vagus.done(asked["task"])
    await approvals(vagus, 2)
    assert len(lab.effects) == 1


@pytest.mark.slow
async def test_unproven_words_to_a_worker_cost_its_parent_the_grants_and_the_budget(
    vagus, lab, model
):
    working(model)(lambda r: None)
    lab.hold("a")
    afterwards = {"tool": "lab__blast", "arguments": {"what": "z"}}
    await vagus.order("t", delegating("do a"), afterwards, allow=["all"], budget=500)
    await lab.reached("a")
    (worker,) = await workers_of(vagus, "t")

    stranger = await vagus.stranger()
    await stranger.get_workflow_handle(f"task-{worker['id']}").signal("correct", "Spend it all")
    lab.release("a")

    assert (await vagus.approval())["task"] == "t"
    assert (await vagus.brain.store.tasks.get("t")).view.scope.budget is None


@pytest.mark.slow
async def test_outside_words_to_a_worker_end_its_part_in_the_leave(vagus, lab, model):
    working(model)(
        lambda r: not any("blasted" in each for each in r.results) and call("lab__blast", what="x")
    )
    await vagus.order("t", delegating("a", "b"))
    first, second = await approvals(vagus, 2)
    await vagus.brain.tasks.correct(second["task"], "Hurry", tainted_by="a web page")
    await until(lambda: len(model.asked("step_done")) == 3)
    await approvals(vagus, 2)

    await vagus.post(f"approvals/{first['id']}", answer="task")

    await vagus.done(first["task"])
    assert (await vagus.approval())["task"] == second["task"]
    assert lab.effects == ["blast x"]
