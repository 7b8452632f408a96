"""Each skill, run by the real driver and judged by the practice world."""

import asyncio

import pytest
import pytest_asyncio

from tests.bodies.minecraft.driven import eventually, shared_yard  # noqa: F401
from tests.bodies.minecraft.plot import Y, plot  # noqa: F401
from tests.harness.practice_world import Player

# ruff: noqa: F811
pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def visitor(shared_yard):
    async with await Player.join(shared_yard.world.port, "Alex") as player:
        yield player


@pytest_asyncio.fixture(loop_scope="module")
async def alex(plot, visitor):
    await plot.world.ask("set_inventory", player="Alex", items={})
    await plot.world.ask("teleport", player="Alex", x=5.5, y=Y, z=0.5)
    await plot.sense(lambda senses: senses["player_distance"] == 5)
    yield visitor
    await plot.world.ask("teleport", player="Alex", x=0.5, y=70, z=0.5)


async def interrupt(plot, code, when):
    """Aborts the code once its progress satisfies `when`, and returns that progress."""
    seen = []

    def hear(event):
        seen[:] = event["done"]
        if when(seen):
            plot.bot.peer.abort(request)

    request = plot.bot.peer.begin("run", {"code": code, "seconds": 60}, hear)
    assert (await request.answer)["stopped"] == "aborted"
    return seen


@pytest.mark.parametrize(
    ("call", "items", "said"),
    [
        ("craftRecipe(bot, 'woden_pickaxe')", {}, "nearest name is wooden_pickaxe"),
        ("craftRecipe(bot, 'iron_pickaxe')", {"iron_ingot": 1}, "lack 2 iron_ingot, 2 stick"),
        ("craftRecipe(bot, 'shears', 2)", {}, 'smeltItem(bot, "raw_iron")'),
        ("craftRecipe(bot, 'furnace')", {"cobblestone": 8}, "need a crafting_table"),
        ("craftRecipe(bot, 'diamond_ore')", {}, "no crafting recipe"),
        ("craftRecipe(bot, 'stick', 'many')", {}, "num must be a number"),
        ("craftRecipe(bot, 'stick', 1e9)", {}, "cannot carry"),
        ("craftRecipe(bot, 'constructor')", {}, "no item called constructor"),
        ("smeltItem(bot, 'raw_iron')", {"raw_iron": 1, "furnace": 1}, "I need fuel"),
        ("smeltItem(bot, 'raw_iron')", {"raw_iron": 1, "coal": 1}, "lack 8 cobblestone"),
        ("smeltItem(bot, 'iron_ingot')", {"coal": 1}, "no raw_iron"),
        ("collectBlock(bot, 'diamond')", {"stone_pickaxe": 1}, "iron_pickaxe or better"),
        ("collectBlock(bot, 'cobblestone')", {}, "wooden_pickaxe or better"),
        ("collectBlock(bot, 'iron_ingot')", {}, "smeltItem"),
        ("collectBlock(bot, 'oak_planks')", {}, "crafted, not dug"),
        ("collectBlock(bot, 'beef')", {}, 'attackNearest(bot, "cow")'),
        ("collectBlock(bot, 'acacia_log')", {}, "I see no acacia_log"),
        (f"placeBlock(bot, 'dirt', 2, {Y + 4}, 2)", {"dirt": 1}, "Nothing solid touches"),
        (f"placeBlock(bot, 'oak_planks', 2, {Y}, 2)", {"birch_planks": 1}, "have birch_planks"),
        (f"tillAndSow(bot, 1, {Y - 1}, 0)", {"wooden_hoe": 1}, "is stone"),
        ("breakBlockAt(bot, 9000, 64, 0)", {}, "too far to see"),
        ("goToPosition(bot, 1, 'up', 2)", {}, "y must be a number"),
        ("goToPlayer(bot, 'Nobody')", {}, "No player is called Nobody"),
        ("goToNearestBlock(bot, 'bell')", {}, "no bell within 64"),
        ("giveToPlayer(bot, 'log', 'Alex', 5)", {"oak_log": 3}, "Get 2 more"),
        ("attackNearest(bot, 'cow')", {}, "no cow within"),
        ("consume(bot, 'stick')", {"stick": 1}, "not food"),
        ("consume(bot)", {"rotten_flesh": 1}, "no food"),
        ("viewChest(bot)", {}, "no chest"),
        ("clearNearestFurnace(bot)", {}, "no furnace"),
        ("goToBed(bot)", {}, "no bed"),
        ("useDoor(bot)", {}, "no door"),
        ("showVillagerTrades(bot, 7)", {}, "No villager has the id 7"),
        ("tradeWithVillager(bot, 7, 1, 1)", {}, "No villager has the id 7"),
    ],
)
async def test_a_skill_that_cannot_work_says_why_and_spends_nothing(plot, call, items, said):
    await plot.carry(**items)

    assert said in await plot.fails(call)
    assert await plot.holds() == items


