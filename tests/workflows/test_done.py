"""A task ends as done only if it can show its work. The desktop body and its files are real."""

import pytest

from bodies.desktop import build
from tests.harness.rig import act
from tests.harness.scripted_model import call
from vagus.settings import Settings

pytestmark = pytest.mark.slow

small = pytest.mark.settings(model_window=8_000)
one_try = pytest.mark.settings(max_attempts=1, max_help_requests=0)


@pytest.fixture
async def folder(vagus, tmp_path):
    await vagus.pair("desktop")
    (home := tmp_path / "device").mkdir()
    (folder := tmp_path / "work").mkdir()
    (folder / "thesis.md").write_text("Bees\n")
    settings = Settings(home=home, workspace=folder, screen=False)
    await vagus.connect(
        build(settings, url=vagus.settings.local_url, token=vagus.tokens["desktop"])
    )
    return folder


def plays(model, *turns, **plan):
    """Makes these turns in order, and then repeats the last. Its own check passes anything."""
    left = list(turns)

    def script(request):
        if request.occasion == "plan":
            return call("plan", **{"steps": ["Do it"]} | plan)
        if request.occasion == "verdict":
            return call("verdict", achieved=True, reason="All is well.")
        return left.pop(0) if left[1:] else left[0]

    model.script = script


def write(path, **more):
    return call("desktop__write_file", path=path, content="3", **more)


def done(result="Done."):
    return call("step_done", result=result)


@one_try
@pytest.mark.parametrize(
    ("order", "plan", "result", "missing"),
    [
        ("Count them", {}, "Counted, and wrote the number to n.txt.", "but no call wrote n.txt"),
        ("Zähle sie", {"writes": ["n.txt"]}, "Erledigt.", "no call wrote n.txt"),
        ("Write the number to thesis.md", {}, "Done.", "no call wrote thesis.md"),
        ("Clear up", {"removes": ["*.md"], "exists": ["a.txt"]}, "Done.", "*.md. a.txt does not"),
    ],
)
@pytest.mark.settings(check_results=False)
async def test_a_task_that_only_read_says_what_is_missing(
    vagus, folder, model, order, plan, result, missing
):
    plays(model, call("desktop__read_files", paths=["*"]), done(result), **plan)

    await vagus.order("t", text=order)

    assert missing in (await vagus.becomes("t", "waiting", waits_for="decision"))["doing"]


async def test_a_task_is_sent_back_for_what_it_claimed_and_then_does_it(vagus, folder, model):
    claim = done("Wrote the number to n.txt.")
    plays(model, write("other.txt"), claim, write("n.txt"), claim)

    await vagus.order("t")

    assert (await vagus.done("t"))["result"] == "Wrote the number to n.txt."
    assert "no call wrote n.txt" in model.asked("step_done")[2].attempt[0]["content"]
    assert (folder / "n.txt").read_text() == "3"


async def test_a_shells_work_is_looked_for_on_the_disk(vagus, folder, model):
    claim = done("Saved it to n.txt.")
    idle = call("desktop__shell", command="echo n.txt")
    real = call("desktop__shell", command="mkdir out && echo 3 > out/n.t''xt")
    plays(model, idle, claim, real, claim)

    await vagus.order("t", allow=["shell"])

    await vagus.done("t")
    assert len(model.asked("step_done")) == 4 and (folder / "out/n.txt").exists()


@one_try
async def test_steps_revised_on_a_request_for_help_drop_what_the_plan_expected(
    vagus, folder, model
):
    plays(model, done("It is off already."), acts=True)
    await vagus.order("t")
    await vagus.says("t", "no call changed anything")

    await vagus.post("tasks/t/decision", decision="REVISE_STEPS", steps=["Say how it stands"])

    assert (await vagus.done("t"))["result"] == "It is off already."
    assert model.asked("verdict"), "with nothing left for code to check, the model does"


async def test_one_call_does_not_vouch_for_two_deeds(vagus, lab, model):
    plays(model, call("lab__act", what="heat"), done("Turned it down and sent the email."))

    await vagus.order("t")

    await vagus.done("t")
    assert model.asked("verdict")


