"""`vagus import` on a bot's files, with a running brain."""

from datetime import timedelta

import pytest

from bodies.minecraft.settings import load_game
from tests.harness.bot_files import SAVES, bot_folder, layered, write
from tests.harness.rig import until, working
from tests.harness.scripted_model import call
from vagus.store.tables import now

KEY = "sk-0123456789abcdef"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def all_of_andy(vagus):
    known = await vagus.get("agents/andy/mind")
    # Contemplation moves this on in the background.
    del known["mind"]["considered"]
    return known, await vagus.get("memory", agent="andy")


@pytest.mark.slow
async def test_a_stack_resumes_at_its_step_and_a_repeat_changes_nothing(shell, vagus, model):
    @working(model)
    def script(request):
        if not request.results:
            return call("andy__act", what=request.step.removeprefix("do "))

    folder = bot_folder(shell.cwd / "Andy")
    before = contents(folder)
    first = await shell.run("import", "Andy")
    assert "for Alex, at step 3 of 3" in first.out and "its own goal, at step 2 of 3" in first.out

    hut, bread = sorted(await vagus.get("tasks"), key=lambda task: task["created"])[:2]
    for waiting in (hut, bread):
        await vagus.becomes(waiting["id"], "waiting", doing="Waiting for andy to come online")
    assert not model.requests
    andy = await vagus.lab("andy", "guests")
    hut, bread = await vagus.done(hut["id"]), await vagus.done(bread["id"])
    assert andy.effects == ["hand over", "walls", "roof"]
    assert [(t["requester"], t["stack"]) for t in (bread, hut)] == [("Alex", "andy"), ("andy",) * 2]
    assert await until(lambda: andy.messages)
    assert not model.asked("judge_order") and not model.asked("plan")
    working_on_hut = [r for r in model.asked("step_done") if r.step == "do walls"]
    assert "Cobblestone needs a pickaxe" in working_on_hut[0].text

    [said] = await vagus.get("memory/search", q="lake", kind="turn", agent="andy")
    assert (said["origin"], said["speaker"], said["accepted"]) == ("andy", "Alex", False)
    known = await vagus.get("agents/andy/mind")
    assert known["mind"]["vision"] == "A village of my own"
    assert {each["person"] for each in known["relationships"]} == {"Alex@andy", "Steve@andy"}

    async def has_lived_through_both():
        return (await vagus.get("agents/andy/mind"))["mind"]["tasks"]["worked"] == 2

    await until(has_lived_through_both)
    await vagus.post("agents", **known["mind"]["profile"] | {"autonomy": False})
    await vagus.brain.store.minds.change("andy", lambda mind: mind.but(vision="The End", goals=()))
    await vagus.post("memory/forget?agent=andy", id=said["id"])
    await vagus.brain.retention.prune(now() + timedelta(days=400))
    state = await all_of_andy(vagus)
    copy = bot_folder(shell.cwd / "copy" / "Andy")
    [again] = (await shell.run("import", copy, "--json")).json()["moved_in"]
    assert again["took"] == [] and await vagus.get("tasks") == []
    assert await all_of_andy(vagus) == state
    assert contents(folder) == before


async def test_a_profile_keys_and_damaged_saves_come_in_together(shell, vagus, model):
    mine = {"model_name": "own", "api": "openai", "base_url": model.url, "params": {"top_p": 0.5}}
    write(shell.cwd / "bot.json", layered("Andy", mine, modes={"torch_placing": False}))
    write(shell.cwd / "keys.json", {"DEEPSEEK_API_KEY": KEY})
    write(shell.cwd / "bots/Andy/mind_state.json", '{"task_stack": [{"goal": "Bui')
    write(shell.cwd / "bots/Andy/memory.json", {"short_term": [{"content": f"Bad key {KEY}"}]})
    write(shell.cwd / "bots/Lab/players.json", SAVES["players.json"])
    await vagus.pair("lab", "owner")

    done = await shell.run("import", "bot.json", "keys.json", "bots")
    assert "mind_state.json: It is cut short" in done.err
    assert "A device is paired as lab" in done.err and KEY not in done.out + done.err
    assert [each["text"] for each in await vagus.get("memory", agent="andy")] == [
        "Bad key [secret]"
    ]
    roles = {body["name"]: body["role"] for body in await vagus.get("bodies")}
    assert roles == {"andy": "guests", "lab": "owner"}
    [_, profile] = await vagus.get("agents")
    assert (profile["name"], profile["bodies"], profile["autonomy"]) == ("andy", ["andy"], True)
    game = load_game(vagus.settings.home, "andy")
    assert (game.username, game.reflexes) == ("Andy", {"torches": False})

    await vagus.order("try", "think", agent="andy")
    await vagus.done("try")
    assert {(r.body["model"], r.body["top_p"]) for r in model.requests} == {("own", 0.5)}

    await vagus.post("agents", **profile | {"mid_model": "openai/chosen-since"})
    assert "the agent has its own" in (await shell.run("import", "bot.json")).out
    assert (await vagus.get("agents"))[1]["mid_model"] == "openai/chosen-since"
