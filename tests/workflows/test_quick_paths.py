"""What makes a step cheap must cost no guarantee."""

import asyncio

import pytest
from temporalio.api.enums.v1 import EventType

from activities.tools import calls
from activities.tools.toolbox import DEVICES_SHOWN
from tests.harness.rig import act, on_both_backends, until, working
from tests.harness.scripted_model import call

pytestmark = pytest.mark.slow


async def scheduled(vagus, task):
    history = await vagus.workflow(f"task-{task}").fetch_history()
    return [
        event.activity_task_scheduled_event_attributes.activity_type.name
        for event in history.events
        if event.event_type == EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED
    ]


def makes(model, *made):
    working(model)(lambda request: made[n] if (n := len(request.results)) < len(made) else None)


async def test_a_quick_read_is_local_and_an_effect_never_is(vagus, lab, model, monkeypatch):
    monkeypatch.setattr(calls, "QUICK_SECONDS", 3)
    lab.body.tool(lambda: "21 degrees", effect="read", name="measure")
    await vagus.has_tool("lab", "measure")
    makes(model, call("lab__measure"), call("lab__act", what="heat"))

    await vagus.order("t", "Keep it warm")

    await vagus.done("t")
    assert model.asked("step_done")[-1].results == ["21 degrees", "did heat"]
    assert (await scheduled(vagus, "t")).count("call_tool") == 1


async def test_an_effect_is_on_show_before_it_begins(vagus, lab):
    lab.hold("b")
    await vagus.order("t", act("a"), act("b"))

    await lab.reached("b")

    assert len(await vagus.get("tasks/t/calls")) == 2


@pytest.fixture
async def slow_read(vagus, lab, model):
    began, gate = [], asyncio.Event()

    @lab.body.tool(effect="read")
    async def scan() -> str:
        began.append("scan")
        await gate.wait()
        return "all clear"

    await vagus.has_tool("lab", "scan")
    makes(model, call("lab__scan"))
    await vagus.order("t", "Look around")

    async def handed_over():
        return began and "call_tool" in await scheduled(vagus, "t")

    await until(handed_over)
    return began, gate


async def test_a_slow_read_is_shown_and_handed_over_without_running_twice(vagus, model, slow_read):
    began, gate = slow_read
    await vagus.says("t", "lab__scan")
    assert [made["tool"] for made in await vagus.get("tasks/t/calls")] == ["lab__scan"]

    gate.set()

    await vagus.done("t")
    assert began == ["scan"] and model.asked("step_done")[-1].results == ["all clear"]


async def test_a_slow_read_can_be_cancelled(vagus, slow_read):
    await vagus.post("tasks/t/cancel")

    await vagus.becomes("t", "cancelled", doing="")


@on_both_backends
async def test_each_change_to_the_bodies_reaches_the_next_step(vagus, lab, model):
    async def offered(task):
        await vagus.order(task, "Think")
        await vagus.done(task)
        return {tool for tool in model.asked("step_done")[-1].tools if "__" in tool}

    assert await offered("before") == {"lab__act", "lab__blast"}
    lab.body.tool(lambda: "x", effect="read", name="peek")
    await vagus.has_tool("lab", "peek")
    assert await offered("with-more") == {"lab__act", "lab__blast", "lab__peek"}
    await vagus.disconnect("lab")
    (await vagus.http.delete("/api/bodies/lab")).raise_for_status()
    assert await offered("revoked") == set()


async def test_among_many_devices_the_one_at_hand_is_named(vagus, model):
    for number in range(DEVICES_SHOWN + 5):
        await vagus.pair(f"attic{number}")
    await vagus.lab("zoo", role="owner")

    await vagus.order("t", "Think", body="zoo")

    await vagus.done("t")
    told = model.asked("step_done")[0].text
    assert "zoo (online, the owner used it last)" in told
    assert told.count("(offline)") == DEVICES_SHOWN - 1