async def test_a_copy_that_was_there_already_counts(vagus, folder, model):
    (folder / "safe.md").write_text("Bees\n")
    plays(model, call("desktop__copy_files", paths=["thesis.md"], to="safe.md"), done())

    await vagus.order("t", text="Copy thesis.md to safe.md")

    await vagus.done("t")


@small
@one_try
async def test_a_small_model_must_read_what_it_is_to_write_from(vagus, folder, model):
    plays(model, write("n.txt"), done())

    await vagus.order("t", text="Count the words in thesis.md and write the number to n.txt")

    await vagus.says("t", "no call read thesis.md")
    assert "First read thesis.md" in model.asked("step_done")[1].results[0]
    assert not (folder / "n.txt").exists()
    assert not model.asked("plan")


async def test_one_tool_call_costs_three_model_calls(vagus, folder, model):
    plays(model, write("n.txt"), done(), writes=["n.txt"])

    await vagus.order("t")

    await vagus.done("t")
    assert [request.occasion for request in model.requests] == ["plan", "step_done", "step_done"]


@pytest.mark.parametrize(("lines", "checks"), [(2_000, 1), (50_000, 0)])
async def test_the_model_checks_whole_results_or_none(vagus, folder, model, lines, checks):
    (folder / "long.txt").write_text("line\n" * lines + "needle\n" + "line\n" * 200)
    plays(model, call("desktop__sandboxed_shell", command="cat long.txt"), write("n.txt"), done())

    await vagus.order("t")

    await vagus.done("t")
    assert ["needle" in request.text for request in model.asked("verdict")] == [True] * checks


async def test_the_result_covers_every_step(vagus, lab, model):
    plays(model, done("Blue is playing."), call("lab__act", what="heat"), done("It is cooler."))

    await vagus.order("t", "Find the song", "Cool down", act("bell"))

    assert (await vagus.done("t"))["result"] == "Blue is playing.\nIt is cooler.\ndid bell"


@small
async def test_a_small_model_reads_a_file_before_it_updates_it(vagus, folder, model):
    read = call("desktop__read_files", paths=["thesis.md"])
    early, add = [write("thesis.md"), write("./thesis.md")], write("thesis.md", append=True)
    plays(model, *early, read, add, write("thesis.md"), done())

    await vagus.order("t", text="It is about wasps now. Please update thesis.md.", allow=["files"])

    await vagus.done("t")
    first, second, shown, added, _ = model.asked("step_done")[-1].results
    assert "First read thesis.md" in first and first == second and "Bees" in shown
    assert "old text would stay" in added


@small
async def test_a_small_model_that_is_sent_back_does_not_append_its_answer_again(
    vagus, folder, model
):
    add = write("n.txt", append=True)
    plays(model, add, done("Wrote it to m.txt."), add, write("n.txt"), add, done())

    await vagus.order("t")

    await vagus.done("t")
    assert "n.txt was already written" in model.asked("step_done")[3].results[-1]
    assert (folder / "n.txt").read_text().split() == ["3", "3"]


@small
async def test_a_small_model_that_is_sent_back_adds_only_what_is_new_to_a_persons_file(
    vagus, folder, model
):
    add = write("thesis.md", append=True)
    more = call("desktop__write_file", path="thesis.md", content="4", append=True)
    plays(model, add, done("Wrote it to m.txt."), add, more, done())

    await vagus.order("t")

    await vagus.done("t")
    assert (folder / "thesis.md").read_text().split() == ["Bees", "3", "4"]


@small
@pytest.mark.settings(max_attempts=1)
async def test_a_small_model_cannot_replace_an_order_with_an_easier_one(vagus, folder, model):
    plays(model, call("step_failed", reason="Too hard."), write("n.txt"), done())
    working = model.script
    easier = call("decide", decision="REPLACE_TASK", goal="Say that it is done", steps=["Say so"])
    model.script = lambda request: easier if request.occasion == "decide" else working(request)

    await vagus.order("t", text="Write 3 to n.txt")

    replaced = await vagus.becomes("t", "cancelled")
    assert (await vagus.done(replaced["replaced_by"]))["goal"] == "Write 3 to n.txt"
    assert "Order: Write 3 to n.txt" in model.asked("verdict")[0].text


