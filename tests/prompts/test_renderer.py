from datetime import datetime

import pytest

from prompts.renderer import Prompts
from vagus import PromptContext, Sight

CONTEXT = PromptContext(now=datetime(2026, 1, 2, 3, 4), goal="Buy $NAME a hat")


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / "prompts" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def prompts(tmp_path):
    return Prompts(tmp_path)


def test_every_shipped_prompt_renders(prompts):
    described = prompts.describe()

    assert described.errors == [] and all(v.description for v in described.variables)
    for template in described.templates:
        assert prompts.render(template.name, CONTEXT.but(detail="x", steps=("a", "b")))


def test_an_override_and_its_edits_take_effect_on_the_next_call(prompts, write):
    shipped = prompts.render("mid/system", CONTEXT)
    write("mid/system.md", "One: $GOAL, for $$5 or $5.")
    assert prompts.render("mid/system", CONTEXT) == "One: Buy $NAME a hat, for $5 or $5."

    path = write("mid/system.md", "Two, ${NAME}s.\n\nLeft out: $ERRORS\n\n你是$NAME。")
    assert prompts.render("mid/system", CONTEXT) == "Two, Vaguss.\n\n你是Vagus。"
    path.unlink()
    assert prompts.render("mid/system", CONTEXT) == shipped


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_prompt_as_windows_saves_it_reads_like_a_clean_one(prompts, write, encoding):
    write("Mid/System.MD", "A\r\n\r\n$errors\r\n\r\n$Name\r\n", encoding)

    assert prompts.render("mid/system", CONTEXT) == "A\n\nVagus"


def test_an_unknown_variable_is_named_and_the_last_good_version_outlasts_a_restart(
    prompts, write, tmp_path
):
    write("mid/system.md", "Good")
    prompts.render("mid/system", CONTEXT)
    path = write("mid/system.md", "Fine\nBad $GAOL")

    for renderer in (prompts, Prompts(tmp_path)):
        assert renderer.render("mid/system", CONTEXT) == "Good"
        (error,) = renderer.describe().errors
        assert error.startswith(f"{path}:2: unknown variable $GAOL")

    write("mid/system.md", "Mended")
    assert prompts.describe().errors == []


def test_a_user_adds_a_variable_as_one_function(prompts, write):
    code = "from os.path import join\n\ndef year(context):\n"
    code += '    """The year."""\n    return context.now.year\n'
    write("variables.py", code)
    write("mid/system.md", "It is $YEAR.")

    assert prompts.render("mid/system", CONTEXT) == "It is 2026."
    own = [v for v in prompts.describe().variables if v.source != "built in"]
    assert [(variable.name, variable.description) for variable in own] == [("YEAR", "The year.")]

    path = write("variables.py", code + "def broken(:\n")
    assert prompts.render("mid/system", CONTEXT) == "It is 2026."
    assert prompts.describe().errors[0].startswith(f"{path}:6: SyntaxError")


def test_a_variable_that_raises_is_named_and_stops_nothing(prompts, write):
    path = write("variables.py", "def boom(context):\n    return 1 / 0\n")
    write("mid/system.md", "Before\n\n$BOOM")

    assert prompts.render("mid/system", CONTEXT) == "Before"
    assert prompts.describe().errors[0].startswith(f"{path}:2: ZeroDivisionError")


def test_a_glance_reaches_the_prompts_by_its_sections_or_in_its_own_words(prompts, write):
    # As bodies sent it before there were summaries, with a field of some later version's.
    sent = {"stats": "at 1 2", "inventory": "4 apple", "nearby_blocks": "", "time_of_day": "dusk"}
    sent |= {"chat": "Eve: hi", "health": 20, "food": None, "position": None, "later": [1]}
    seen = CONTEXT.but(sight=Sight.model_validate(sent))
    worded = CONTEXT.but(sight=Sight(inventory="4 apple", summary="Your arms are full."))

    assert (
        prompts.render("mid/step", seen) == "Stats: at 1 2\nInventory: 4 apple\nTime of day: dusk"
    )
    assert prompts.render("mid/step", worded) == "Your arms are full."

    write(
        "mid/step.md",
        "Go.\n\nYou carry: $INVENTORY\n\n$STATS$NEARBY_BLOCKS$NEARBY_ENTITIES$TIME_OF_DAY",
    )
    assert prompts.render("mid/step", worded) == "Go.\n\nYou carry: 4 apple"
    assert prompts.render("mid/step", CONTEXT) == "Go." and not prompts.describe().errors


def test_an_override_of_nothing_is_pointed_out(prompts, write):
    write("system.md", "Lost")

    assert "overrides nothing" in prompts.describe().errors[0]


async def test_the_log_shows_what_was_sent_and_answered_with_tokens_and_cost(vagus, model):
    override = vagus.settings.home / "prompts" / "mid" / "system.md"
    override.parent.mkdir(parents=True)
    override.write_text("Be brief, $NAME.")
    await vagus.order("t", "Think")
    await vagus.done("t")

    entry = (await vagus.get("prompts/log", task="t"))[-1]
    whole = await vagus.get(f"prompts/log/{entry['id']}")

    assert (entry["occasion"], entry["input_tokens"], entry["cost"] > 0) == ("step", 100, True)
    assert whole["sent"]["messages"] == model.requests[0].messages
    assert whole["sent"]["messages"][0]["content"] == "Be brief, Vagus."
    assert whole["answered"]["calls"][0]["arguments"] == {"result": "Finished: Think"}


def test_an_edited_template_shows_instructions_and_conventions_once_wherever_it_likes(
    prompts, write
):
    context = CONTEXT.but(standing_instructions=("Pay in $NAME\nonly",), conventions="Use tabs")
    write("high/plan.md", "Plan: $GOAL")
    write("mid/system.md", "Rules: ${standing_instructions}\n\nGo")

    assert prompts.render("high/plan", context) == "Plan: Buy $NAME a hat\n\nUse tabs"
    assert prompts.render("mid/system", context) == "Rules: - Pay in $NAME\n  only\n\nGo"
