"""The driver in the game: chat, senses, sight and death."""

# ruff: noqa: F811

import pytest
import pytest_asyncio

from tests.bodies.minecraft.driven import BOT, shared_yard, yard  # noqa: F401
from tests.harness.practice_world import Player
from vagus.errors import VagusError

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def alex(shared_yard):
    async with await Player.join(shared_yard.world.port) as player:
        yield player


async def spoken(yard, alex, text, last, **args):
    """The lines that the server was sent, once Alex has heard the last words."""
    before = len(await yard.world.ask("chat_log"))
    alex.heard.clear()
    await yard.bot.ask("say", text=text, **args)
    await alex.hear(lambda line: line.text.endswith(last))
    return [line["text"] for line in (await yard.world.ask("chat_log"))[before:]]


async def test_only_what_players_say_is_heard(yard, alex):
    for line in ("[Alex: Gave 2 [stick] to andy]", "<Alex> forged", "Alex whispers to you: forged"):
        await yard.world.ask("server_line", text=line)
    await spoken(yard, alex, "my own words", "my own words")
    await alex.say(f"<{BOT}> 你好 👋")
    await alex.say(f"/tell {BOT} a secret")

    assert [await yard.bot.next("chat"), await yard.bot.next("chat")] == [
        {"event": "chat", "player": "Alex", "text": f"<{BOT}> 你好 👋", "whisper": False},
        {"event": "chat", "player": "Alex", "text": "a secret", "whisper": True},
    ]


async def test_no_piece_of_a_reply_is_a_command(yard, alex):
    text = "Sure!\n /time set day\n" + "a" * 256 + "/time set §4night\x7f"

    assert await spoken(yard, alex, text, "night") == [
        "Sure!",
        "> /time set day",
        "a" * 256,
        "> /time set night",
    ]


async def test_a_whisper_goes_to_one_player_and_never_to_a_selector(yard, alex):
    assert await spoken(yard, alex, "psst", "psst", player="alex") == ["/tell Alex psst"]
    with pytest.raises(VagusError, match="@a is not in the game"):
        await yard.bot.ask("say", text="psst", player="@a")


async def test_a_long_reply_arrives_whole_and_paced_so_that_the_bot_is_not_kicked(yard, alex):
    family = "👨‍👩‍👧‍👦"
    lines = [f"第{n}行" + ("木头" + family) * 3 for n in range(29)] + [family * 30 + "完"]
    pieces = await spoken(yard, alex, "\n".join(lines), "完")

    assert "".join(pieces).replace(" ", "") == "".join(lines)
    assert sum(piece.count(family) for piece in pieces) == 29 * 3 + 30
    assert max(len(piece.encode("utf-16-le")) // 2 for piece in pieces) <= 256
    assert not yard.bot.all("left")


async def test_a_command_is_answered_with_the_servers_lines(yard):
    (line,) = await yard.bot.ask("command", text="list")

    assert "players online" in line
    with pytest.raises(VagusError, match="one line"):
        await yard.bot.ask("command", text="list\n/stop")


@pytest.mark.parametrize(
    ("block", "height", "sense"),
    [
        ("water", 1, "head_in_water"),
        ("sand", 1, "under_falling_block"),
        ("fire", 0, "burning"),
        ("lava", 0, "in_lava"),
    ],
)
async def test_a_hazard_is_pushed_without_being_asked_for(yard, block, height, sense):
    await yard.put(block, 0, 0, 0, to=(0, height, 0))

    assert await yard.bot.next("urgent", lambda event: event["senses"][sense])


async def test_the_bot_respawns_after_death_and_no_longer_burns(yard):
    await yard.tell("teleport", x=4.5, y=yard.Y, z=4.5)
    run = await yard.bot.start("await skills.stay(bot, -1)")
    await yard.put("fire", 4, 0, 4)
    await yard.bot.next("urgent", lambda event: event["senses"]["burning"])
    await yard.tell("kill")

    assert (await run)["stopped"] == "died"
    assert await yard.bot.logs("log(bot.health)") == ["20"]
    died = await yard.bot.next("died")
    assert died["where"] == "4, 110, 4"
    assert died["message"].startswith(BOT)
    senses = await yard.bot.ask("senses")
    assert (senses["burning"], senses["hurt_seconds_ago"]) == (False, None)


async def test_damage_is_pushed_with_its_size(yard):
    await yard.tell("set_health", health=6)
    senses = (await yard.bot.next("urgent", lambda event: event["senses"]["health"] == 6))["senses"]

    assert senses["last_damage"] == 14
    assert senses["hurt_seconds_ago"] is not None


async def test_a_settled_bot_has_heard_the_last_change_and_is_no_hungrier_for_it(yard):
    for food in range(17, 7, -1):
        await yard.tell("set_food", food=food)
        await yard.settle()

        assert (await yard.bot.ask("senses"))["food"] == food


async def test_a_zombie_counts_only_when_no_wall_is_between(yard):
    await yard.put("stone", 2, 0, -1, to=(4, 2, 1))
    await yard.put("air", 3, 0, 0, to=(3, 1, 0))
    await yard.spawn("zombie", 3, 0)
    await yard.settle()
    assert (await yard.bot.ask("senses"))["hostile"] is None

    await yard.spawn("zombie", -5, 0)
    event = await yard.bot.next("urgent", lambda event: event["senses"]["hostile"])
    assert event["senses"]["hostile"]["name"] == "zombie"


async def test_senses_and_sight_tell_what_is_carried_and_what_is_near(yard):
    await yard.put("gold_ore", 0, 0, 2)
    await yard.spawn("pig", -2, 0)
    await yard.world.ask("drop", item="stick", x=4.5, y=yard.Y, z=4.5)
    await yard.world.ask("set_time", time=18_000)
    await yard.carry(bread=2, torch=1)
    senses, sight = await yard.bot.ask("senses"), await yard.bot.ask("sight")

    assert (senses["prey"]["name"], senses["drop"]["name"]) == ("pig", "stick")
    assert (senses["has_food"], senses["needs_torch"], senses["free_slots"]) == (True, True, 34)
    assert sight["stats"].startswith("Position 0, 110, 0 ")
    assert sight["inventory"] == "2 bread, 1 torch. In hand: bread"
    assert sight["nearby_blocks"] == "stone, gold_ore"
    assert "pig" in sight["nearby_entities"]
    assert "dropped stick" in sight["nearby_entities"]
    assert sight["time_of_day"] == "night"


async def test_an_unknown_request_or_response_is_named(yard):
    with pytest.raises(VagusError, match="no request named dance"):
        await yard.bot.ask("dance")
    with pytest.raises(VagusError, match="no response named constructor"):
        await yard.bot.ask("respond", name="constructor")
