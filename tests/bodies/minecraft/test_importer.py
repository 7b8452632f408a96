"""Reading the files of BrainCraft and Mindcraft, with no brain."""

import json
import re
import stat

import pytest
from dotenv import dotenv_values
from hypothesis import given, settings
from hypothesis import strategies as st

from bodies.minecraft.importer.finding import sort_out
from bodies.minecraft.importer.household import read_household
from bodies.minecraft.importer.move import Move
from bodies.minecraft.settings import load_game, save_game
from tests.harness.bot_files import SAVES, SETTINGS, bot_folder, layered, project, task, write
from vagus.cli.importer import Progress
from vagus.core.base import parse
from vagus.errors import VagusError
from vagus.mind.arrival import Newcomer
from vagus.models.providers import BY_VARIABLE


def read(*paths, name=None):
    [files], documents = sort_out(paths)
    assert not documents
    return read_household(files, name)


def only_bot(*paths, name=None):
    [bot] = read(*paths, name=name).bots.values()
    return bot


def texts(bot):
    return [entry.text for entries in bot.memories.values() for entry in entries.values()]


def move_locally(home, *paths, name=None):
    move = Move(home, [read(*paths, name=name)])
    assert not move.prepare()
    move.run(None, Progress(), wait=False)
    return " ".join(report.model_dump_json() for report in move.reports())


def test_a_bot_folder_gives_its_stack_self_players_and_memories(tmp_path):
    bot = only_bot(bot_folder(tmp_path / "Andy"))
    assert (bot.body, bot.notes.problems) == ("andy", [])
    assert [(t.done, t.player) for t in bot.tasks] == [(1, None), (2, "Alex")]
    self = bot.character
    assert (self.vision, self.traits, self.spirits) == ("A village of my own", ("bold",), 0.7)
    assert [[m.reached for m in goal.milestones] for goal in self.goals] == [[True, False]]
    alex, steve = bot.players["Alex"], bot.players["Steve"]
    assert (alex.trust, alex.thoughts, alex.moments) == (
        0.8,
        "A patient farmer",
        ("Saved my life",),
    )
    assert (steve.trust, steve.thoughts, steve.likes) == (0.2, "loud, hostile", ("redstone",))
    assert {
        "A goal that I completed: Tame a wolf",
        "Gravel falls\nLearned from: The quarry",
        "The quarry\nx: 97; z: -118",
        "Laid the floor",
    } <= set(texts(bot))


def test_files_as_people_save_them_read_like_clean_ones(tmp_path):
    for name, content in SAVES.items():
        text = json.dumps(content, indent=2)
        text = re.sub(r'"(?!Alex|Steve|x"|z")(\w+)":', lambda key: key[0].upper(), text)
        text = re.sub(r'(?<=["\]}\d])\n(?=\s*[\]}])', ", // noted\n", text)
        write(tmp_path / "b/Andy" / name.upper(), "\ufeff" + text.replace("\n", "\r\n"))
    assert_same(only_bot(tmp_path / "b/Andy"), only_bot(bot_folder(tmp_path / "a/Andy")))


def assert_same(bot, clean):
    assert bot.notes.problems == []
    for part in ("tasks", "character", "players", "memories"):
        assert getattr(bot, part) == getattr(clean, part)


