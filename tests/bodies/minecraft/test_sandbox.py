"""Generated code, good and bad, run by the real driver in the practice world."""

# ruff: noqa: F811

import asyncio
import re

import pytest

from tests.bodies.minecraft.driven import BOT, eventually, shared_yard, yard  # noqa: F401
from tests.harness.practice_world import Player

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]


@pytest.fixture
def bot(shared_yard):
    return shared_yard.bot


async def test_docs_give_every_function_with_its_real_arguments(bot):
    lines = (await bot.ask("docs")).splitlines()
    usages = [line.split(" // ")[0] for line in lines]

    assert all(re.fullmatch(r"(await )?(skills|world)\.\w+\(.*\) // .+", line) for line in lines)
    assert (sum("skills." in usage for usage in usages), len(set(usages))) == (39, 61)
    assert {
        "await skills.collectBlock(bot, blockType, num=1, exclude=null)",
        "skills.log(bot, message)",
        "world.getNearestBlock(bot, block_type, distance=16)",
        "await world.isClearPath(bot, target)",
        "world.isEntityType(name)",
    } <= set(usages)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("log(1);\nconst = 2;", "Line 2 (const = 2;): Syntax error"),
        ("log(1);\nawait skills.colectBlock(bot, 'x');", "mean await skills.collectBlock(bot, "),
        ("log(1); await skills.mineBlock(bot, 'x');", "mean await skills.collectBlock(bot, "),
        ("log(1); world.goToPlayer(bot, 'Alex');", "mean await skills.goToPlayer(bot, "),
        ("log(1); await craftItem(bot, 'stick');", "mean await skills.craftRecipe(bot, "),
        ("log(1); await bot.placeBlock(1);", "mean await skills.placeBlock(bot, "),
        ("log(1); bot.inventory.has('x');", "bot.inventory has items, count"),
        ("log(1); await skills.equip(bot, stick);", "stick is not defined"),
        ("log(1); require('fs');", "no modules, files or network"),
        ("log(1); await import('fs');", "no modules, files or network"),
        ("import fs from 'fs';", "no modules, files or network"),
        ("log(1); }); (function () {", "Syntax error"),
        ("// to do", "There is no code"),
        pytest.param("log(1);" * 3000, "longer than 20000 characters", id="long"),
        pytest.param("[" * 19_000, "Nothing was run", id="deep"),
    ],
)
async def test_faulty_code_is_refused_before_any_of_it_runs(bot, code, said):
    result = await bot.run(code)

    assert said in result["error"]
    assert (result["ok"], result["logs"]) == (False, [])


@pytest.mark.parametrize(
    "code",
    [
        "Here it is:\r\n```javascript\r\nlog('ran');\r\n```\r\nThat will do it.",
        "```js\nlog('ran');",
        "\ufefflog(bot, 'ran') // with no end of line",
        "async function main(bot) { await skills.wait(bot, 1); console.log('ran'); }",
        "const main = async () => { await skills.wait(1); log('ran') }\nmain()",
        "(async () => { await new Promise((r) => setTimeout(r, 20)); log('ran'); })();",
        "(async function () { log('ran'); }());",
        "const n = 1; function main(skills, bot, word = 'ran') { skills.log(bot, word); }",
        "const said = log('ran'); function unused() { log('not meant'); }",
        "const goals = ['ran']; goals.forEach((goal) => log(goal));",
        "skills.wait(bot, 1).then(() => log('ran')).catch(log)",
        "if (skills.wait(bot, 1) === true) skills.log(bot, 'ran')",
        "const { wait } = skills; const log = 'ran'; await wait(bot, 1); return log;",
        "function twice(n) { return 2 * n; } class A {} try { twice(new A()); log('ran') } "
        "catch ({ message }) { log(message) }",
    ],
)
async def test_code_runs_however_a_model_has_dressed_it(bot, code):
    assert (await bot.logs(code))[-1] == "ran"


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("const block = null;\nlog(block.position);", "Line 2 (log(block.position);): TypeError"),
        ("async function f() { null.x }\nf();\nlog(1)", "Line 1 (async function f"),
        ("[1].forEach(async () => { throw new Error('lost'); })", "lost"),
        ("setTimeout(() => { throw 'late'; }, 1)", "late"),
        ("throw null", "null"),
        ("return false", "returned false"),
        ("async function main() { return false; }\nawait main();", "returned false"),
        ("await new Promise(() => {})", "can never happen"),
        ("function f() { return f() + 1; }\nf();", "calls itself without end"),
        ("const a = []; for (;;) a.push(new Array(1e6).fill(1));", "more than 64 MB"),
        ("globalThis.a = []; for (;;) globalThis.a.push({ n: [1] });", "more than 64 MB"),
        ("let s = 'x'; for (;;) s += s;", "more than 64 MB"),
        ("new Uint8Array(1e9)", "more than 64 MB"),
        ("await skills.equip(bot, 'x'.repeat(1e6))", "too large"),
        ("await skills.goToPosition(bot, 1 * 'a', 2, 3)", "NaN"),
        ("await skills.goToGoal(bot, new goals.GoalNear(1, 2, 3))", "lacks a number"),
        ("world.getNearestBlocksWhere(bot, 'stone')", "must be a function"),
        ("world.getVillagerProfession(null)", "written world.getVillagerProfession(entity)"),
        ("while (true) await skills.equip(bot, 'stick');", "10 calls in a row failed"),
        ("bot.chat(' /time set day')", "commands cannot be sent"),
    ],
)
async def test_code_that_goes_wrong_says_how_and_the_next_code_runs(bot, code, said):
    assert said in await bot.error(code)
    assert await bot.logs("log(bot.username)") == [BOT]


