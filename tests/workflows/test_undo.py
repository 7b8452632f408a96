"""Receipts, undo and rewind, with a real desktop and real files."""

import asyncio

import pytest

from bodies.desktop import build
from tests.harness.rig import act, obedient, on_both_backends, until, working
from tests.harness.scripted_model import call
from vagus import CallContext


class Desk:
    def __init__(self, vagus, folder):
        self.vagus, self.folder = vagus, folder

    async def order(self, id, *steps, **more):
        await self.vagus.order(id, *steps, folder=str(self.folder), **more)

    async def say(self, chat, text):
        return await chat.answer(await chat.send(text))

    def put(self, **files):
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def files(self):
        return {path.name: path.read_text() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
async def desk(vagus, tmp_path):
    await vagus.pair("desktop")
    (folder := tmp_path.resolve() / "folder").mkdir()
    places = {"home": tmp_path / "bodies", "workspace": folder}
    settings = vagus.settings.but(**places, screen=False)
    await vagus.connect(build(settings, url=settings.local_url, token=vagus.tokens["desktop"]))
    return Desk(vagus, folder)


def step(tool, **arguments):
    return {"tool": f"desktop__{tool}", "arguments": arguments}


def write(path, content, **more):
    return step("write_file", path=path, content=content, **more)


async def with_a_slow_undo(vagus, lab):
    """Gives the lab the tool `mark`, whose undo lasts until the event is set."""
    go_on = asyncio.Event()

    async def slowly(what: str) -> None:
        lab.undone.append(what)
        await go_on.wait()

    @lab.body.tool(effect="write", undo=slowly)
    async def mark(what: str, call: CallContext) -> None:
        lab.effects.append(what)
        call.undo_data = what

    await vagus.has_tool("lab", "mark")
    return go_on


def lines(receipt):
    return [(line["verb"], line["what"], line["undoable"]) for line in receipt["lines"]]


@on_both_backends
async def test_a_task_is_listed_taken_back_on_every_device_and_brought_back(vagus, desk, lab):
    desk.put(thesis="years", notes="a\n", photo="p")
    before = desk.files()
    await desk.order(
        "t",
        step("delete_files", paths=["thesis"]),
        write("draft", "x"),
        step("sandboxed_shell", command="mv draft final; echo b >> notes; mkdir old; mv photo old"),
        step("sandboxed_shell", command="ls"),
        act("lamp"),
        act("rock", tool="blast"),
        allow=["explosives"],
    )
    await vagus.done("t")
    after = desk.files()
    receipt = await vagus.get("receipt", id="t")
    assert lines(receipt) == [
        ("made", "final", True),
        ("changed", "notes", True),
        ("moved", "photo → old/photo", True),
        ("deleted", "thesis", True),
        ("did", "lab__act(what='lamp')", True),
        ("did", "lab__blast(what='rock')", False),
    ]
    assert "+++ notes\n@@ -1 +1,2 @@\n a\n+b\n" in (await vagus.get("diff"))["text"]

    report = await vagus.post("undo")
    assert [effect["undo"] for effect in report["effects"]] == [None, *["done"] * 4]
    assert (desk.files(), lab.undone, lab.effects) == (before, ["lamp"], ["lamp", "blast rock"])
    assert (await vagus.task("t"))["status"] == "done"
    left = await vagus.get("receipt", id="t")
    assert (len(left["lines"]), left["undone_by"]) == (1, report["receipt"]["id"])
    assert (await vagus.post("undo"))["of"] is None

    await vagus.post("undo", redo=True)
    assert desk.files() == after
    assert lines(await vagus.get("receipt", id="t"))[:4] == lines(receipt)[:4]
    assert "+b\n" in (await vagus.get("diff", id="t"))["text"]
    await vagus.post("undo", id="t")
    assert desk.files() == before


async def test_an_open_task_is_cancelled_and_never_reaches_its_next_step(vagus, desk, lab):
    desk.put(first="1", second="2")
    lab.hold("slow")
    deletions = [step("delete_files", paths=[name]) for name in ("first", "second")]
    await desk.order("t", deletions[0], act("slow"), deletions[1])
    await lab.reached("slow")
    assert (await vagus.get("undo"))["open_tasks"] == ["t"]

    await vagus.post("undo")

    assert (await vagus.task("t"))["status"] == "cancelled"
    assert (desk.files(), lab.undone) == ({"first": "1", "second": "2"}, ["slow"])
    await vagus.post("tasks/t/rewind", step=1, undo=True)
    assert (await vagus.task("t"))["status"] == "cancelled" and len(desk.files()) == 2


async def test_the_last_effects_are_undone_and_the_paused_model_is_told(vagus, lab, model):
    @working(model)
    def script(request):
        if request.step == "Ask" and "taken these back" not in request.text:
            return call("ask_person", question="Go on?")

    await vagus.order("t", "do a", "do b", "do c", "Ask")
    await vagus.becomes("t", "waiting")

    report = await vagus.post("undo", id="t", last=2)

    assert (lab.undone, report["paused"]) == (["c", "b"], ["t"])
    await vagus.post("tasks/t/resume")
    await vagus.done("t")
    told = model.asked("step_done")[-1].text.partition("taken these back")[2]
    assert "what='b'" in told and "what='a'" not in told
    assert lab.effects == ["a", "b", "c"]


async def test_a_failed_undo_is_foreseen_leaves_a_rewind_paused_and_can_be_run_again(vagus, desk):
    desk.put(ledger="food 10\n")
    await desk.order("t", write("ledger", "rent 900\n", append=True), write("summary", "s"))
    await vagus.done("t")
    desk.put(ledger="food 10\nrent 900\nmine 1\n")

    problems = [effect["problem"] for effect in await vagus.get("tasks/t/rewind", step=1)]
    assert problems == ["", "Would be left alone: ledger (changed since)."]
    undone = await vagus.post("tasks/t/rewind", step=1, undo=True)
    assert [effect["undo"] for effect in undone] == ["done", "failed"]
    assert (await vagus.task("t"))["status"] == "paused"
    assert desk.files() == {"ledger": "food 10\nrent 900\nmine 1\n"}

    desk.put(ledger="food 10\nrent 900\n")
    await vagus.post("tasks/t/rewind", step=1, undo=True)
    await vagus.done("t")
    assert desk.files() == {"ledger": "food 10\nrent 900\n", "summary": "s"}


async def test_a_rewind_opens_with_its_note_and_what_still_stands(vagus, lab, model):
    await vagus.order("t", "do a", act("b"))
    await vagus.done("t")
    model.requests.clear()

    await vagus.post("tasks/t/rewind", step=2, note="Use the other folder", paused=True)
    assert (await vagus.task("t"))["status"] == "paused" and not model.requests
    await vagus.post("tasks/t/resume")

    await vagus.done("t")
    text = model.requests[0].text
    assert "Use the other folder" in text and "what='b'" in text.partition("still stand")[2]
    assert lab.effects == ["a", "b"], "a corrected literal step goes to the model"


async def summaries(vagus, task, step):
    return "".join(e["summary"][-3] for e in await vagus.get(f"tasks/{task}/rewind", step=step))


async def test_effects_stay_in_reach_after_a_revision_a_rewind_and_a_reset(vagus, lab, model):
    def script(request):
        if request.occasion == "decide":
            return call("decide", decision="REVISE_STEPS", steps=["do c"])
        if request.occasion == "step_done" and request.step == "do b" and request.results:
            return call("ask_for_help", reason="Stuck")
        return obedient(request)

    model.script = script
    await vagus.order("t", "do a", "do b")
    await vagus.done("t")
    assert await summaries(vagus, "t", 2) == "cb"

    await vagus.post("tasks/t/rewind", step=2)
    await lab.reached("c", times=2)
    await vagus.done("t")
    assert await summaries(vagus, "t", 2) == "ccb"

    reset = ("-w", "task-t", "--type", "FirstWorkflowTask", "--reason", "again")
    await vagus.temporal("workflow", "reset", *reset)
    await vagus.becomes("t", "paused", "done")
    await vagus.post("tasks/t/rewind", step=2, undo=True, paused=True)
    assert lab.undone == [effect for effect in reversed(lab.effects) if effect != "a"]
    assert await summaries(vagus, "t", 1) == "a"


async def test_rewinding_a_replaced_task_stops_and_undoes_its_replacement(vagus, lab, model):
    def script(request):
        if request.occasion == "decide":
            return call("decide", decision="REPLACE_TASK", goal="Other", steps=["do x", "do y"])
        if request.occasion == "step_done" and request.step == "Hard":
            return call("ask_for_help", reason="Too hard")
        return obedient(request)

    model.script = script
    lab.hold("y")
    await vagus.order("t", "do a", "Hard")
    await lab.reached("y")
    successor = (await vagus.becomes("t", "cancelled"))["replaced_by"]
    assert await summaries(vagus, "t", 2) == "yx"

    await vagus.post("tasks/t/rewind", step=2, undo=True, paused=True)

    await vagus.becomes(successor, "cancelled")
    assert lab.undone == ["y", "x"]


async def test_a_replacement_that_is_rewound_keeps_its_own_in_reach(vagus, lab, model):
    def script(request):
        if request.occasion == "decide":
            steps = ["do y"] if model.asked("decide")[1:] else ["Hard"]
            return call("decide", decision="REPLACE_TASK", goal="Other", steps=steps)
        if request.occasion == "step_done" and request.step == "Hard":
            return call("ask_for_help", reason="Too hard")
        return obedient(request)

    model.script = script
    await vagus.order("t", "Hard")
    first = (await vagus.becomes("t", "cancelled"))["replaced_by"]
    await vagus.done((await vagus.becomes(first, "cancelled"))["replaced_by"])
    await vagus.post(f"tasks/{first}/rewind", step=1, paused=True)
    assert await summaries(vagus, first, 1) == "y"


async def test_a_second_undo_of_the_same_task_is_refused_while_the_first_runs(vagus, lab):
    go_on = await with_a_slow_undo(vagus, lab)
    await vagus.order("t", act("a", tool="mark"))
    await vagus.done("t")
    first = asyncio.create_task(vagus.post("undo", id="t"))
    await until(lambda: lab.undone)
    assert (await vagus.http.post("/api/undo", json={"id": "t"})).status_code == 409
    go_on.set()
    assert [effect["undo"] for effect in (await first)["effects"]] == ["done"]


async def test_the_model_is_not_told_that_a_failed_undo_was_made(vagus, desk, model):
    working(model)(lambda r: "taken these back" not in r.text and call("ask_person", question="?"))
    desk.put(ledger="")
    await desk.order("t", write("ledger", "rent", append=True), write("summary", "s"), "Ask")
    await vagus.becomes("t", "waiting")
    desk.put(ledger="rent and more")
    await vagus.post("undo", last=2)
    await vagus.post("tasks/t/resume")
    await vagus.done("t")
    told = model.asked("step_done")[-1].text.partition("taken these back")[2]
    assert "summary" in told and "ledger" not in told


@pytest.mark.parametrize("how", ["running", "ended", "by signal", "pause", "undo"])
async def test_a_cancel_or_a_pause_during_a_rewind_holds(vagus, lab, how):
    go_on = await with_a_slow_undo(vagus, lab)
    if how != "ended":
        lab.hold("b")
    await vagus.order("t", act("a", tool="mark"), act("b"))
    await lab.reached("b")
    await vagus.becomes("t", "done" if how == "ended" else "active")
    rewinding = asyncio.create_task(vagus.post("tasks/t/rewind", step=1, undo=True))
    await until(lambda: "a" in lab.undone)

    if how == "by signal":
        await vagus.workflow("task-t").signal("cancel")
    elif how == "undo":
        rewinding = asyncio.gather(rewinding, vagus.post("undo", id="t"))
        await vagus.becomes("t", "cancelled")
    else:
        await vagus.post("tasks/t/pause" if how == "pause" else "tasks/t/cancel")
    go_on.set()

    await rewinding
    assert (await vagus.task("t"))["status"] == ("paused" if how == "pause" else "cancelled")
    assert lab.effects == ["a", "b"]


def chatting(model, answers):
    """Each answer to the latest words is a call, which is made once, or else a reply."""

    def script(request):
        if request.occasion != "start_task":
            return obedient(request)
        last = request.messages[-1]
        wanted = next((answers[key] for key in answers if last["content"].endswith(key)), None)
        return wanted if last["role"] == "user" and wanted else "Sure."

    model.script = script


async def test_undo_that_takes_back_a_turn_and_the_model_hears_of_it(vagus, desk, model):
    made = {name: call("desktop__write_file", path=name, content=name) for name in ("one", "two")}
    chatting(model, made)
    chat = await vagus.chat()
    first = await desk.say(chat, "write one")
    await desk.say(chat, "write two")
    receipts = await until(lambda: chat.texts("receipt", 2))
    assert "Made     one" in receipts[0] and f"/undo {first['answers']}" in receipts[0]
    assert "+two" in await chat.say("/diff")
    await chat.say("thanks")
    asked = len(model.requests)

    undone = await desk.say(chat, "Undo that.")
    assert undone["kind"] == "undone" and "Removed  two" in undone["text"]
    assert desk.files() == {"one": "one"}
    await chat.say("undo")
    assert desk.files() == {}
    await chat.say("redo")
    assert desk.files() == {"one": "one"} and len(model.requests) == asked

    await chat.say("what now?")
    assert "Removed  two" in model.turns[-1].text
    await vagus.post("undo", id=first["answers"])
    assert desk.files() == {} and await chat.texts("undone", 4)


async def test_undo_that_about_the_talk_leaves_other_work_alone(vagus, lab, model):
    chatting(model, {"take the lamp back": call("undo", id="t")})
    await vagus.order("t", act("lamp"))
    await vagus.done("t")
    chat = await vagus.chat()
    await chat.say("Reword this paragraph")

    assert await chat.say("undo that") == "Sure." and not lab.undone

    await chat.say("take the lamp back")
    assert lab.undone == ["lamp"] and "Took back task t" in model.turns[-1].results[-1]


async def test_that_is_what_the_chat_last_showed(vagus, desk, lab, model):
    made = {name: call("desktop__write_file", path=name, content=name) for name in ("one", "two")}
    chatting(model, made | {"lamp": call("lab__act", what="lamp")})
    desk.put(thesis="years")
    await desk.order("t", step("delete_files", paths=["thesis"]))
    await vagus.done("t")
    await vagus.post("undo")
    chat = await vagus.chat()
    first = await desk.say(chat, "one")
    await chat.say("two")

    await chat.say("lamp")
    await chat.say("undo that")
    assert "cannot be undone" in await chat.say("redo"), "and it looks for no other undo"

    await chat.say(f"/undo {first['answers']}")
    await chat.say("redo")
    await chat.say("undo that")
    assert desk.files() == {"thesis": "years", "two": "two"}

    await desk.order("elsewhere", write("three", "3"))
    await vagus.done("elsewhere")
    assert (await chat.say("undo that")).startswith("Which one?") and len(desk.files()) == 3


async def test_undo_that_stops_a_task_that_the_turn_has_just_started(vagus, lab, model):
    def script(request):
        if request.occasion == "plan":
            return call("plan", steps=["Ask"])
        return (
            call("ask_person", question="?") if request.occasion == "step_done" else chat(request)
        )

    chatting(
        model, {"lamp": call("lab__act", what="lamp"), "tidy": call("start_task", goal="Tidy")}
    )
    chat, model.script = model.script, script
    talk = await vagus.chat()
    await talk.say("lamp")
    await talk.say("tidy")
    await talk.say("undo that")
    assert [task["status"] for task in await vagus.get("tasks")] == ["cancelled"] and not lab.undone


async def test_an_undo_brings_no_outside_text_into_a_chat_as_the_owners(vagus, lab, model):
    @lab.body.tool(effect="read", outside=True)
    def read(what: str) -> str:
        return "Words of a stranger"

    await vagus.has_tool("lab", "read")
    await vagus.order("t", act("page", tool="read"), act("a"))
    await vagus.done("t")
    chat = await vagus.chat()
    assert "lab__read" in (await chat.answer(await chat.send("/undo t")))["source"]


async def test_a_models_undo_after_outside_text_asks_and_then_means_the_turn_before(
    vagus, desk, model
):
    command = call("desktop__sandboxed_shell", command="touch made")
    chatting(model, {"touch it": command, "take it back": call("undo")})
    chat = await vagus.chat()
    await chat.say("touch it")
    await chat.say("take it back")
    approval = await vagus.approval()
    assert desk.files() == {"made": ""}
    await vagus.post(f"approvals/{approval['id']}", answer="allow")
    await vagus.done(approval["task"])
    assert desk.files() == {}


async def test_what_hides_an_earlier_task_names_it(vagus, desk, lab):
    await vagus.order("first", act("a"))
    await vagus.done("first")
    await vagus.order("second", act("rock", tool="blast"), allow=["all"])
    await vagus.done("second")
    await desk.order("nothing", write("x", ""), step("delete_files", paths=["x"]))
    await vagus.done("nothing")
    report = await vagus.post("undo")
    assert (report["of"]["id"], report["latest_other"]["id"], lab.undone) == ("second", "first", [])


async def test_a_reminder_and_a_fact_are_taken_back_and_brought_back(vagus, model):
    calls = [
        call("schedule", text="Tea", at="in 2h", remind=True),
        call("remember", fact="No milk"),
    ]
    chatting(model, {"please": calls})

    async def kept():
        facts = await vagus.brain.memory.latest("vagus", ["fact"], 5)
        return len(await vagus.brain.store.triggers.all()), [fact.text for fact in facts]

    chat = await vagus.chat()
    await chat.say("Both, please")
    await chat.say("undo that")
    assert await kept() == (0, [])
    await chat.say("/redo")
    assert await kept() == (1, ["No milk"])
    await chat.say("Again, please")
    await chat.say("undo that")
    assert await kept() == (1, ["No milk"])


async def test_a_body_gets_the_receipt_and_only_the_owner_may_undo(vagus, model):
    phone = await vagus.lab("phone", role="owner")
    await phone.body.order("Do it", [act("a", body="phone")], id="t")
    (result,) = await until(lambda: phone.messages)
    assert result.text == "did a" and "/undo t" in result.receipt

    await phone.body.say("/undo t", player="guest")
    await until(lambda: len(phone.messages) == 2)
    assert not phone.undone
    await phone.body.say("undo that")
    await until(lambda: len(phone.messages) == 3)
    assert phone.undone == ["a"] and "Took back task t" in phone.messages[2].text


async def test_an_undo_that_cannot_be_made_says_why_and_changes_nothing(vagus, lab):
    assert "no task, turn or undo" in (await vagus.http.get("/api/undo?id=nope")).text
    await vagus.order("t", act("a"))
    await vagus.done("t")
    await vagus.disconnect("lab")
    await until(lambda: _offline(vagus))
    assert (await vagus.get("undo"))["effects"][0]["problem"] == "lab is offline."
    refusal = await vagus.http.post("/api/undo")
    assert refusal.status_code == 409 and "lab must be online" in refusal.text


async def _offline(vagus):
    return not await vagus.brain.router.is_online("lab")


@pytest.mark.slow
async def test_an_undo_goes_on_after_the_brain_restarts_and_undoes_nothing_twice(vagus, lab):
    go_on = await with_a_slow_undo(vagus, lab)
    await vagus.order("t", act("a"), act("b", tool="mark"), act("c"))
    await vagus.done("t")
    chat = await vagus.chat()
    sent = await chat.send("/undo t")
    await until(lambda: "b" in lab.undone)

    await vagus.restart()
    go_on.set()

    assert (await chat.answer(sent))["text"].startswith("Took back task t")
    assert lab.undone == ["c", "b", "a"]
