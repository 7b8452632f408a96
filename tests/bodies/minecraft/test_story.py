"""The whole body, as `vagus body minecraft` runs it, with a real brain and a second player."""

import json
from contextlib import closing

import pytest

from tests.harness.cluster import Embedded, running
from tests.harness.minecraft_stage import staged, until
from tests.harness.practice_world import Player
from tests.harness.processes import Process, python
from tests.harness.scripted_model import ScriptedModel, call
from tests.harness.scripting import script

pytestmark = pytest.mark.slow

CODE = {
    "Keep watch": "bot.chat('Keeping watch ' + Math.random()); await skills.wait(bot, 500000);",
    "Collect 20 logs": "await skills.collectBlock(bot, 'oak_log', 20);",
    "Hand them over": "await skills.giveToPlayer(bot, 'oak_log', 'Alex', 20);",
}


def story(request):
    last = request.messages[-1]
    match request.occasion:
        case "set_goal":
            return call("set_goal", goal="Guard the camp")
        case "start_task" if "20 logs" in last["content"] and last["role"] == "user":
            return call("start_task", goal="Get Alex 20 logs")
        case "judge_order":
            return call("judge_order", accept=True, reply="On my way.")
        case "plan":
            return call(
                "plan", steps=list(CODE)[1:] if "20 logs" in request.text else ["Keep watch"]
            )
        case "step_done" if not request.results:
            return call("andy__run_code", code=CODE[request.step])
        case "step_done":
            return call("step_done", result="Your logs, Alex.")
    return "Sure!\n/time set day"


async def test_a_players_order_outlasts_a_zombie_a_kick_and_the_brains_death(tmp_path):
    with closing(ScriptedModel(story)) as model:
        async with (
            running(lambda: Embedded(tmp_path, model.url)) as cluster,
            staged(cluster, "andy", autonomy=True) as stage,
            await Player.join(stage.world.port, "Alex") as alex,
        ):
            world = stage.world

            async def logs(player="andy"):
                return (await world.inventory(player)).get("oak_log", 0)

            async def has_logs(count):
                return await logs() >= count

            async def no_zombie():
                return all(entity["kind"] != "zombie" for entity in await world.ask("entities"))

            await world.ask("set_inventory", player="andy", items={"iron_axe": 1, "iron_sword": 1})
            await until(lambda: world.ask("chat_log"))

            await alex.say("get me 20 logs")
            await alex.hear(lambda line: "On my way" in line.text)
            await until(lambda: has_logs(4))

            cluster.kill_all()
            here = (await world.ask("state", player="andy"))["position"]
            await world.ask("spawn", kind="zombie", **here)
            await until(no_zombie)
            cluster.start()
            await cluster.ready()

            await until(lambda: has_logs(12))
            await world.ask("kick", player="andy")

            await alex.hear(lambda line: "Your logs" in line.text, seconds=240)
            assert await logs("Alex") == 20
            alex.heard.clear()
            await alex.hear(lambda line: "Keeping watch" in line.text)

            tasks = {task["goal"]: task for task in await stage.api("GET", "tasks")}
            assert tasks["Get Alex 20 logs"]["status"] == "done"
            assert tasks["Guard the camp"]["status"] == "active"
            assert "self_defence" in [e["reflex"] for e in await stage.api("GET", "reflexes")]
            assert sum(r.occasion == "step_done" and not r.results for r in model.requests) == 3
            assert not any(line["text"].startswith("/") for line in await world.ask("chat_log"))


async def test_a_script_sees_where_the_bot_is_and_what_it_carries(tmp_path):
    with closing(ScriptedModel(story)) as model:
        async with (
            running(lambda: Embedded(tmp_path, model.url)) as cluster,
            staged(cluster, "andy") as stage,
        ):
            await stage.world.ask("set_inventory", player="andy", items={"bread": 3})
            await stage.order("t", "Look", script("await andy__look()"))
            await until(lambda: stage.has_ended("t"))

            seen = json.loads((await stage.api("GET", "tasks/t"))["result"])
            assert (seen["items"], seen["health"]) == ({"bread": 3}, 20)
            assert list(seen["position"]) == ["x", "y", "z"]
            assert "You carry:" in seen["text"]


async def test_the_practice_world_and_its_bot_start_before_the_brain(tmp_path):
    with closing(ScriptedModel(lambda _: "Nothing.")) as model:
        cluster = Embedded(tmp_path, model.url)
        bot = Process(
            python("vagus", "body", "minecraft", "--practice"), cluster.env, tmp_path / "log"
        )
        bot.start()
        try:

            async def has_said(words):
                assert not bot.has_quit, bot.log.read_text()
                return words in bot.log.read_text()

            await until(lambda: has_said("Joined the game"))
            async with running(lambda: cluster):
                await until(lambda: has_said("as minecraft"))
                step = {"tool": "minecraft__run_code", "arguments": {"code": "log(bot, 'ran')"}}
                order = {"id": "t", "text": "Try", "steps": [step], "agent": "minecraft"}
                url = f"{cluster.urls[0]}/api"
                (await cluster.http.post(f"{url}/orders", json=order)).raise_for_status()

                async def result():
                    return (await cluster.http.get(f"{url}/tasks/t")).json()["result"]

                assert "ran" in await until(result)
                sight = (await cluster.http.get(f"{url}/bodies/minecraft/sight")).json()
                assert sight["health"] == 20 and "grass_block" in sight["nearby_blocks"]
        finally:
            bot.kill()
