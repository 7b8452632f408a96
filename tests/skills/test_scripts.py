"""A skill's scripts, from a real brain's database to a real desktop's sandbox."""

import ast
import base64
import re
from types import SimpleNamespace

import pytest

from activities.tools.skill_archives import hand_skill
from bodies.desktop import build
from skills.library import Library
from tests.harness.rig import working
from tests.harness.scripted_model import call
from tests.harness.servers import shared_cache
from tests.skills.test_library import markdown
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec
from vagus.errors import VagusError
from vagus.settings import Settings

GREET = """\
import pathlib, words
name = pathlib.Path(__file__).parent.parent.joinpath("name.txt").read_text()
pathlib.Path("greeting.txt").write_text(f"{words.HELLO}, {name}")
"""


@pytest.fixture
async def folder(vagus, tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "user" / "project").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder.parent))
    await vagus.pair("desktop")
    settings = Settings(home=tmp_path / "laptop", cache=shared_cache(), screen=False)
    await vagus.connect(
        build(settings, url=vagus.settings.local_url, token=vagus.tokens["desktop"])
    )
    await vagus.has_tool("desktop", "sandboxed_shell")
    return folder


async def add(vagus, hello="Hello"):
    files = {
        "name.txt": "world",
        "scripts/greet.py": GREET,
        "scripts/words.py": f"HELLO = {hello!r}",
        "scripts/saved-on-windows": "\ufeff#!/bin/sh\r\necho ran in $(basename $PWD)\r\n",
    }
    packed = {path: base64.b64encode(text.encode()).decode() for path, text in files.items()}
    await vagus.post("skills", text=markdown("Greeter", text="Run scripts/greet.py"), files=packed)


def run(command, **more):
    return {"tool": "desktop__sandboxed_shell", "arguments": {"command": command, **more}}


async def test_the_call_that_load_skill_spells_out_runs_the_newest_script(vagus, model, folder):
    @working(model)
    def script(request):
        if not request.results:
            return call("load_skill", name="greeter")
        if len(request.results) == 1:
            told = ast.parse(re.search(r"Call (.*\))\. ", request.results[0])[1]).body[0].value
            return call(told.func.id, **{each.arg: each.value.value for each in told.keywords})
        return None

    for task, hello in (("first", "Hello"), ("second", "Hi")):
        await add(vagus, hello)
        await vagus.order(task, "Greet", folder=str(folder))
        await vagus.done(task)
        assert {each.name: each.read_text() for each in folder.iterdir()} == {
            "greeting.txt": f"{hello}, world"
        }

    (effect,) = (await vagus.post("undo", id="second"))["effects"]
    assert effect["files"] == "changed greeting.txt"
    assert (folder / "greeting.txt").read_text() == "Hello, world"


async def test_a_skills_folder_is_read_only_and_there_only_when_named(vagus, folder):
    await add(vagus)
    command = "$SKILL_DIR/scripts/saved-on-windows && ! touch $SKILL_DIR/x && ls $SKILL_DIR"

    await vagus.order(
        "t", run("! ls $SKILL_DIR"), run(command, skill="greeter"), folder=str(folder)
    )

    result = (await vagus.done("t"))["result"]
    assert all(each in result for each in ("ran in project", "Read-only", "SKILL.md")), result


async def test_a_rule_for_one_skills_script_does_not_cover_anothers(vagus, folder):
    await add(vagus)
    steps = (run("true", network=True, skill=name) for name in ("greeter", "web-research"))
    await vagus.order("t", *steps, folder=str(folder))

    first = await vagus.approval()
    await vagus.post(f"approvals/{first['id']}", answer="always")

    assert (await vagus.approval(other_than=first["id"]))["arguments"]["skill"] == "web-research"


async def test_a_call_gets_no_skill_that_its_requester_may_not_see(vagus):
    await add(vagus)
    services = SimpleNamespace(library=Library(vagus.brain.store.skills, vagus.brain.bus))
    owners, spec = Scope(id="t", family="t"), ToolSpec(name="run", skill="skill")
    guests = owners.but(requester=Requester(kind="guest", name="Alex", bodies=("game",)))

    for scope, cause in ((guests, "There is no skill greeter"), (owners.confine(), "no skills")):
        with pytest.raises(VagusError, match=cause):
            await hand_skill(services, scope, "game", spec, {"skill": "greeter"})