@pytest.mark.parametrize("name", SAVES)
def test_a_truncated_file_is_named_and_the_others_are_read(tmp_path, name):
    folder = bot_folder(tmp_path / "Andy")
    whole = (folder / name).read_bytes()
    # The last cut falls inside a character, where the file has one of several bytes.
    for cut in (0, 1, len(whole) // 2, len(whole) - 1, max(whole.find(b"\xe5"), 0) + 1):
        (folder / name).write_bytes(whole[:cut])
        bot = only_bot(folder)
        [problem] = bot.notes.problems
        assert re.match(rf"{re.escape(str(folder / name))}: It is (cut short|empty)", problem)
        assert texts(bot) and bool(bot.tasks) == (name != "mind_state.json")


def test_a_broken_or_ended_task_costs_no_other(tmp_path):
    crashed = task("Crashed", ["a", "b"])
    crashed["steps"][0]["status"] = "completed"
    stack = [
        {"steps": []},
        task("Over", ["a"], 1),
        task("Given up", ["a"], status="Failed"),
        crashed,
        {"goal": "Plain", "steps": ["a", "b"], "current_step_index": "1"},
        {"goal": "Unplanned"},
        {"goal": "Unplanned"},
    ]
    state = {"task_stack": stack, "strategic_goal": "Explore", "goal_hierarchy": {}}
    bot = only_bot(write(tmp_path / "Andy/mind_state.json", state))
    assert [(t.goal, t.done) for t in bot.tasks][:3] == [
        ("Crashed", 1),
        ("Plain", 1),
        ("Unplanned", 0),
    ]
    assert bot.tasks[2].key != bot.tasks[3].key
    assert bot.character.strategic_goal == "Explore"
    assert len(bot.notes.left) == 2 and "task 1: goal" in bot.notes.problems[0]


def test_an_unclear_date_is_reported_and_its_memory_kept(tmp_path):
    saved = {"short_term": [{"timestamp": "01/02/2025", "content": "Slept"}]}
    bot = only_bot(write(tmp_path / "Zoë-2/memory.json", saved))
    assert (bot.username, texts(bot)) == ("Zoe_2", ["Slept"])
    assert bot.notes.left[0].startswith("Some dates (memory.json)")


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    value = value.copy()
    value[path[0]] = replaced(value[path[0]], path[1:], new)
    return value


FILES = SAVES | {
    "a.json": layered("Andy", {"model_name": "m", "api": "openai", "params": {"top_p": 1}}),
    "b.json": {
        "name": "Andy",
        "model": {"model": "gpt-5", "url": "http://h"},
        "modes": {"cheat": 1},
    },
}
ODD = [
    None,
    "",
    " ",
    "\0",
    "\ud83d",
    "x" * 30_000,
    -1,
    1e300,
    float("nan"),
    True,
    [],
    [[]],
    {"": {}},
]


@settings(max_examples=150)
@given(st.sampled_from([(n, p) for n in FILES for p in places(FILES[n])]), st.sampled_from(ODD))
def test_any_value_anywhere_is_taken_or_named(tmp_path_factory, place, value):
    name, path = place
    folder = tmp_path_factory.mktemp("odd") / "Andy"
    write(folder / "working_memory_raw.json", {"timeline": [{"content": "Still here"}]})
    file = write(folder / name, json.dumps(replaced(FILES[name], path, value)))
    [files], _ = sort_out((folder, file))
    bots = read_household(files, None).bots
    for bot in bots.values():
        brought = {"character": bot.character, "players": bot.players, "models": bot.setup.models}
        parse(Newcomer, {"name": bot.body, "display_name": bot.username} | brought, "It")
    assert "Still here" in texts(bots["andy"])
    assert Move(folder, [read_household(files, None)]).reports()


@pytest.mark.parametrize(
    ("saved", "name", "url", "params"),
    [
        ("gpt-4o-mini", "openai/gpt-4o-mini", None, {}),
        ("Google/gemini-2.5-pro", "gemini/gemini-2.5-pro", None, {}),
        ("ollama/me/small:q8", "ollama_chat/me/small:q8", "http://127.0.0.1:11434", {}),
        (
            {"model": "grok-4", "params": {"Temperature": "0.5", "max_tokens": 9.0, "seed": "n/a"}},
            "xai/grok-4",
            None,
            {"temperature": 0.5, "max_tokens": 9},
        ),
        ("openrouter/openai/gpt-5", "openrouter/openai/gpt-5", None, {}),
        (
            {"api": "vllm", "model": "Qwen/Q", "url": "http://h/v1"},
            "hosted_vllm/Qwen/Q",
            "http://h/v1",
            {},
        ),
        (
            {"api": "ollama", "model": "m", "url": "http://h:1/v1/"},
            "ollama_chat/m",
            "http://h:1",
            {},
        ),
        (
            {"model": "o3", "params": {"reasoning": {"effort": "low"}, "apiVersion": "1"}},
            "openai/o3",
            None,
            {"reasoning_effort": "low", "api_version": "1"},
        ),
    ],
)
def test_models_get_their_litellm_names(tmp_path, saved, name, url, params):
    models = only_bot(write(tmp_path / "p.json", {"name": "A", "model": saved})).setup.models
    assert models.high == models.mid
    assert (models.high.name, models.high.url, models.high.params) == (name, url, params)


@pytest.mark.parametrize(
    "model",
    [
        {"api": "azure", "model": "<deployment>"},
        {"api": "glhf", "model": "m"},
        {"api": "openai", "model": "m", "url": "https://me:hunter22@host"},
        {"api": "openai", "model": "m", "api_key": "hunter22"},
        {"api": "openai", "model": "m", "params": {"api_key": "hunter22"}},
    ],
)
def test_what_cannot_be_used_or_is_secret_is_left_with_a_reason(tmp_path, model):
    bot = only_bot(write(tmp_path / "p.json", {"name": "A", "model": model}))
    assert len(bot.notes.left) == 1
    assert "hunter22" not in repr(bot) and "deployment" not in repr(bot.setup)


def test_a_project_gives_each_bot_its_own_and_the_server(tmp_path):
    household = read(project(tmp_path))
    andy, helper = household.bots["andy"], household.bots["helper"]
    assert len(household.bots) == 2 and len(andy.tasks) == 2
    assert andy.setup.models.mid.name == "dashscope/qwen-plus"
    assert andy.setup.reflexes == {"hunting": True}
    assert helper.setup.reflexes == {"hunting": False, "unstuck": False}
    server = {"host": "games.example", "port": 25570, "auth": "offline", "version": "1.21.1"}
    assert andy.setup.game == helper.setup.game == server
    assert list(household.keys) == ["DASHSCOPE_API_KEY"]
    assert list(read(tmp_path / "bots").bots) == ["andy"]
    assert only_bot(tmp_path / "bots/Andy", name="Andy_2").body == "andy_2"
    with pytest.raises(VagusError, match="several"):
        read(tmp_path / "bots", tmp_path / "helper.json", name="One")


def test_a_folder_of_notes_stays_one_whatever_json_it_holds(tmp_path):
    write(tmp_path / "trip.md", "# Trip")
    write(tmp_path / "keys.json", {"OPENAI_API_KEY": "sk-0123456789"})
    write(tmp_path / "bot.json", {"name": "A", "model": "gpt-4o"})
    write(tmp_path / "memory.json", SAVES["memory.json"])
    bot_folder(tmp_path / "old/Andy")
    others = (
        write(tmp_path / "players.json", {"Ana": {"goals": 3}}),
        write(tmp_path / "camera.json", {"name": "Mine", "model": "EOS"}),
        write(tmp_path / "log.json", '{"name": "A", "model": "gpt-4o", "text": "Hello"}'),
        write(tmp_path / "settings.js", "const settings = {port: 80}"),
    )
    assert sort_out((tmp_path, *others)) == ([], (tmp_path, *others))


def test_settings_are_never_run_and_a_repeat_keeps_what_the_owner_changed(tmp_path):
    home, text = tmp_path / "home", SETTINGS.replace('"./helper.json",', "")
    text = text.replace('"offline"', "pick()") + "if (x) { settings.port = 9; }"
    path = write(tmp_path / "settings.js", text)
    said = move_locally(home, path)
    assert "auth (settings.js): it is computed" in said and "A later change to port" in said
    game = load_game(home, "minecraft")
    assert (game.host, game.port, game.version) == ("games.example", 25570, "1.21.1")

    save_game(home, "minecraft", game.but(host="mine.example"))
    move_locally(home, write(path, text.replace("25570", "-1")))
    assert load_game(home, "minecraft") == game.but(host="mine.example", port=None)

    move_locally(home, write(path, SETTINGS), name="Andy")
    assert load_game(home, "andy") == game.but(username="Andy")
    assert "It is cut short" in move_locally(home, write(path, SETTINGS[:200]))


def test_keys_join_the_env_file_and_replace_none(tmp_path, monkeypatch):
    # An earlier test's brain may have joined its `.env` to this process's environment.
    for name in BY_VARIABLE:
        monkeypatch.delenv(name, raising=False)
    env = write(tmp_path / "home/.env", "# mine\nexport OPENAI_API_KEY='sk-mine'\nGROQ_API_KEY=")
    keys = {
        "OPENAI_API_KEY": "sk-secret-1",
        "qwen_api_key": " sk-secret-2 ",
        "GROQCLOUD_API_KEY": "sk-secret-3",
        "XAI_API_KEY": "sk-secret\nVAGUS_HOST=0.0.0.0",
        "GEMINI_API_KEY": "your-key-here",
        "VAGUS_TOKEN": "sk-secret-4",
        "sk-secret-5": "swapped",
    }
    path = write(tmp_path / "keys.json", keys)
    said = move_locally(env.parent, path)
    assert dotenv_values(env) == {
        "OPENAI_API_KEY": "sk-mine",
        "DASHSCOPE_API_KEY": "sk-secret-2",
        "GROQ_API_KEY": "sk-secret-3",
    }
    assert stat.S_IMODE(env.stat().st_mode) == 0o600
    assert "default model" in said and "secret" not in said.lower()
    written = env.read_bytes()
    assert "already in" in move_locally(env.parent, path) and env.read_bytes() == written
    said = move_locally(env.parent, write(path, '{"OPENAI_API_KEY": sk-secret-1}'))
    assert "line 1" in said and "sk-" not in said