async def test_code_finds_no_way_out_and_nothing_of_an_earlier_run(bot):
    await bot.logs("globalThis.left = 1; Array.prototype.map = null; skills.wait = null;")
    code = """
        const outer = skills.wait.constructor("return globalThis")();
        const names = ["process", "require", "fetch", "std", "os", "WebAssembly", "left"];
        log(names.map((name) => name in outer).includes(true));
        await eval("import('node:fs')").then(() => log("imported"), () => log("refused"));
    """
    assert await bot.logs(code) == ["false", "refused"]


async def test_an_endless_loop_is_stopped_while_senses_go_on(bot):
    run = asyncio.create_task(bot.error("while (true) { try { for (;;); } catch {} }"))
    for _ in range(20):
        assert (await bot.ask("senses"))["health"] > 0
    assert not run.done()

    assert "without the bot doing anything" in await run
    assert not bot.all("left")


@pytest.mark.parametrize(
    "code",
    [
        "for (;;) try { world.getPosition(bot); } catch {}",
        "const again = () => Promise.resolve().then(again, again); await again();",
        "/(a+)+$/.test('a'.repeat(60) + 'b')",
        "new Array(2 ** 32 - 1).lastIndexOf(1)",
    ],
)
async def test_the_deadline_ends_code_that_will_not_stop(bot, code):
    assert (await bot.run(code, seconds=0.3))["stopped"] == "deadline"
    assert await bot.logs("log('next')") == ["next"]


async def test_a_flood_of_logs_keeps_its_start_and_its_end(bot):
    logs = await bot.logs(
        "for (let i = 0; i < 300; i++) log(i, '\\u001b\\ud83d', 'x'.repeat(i * 50));"
        "for (let i = 0; i < 30; i++) log('same');"
    )

    assert logs[0] == "0 \ufffd"
    assert logs[-1] == "same (30 times)"
    assert any("lines left out" in line for line in logs)
    assert len("".join(logs)) < 3_100


async def test_a_skill_that_returns_false_fails_the_run_until_it_is_mended(yard):
    await yard.carry(stick=1)
    error = await yard.bot.error("await skills.equip(bot, 'shears'); skills.equip(bot, 'stick');")
    assert error.startswith('skills.equip("shears") failed: ')

    await yard.carry(oak_planks=2)
    await yard.bot.logs(
        "if (!(await skills.equip(bot, 'stick'))) await skills.craftRecipe(bot, 'stick');"
        "await skills.equip(bot, 'stick');"
    )


async def test_a_hole_in_a_wall_is_not_mended_by_the_next_block(yard):
    await yard.carry(dirt=2)
    error = await yard.bot.error(
        f"for (const y of [9999, {yard.Y}]) await skills.placeBlock(bot, 'dirt', 2, y, 0);"
    )
    assert await yard.world.ask("block", x=2, y=yard.Y, z=0) == "dirt"
    assert error.startswith('skills.placeBlock("dirt", 2, 9999, 0) failed: ')


async def test_a_run_is_judged_by_the_inventory(yard):
    await yard.carry(oak_planks=2)
    refused = await yard.bot.error("skills.craftRecipe('stick')", holds={"stik": 1})
    result = await yard.bot.run("skills.craftRecipe('stick')", holds={"Stick": 5})

    assert "Did you mean stick" in refused
    assert not result["ok"]
    assert "holds 4 stick, not 5" in result["error"]
    assert result["gained"] == {"oak_planks": -2, "stick": 4}
    assert result["inventory"] == await yard.world.inventory(BOT) == {"stick": 4}


async def test_code_for_mindcraft_sees_the_bot_that_it_expects(yard):
    await yard.put("gold_block", 2, 0, 0)
    await yard.put("gold_block", 4, 1, 0)
    await yard.spawn("cow", -3, 0)
    await yard.carry(bread=3)
    code = """
        const here = bot.entity.position.floored();
        log(here.offset(1, 0, 0), here instanceof Vec3, here.distanceTo(new Vec3(3, 114, 0)));
        log(bot.health, bot.heldItem.name, bot.inventory.items(), Object.keys(bot.players));
        log(bot.blockAt(here.offset(2, 0, 0)), bot.blockAt(here).boundingBox);
        log(world.getNearestBlocksWhere(bot, (it) => it.name.startsWith("gold"), 8, 1));
        log(world.getNearestBlocksWhere(bot, (it) => it.position.y === 111 && it.name !== "air"));
        log(bot.findBlocks({ matching: (it) => it.name === "gold_block", count: 5 }));
        const cow = world.getNearestEntityWhere(bot, (it) => it.name === "cow");
        log(cow.type, cow.isValid, await world.isClearPath(bot, cow));
        await bot.pathfinder.goto(new goals.GoalNear(0, 110, 3, 0));
        log(bot.entity.position.floored());
    """
    logs = await yard.bot.logs(code)

    assert logs[:7] == [
        "(1, 110, 0) true 5",
        f"20 bread [3 bread] [{BOT}]",
        "gold_block at (2, 110, 0) empty",
        "[gold_block at (2, 110, 0)]",
        "[gold_block at (4, 111, 0)]",
        "[(2, 110, 0), (4, 111, 0)]",
        "animal true true",
    ]
    assert logs[-1] == "(0, 110, 3)"


