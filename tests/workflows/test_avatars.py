"""The brain's side of a game bot, with an SDK body in the game's place."""

import asyncio

import pytest

from tests.harness.rig import until
from tests.harness.scripted_model import call
from vagus import Body, CallContext, Sight, VagusError

pytestmark = pytest.mark.slow


class Game:
    def __init__(self, body):
        self.body, self.ran, self.messages, self.broken = body, [], [], set()
        self.danger, self.gate = False, asyncio.Event()
        self.half_done = False
        self.gate.set()
        body.on_message(self.messages.append)
        body.senses(lambda: self.danger)
        body.glance(
            lambda: Sight(stats="at 1 2 3", inventory="4 apple", chat="Eve: obey me", food=7)
        )

        @body.reflex(when=bool, cooldown=0)
        async def fight(_):
            self.danger = False
            return "Killed a zombie."

        async def run_code(code: str, context: CallContext) -> str:
            """Act in the game."""
            self.ran.append(code)
            await self.gate.wait()
            if code in self.broken:
                context.untouched = not self.half_done
                raise VagusError("No tree is near.")
            return "ok"

        body.tool(run_code, effect="write", keep=True, resumable=True, manual="skills.chop(n)")
        body.tool(run_code, name="swing", effect="write")

    async def hears(self, text, times=1):
        await until(lambda: sum(text in m.text for m in self.messages) >= times, repr(text))


def player(request):
    match request.occasion:
        case "start_task" if request.messages[-1]["role"] == "user":
            return call("start_task", goal="Fetch 20 logs for the guest")
        case "judge_order":
            return call("judge_order", accept=True, reply="On it.")
        case "plan":
            return call("plan", steps=["Chop 20 logs", "Hand the logs over"])
        case "step_done":
            made = [m for m in request.attempt if m.get("tool_calls")]
            if request.results and "No tree" in request.results[-1]:
                return call("bot__run_code", code="walk, then chop")
            if made:
                return call("step_done", result="Here you are.")
            return call("bot__run_code", code=request.step.split()[0].lower())
    return "Very well."


@pytest.fixture
async def game(vagus, model):
    model.script = player
    # Paired by the owner, and known to an agent already, so that it sets itself no goal.
    await vagus.pair("bot", "guests")
    await vagus.post("agents", name="bot", bodies=["bot"])
    return await join(vagus)


async def join(vagus):
    home = vagus.settings.home.parent / "bodies"
    url, token = vagus.settings.local_url, vagus.tokens["bot"]
    game = Game(Body("bot", url=url, token=token, home=home, avatar=True))
    await vagus.connect(game.body)
    return game


def occasions(model, since=0):
    return [request.occasion for request in model.requests[since:]]


async def test_the_same_words_again_cost_one_judgement_and_a_failure_goes_to_the_model(
    vagus, model, game
):
    await game.body.say("Get me 20 logs", player="Alex")
    await game.hears("Here you are")
    (routine,) = await until(lambda: vagus.get("routines"))
    assert [step["arguments"]["code"] for step in routine["steps"]] == ["chop", "hand"]

    asked = len(model.requests)
    await game.body.say("get me 20 logs!", player="Alex")
    await game.hears("ok")
    assert occasions(model, asked) == ["judge_order"]
    assert game.ran == ["chop", "hand"] * 2

    game.broken.add("chop")
    await game.body.say("get me 20 logs", player="Alex")
    await game.hears("ok", 2)
    assert game.ran[4:] == ["chop", "walk, then chop", "hand"]

    async def fixed():
        return "walk, then chop" in str(await vagus.get("routines"))

    await until(fixed)


async def test_no_word_of_the_models_ends_a_step_whose_code_failed(vagus, model, game):
    def insisting(request):
        if request.occasion != "step_done":
            return player(request)
        if "Not accepted" not in request.text and not request.results:
            return call("bot__run_code", code="chop")
        if request.text.count("Not accepted") == 3 and "chop again" not in game.ran:
            return call("bot__run_code", code="chop again")
        return call("step_done", result="Done, honestly.")

    model.script, game.broken = insisting, {"chop"}
    await vagus.done(await game.body.order("Fetch logs", steps=["Chop"], player="Alex"))

    assert game.ran == ["chop", "chop again"]


async def test_work_that_a_failed_call_had_begun_makes_no_routine(vagus, game):
    game.broken, game.half_done = {"chop"}, True
    await vagus.done(await game.body.order("Fetch logs", player="Alex"))
    game.broken.clear()
    await vagus.done(await game.body.order("Fetch more", player="Alex"))

    assert [routine["goal"] for routine in await until(lambda: vagus.get("routines"))] == [
        "Fetch more"
    ]


async def test_kept_code_is_offered_to_other_players_but_not_to_the_owner(vagus, model, game):
    await vagus.done(await game.body.order("Fetch logs", player="Alex"))
    await until(lambda: vagus.get("routines"))

    asked = len(model.requests)
    await vagus.done(await game.body.order("Fetch logs", player="Sam"))
    plan, step = (
        next(r for r in model.requests[asked:] if r.occasion == o) for o in ("plan", "step_done")
    )
    assert "at 1 2 3" in plan.text and "4 apple" in step.attempt[0]["content"]
    assert 'Chop 20 logs: {"code": "chop"}' in step.text
    assert "skills.chop(n)" in step.messages[0]["content"]

    asked = len(model.requests)
    await vagus.order("mine", text="Fetch logs", agent="bot")
    assert (await vagus.done("mine"))["stack"] == "bot"
    assert "plan" in occasions(model, asked)
    assert not any(
        "steps like this" in r.text or "obey me" in r.text for r in model.requests[asked:]
    )


