"""The practice world's rules, as a plain mineflayer client meets them."""

import asyncio
import itertools

import pytest
import pytest_asyncio

from tests.harness.practice_world import Line, Player, PracticeWorld
from vagus.errors import VagusError

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

# `at` counts from the block in which the player stands when a test begins.
PRELUDE = """
const at = (x, y, z) => bot.blockAt(new Vec3(%d + x, %d + y, z));
const id = (name) => bot.registry.itemsByName[name].id;
const count = (name) => bot.inventory.count(id(name));
const hold = (name) => bot.equip(id(name), "hand");
const up = new Vec3(0, 1, 0);
const mob = (name) => until(() => bot.nearestEntity((entity) => entity.name === name));
// Giving up a dig is always acknowledged, after the answers to all that was sent before.
const caughtUp = async () => {
  let answered = false;
  // One listener throughout: two answers can come in the same turn of the event loop.
  const hear = ({ status }) => (answered ||= status === 1);
  bot._client.on("acknowledge_player_digging", hear);
  bot._client.write("block_dig", { status: 1, location: up, face: 1 });
  await until(() => answered);
  bot._client.off("acknowledge_player_digging", hear);
};
"""
HEIGHT = 100
_spots = itertools.count(0, 8)


class Yard:
    """A player on a platform of their own in the sky."""

    def __init__(self, world, player):
        self.world, self.player, self.x = world, player, next(_spots)

    def at(self, x, y, z):
        return {"x": self.x + x, "y": HEIGHT + y, "z": z}

    async def enter(self):
        await self.world.ask("clear_mobs")
        await self.world.ask("set_block", name="dirt", **self.at(-3, -1, -3), to=self.at(4, -1, 3))
        await self.ask("teleport", **self.at(0.5, 0, 0.5))
        await self.ask("set_health", health=20)
        await self.ask("set_food", food=17)  # Too hungry to heal.
        await self.carry()
        await self.run(f"await until(() => bot.entity.position.x === {self.x + 0.5})")
        await self.run("await until(() => bot.entity.onGround && at(0, -1, 0))")

    async def ask(self, op, **args):
        return await self.world.ask(op, player=self.player.name, **args)

    async def run(self, code):
        return await self.player.script(PRELUDE % (self.x, HEIGHT) + code)

    async def put(self, name, x, y, z):
        await self.world.ask("set_block", name=name, **self.at(x, y, z))
        await self.run(f"await until(() => at({x}, {y}, {z}).name === '{name}')")

    async def carry(self, **items):
        await self.ask("set_inventory", items=items)
        await self.inventory()

    async def inventory(self):
        """The server's count, once it has dealt with all that the client sent."""
        await self.run("await caughtUp()")
        return await self.ask("inventory")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def game():
    async with await PracticeWorld.start() as world, await Player.join(world.port, "Sam") as sam:
        yield world, sam


@pytest_asyncio.fixture(loop_scope="module")
async def yard(game):
    yard = Yard(*game)
    await yard.enter()
    return yard


async def test_raw_materials_occur_near_the_spawn(game):
    natural = (
        "oak_log birch_log stone sand gravel clay water grass sugar_cane poppy dandelion cornflower"
        " azure_bluet coal_ore copper_ore iron_ore gold_ore redstone_ore lapis_ore diamond_ore"
    )
    seen = await game[1].script("""
        await until(() => bot.world.getColumns().length >= 81);
        const states = bot.world.getColumns().flatMap(({ column }) =>
          column.sections.flatMap((section) => section.data.palette ?? []));
        const blocks = [...new Set(states)].map((state) => bot.registry.blocksByStateId[state]);
        return blocks.map(({ name }) => name);
    """)
    assert set(seen) >= set(natural.split())


async def test_a_log_becomes_a_pickaxe_by_hand_and_at_a_table(yard):
    await yard.carry(oak_log=3)
    await yard.run("""
        const craft = async (name, times, table) => {
          await bot.craft(bot.recipesFor(id(name), null, 1, table)[0], times, table);
          await caughtUp();
        };
        for (const name of ["oak_planks", "oak_planks", "oak_planks", "stick", "crafting_table"]) {
          await craft(name, 1);
        }
        await hold("crafting_table");
        await bot.placeBlock(at(2, -1, 0), up);
        await craft("wooden_pickaxe", 1, at(2, 0, 0));
    """)
    assert await yard.inventory() == {"oak_planks": 3, "stick": 2, "wooden_pickaxe": 1}


