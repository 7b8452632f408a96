import threading

import pytest

from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import call
from vagus.memory.types import Memory

pytestmark = pytest.mark.slow

THOUGHTS = {
    "keep_lesson": {"lesson": "Fetch the ladder first."},
    "think_of_person": {
        "thoughts": "Builds a lot.",
        "likes": ["roofs"],
        "moment": "The roof fell.",
    },
    "review_goals": {
        "vision": "To build well.",
        "goals": [
            {"goal": "Master roofs", "milestones_ahead": ["One sound roof"]},
            {"goal": "master roofs"},
        ],
        "strategic_goal": "Learn about ladders",
    },
    "keep_idea": {"idea": "Grow tomatoes up the ladder."},
    "describe_self": {"traits": ["humbled"], "values": ["safety"]},
    "decide": {"decision": "DISCARD_TASK"},
    "plan": {"steps": ["Think"]},
}


def thoughtful(request):
    if request.occasion in THOUGHTS:
        return call(request.occasion, **THOUGHTS[request.occasion])
    if request.occasion == "step_done" and request.step == "do break" and request.results:
        return call("ask_for_help", reason="No ladder")
    return obedient(request)


async def fail_at_the_roof(vagus, id="roof", **more):
    await vagus.order(id, "do break", text="Mend the shed roof", **more)
    await vagus.becomes(id, "cancelled")


async def test_each_kind_of_contemplation_writes_something_that_later_prompts_use(
    vagus, lab, model
):
    model.script = thoughtful
    await vagus.brain.memory.add([Memory(id="f", text="The owner grows tomatoes.")])
    await fail_at_the_roof(vagus)

    done = await vagus.post("agents/vagus/reflect")

    kinds = [line.split(":")[0] for line in done["written"]]
    assert kinds == ["lessons", "people", "goals", "ideas", "personality"]
    assert "the break went wrong" in model.asked("keep_lesson")[0].text
    info = await vagus.get("agents/vagus/mind")
    assert (info["mood"], info["mind"]["skills"]) == (
        "uneasy",
        {"lab__act": {"worked": 0, "failed": 1}},
    )
    (listed_twice,) = info["mind"]["goals"]
    assert listed_twice["milestones"] == [{"text": "One sound roof", "reached": False}]

    await vagus.order("again", text="Mend the garage roof")
    await vagus.order("unlike", text="Bake bread", after="again")
    await vagus.done("unlike")
    like, unlike = model.asked("plan")
    assert "Fetch the ladder first." in like.text and "ladder" not in unlike.text
    await (await vagus.chat()).say("Grow tomatoes")
    for used in ("humbled", "safety", "Builds a lot", "Learn about ladders", "up the ladder"):
        assert used in model.turns[-1].text


@pytest.mark.settings(wake_seconds=0.5)
async def test_idle_time_is_used_only_when_something_has_happened(vagus, lab, model):
    model.script = thoughtful
    await vagus.order("routine", act("a"))
    await vagus.done("routine")
    assert await vagus.post("agents/vagus/reflect") == {"written": [], "blocked": None}
    assert model.requests == []

    await fail_at_the_roof(vagus)

    await until(lambda: model.asked("describe_self"))
    await vagus.workflow("reflection-vagus").result()
    calls = len(model.requests)
    assert await vagus.post("agents/vagus/reflect") == {"written": [], "blocked": None}
    assert len(model.requests) == calls


@pytest.mark.settings(wake_seconds=0.5)
async def test_contemplation_gives_way_to_an_order(vagus, lab, model):
    stuck = threading.Event()
    model.script = lambda r: stuck.wait(60) and "" if r.occasion == "keep_lesson" else thoughtful(r)
    await fail_at_the_roof(vagus)
    await until(lambda: model.asked("keep_lesson"))
    lab.hold("a")

    await vagus.order("t", act("a"))

    assert "gave way" in (await vagus.workflow("reflection-vagus").result())["blocked"]
    stuck.set()


@pytest.mark.settings(max_reflection_day_tokens=100)
async def test_contemplation_has_a_budget_of_its_own(vagus, lab, model):
    model.script = thoughtful
    await fail_at_the_roof(vagus)

    done = await vagus.post("agents/vagus/reflect")

    assert len(done["written"]) == 1 and "VAGUS_MAX_REFLECTION_DAY_TOKENS" in done["blocked"]
    await vagus.order("t", "do a")
    await vagus.done("t")


async def test_a_guest_is_judged_by_the_relationship_and_teaches_the_owner_nothing(
    vagus, lab, model
):
    verdicts = [False, True]
    model.script = lambda r: (
        call("judge_order", accept=verdicts.pop(0))
        if r.occasion == "judge_order"
        else thoughtful(r)
    )
    await vagus.order("busy", act("rock", tool="blast"), text="Bury the treasure", stack="lab")
    await vagus.approval()

    await fail_at_the_roof(vagus, "g1", player="player1", body="lab")
    await fail_at_the_roof(vagus, "g2", player="player1", body="lab")

    first, second = (request.text for request in model.asked("judge_order"))
    assert "Trust: 50%, after 0" in first and "Trust: 45%, after 1" in second
    assert "Work for the owner" in first and "treasure" not in first
    await vagus.post("agents/vagus/reflect")
    await vagus.order("mine", text="Mend the shed roof")
    await vagus.done("mine")
    assert model.asked("keep_lesson") and "ladder" not in model.asked("plan")[0].text


async def test_agents_run_side_by_side_each_with_its_own_model_and_memory(vagus, lab, model):
    bot = await vagus.lab("bot", role="owner")
    await vagus.post("agents", name="andy", mid_model="openai/andys", bodies=["bot"])
    await vagus.brain.memory.add([Memory(id="f", text="The locker code is 4711.")])
    lab.hold("slow")
    await vagus.order("slow", act("slow"))
    await lab.reached("slow")

    await vagus.order("t", "do a", agent="andy")
    await bot.body.say("What is the locker code?")

    assert (await vagus.done("t"))["agent"] == "andy"
    await until(lambda: bot.messages)
    (chat,) = model.asked("start_task")
    assert (chat.body["model"], "You are Andy" in chat.text) == ("andys", True)
    assert "4711" not in chat.text
    assert (
        await vagus.http.post("/api/orders", json={"text": "x", "agent": "no"})
    ).status_code == 404


async def test_an_autonomous_agent_sets_itself_goals_that_reach_only_its_own_body(
    vagus, lab, model
):
    bot = await vagus.lab("bot")
    tries = [call("lab__act", what="trespass"), call("bot__act", what="dig")]

    def script(request):
        if request.occasion == "set_goal":
            return call("set_goal", goal="Dig") if len(model.asked("set_goal")) < 3 else "No more."
        if request.occasion == "step_done" and len(request.results) < 2:
            return tries[len(request.results)]
        return thoughtful(request)

    model.script = script
    await vagus.lab("phone", role="owner")
    refused = await vagus.http.post("/api/agents", json={"bodies": ["phone"], "autonomy": True})
    assert "off for your own devices" in refused.json()["detail"]

    await vagus.post("agents", name="andy", bodies=["bot"], autonomy=True)

    await until(lambda: len(model.asked("set_goal")) == 3)
    assert (bot.effects, lab.effects) == (["dig", "dig"], [])
    assert {(t["requester"], t["stack"]) for t in await vagus.get("tasks")} == {("andy", "bot")}
