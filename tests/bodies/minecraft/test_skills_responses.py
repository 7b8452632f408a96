"""Each reflex response, in the danger that it is for."""

import pytest

from tests.bodies.minecraft.driven import shared_yard  # noqa: F401
from tests.bodies.minecraft.plot import Y, plot  # noqa: F401
from tests.harness.practice_world import Player

# ruff: noqa: F811
pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]


async def respond(plot, name, sensed=lambda _: True):
    await plot.settle()
    await plot.sense(sensed)
    return await plot.bot.ask("respond", name=name)


async def test_a_drowning_bot_swims_out_from_under_a_roof(plot):
    await plot.put("water", -1, -3, -1, to=(2, -1, 1))
    await plot.put("glass", -1, -1, -1, to=(1, -1, 1))
    await plot.tell("teleport", x=0.5, y=Y - 3, z=0.5)

    said = await respond(plot, "drowning", lambda senses: senses["head_in_water"])

    assert said == "I swam up for air and got out of the water."
    assert (await plot.place())[1] >= 0


async def test_a_drowning_bot_swims_up_from_deep_water(plot):
    await plot.put("water", -6, -6, -6, to=(6, 5, 6))
    await plot.tell("teleport", x=0.5, y=Y - 6, z=0.5)

    said = await respond(plot, "drowning", lambda senses: senses["head_in_water"])

    assert said == "I swam up for air."
    assert (await plot.place())[1] > 3


async def test_the_bot_climbs_out_of_lava_and_runs_for_water(plot):
    await plot.put("water", 4, -1, 0)
    await plot.put("lava", 0, -1, 0)

    await respond(plot, "fire", lambda senses: senses["in_lava"] and senses["burning"])

    await plot.sense(lambda senses: not senses["burning"] and not senses["in_lava"])
    assert await plot.gap(4, 0) < 1


async def test_a_burning_bot_uses_its_water_and_keeps_it(plot):
    await plot.carry(water_bucket=1)
    await plot.put("fire", 0, 0, 0)

    said = await respond(plot, "fire", lambda senses: senses["health"] < 20)

    assert said == "I put the fire out with my water bucket."
    await plot.settle()
    assert not (await plot.tell("state"))["burning"]
    assert await plot.holds() == {"water_bucket": 1}


@pytest.mark.parametrize("in_a_shaft", [False, True])
async def test_the_bot_gets_out_from_under_sand(plot, in_a_shaft):
    await plot.carry(iron_shovel=1)
    if in_a_shaft:
        for x, z in [(1, 0), (-1, 0), (0, 1), (0, -1)]:
            await plot.put("stone", x, 0, z, to=(x, 2, z))
    await plot.put("sand", 0, 0, 0, to=(0, 1, 0))

    await respond(plot, "falling_blocks", lambda senses: senses["under_falling_block"])

    assert not (await plot.bot.ask("senses"))["under_falling_block"]


async def test_a_hurt_bot_runs_from_its_enemy_but_not_off_the_edge(plot):
    await plot.cage(-3, 0)
    await plot.tell("set_health", health=4)

    assert "from the zombie" in await respond(plot, "low_health")
    assert await plot.gap(-3, 0) > 8
    assert (await plot.place())[1] >= 0


async def test_a_coward_runs_until_the_enemy_is_far(plot):
    await plot.put("stone", 7, -1, 0, to=(26, -1, 0))
    await plot.cage(-3, 0)

    assert await respond(plot, "cowardice") == "Ran from the zombie."
    assert await plot.gap(-3, 0) > 23
    await plot.put("air", 7, -1, 0, to=(19, -1, 0))


async def test_a_hungry_bot_eats_its_best_wholesome_food(plot):
    await plot.carry(rotten_flesh=1, apple=1, cooked_beef=1, golden_apple=1)
    await plot.tell("set_food", food=6)
    await plot.sense(lambda senses: senses["food"] == 6)

    assert await plot.bot.ask("respond", name="eating") == "Ate cooked_beef; food is 14 of 20."
    assert "cooked_beef" not in await plot.holds()


async def test_two_zombies_are_fought_off(plot):
    await plot.carry(dirt=1, netherite_sword=1)
    await plot.wall_in()
    await plot.spawn("zombie", 2, 0)
    await plot.spawn("zombie", -5, 0)

    assert await respond(plot, "self_defence") == "Fought off the zombie."
    assert all(zombie["health"] <= 0 for zombie in await plot.around("zombie"))


async def test_a_foe_that_a_skill_is_fighting_is_left_to_it(plot):
    await plot.carry(dirt=1)
    await plot.spawn("zombie", 4, 0)
    await plot.sense(lambda senses: senses["hostile"])
    fight = plot.bot.peer.begin("run", {"code": "await skills.attackNearest(bot, 'zombie');"})
    await plot.sense(lambda senses: not senses["hostile"])
    plot.bot.peer.abort(fight)
    assert (await fight.answer)["stopped"] == "aborted"
    await plot.sense(lambda senses: senses["hostile"])


async def test_a_stuck_bot_digs_itself_out(plot):
    await plot.carry(iron_shovel=1)
    for x, z in [(1, 0), (-1, 0), (0, 1), (0, -1)]:
        await plot.put("dirt", x, 0, z, to=(x, 1, z))

    await respond(plot, "unstuck")

    assert await plot.gap(0, 0) > 4


async def test_an_animal_is_hunted(plot):
    await plot.carry(diamond_sword=1)
    await plot.spawn("chicken", 2, 0)

    assert "Killed the chicken" in await respond(plot, "hunting", lambda senses: senses["prey"])
    assert (await plot.holds())["chicken"] == 1


async def test_a_drop_is_collected_and_one_out_of_reach_is_given_up(plot):
    await plot.put("glass", 2, 3, 0, to=(4, 3, 2))
    await plot.world.ask("drop", item="apple", x=3.5, y=Y + 4, z=1.5)
    await plot.world.ask("drop", item="bone", x=-3.5, y=Y, z=0.5)

    assert await respond(plot, "item_collecting") == "Got 1 bone."
    assert (await plot.bot.ask("senses"))["drop"] is None


async def test_one_torch_is_placed(plot):
    await plot.carry(torch=2)

    await respond(plot, "torches", lambda senses: senses["needs_torch"])

    assert await plot.block(0, 0, 0) == "torch"
    assert await respond(plot, "torches") == "No torch was needed."


async def test_the_bot_makes_room_for_a_player_and_watches_them(plot):
    async with await Player.join(plot.world.port, "Alex"):
        await plot.world.ask("teleport", player="Alex", x=0.6, y=Y, z=0.5)

        await respond(plot, "elbow_room", lambda senses: (senses["player_distance"] or 9) < 1)

        assert await plot.gap(0, 0) > 1
        assert await respond(plot, "idle_looking") == "I watched Alex."