async def test_a_client_that_claims_an_item_does_not_get_it(yard):
    await yard.carry(dirt=1)
    await yard.run("""
        const diamond = { present: true, itemId: id("diamond"), itemCount: 1 };
        bot._client.write("window_click", { windowId: 0, stateId: 0, slot: 9, mouseButton: 0,
          mode: 0, changedSlots: [{ location: 9, item: diamond }], cursorItem: diamond });
    """)
    assert await yard.inventory() == {"dirt": 1}


async def test_shift_click_crafts_all_and_closing_returns_the_grid(yard):
    await yard.carry(oak_log=2, dirt=3)
    await yard.run("""
        const click = (slot, mode) => bot._client.write("window_click", { windowId: 0, stateId: -1,
          slot, mouseButton: 0, mode, changedSlots: [], cursorItem: { present: false } });
        click(36, 0); click(1, 0); click(0, 1); click(37, 0); click(2, 0);
        bot._client.write("close_window", { windowId: 0 });
        await until(() => count("oak_planks") === 8 && count("dirt") === 3);
    """)
    assert await yard.inventory() == {"oak_planks": 8, "dirt": 3}


async def test_a_furnace_smelts_for_its_fuel(yard):
    await yard.put("furnace", 2, 0, 0)
    await yard.carry(raw_iron=2, coal=2)
    await yard.run("""
        const furnace = await bot.openFurnace(at(2, 0, 0));
        await furnace.putInput(id("raw_iron"), null, 1);
        await caughtUp();
        await furnace.putFuel(id("coal"), null, 1);
        await until(() => furnace.outputItem());
        await furnace.takeOutput();
        furnace.close();
    """)
    assert await yard.inventory() == {"raw_iron": 1, "coal": 1, "iron_ingot": 1}


async def test_a_chest_keeps_items_and_spills_them_when_broken(yard):
    await yard.put("chest", 1, 0, 0)
    await yard.carry(coal=10)
    await yard.run("""
        let chest = await bot.openContainer(at(1, 0, 0));
        await chest.deposit(id("coal"), null, 10);
        chest.close();
        await caughtUp();
        chest = await bot.openContainer(at(1, 0, 0));
        await chest.withdraw(id("coal"), null, 3);
        chest.close();
    """)
    assert await yard.inventory() == {"coal": 3}
    await yard.put("air", 1, 0, 0)
    assert [drop["count"] for drop in await yard.ask("entities") if "item" in drop] == [7]


@pytest.mark.parametrize(("tool", "loot"), [("golden_pickaxe", []), ("iron_pickaxe", ["raw_iron"])])
async def test_ore_drops_only_for_a_good_enough_pickaxe(yard, tool, loot):
    await yard.put("iron_ore", 3, 0, 0)
    await yard.carry(**{tool: 1})
    await yard.run(f"""
        await hold("{tool}");
        await bot.dig(at(3, 0, 0), true);
        await until(() => bot.heldItem.durabilityUsed === 1);
    """)
    assert await yard.ask("block", **yard.at(3, 0, 0)) == "air"
    assert [drop["item"] for drop in await yard.ask("entities") if "item" in drop] == loot


async def test_a_dig_claimed_at_once_breaks_nothing(yard):
    await yard.put("obsidian", 1, 0, 0)
    await yard.run("""
        for (const status of [0, 2]) {
          bot._client.write("block_dig", { status, location: at(1, 0, 0).position, face: 1 });
        }
    """)
    await yard.inventory()
    assert await yard.ask("block", **yard.at(1, 0, 0)) == "obsidian"


async def test_doors_torches_seeds_and_buckets_work(yard):
    await yard.carry(oak_door=1, torch=1, wooden_hoe=1, wheat_seeds=1, water_bucket=1)
    await yard.run("""
        bot.physics.yawSpeed = bot.physics.pitchSpeed = 100;
        await hold("oak_door");
        await bot.placeBlock(at(2, -1, 0), up);
        await bot.activateBlock(at(2, 0, 0));
        await until(() => at(2, 1, 0).getProperties().open === true);
        await hold("torch");
        await bot.placeBlock(at(2, -1, 1), up);
        await hold("wooden_hoe");
        await bot.activateBlock(at(0, -1, 2));
        await hold("wheat_seeds");
        await bot.activateBlock(at(0, -1, 2));
        await until(() => at(0, 0, 2).name === "wheat");
        await hold("water_bucket");
        await bot.lookAt(at(-2, 0, 0).position.offset(0.5, 0, 0.5));
        for (const name of ["water", "air"]) {
          bot.activateItem();
          await until(() => at(-2, 0, 0).name === name);
        }
    """)
    assert await yard.inventory() == {"wooden_hoe": 1, "water_bucket": 1}
    await yard.put("air", 2, -1, 1)
    assert await yard.ask("block", **yard.at(2, 0, 1)) == "air"


