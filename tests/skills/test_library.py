import pytest

from skills.library import Library
from tests.harness.rig import on_both_backends, until
from tests.vagus.cli.running import Shell
from vagus.core.orders import Requester
from vagus.core.transcript import calls_in
from vagus.errors import VagusError

OWNER = Requester()


def markdown(name, trigger="", text="Do it well."):
    return f"---\nname: {name}\ndescription: About {name}.\ntriggers: [{trigger}]\n---\n{text}"


async def sources(library, requester=OWNER):
    return {skill.name: skill.source for skill in await library.available(requester)}


@on_both_backends
async def test_skills_come_from_three_sources_and_a_guest_sees_only_their_bodys(
    vagus, tmp_path, caplog
):
    library = Library(vagus.brain.store.skills, vagus.brain.bus)
    guest = Requester(kind="guest", name="Alex", bodies=("game",))
    for name in ("Trip Planner", "meeting-minutes"):
        await vagus.post("skills", text=markdown(name, "签证"), files={"a/b.png": "+/8="})
    assert await library.file(await library.get(OWNER, "trip_planner"), "./A/b.png") == b"\xfb\xff"
    game = await vagus.pair("game", role="guests")
    (tmp_path / "own").mkdir()
    (tmp_path / "own/SKILL.md").write_text(markdown("web-research"))
    (tmp_path / "own/map.bin").write_bytes(b"\xff\0")
    game.skills_from(tmp_path / "own")
    game.skill("---\nname: unfinished")
    await vagus.connect(game)
    game.skill(markdown("mining", "iron ore"))
    await until(lambda: library.triggered(guest, "Fetch IRON ORE"))

    assert await sources(library, guest) == {"mining": "body:game", "web-research": "body:game"}
    assert (await sources(library)).items() >= {
        ("Trip Planner", "user"),
        ("meeting-minutes", "user"),
        ("web-research", "builtin"),
        ("game:web-research", "body:game"),
    }
    assert await library.file(await library.get(OWNER, "game:web-research"), "map.bin") == b"\xff\0"
    assert "line 1: the front matter never ends" in caplog.text
    assert len(await library.triggered(OWNER, "我要办签证")) == 2
    assert await library.triggered(guest, "我要办签证") == []
    assert await library.triggered(OWNER, "Sort and summarise the files in Downloads") == []
    with pytest.raises(VagusError, match="Did you mean Trip Planner"):
        await library.get(OWNER, "trip planer")
    with pytest.raises(VagusError, match=r"The skills are: mining, web-research\.$"):
        await library.get(guest, "trip planner")

    await vagus.disconnect("game")
    await library.remove("meeting_minutes")

    async def is_gone():
        return "mining" not in await sources(library)

    await until(is_gone)
    assert (await sources(library))["meeting-minutes"] == "builtin"
    with pytest.raises(VagusError, match="is built in"):
        await library.remove("meeting-minutes")


@pytest.mark.slow
async def test_a_folder_added_while_running_reaches_the_model_whole_despite_a_broken_skill(
    vagus, tmp_path
):
    long_text = "".join(f"Rule {n}. " for n in range(1_000)).strip()
    for name, text in {
        "all/bread/SKILL.md": markdown("Sourdough Bread", text=long_text),
        "all/bread/scripts/timer.py": "print('ding')",
        "all/broken.md": "---\nname: a\ntriggers: [x\n---\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    remote = {"VAGUS_URL": vagus.settings.local_url, "VAGUS_HOME": tmp_path / "laptop"}
    shell = Shell(tmp_path, VAGUS_TOKEN=vagus.settings.token_file.read_text(), **remote)

    added = await shell.run("skills", "add", "all", code=1)
    assert "Added Sourdough Bread." in added.out and "broken.md, line 3: triggers" in added.err
    listed = (await shell.run("skills", "list", "--json")).json()
    assert ("Sourdough Bread", "About Sourdough Bread.", "user") in [
        (each["name"], each["description"], each["source"]) for each in listed
    ]

    await vagus.order(
        "bake",
        {"tool": "list_skills", "arguments": {"query": "baking bread"}},
        {"tool": "load_skill", "arguments": {"name": "sourdough-bread"}},
        {
            "tool": "load_skill",
            "arguments": {"name": "sourdough-bread", "file": "scripts/timer.py"},
        },
    )
    await vagus.done("bake")
    store = vagus.brain.store
    rows = await store.transcripts.whole((await store.tasks.get("bake")).view.head)
    found, skill, script = (made.answer for made in calls_in(rows))
    assert (found.text, found.unlocks) == (
        "Sourdough Bread: About Sourdough Bread.",
        ("load_skill",),
    )
    assert long_text in skill.text and "scripts/timer.py" in skill.text
    assert '"name":"timer.py"' in script.text and script.text.endswith("print('ding')")

    await shell.run("skills", "remove", "sourdough bread")
    assert (await vagus.http.get("/api/skills/sourdough-bread")).status_code == 404


async def test_a_skill_with_a_slash_in_its_name_is_shown_and_removed_by_that_name(vagus):
    await vagus.post("skills", text=markdown("CI/CD"))

    assert (await vagus.get("skills/CI%2FCD"))["name"] == "CI/CD"
    assert (await vagus.http.delete("/api/skills/CI%2FCD")).status_code == 204
