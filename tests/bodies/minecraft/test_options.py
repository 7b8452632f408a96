"""What needs no game: the bot's settings, whom it listens to, and when its reflexes act."""

import pytest

from bodies.minecraft.launch import _play
from bodies.minecraft.reflexes import INSTINCTS, Near, Senses
from bodies.minecraft.settings import REFLEXES, GameSettings, body_name, load_game, save_game
from bodies.minecraft.talk import as_said, is_for
from vagus import Body, VagusError
from vagus.settings import load_settings

ZOMBIE = Near(name="zombie", distance=3)


def test_settings_as_people_save_them_read_like_clean_ones(tmp_path):
    save_game(tmp_path, "andy", GameSettings())
    (tmp_path / "bodies/andy/minecraft.json").write_bytes(
        b'\xef\xbb\xbf{\r\n// ours\r\n"Port": "auto", "AUTH": "Microsoft", "version": "Auto",\r\n'
        b'"reflexes": {"Self-Defense": false,},\r\n}'
    )
    game = load_game(tmp_path, "andy")
    assert game == GameSettings(auth="microsoft", reflexes={"self_defence": False})
    assert [name for name in REFLEXES if not game.has_on(name)] == ["cowardice", "self_defence"]


@pytest.mark.parametrize(
    ("text", "said"),
    [('{"port": 7', "cannot be read"), ('{"reflexes": {"fly": true}}', "no reflex fly; they are")],
)
def test_broken_settings_are_named(tmp_path, text, said):
    save_game(tmp_path, "andy", GameSettings())
    (tmp_path / "bodies/andy/minecraft.json").write_text(text)
    with pytest.raises(VagusError, match=f"minecraft.json.*{said}"):
        load_game(tmp_path, "andy")


async def test_a_microsoft_login_is_kept_from_other_users(tmp_path):
    save_game(tmp_path, "andy", game := GameSettings(auth="microsoft"))
    with pytest.raises(VagusError):
        await _play(load_settings(tmp_path), Body("andy", home=tmp_path), game, ["no-such-driver"])
    assert (tmp_path / "bodies/andy/login").stat().st_mode & 0o077 == 0


def test_a_bot_never_takes_the_default_agents_name():
    names = [body_name(name) for name in ("Andy", "_x__Y_", "me@example.com", "Vagus", "安迪")]
    assert names == ["andy", "x_y", "me", "minecraft", "minecraft"]


@pytest.mark.parametrize(
    ("speaker", "text", "whisper", "heard"),
    [
        ("Alex", "get me logs", False, True),
        ("Alex", "Jill, get me logs", False, False),
        ("Alex", "bring Jill 5 logs", False, True),
        ("Alex", "jill和andy过来", False, True),
        ("Alex", "is Jill any good?", True, True),
        ("Jill", "@Andy hello", False, False),
    ],
)
def test_among_several_bots_each_hears_what_is_for_it(speaker, text, whisper, heard):
    assert is_for("Andy", ["Andy", "Jill"], speaker, text, whisper) == heard


def test_commands_start_with_an_exclamation_mark():
    said = [as_said("Andy", text) for text in ("!STOP", "@andy, !go", "stop!", "Andy!")]
    assert said == ["/halt", "/go", "stop!", "Andy!"]


@pytest.mark.parametrize(
    ("senses", "first"),
    [
        ({}, "idle_looking"),
        ({"head_in_water": True, "at_work": True}, "idle_looking"),
        ({"head_in_water": True, "at_work": True, "oxygen": 9, "hostile": ZOMBIE}, "drowning"),
        ({"in_lava": True, "hurt_seconds_ago": 0, "health": 2}, "fire"),
        ({"under_falling_block": True}, "falling_blocks"),
        ({"hostile": ZOMBIE, "hurt_seconds_ago": 1, "health": 6, "last_damage": 7}, "low_health"),
        ({"hostile": ZOMBIE, "food": 3, "has_food": True}, "self_defence"),
        ({"food": 14, "has_food": True, "stuck_seconds": 30}, "eating"),
        ({"stuck_seconds": 21}, "unstuck"),
        ({"prey": Near(name="pig", distance=5)}, "hunting"),
        ({"drop": Near(name="stick", distance=2, seconds=3)}, "item_collecting"),
        ({"has_torch": True, "needs_torch": True}, "torches"),
        ({"player_distance": 0.2}, "elbow_room"),
    ],
)
def test_the_most_pressing_reflex_comes_first(senses, first):
    holding = (
        n for n, i in INSTINCTS.items() if GameSettings().has_on(n) and i.when(Senses(**senses))
    )
    assert next(holding) == first
    assert tuple(INSTINCTS) == REFLEXES