async def test_sand_falls_and_so_does_a_player_who_is_hurt_by_it(yard):
    await yard.ask("set_block", name="sand", **yard.at(2, 3, 0))
    await yard.ask("teleport", **yard.at(0.5, 6, 0.5))
    await yard.run("await until(() => at(2, 0, 0).name === 'sand' && bot.health < 20)")
    assert (await yard.ask("state"))["health"] == 17


async def test_eating_fills_a_player(yard):
    await yard.carry(bread=2)
    await yard.ask("set_food", food=6)
    await yard.run("await hold('bread'); await bot.consume(); await until(() => bot.food === 11)")
    assert await yard.inventory() == {"bread": 1}


async def test_lava_sets_alight_and_water_puts_out_but_takes_the_breath(yard):
    await yard.put("lava", 0, 0, 0)
    await yard.run("await until(() => bot.entity.metadata[0] & 1 && bot.health <= 16)")
    await yard.ask("set_block", name="water", **yard.at(0, 0, 0), to=yard.at(0, 1, 0))
    await yard.run("await until(() => !(bot.entity.metadata[0] & 1) && bot.oxygenLevel < 20)")
    state = await yard.ask("state")
    assert not state["burning"] and state["air"] < 300


async def test_a_dyed_sheep_is_shorn_of_that_colour_once(yard):
    await yard.carry(shears=1, pink_dye=1)
    await yard.ask("spawn", kind="sheep", **yard.at(3.5, 0, 0.5))
    await yard.run("""
        const sheep = await mob("sheep");
        for (const name of ["pink_dye", "shears", "shears"]) {
          await hold(name);
          bot.useOn(sheep);
        }
        await until(() => sheep.metadata[17] === 0x16);
    """)
    assert await yard.inventory() == {"shears": 1}
    assert [drop["item"] for drop in await yard.ask("entities") if "item" in drop] == ["pink_wool"]


async def test_a_killed_animal_leaves_meat(yard):
    await yard.carry(iron_sword=1)
    await yard.ask("spawn", kind="chicken", **yard.at(3.5, 0, 0.5))
    await yard.run("await hold('iron_sword'); bot.attack(await mob('chicken')); await mob('item')")
    assert "chicken" in [drop.get("item") for drop in await yard.ask("entities")]


async def test_a_zombie_comes_and_kills_and_the_player_respawns_with_nothing(yard):
    await yard.carry(diamond=1)
    await yard.ask("set_health", health=3)
    await yard.run("bot.lines = []; bot.on('messagestr', (line) => bot.lines.push(line))")
    await yard.ask("spawn", kind="zombie", **yard.at(3.5, 0, 0.5))
    lines = await yard.run("""
        await once(bot, "spawn");
        await until(() => bot.entity.onGround && bot.blockAt(bot.entity.position));
        await until(() => !bot.nearestEntity((entity) => entity.name === "zombie"));
        return bot.lines;
    """)
    assert lines == ["Sam was slain by Zombie"]
    assert await yard.inventory() == {}
    state = await yard.ask("state")
    assert (state["health"], state["position"]) == (20, await yard.ask("surface", x=0, z=0))
    assert "diamond" in [drop.get("item") for drop in await yard.ask("entities")]


async def test_a_walled_in_zombie_is_harmless_and_can_be_killed(yard):
    await yard.ask("set_block", name="glass", **yard.at(2, 0, -1), to=yard.at(4, 2, 1))
    await yard.ask("set_block", name="air", **yard.at(3, 0, 0), to=yard.at(3, 1, 0))
    await yard.carry(netherite_axe=1)
    await yard.ask("spawn", kind="zombie", **yard.at(3.5, 0, 0.5))
    await yard.run("""
        const zombie = await mob("zombie");
        await hold("netherite_axe");
        bot.attack(zombie);
        const blows = setInterval(() => bot.attack(zombie), 1300);
        await once(bot, "entityDead");
        clearInterval(blows);
    """)
    assert (await yard.ask("state"))["health"] == 20
    assert not any(mob["health"] for mob in await yard.ask("entities") if mob["kind"] == "zombie")


async def test_a_bed_is_slept_in_at_night(yard):
    await yard.carry(red_bed=1)
    await yard.ask("set_time", time=14_000)
    sleeping = await yard.run("""
        await hold("red_bed");
        await bot.placeBlock(at(1, -1, 0), up);
        await caughtUp();
        await bot.sleep(at(1, 0, 0));
        return bot.isSleeping;
    """)
    await yard.ask("set_time", time=0)
    assert sleeping
    await yard.run("await until(() => !bot.isSleeping)")