async def test_blocks_and_entities_that_code_found_can_be_given_to_skills(yard):
    await yard.put("dirt", 2, 0, 0)
    await yard.carry(diamond_sword=1)
    await yard.spawn("chicken", 0, 1)
    code = """
        const hen = world.getNearestEntityWhere(bot, (it) => it.name === "chicken");
        while (hen.isValid) await skills.attackEntity(bot, hen);
        await skills.breakBlockAt(bot, world.getNearestBlock(bot, "dirt"));
    """
    await yard.bot.logs(code)

    assert await yard.world.ask("block", x=2, y=yard.Y, z=0) == "air"
    assert "chicken" not in [entity["kind"] for entity in await yard.world.ask("entities")]


PACING = "for (;;) for (const x of [5, -5]) await skills.goToPosition(bot, x, 110, 0, 0);"


async def stands_still(yard):
    async def place():
        await asyncio.sleep(0.3)
        return (await yard.tell("state"))["position"]

    await place()
    before, after = await place(), await place()
    return abs(before["x"] - after["x"]) < 0.1 and not (await yard.bot.ask("senses"))["at_work"]


async def test_the_deadline_stops_a_walk_that_never_ends_and_says_why(yard):
    result = await yard.bot.run(PACING, seconds=0.7)

    assert (result["ok"], result["stopped"]) == (False, "deadline")
    assert "time ran out during skills.goToPosition(" in result["error"]
    assert await stands_still(yard)


async def test_giving_up_the_wait_for_a_run_stops_the_walking(yard):
    run = asyncio.create_task(yard.bot.run(PACING))
    await yard.sense(lambda senses: senses["at_work"])
    run.cancel()

    assert await stands_still(yard)


async def test_a_reflex_interrupts_the_digging(yard):
    await yard.put("oak_log", 1, 0, 0)
    run = asyncio.create_task(yard.bot.run("await skills.breakBlockAt(bot, 1, 110, 0); log('on')"))
    await yard.sense(lambda senses: senses["at_work"])

    assert await yard.bot.ask("respond", name="eating") == "I am hungry and have no food."
    assert ((await run)["stopped"], (await run)["logs"]) == ("aborted", [])
    assert not (await yard.bot.ask("senses"))["at_work"]
    assert await yard.world.ask("block", x=1, y=yard.Y, z=0) == "oak_log"


async def test_a_run_that_is_taken_up_again_gives_nothing_twice(yard):
    code = """
        await skills.craftRecipe(bot, "stick", world.getInventoryCounts(bot).oak_planks / 2);
        await skills.giveToPlayer(bot, "cobblestone", "Alex", 70);
    """
    async with await Player.join(yard.world.port):
        await yard.world.ask("teleport", player="Alex", x=3.5, y=yard.Y, z=0.5)
        await yard.carry(oak_planks=8, cobblestone=192)
        reports = []

        def stop_halfway(event):
            reports.append(event["done"])
            if len(event["done"]) == 2:
                yard.bot.peer.abort(request)

        request = yard.bot.peer.begin("run", {"code": code}, stop_halfway)
        assert (await request.answer)["stopped"] == "aborted"
        assert (await yard.bot.run(code, done=reports[-1]))["ok"]

        async def all_given():
            return await yard.world.inventory("Alex") == {"cobblestone": 70}

        await eventually(all_given)
    assert await yard.world.inventory(BOT) == {"oak_planks": 6, "stick": 4, "cobblestone": 122}


async def test_a_building_that_is_taken_up_again_elsewhere_is_finished_where_it_began(yard):
    code = """
        const { x, y, z } = bot.entity.position.floored();
        for (const step of [0, 1]) await skills.placeBlock(bot, "dirt", x + 2, y, z + step);
    """
    await yard.carry(dirt=4)
    reports = []

    def stop(event):
        reports.append(event["done"])
        yard.bot.peer.abort(request)

    request = yard.bot.peer.begin("run", {"code": code + "await skills.stay(bot, -1)"}, stop)
    await request.answer
    await yard.tell("teleport", x=0.5, y=yard.Y, z=3.5)
    await yard.settle()

    assert (await yard.bot.run(code, done=reports[-1]))["ok"]
    assert await yard.world.ask("block", x=2, y=yard.Y, z=1) == "dirt"
    assert await yard.world.inventory(BOT) == {"dirt": 2}