async def test_having_nothing_to_do_is_no_failure(plot):
    calls = ["defendSelf(bot)", "pickupNearbyItems(bot)", "avoidEnemies(bot)", "wait(bot, 10)"]
    calls += ["stay(bot, 0.01)", "log(bot, 'fine')"]

    logs = await plot.bot.logs("".join(f"await skills.{call};" for call in calls))

    assert logs[:3] == ["No enemy is near.", "There is nothing to pick up.", "No enemy is near."]
    assert logs[-1] == "fine"


async def test_a_pickaxe_is_crafted_from_mixed_logs_and_the_table_taken_back(plot):
    await plot.carry(oak_log=1, birch_log=2, iron_axe=1)

    await plot.does("craftRecipe(bot, 'Wooden Pickaxe')")

    held = await plot.holds()
    assert (held["wooden_pickaxe"], held["crafting_table"], held["stick"]) == (1, 1, 2)
    assert sum(count for name, count in held.items() if "planks" in name) == 3


async def test_someone_elses_table_is_used_and_left_standing(plot):
    await plot.put("crafting_table", 2, 0, 0)
    await plot.carry(milk_bucket=3, sugar=2, egg=1, wheat=3)

    await plot.does("craftRecipe(bot, 'cake')")

    assert await plot.holds() == {"cake": 1, "bucket": 3}
    assert await plot.block(2, 0, 0) == "crafting_table"


async def test_interrupted_crafting_loses_nothing_and_makes_only_the_rest(plot):
    await plot.carry(oak_log=12)
    code = "await skills.craftRecipe(bot, 'planks', 40);"

    done = await interrupt(plot, code, lambda done: done[0]["count"] >= 8)
    result = await plot.bot.run(code, done=done)

    assert result["ok"], result
    assert await plot.holds() == result["inventory"] == {"oak_planks": 40, "oak_log": 2}


async def test_interrupted_smelting_goes_on_and_the_furnace_is_taken_back(plot):
    await plot.carry(raw_iron=3, oak_planks=1, stick=3, furnace=1, iron_pickaxe=1)
    code = "await skills.smeltItem(bot, 'iron_ore', 2);"

    done = await interrupt(plot, code, lambda done: done[0]["count"] == 1)
    result = await plot.bot.run(code, done=done)

    assert result["ok"], result
    held = await plot.holds()
    assert (held["iron_ingot"], held["raw_iron"], held["furnace"]) == (2, 1, 1)


async def test_a_furnace_is_cleared_of_what_was_left_in_it(plot):
    await plot.put("furnace", 2, 0, 0)
    await plot.carry(beef=5, coal=1)
    await interrupt(plot, "await skills.smeltItem(bot, 'beef', 5);", lambda done: done)

    await plot.does("clearNearestFurnace(bot)")

    held = await plot.holds()
    assert held["beef"] + held["cooked_beef"] == 5


async def test_any_logs_are_collected_but_not_a_post_or_an_excluded_one(plot):
    await plot.put("oak_log", 0, 0, -1)
    await plot.put("oak_log", 1, 0, 0)
    await plot.put("oak_leaves", 1, 1, 0)
    await plot.put("oak_leaves", 5, 3, 4)
    await plot.put("birch_log", 5, 0, 4, to=(5, 1, 4))
    await plot.put("oak_log", 5, 2, 4)
    await plot.carry(diamond_axe=1)

    await plot.does(f"collectBlock(bot, 'logs', 3, [new Vec3(1, {Y}, 0)])")

    assert await plot.holds() == {"diamond_axe": 1, "birch_log": 2, "oak_log": 1}
    assert [await plot.block(1, 0, 0), await plot.block(0, 0, -1)] == ["oak_log"] * 2


async def test_a_buried_deepslate_ore_is_dug_down_to_and_the_bot_climbs_out(plot):
    await plot.put("deepslate_diamond_ore", 2, -4, 1)
    await plot.carry(stone_pickaxe=1, diamond_pickaxe=1)

    await plot.does("collectBlock(bot, 'diamond')")
    assert (await plot.holds())["diamond"] == 1
    assert (await plot.place())[1] < -1

    await plot.does("goToSurface(bot)")
    assert (await plot.place())[1] >= 0


