import asyncio
import threading
import time

import pytest

from tests.harness.rig import act, obedient, on_both_backends, until, working
from tests.harness.scripted_model import call, completion, error

pytestmark = pytest.mark.slow


@on_both_backends
async def test_a_task_waits_for_an_offline_body_for_free_and_goes_on_by_itself(vagus, lab, model):
    pi = await vagus.lab("pi")
    await vagus.disconnect("pi")
    await vagus.order("below", act("a", body="pi"), act("b"))

    assert (await vagus.becomes("below", "waiting"))["doing"] == "Waiting for pi to come online"
    await vagus.order("other", act("x"))
    await vagus.done("other")
    await vagus.connect(pi.body)

    await vagus.done("below")
    assert (pi.effects, lab.effects, model.requests) == (["a"], ["x", "b"], [])


async def test_an_outage_and_a_rate_limit_are_waited_out_as_told(vagus, lab, model):
    troubles, times = [error(503, "overloaded"), error(429, "slow down", Retry_After="3")], []

    @working(model)
    def script(request):
        times.append(time.monotonic())
        return troubles.pop(0) if troubles else None

    await vagus.order("t", "do a")

    await vagus.says("t", "openai/scripted, which is rate limited: slow down")
    await vagus.done("t")
    assert times[2] - times[1] >= 3
    assert (len(times), lab.effects) == (4, ["a"])


@pytest.mark.settings(fallback_models=("openai/spare",))
async def test_a_fallback_model_is_tried_before_waiting(vagus, lab, model):
    model.script = lambda r: obedient(r) if r.body["model"] == "spare" else error(503, "down")

    await vagus.order("t", "do a")

    await vagus.done("t")
    assert [row["key"] for row in (await vagus.get("usage"))["by_model"]] == ["openai/spare"]


async def test_a_refused_request_is_not_retried_and_names_its_cause_but_not_the_key(vagus, model):
    refusals = {
        "key": (error(401, "Incorrect API key: sk-scripted-key"), "VAGUS_MODEL_KEY"),
        "model": (error(404, "No such model"), "vagus setup"),
        "request": (error(400, "Bad temperature"), "Bad temperature"),
        "quota": (error(429, "You exceeded your current quota", "insufficient_quota"), "credit"),
    }
    working(model)(lambda request: refusals[request.step][0] if request.step in refusals else None)

    for id, (_, words) in refusals.items():
        await vagus.order(id, id)
        result = (await vagus.becomes(id, "failed"))["result"]
        assert words in result and "sk-scripted-key" not in result and "\n" not in result

    assert len(model.requests) == len(refusals)
    history = await vagus.workflow("task-key").fetch_history()
    assert not any(b"sk-scripted-key" in event.SerializeToString() for event in history.events)
    await vagus.order("fine", "Think")
    await vagus.done("fine")


@pytest.mark.settings(model="qwen/no-such-provider", model_url=None)
async def test_a_model_name_that_litellm_cannot_place_is_named(vagus):
    await vagus.order("t")

    result = (await vagus.becomes("t", "failed"))["result"]
    assert "qwen/no-such-provider" in result and "VAGUS_MODEL" in result


async def test_a_key_that_stops_working_mid_task_loses_nothing(vagus, lab, model):
    working(model)(lambda request: error(401, "expired") if request.step == "do b" else None)
    await vagus.order("t", "do a", "do b")

    assert "vagus retry t" in (await vagus.becomes("t", "waiting", needs_owner=True))["doing"]
    model.script = obedient
    await vagus.post("tasks/t/retry")

    await vagus.done("t")
    assert lab.effects == ["a", "b"]


@pytest.mark.settings(
    high_model="openai/big",
    high_model_key="sk-for-the-high-layer",
    mid_model_params={"temperature": 0.25},
)
async def test_each_layer_has_its_own_model_key_and_parameters(vagus, model):
    model.script = lambda r: call("plan", steps=["Think"]) if r.occasion == "plan" else obedient(r)

    await vagus.order("t")

    await vagus.done("t")
    (high,), (mid,) = model.asked("plan"), model.asked("step_done")
    assert (high.body["model"], high.key) == ("big", "sk-for-the-high-layer")
    assert (mid.body["model"], mid.key) == ("scripted", "sk-scripted-key")
    assert (high.body.get("temperature"), mid.body["temperature"]) == (None, 0.25)


async def test_a_call_that_is_never_answered_ends_at_its_deadline_and_repeats_only_if_approved(
    vagus, lab, model
):
    released = threading.Event()

    @lab.body.tool(effect="write", timeout=0.5)
    def hang() -> None:
        lab.effects.append("hang")
        released.wait(60)

    await vagus.has_tool("lab", "hang")
    working(model)(lambda request: call("lab__hang") if len(request.results) < 2 else None)
    await vagus.order("t", "Hang", allow=["all"])

    approval = await vagus.approval()
    released.set()
    (heard,) = model.turns[-1].results
    assert "unknown" in heard and "deadline of 0.5 seconds" in heard
    assert (approval["reason"], lab.effects) == (
        "The same call may already have happened.",
        ["hang"],
    )


async def test_a_call_that_waits_for_a_resource_past_its_deadline_never_starts(vagus, lab, model):
    freed = asyncio.Event()

    @lab.body.tool(effect="write", exclusive="arm")
    async def hold(what: str) -> None:
        lab.effects.append(what)
        await freed.wait()

    @lab.body.tool(effect="write", exclusive="arm", timeout=0.5)
    async def wave() -> None:
        lab.effects.append("wave")

    await vagus.has_tool("lab", "wave")
    await vagus.order("first", act("hold", tool="hold"), act("then", tool="hold"), stack="other")
    await lab.reached("hold")
    working(model)(lambda request: None if request.results else call("lab__wave"))
    await vagus.order("late", "Wave")

    # The first request with a result: the task goes on meanwhile.
    (heard,) = await until(lambda: next((r.results for r in model.requests if r.results), None))
    assert "did not start" in heard and "unknown" not in heard
    freed.set()
    await vagus.done("first")
    assert lab.effects == ["hold", "then"]


@on_both_backends
async def test_a_task_stops_at_its_budget_says_so_and_goes_on_when_told(vagus, lab, model):
    await vagus.order("t", "do a", "do b", budget=0.0002)

    task = await vagus.becomes("t", "waiting", waits_for="budget", needs_owner=True)
    assert "budget of $0.0002" in task["doing"] and "vagus retry t" in task["doing"]
    assert (len(model.requests), lab.effects) == (2, ["a"])
    await vagus.post("tasks/t/retry", budget=1)

    await vagus.done("t")
    usage = await vagus.get("usage")
    assert usage["by_task"] == [
        {
            "key": "t",
            "calls": 5,
            "input_tokens": 500,
            "output_tokens": 50,
            "cost": pytest.approx(0.00055),
            "estimated": True,
        }
    ]
    assert [row["calls"] for row in usage["by_model"] + usage["by_day"]] == [5, 5]


@pytest.mark.settings(max_day_tokens=300)
async def test_the_daily_limit_holds_when_the_provider_reports_no_usage(vagus, lab, model):
    def silent_about_usage(request):
        answer = completion(obedient(request))
        del answer.body["usage"]
        return answer

    model.script = silent_about_usage
    await vagus.order("t", "do a")

    assert "VAGUS_MAX_DAY_TOKENS" in (await vagus.becomes("t", "waiting"))["doing"]
    assert len(model.requests) == 1
    await vagus.restart(max_day_tokens=100_000)
    await vagus.post("tasks/t/retry")
    await vagus.done("t")
