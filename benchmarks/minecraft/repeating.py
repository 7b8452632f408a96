"""What an order costs the second time that a player gives it."""

from benchmarks.minecraft.script import Script
from benchmarks.minecraft.solver import Step
from tests.harness.minecraft_stage import Stage, until
from tests.harness.practice_world import Player

ORDER = "get me 2 oak logs"
PLAYER = "Alex"
PLAN = [
    Step("Collect 2 oak logs", "await skills.collectBlock(bot, 'oak_log', 2);", {"oak_log": 2}),
    Step("Hand them over", f"await skills.giveToPlayer(bot, 'oak_log', '{PLAYER}', 2);", {}),
]


async def model_calls(stage: Stage, script: Script) -> list[int]:
    """For the first time and the second: all calls from the player's words to the task's end."""
    script.plans[stage.name] = PLAN
    counts = []
    async with await Player.join(stage.world.port, PLAYER) as player:
        for times in (1, 2):

            async def is_done(times: int = times) -> bool:
                ours = [t for t in await stage.api("GET", "tasks") if t["requester"] == PLAYER]
                logs = (await stage.world.inventory(PLAYER)).get("oak_log", 0)
                return sum(task["status"] == "done" for task in ours) == times and logs == 2 * times

            before = script.calls
            await player.say(ORDER)
            await until(is_done)
            counts.append(script.calls - before)
    return counts