async def test_cobblestone_comes_from_rock_and_not_from_a_wall(plot):
    await plot.put("cobblestone", 1, 0, 0)
    await plot.carry(diamond_pickaxe=1)

    await plot.does("collectBlock(bot, 'cobblestone', 2)")

    assert (await plot.holds())["cobblestone"] >= 2
    assert await plot.block(1, 0, 0) == "cobblestone"


async def test_digging_down_stops_above_lava(plot):
    await plot.put("lava", 0, -4, 0)
    await plot.carry(diamond_pickaxe=1)

    assert "after 2 blocks: there is lava" in await plot.fails("digDown(bot, 5)")
    assert (await plot.place())[1] == -2


async def test_a_block_is_placed_where_the_bot_stood_and_broken_again(plot):
    await plot.put("chest", 0, -1, 0)
    await plot.carry(dirt=2, iron_shovel=1)

    await plot.does(f"placeBlock(bot, 'dirt', 0, {Y}, 0)")
    assert "already" in await plot.does(f"placeBlock(bot, 'dirt', 0, {Y}, 0)")
    assert (await plot.block(0, 0, 0), (await plot.holds())["dirt"]) == ("dirt", 1)

    await plot.does(f"breakBlockAt(bot, 0, {Y}, 0)")
    assert await plot.block(0, 0, 0) == "air"


async def test_soil_is_tilled_and_sown_and_unripe_wheat_is_left(plot):
    await plot.put("grass_block", 2, -1, 0)
    await plot.carry(stone_hoe=1, wheat_seeds=1)

    await plot.does(f"tillAndSow(bot, 2, {Y - 1}, 0, 'wheat_seeds')")

    assert "I see no wheat" in await plot.fails("collectBlock(bot, 'wheat')")
    assert [await plot.block(2, y, 0) for y in (-1, 0)] == ["farmland", "wheat"]


async def test_water_is_carried_in_a_bucket(plot):
    await plot.put("water", 2, -1, 0)
    await plot.put("air", -1, -1, 0)
    await plot.carry(bucket=1)

    await plot.does("useToolOn(bot, 'bucket', 'water')")
    assert await plot.holds() == {"water_bucket": 1}

    await plot.does(f"placeBlock(bot, 'water', -1, {Y - 1}, 0)")
    assert await plot.block(-1, -1, 0) == "water"


async def test_a_tool_on_a_block_is_judged_by_what_changes(plot):
    await plot.put("dirt", 2, -1, 0)
    await plot.fixture("lever", -2, 0, 0, face="floor")
    await plot.carry(stone_hoe=1)

    await plot.does("useToolOnBlock(bot, 'hoe', world.getNearestBlock(bot, 'dirt'))")
    await plot.does("activateNearestBlock(bot, 'lever')")

    assert await plot.block(2, -1, 0) == "farmland"
    lever = "world.getNearestBlock(bot, 'lever').metadata"
    before = await plot.sees(lever)
    await plot.does("activateNearestBlock(bot, 'lever')")
    assert await plot.sees(lever) != before


async def test_a_sheep_is_shorn_once(plot):
    await plot.carry(shears=1)
    await plot.spawn("sheep", 1, 0)
    await plot.settle()

    await plot.does("useToolOn(bot, 'shears', 'sheep')")

    assert (await plot.holds())["white_wool"] >= 1
    assert "no sheep with wool" in await plot.fails("useToolOn(bot, 'shears', 'sheep')")


async def test_a_walk_opens_a_door_and_spares_the_wall(plot):
    await plot.put("oak_planks", 2, 0, -6, to=(2, 2, 6))
    await plot.door(2, 0)
    await plot.carry(diamond_axe=1)

    await plot.does(f"goToPosition(bot, 4, {Y}, 1, 0)")
    assert await plot.gap(4, 1) < 0.8

    await plot.does("useDoor(bot)")
    assert (await plot.place())[0] < 2
    assert await plot.holds() == {"diamond_axe": 1}


async def test_a_walk_that_gets_nowhere_ends(plot):
    await plot.put("glass", -1, -1, -1, to=(1, 2, 1))
    await plot.put("air", 0, 0, 0, to=(0, 1, 0))
    await plot.tell("teleport", x=0.5, y=Y, z=0.5)
    await plot.settle()

    assert f"no way to 5, {Y}, 5" in await plot.fails(f"goToPosition(bot, 5, {Y}, 5)")