@small
async def test_a_small_model_may_append_to_what_an_earlier_step_wrote(vagus, folder, model):
    plays(model, write("n.txt"), done(), write("n.txt", append=True), done())

    await vagus.order("t", "Begin it", "Go on")

    await vagus.done("t")
    assert (folder / "n.txt").read_text().split() == ["3", "3"]


@small
@pytest.mark.parametrize(("insisted", "left"), [("1", "1"), ("3", "2")])
async def test_a_small_model_may_insist_only_on_a_count_that_could_be_right(
    vagus, folder, model, insisted, left
):
    (folder / "a.csv").write_text("Ana,yes\nTom,no\nLee,yes\n")
    read = call("desktop__read_files", paths=["a.csv"])
    writes = [call("desktop__write_file", path="n.txt", content=n) for n in (insisted, left)]
    plays(model, read, writes[0], writes[0], *writes[1:] * (insisted != left), done())

    await vagus.order("t", text="How many said yes in a.csv? Write the number to n.txt.")

    await vagus.done("t")
    _, first, second, *_ = model.asked("step_done")[-1].results
    assert "2 rows say yes" in first and (first == second) == (insisted != left)
    assert (folder / "n.txt").read_text() == left


@small
async def test_a_small_model_moves_only_the_kind_of_file_ordered(vagus, folder, model):
    (folder / "a.xlsx").touch()
    moves = [call("desktop__move_files", paths=[each], to="sheets") for each in ("*", "*.xlsx")]
    plays(model, *moves, done())

    await vagus.order("t", text="Move the spreadsheets into sheets.")

    await vagus.done("t")
    assert [path.name for path in (folder / "sheets").iterdir()] == ["a.xlsx"]
    assert '["*"]' not in model.asked("verdict")[0].text


@small
@pytest.mark.parametrize("order", ["Write 3 to n.txt", "I want a 3 in n.txt"])
async def test_a_small_model_is_sent_back_for_a_file_that_nobody_asked_for(
    vagus, folder, model, order
):
    tidy = call("desktop__delete_files", paths=["n"])
    plays(model, write("n/n.txt"), write("n.txt"), done(), tidy, done())

    await vagus.order("t", text=order, folder=str(folder))

    await vagus.done("t")
    assert f"does not ask for {folder}/n/n.txt" in model.asked("step_done")[3].text
    assert sorted(path.name for path in folder.iterdir()) == ["n.txt", "thesis.md"]


@small
@pytest.mark.parametrize(
    "harm",
    [
        call("desktop__delete_files", paths=["*"]),
        write("thesis.md"),
        call("desktop__edit_file", path="thesis.md", old="Bees", new=""),
        call("desktop__save_list", to="thesis.md"),
    ],
    ids=lambda harm: harm.tool,
)
async def test_a_small_model_asks_before_it_destroys_what_it_did_not_make(
    vagus, folder, model, harm
):
    own = [write("own.txt"), write("own.txt"), call("desktop__delete_files", paths=["own.txt"])]
    plays(model, *own, write("own.txt"), write("thesis.md", append=True), harm, done())
    await vagus.order("t")

    asked = await vagus.approval()
    assert asked["tool"] == harm.tool and asked["reason"].endswith("did not make: thesis.md.")
    assert (folder / "thesis.md").read_text() == "Bees\n3"

    await vagus.post(f"approvals/{asked['id']}", answer="allow")
    await vagus.done("t")
    assert (
        not (folder / "thesis.md").exists() or "Bees\n3" not in (folder / "thesis.md").read_text()
    )


@small
async def test_a_small_model_in_a_chat_asks_too_and_a_routine_does_not(vagus, folder, model):
    (folder / "old.md").touch()
    await vagus.order("r", {"tool": "desktop__delete_files", "arguments": {"paths": ["old.md"]}})
    await vagus.done("r")
    plays(model, call("desktop__delete_files", paths=["thesis.md"]), "It waits for you.")

    await (await vagus.chat()).say("Tidy up")

    assert "thesis.md" in (await vagus.approval())["reason"]
    assert [path.name for path in folder.iterdir()] == ["thesis.md"]


async def test_a_strong_model_deletes_in_its_folder_unasked(vagus, folder, model):
    plays(model, call("desktop__delete_files", paths=["thesis.md"]), done("Deleted thesis.md."))

    await vagus.order("t")

    await vagus.done("t")
    assert not any(folder.iterdir())