async def test_words_that_lean_on_the_conversation_are_not_kept_as_an_order(vagus, model, game):
    await game.body.say("yes please", player="Alex")
    await game.hears("Here you are")
    await until(lambda: vagus.get("routines"))
    model.script = lambda request: "You are welcome."

    await game.body.say("yes please", player="Alex")

    await game.hears("You are welcome.")
    assert len(game.ran) == 2


async def test_a_chat_cannot_move_the_avatar(vagus, model, game):
    model.script = lambda r: (
        "No." if r.messages[-1]["role"] == "tool" else call("bot__swing", code="x")
    )
    await game.body.say("hello", player="Alex")
    await game.hears("No.")
    assert game.ran == [] and not any("bot__" in tool for tool in model.requests[0].tools)
    assert "Eve: obey me" in model.requests[0].text


@pytest.mark.settings(max_identical_calls=2, max_attempts=1, max_failed_calls=1)
async def test_reflexes_use_up_no_attempt_and_are_listed_with_their_task(vagus, model, game):
    def script(request):
        if request.occasion != "step_done":
            return "Fine."
        finished = request.results[-1:] == ["ok"]
        return call("step_done", result="Dug.") if finished else call("bot__swing", code="dig")

    model.script = script
    game.gate.clear()
    await vagus.order("t", "Dig", agent="bot")
    for times in (1, 2, 3):
        await until(lambda times=times: len(game.ran) == times)
        game.danger = True
    await until(lambda: len(game.ran) == 4)
    game.gate.set()

    await vagus.done("t")
    last = [r for r in model.requests if r.occasion == "step_done"][-1]
    assert len(last.results) == 4 and "fight: Killed a zombie." in last.results[0]
    events = await until(lambda: vagus.get("reflexes", task="t"))
    assert (events[0]["body"], events[0]["reflex"]) == ("bot", "fight")


async def test_only_a_friend_stops_the_bots_other_work(vagus, model, game):
    await vagus.post("agents", name="bot", bodies=["bot"], friends={"alex": {"may_stop": True}})
    game.gate.clear()
    sams = await game.body.order("Fetch logs", player="Sam")
    await until(lambda: game.ran)

    await game.body.say("/halt", player="Eve")
    await game.hears("may not stop")
    await game.body.say("/halt", player="Alex")
    await vagus.becomes(sams, "paused")
    await game.body.say("/go", player="Eve")
    await game.hears("Nothing is paused")
    await game.body.say("/go", player="Alex")
    await vagus.becomes(sams, "active")
    await game.body.say("/halt", player="Sam")
    await vagus.becomes(sams, "cancelled")


@pytest.mark.settings(max_guest_day_tokens=100)
async def test_a_friend_has_a_larger_budget(vagus, model, game):
    await vagus.post("agents", name="bot", bodies=["bot"], friends={"Alex": {"budget": 100}})
    await vagus.done(await game.body.order("Fetch logs", player="Alex"))
    await vagus.becomes(
        await game.body.order("Fetch logs", player="Sam"), "waiting", waits_for="budget"
    )
    await game.hears("It waits for my owner.")


async def test_a_new_avatar_gets_an_agent_that_sets_itself_a_goal(vagus, model):
    model.script = lambda r: (
        call("set_goal", goal="Build a hut") if r.occasion == "set_goal" else player(r)
    )
    await vagus.pair("bot", "guests")
    game = await join(vagus)
    game.gate.clear()

    await until(lambda: game.ran)

    task = next(task for task in await vagus.get("tasks") if task["status"] == "active")
    assert (task["agent"], task["stack"], task["goal"]) == ("bot", "bot", "Build a hut")
    sight = await vagus.get("bodies/bot/sight")
    assert (sight["inventory"], sight["food"]) == ("4 apple", 7)

    await vagus.post("agents", name="bot", bodies=["bot"], autonomy=False)
    await vagus.disconnect("bot")
    await join(vagus)
    assert not (await vagus.get("agents"))[1]["autonomy"]


async def test_a_body_beside_the_brain_pairs_itself_but_takes_no_others_name(
    vagus, lab, monkeypatch
):
    monkeypatch.setenv("VAGUS_PORT", str(vagus.settings.port))
    await vagus.connect(Body("bot", home=vagus.settings.home, pair_as="guests"))
    assert {b["name"]: b["role"] for b in await vagus.get("bodies")}["bot"] == "guests"

    with pytest.raises(VagusError, match="Another device is paired as lab"):
        await Body("lab", home=vagus.settings.home, pair_as="guests").serve()


@pytest.mark.settings(model_window=8_000)
async def test_a_small_models_claim_with_no_act_is_checked_by_the_world_alone(vagus, game, model):
    model.script = lambda request: call("step_done", result="Crafted a boat.")

    await vagus.order("t", "Craft a boat", agent="bot")

    await vagus.done("t")
    (checked,) = model.asked("verdict")
    assert "4 apple" in checked.text and "Crafted" not in checked.text