async def test_the_bot_walks_to_things_and_away_from_them(plot):
    await plot.put("gold_block", 4, 0, 0)
    await plot.pen("pig", -4, 0)
    await plot.settle()

    await plot.does("goToNearestBlock(bot, 'gold_block', 1)")
    assert await plot.gap(4, 0) < 1.6
    await plot.does("goToNearestEntity(bot, 'pig', 3)")
    assert await plot.gap(-4, 0) < 3.6
    await plot.does("moveAwayFromEntity(bot, world.getNearbyEntities(bot)[0], 5)")
    assert await plot.gap(-4, 0) > 4.3
    await plot.does("goToGoal(bot, new goals.GoalXZ(0, 0))")
    assert await plot.gap(0, 0) < 0.8
    await plot.does("moveAway(bot, 3)")
    assert await plot.gap(0, 0) > 2.3


async def test_things_are_worn_eaten_thrown_away_and_picked_up(plot):
    await plot.carry(iron_helmet=1, stone_sword=1, bread=2, dirt=70)
    await plot.tell("set_food", food=10)
    await plot.world.ask("drop", item="feather", x=-3.5, y=Y, z=0.5)

    await plot.does("equip(bot, 'iron_helmet')")
    await plot.does("consume(bot)")
    await plot.does("equip(bot, 'sword')")
    await plot.does("discard(bot, 'dirt', 66)")
    await plot.does("pickupNearbyItems(bot)")

    state = await plot.tell("state")
    assert (state["food"], state["held"]) == (15, "stone_sword")
    left = {"iron_helmet": 1, "stone_sword": 1, "bread": 1, "dirt": 4, "feather": 1}
    assert await plot.holds() == left
    assert "already" in await plot.does("equip(bot, 'iron_helmet')")


async def test_a_chest_takes_and_gives_exact_counts(plot):
    await plot.put("chest", 2, 0, 0)
    await plot.carry(cobblestone=100, apple=2)

    await plot.does("putInChest(bot, 'cobblestone', 70)")
    await plot.does("putInChest(bot, 'apples')")
    await plot.does("takeFromChest(bot, 'cobblestone', 5)")

    assert await plot.does("viewChest(bot)") == "The chest holds 65 cobblestone, 2 apple."
    assert "only 2 apple" in await plot.fails("takeFromChest(bot, 'apple', 3)")
    assert await plot.holds() == {"cobblestone": 35, "apple": 2}


async def test_an_animal_is_struck_once_or_killed_for_its_meat(plot):
    await plot.carry(diamond_sword=1)
    await plot.wall_in()
    await plot.spawn("cow", 2, 0)
    await plot.settle()

    await plot.does("attackEntity(bot, world.getNearbyEntities(bot)[0], false)")
    (cow,) = await plot.around("cow")
    assert 0 < cow["health"] < 10

    await plot.does("attackNearest(bot, 'cow')")
    assert (await plot.holds())["beef"] >= 1


async def test_animals_do_not_stroll_off_a_cliff(plot):
    for _ in range(40):
        await plot.spawn("pig", 6, 6)

    await asyncio.sleep(3)

    on_top = [pig for pig in await plot.around("pig") if pig["position"]["y"] == Y]
    assert len(on_top) == 40


async def test_a_zombie_is_fled_from_or_fought(plot):
    await plot.carry(diamond_sword=1)
    await plot.cage(-2, 0)
    await plot.settle()

    await plot.does("avoidEnemies(bot, 4)")
    assert await plot.gap(-2, 0) > 3.5

    await plot.wall_in()
    await plot.put("air", -3, 0, -1, to=(-1, 2, 1))
    await plot.settle()
    assert await plot.does("defendSelf(bot)") == "Fought off the zombie."
    assert not [zombie for zombie in await plot.around("zombie") if zombie["health"] > 0]


async def test_the_bot_sleeps_only_at_night(plot):
    await plot.fixture("red_bed", 2, 0, 0, part="foot", facing="east")
    await plot.fixture("red_bed", 3, 0, 0, part="head", facing="east")
    await plot.world.ask("set_time", time=1000)
    await plot.settle()
    assert "not night" in await plot.fails("goToBed(bot)")

    await plot.world.ask("set_time", time=14000)
    await plot.settle()
    sleeping = asyncio.create_task(plot.does("goToBed(bot)"))

    async def lying():
        return sleeping.done() or (await plot.place())[1] > 0.6

    await eventually(lying)
    await plot.world.ask("set_time", time=0)
    assert await sleeping == "Slept, and woke up."