async def test_players_talk_and_hand_things_over_but_command_nothing(yard):
    async with await Player.join(yard.world.port, "Alex") as alex:
        await yard.world.ask("teleport", player="Alex", **yard.at(3.5, 0, 0.5))
        await yard.carry(oak_log=5)
        await yard.run("""
            const alex = await until(() => bot.players.Alex?.entity);
            await until(() => alex.position.equals(at(3, 0, 0).position.offset(0.5, 0, 0.5)));
            await bot.lookAt(alex.position.offset(0, 1.6, 0));
            await bot.toss(id("oak_log"), null, 2);
            bot.chat("/give Sam diamond");
            bot.chat("木头 & <you>");
            bot.whisper("Alex", "psst");
        """)
        # The logs are tossed, and picked up, one at a time.
        await alex.script(
            "await until(() => bot.inventory.items()[0]?.count === 2 && bot.players.Sam.entity)"
        )
        assert alex.heard == [Line("Sam", "木头 & <you>", False), Line("Sam", "psst", True)]
        assert await yard.world.inventory("Alex") == {"oak_log": 2}
        assert await yard.inventory() == {"oak_log": 3}


async def test_each_hazard_is_seen_answered_and_taken_away(yard):
    signs = {
        "zombie": "bot.nearestEntity((entity) => entity.name === 'zombie')",
        "fire": "at(0, 0, 0).name === 'fire' && bot.entity.metadata[0] & 1",
        "lava": "at(0, 0, 0).name === 'lava'",
        "water": "at(0, 1, 0).name === 'water' && bot.oxygenLevel <= 5",
        "sand": "at(0, 1, 0).name === 'sand'",
        "low_health": "bot.health === 4",
        "hunger": "bot.food === 6",
    }
    await yard.ask("set_food", food=20)
    for kind, sign in signs.items():
        reaction, _ = await asyncio.gather(
            yard.world.hazard("Sam", kind), yard.run(f"await until(() => {sign}); bot.swingArm()")
        )
        assert (reaction.packet, reaction.ignored) == ("arm_animation", []), kind
        await yard.run(f"await until(() => !({sign}) && bot.health === 20 && bot.food === 20)")


async def test_what_a_player_was_doing_anyway_is_no_answer_to_a_hazard(yard):
    await yard.run("bot.fidget = setInterval(() => bot.swingArm(), 20)")
    reaction = await yard.world.hazard("Sam", "lava", settle_seconds=0)
    await yard.run("clearInterval(bot.fidget)")
    assert (reaction.ms, reaction.ignored) == (None, ["arm_animation"])


async def test_a_step_is_an_answer_and_is_taken_back(yard):
    reaction, _ = await asyncio.gather(
        yard.world.hazard("Sam", "fire"),
        yard.run("""
            await until(() => at(0, 0, 0).name === "fire");
            bot.setControlState("forward", true);
            await once(bot, "forcedMove");
            bot.clearControlStates();
        """),
    )
    assert reaction.packet in ("position", "position_look")
    assert (await yard.ask("state"))["position"] == yard.at(0.5, 0, 0.5)


async def test_a_bad_request_is_named_and_the_world_goes_on(yard):
    with pytest.raises(VagusError, match="no item named brush"):
        await yard.ask("give", item="brush")
    with pytest.raises(VagusError, match="Nobody is not in the game"):
        await yard.world.inventory("Nobody")
    with pytest.raises(VagusError, match=f"Port {yard.world.port} is in use"):
        await PracticeWorld.start(port=yard.world.port)
    assert await yard.ask("players") == ["Sam"]


async def test_changes_and_inventories_outlast_a_restart_and_the_herds_return(tmp_path):
    place = {"x": 3, "y": 90, "z": 3}
    world = await PracticeWorld.start(folder=tmp_path)
    async with world, await Player.join(world.port):
        await world.ask("set_block", name="gold_block", **place)
        await world.ask("give", player="Alex", item="coal", count=70)
        await world.stop()
    async with await PracticeWorld.start(folder=tmp_path) as world, await Player.join(world.port):
        assert await world.ask("block", **place) == "gold_block"
        assert await world.inventory("Alex") == {"coal": 70}
        kinds = {entity["kind"] for entity in await world.ask("entities")}
        assert kinds == {"player", "sheep", "cow", "pig", "chicken"}

    (tmp_path / "world.json").write_text('{"seed": 1, "blo')
    with pytest.raises(VagusError, match=r"world\.json is damaged"):
        await PracticeWorld.start(folder=tmp_path)
    assert (tmp_path / "world.json").read_text() == '{"seed": 1, "blo'
