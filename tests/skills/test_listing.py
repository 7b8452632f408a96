from types import SimpleNamespace

from skills.listing import MOST_WEIGHT, listing, unseen
from tests.harness.rig import obedient, until
from tests.harness.scripted_model import call
from tests.skills.test_library import markdown
from vagus.core.skills import Skill

STRONG = SimpleNamespace(small=False, window=200_000)


def skill(name, description="Does a thing. " * 60, source="user"):
    return Skill(name=name, description=description, source=source, text="Do it.")


def test_hundreds_of_skills_take_bounded_room_and_the_fitting_one_is_described():
    skills = [skill(f"chore-number-{n}") for n in range(900)]
    skills += [skill("zither", "Tune a zither."), skill("zz", "Comes with Vagus.", "builtin")]

    listed = listing(skills, "tune my zither", STRONG)

    assert len(listed) < 1.5 * MOST_WEIGHT
    assert "- zither: Tune a zither." in listed and "- zz: Comes with Vagus." in listed
    assert " more. list_skills(query) searches all 902." in listed
    earlier = listing(skills, "hello", STRONG)
    assert unseen(listed, [earlier]) == "Other skills that may fit:\n- zither: Tune a zither."
    assert listing(skills, "zither", SimpleNamespace(small=True, window=8_000)) == ""


def test_a_list_is_shown_again_only_when_it_differs_from_the_latest():
    one, two = (listing([skill(name) for name in names], "", STRONG) for names in ("a", "ab"))

    assert unseen(one, [f"It is noon.\n\n{one}", "It is night."]) == ""
    assert unseen(one, [one, two]) == unseen(one, []) == one


async def test_chats_and_tasks_see_the_skills_and_a_new_one_only_adds_to_the_prompt(vagus, model):
    model.script = lambda r: call("plan", steps=["Bake"]) if r.occasion == "plan" else obedient(r)
    await vagus.post("skills", text=markdown("bread"))
    chat = await vagus.chat()

    await chat.say("Hello")
    await chat.say("Hello again")
    await vagus.post("skills", text=markdown("knots"))
    await chat.say("And now?")
    await vagus.order("bake")
    await vagus.done("bake")

    first, second, third = (r for r in model.requests if r.occasion == "start_task")
    assert first.text.count("- bread: About bread.") == second.text.count("- bread:") == 1
    assert "- knots: About knots." in third.text and "Do it well." not in third.text
    assert third.messages[: len(second.messages)] == second.messages
    assert third.body["tools"] == first.body["tools"]
    for occasion in ("plan", "step_done"):
        assert "- knots:" in next(r for r in model.requests if r.occasion == occasion).text


async def test_a_guest_sees_only_their_bodys_skills_and_is_offered_no_way_to_save(vagus, model):
    await vagus.post("skills", text=markdown("taxes"))
    game = await vagus.pair("game", role="guests")
    game.skill(markdown("mining"))
    await vagus.connect(game)

    await game.say("Hello", player="Alex")

    asked = await until(lambda: [r for r in model.requests if r.occasion == "start_task"])
    assert "- mining: About mining." in asked[0].text
    assert "taxes" not in asked[0].text and "save_skill" not in asked[0].tools