async def test_an_interrupted_gift_is_not_given_twice(plot, alex):
    await plot.carry(oak_log=64, birch_log=64)
    code = "await skills.giveToPlayer(bot, 'log', 'alex', 70);"

    done = await interrupt(plot, code, lambda done: done[0]["count"] > 0)
    result = await plot.bot.run(code, done=done)

    async def received():
        return sum((await plot.world.inventory("Alex")).values()) >= 70

    assert result["ok"], result
    await eventually(received)
    assert sum((await plot.holds()).values()) == 58


async def test_a_gift_that_is_not_picked_up_is_taken_back(plot, alex):
    await plot.world.ask("set_inventory", player="Alex", items={"dirt": 36 * 64})
    await plot.carry(diamond=2)

    assert "picked up 0 of 2" in await plot.fails("giveToPlayer(bot, 'diamond', 'Alex', 2)")
    assert await plot.holds() == {"diamond": 2}


async def test_a_player_is_walked_to_and_followed(plot, alex):
    await plot.does("goToPlayer(bot, 'Alex', 2)")
    assert await plot.gap(5, 0) < 2.6
    assert await plot.sees("world.getNearbyPlayerNames(bot)") == ["Alex"]
    assert await plot.sees("world.getNearbyPlayers(bot, 4)[0].username") == "Alex"

    following = asyncio.create_task(plot.bot.run("await skills.followPlayer(bot, 'Alex', 2);"))
    await plot.world.ask("teleport", player="Alex", x=-2.5, y=Y, z=3.5)

    async def caught_up():
        return await plot.gap(-3, 3) < 3

    await eventually(caught_up)
    assert not following.done()
    following.cancel()


async def test_the_world_tells_of_blocks(plot):
    await plot.put("gold_block", 2, 0, 0)
    await plot.put("gold_block", 5, 0, 0)
    await plot.put("glass", 0, 4, 0)
    await plot.carry(torch=1)
    answers = {
        "getPosition(bot).y": Y,
        "getBiomeName(bot)": "plains",
        "getNearestBlock(bot, 'gold_block').position.x": 2,
        "getNearestBlock(bot, 'gold_block', 1)": None,
        "getNearestBlocks(bot, ['gold_block', 'glass']).map(b => b.position.x)": [2, 0, 5],
        "getNearestBlocks(bot, null, 8, 3).length": 3,
        "getNearestBlocksWhere(bot, b => b.position.x > 4 && b.name == 'gold_block').length": 1,
        "getNearbyBlockTypes(bot)": ["stone", "gold_block", "glass"],
        "getBlockAtPosition(bot, 2, 0, 0).name": "gold_block",
        "getSurroundingBlocks(bot)": ["Below: stone", "Legs: air", "Head: air"],
        "getFirstBlockAboveHead(bot)": "glass (3 up)",
        "getFirstBlockAboveHead(bot, ['glass'])": "none",
        "getNearestFreeSpace(bot, 3).y": Y,
        "shouldPlaceTorch(bot)": True,
    }

    assert {call: await plot.sees(f"world.{call}") for call in answers} == answers
    assert "nearest name is gold_block" in await plot.bot.error(
        "world.getNearestBlock(bot, 'gold_blok');"
    )


async def test_the_world_tells_of_creatures_and_the_inventory(plot):
    await plot.pen("pig", 4, 0)
    await plot.carry(oak_planks=2, wheat=3)
    pig = "world.getNearestEntityWhere(bot, e => e.name == 'pig')"
    answers = {
        "world.getInventoryCounts(bot)": {"oak_planks": 2, "wheat": 3},
        "world.getInventoryStacks(bot).map(stack => stack.count).sort()": [2, 3],
        "world.getCraftableItems(bot).sort()": ["oak_button", "oak_pressure_plate", "stick"],
        "world.getNearbyEntities(bot).length": 1,
        "world.getNearbyEntities(bot, 2).length": 0,
        "world.getNearbyEntityTypes(bot)": ["pig"],
        f"await world.isClearPath(bot, {pig})": False,
        f"await world.isClearPath(bot, new Vec3(-4, {Y}, 4))": True,
        f"world.getVillagerProfession({pig})": "unknown",
        "[world.isEntityType('Zombie'), world.isEntityType('stone')]": [True, False],
    }

    assert {call: await plot.sees(call) for call in answers} == answers
