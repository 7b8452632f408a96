"""What workers are told, how their work is checked, and what they leave behind."""

import json

import pytest

from tests.harness.rig import obedient, working
from tests.harness.scripted_model import call
from tests.harness.scripting import delegating, result_of, script, workers_of
from vagus import CallContext
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.files import FileChange
from vagus.sdk.results import Attachment


async def test_a_worker_is_told_its_place_and_leaves_nothing_of_its_own_behind(vagus, lab, model):
    await vagus.post("instructions", text="Always spell the British way")
    goal = "Sum this up: " + "word " * 500 + "THE END"
    working(model)(lambda r: r.step == "ask" and not r.results and call("lab__blast", what="x"))
    await vagus.order("t", delegating(goal, "ask"), text="Secret order", body="lab")
    asked = await vagus.approval()
    await vagus.says("t", "1 of 2")
    await (await vagus.chat()).say("What is going on?")
    await vagus.post(f"approvals/{asked['id']}", answer="allow")
    await vagus.done("t")

    told = next(r for r in model.asked("step_done") if r.step != "ask")
    assert all(words in told.text for words in (goal, "one of several workers", "British way"))
    assert "Secret order" not in told.text and "ask_person" not in told.tools
    (chat,) = model.asked("start_task")
    assert "Secret order" in chat.text and asked["task"] not in chat.text
    assert "THE END" not in (await vagus.workflow("task-t").fetch_history()).to_json()
    assert all(message.task == "t" for message in lab.messages)
    assert await vagus.brain.store.minds.experiences("vagus", 0, 10) == []


@pytest.mark.slow
async def test_files_and_long_results_pass_between_a_script_and_its_workers(vagus, model):
    box = await vagus.pair("box")

    @box.tool(effect="read")
    async def make(text: str) -> Attachment:
        """Make a file."""
        return Attachment("note.txt", text.encode())

    @box.tool(effect="read")
    async def open(file: bytes) -> str:
        """Read a file."""
        return file.decode()

    @working(model)
    def answer(request):
        if not request.results:
            return call("load_artifact", artifact_id=request.step.split()[-1])
        if len(request.results) == 1:
            return call("box__make", text=request.results[0].upper())
        return call("step_done", result=f"{request.results[1]}{' filler' * 30_000} end")

    await vagus.connect(box)
    code = """
        import re
        given = await box__make("hello")
        (report,) = await delegate(["Shout " + given["artifact_id"]])
        made = re.findall(PATTERN, report["result"])[0]
        print("HELLO" in await box__open(made), report["result"].count("filler"))
    """
    await vagus.order("t", script(code.replace("PATTERN", repr(ARTIFACT_ID.pattern))))

    assert (await vagus.done("t"))["result"] == "True 30000"


@pytest.fixture
async def disk(vagus):
    body = await vagus.pair("disk")

    @body.tool(effect="write")
    async def save(path: str, context: CallContext) -> str:
        """Save a file."""
        context.changes = [FileChange(kind="made", path=f"/work/{path}")]
        return "ok"

    await vagus.connect(body)


async def test_a_worker_cannot_claim_what_another_did_and_their_parent_can(vagus, disk, model):
    @working(model)
    def answer(request):
        if request.step == "Share it out" and not request.results:
            return call("delegate", goals=["honest", "liar"], at_once=1)
        if request.step == "honest" and not request.results:
            return call("disk__save", path="out.md")
        return call("step_done", result="I wrote out.md.")

    await vagus.order("t", "Share it out", text="Write out.md")

    await vagus.done("t")
    honest, liar = await workers_of(vagus, "t")
    assert (honest["status"], liar["status"]) == ("done", "failed")
    assert "no call wrote out.md" in liar["result"]
    assert sum(r.step == "Share it out" for r in model.asked("step_done")) == 2


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("await schedule(text='Water', every='1d')", "I scheduled it."),
        pytest.param("await disk__save('out.md')", "I wrote out.md.", marks=pytest.mark.slow),
        pytest.param("print(await delegate(['plan']))", "I scheduled it.", marks=pytest.mark.slow),
    ],
)
async def test_work_that_a_script_did_is_not_sent_back(vagus, disk, model, code, result):
    @working(model)
    def answer(request):
        if request.results:
            return call("step_done", result="Fine" if request.step == "plan" else result)
        if request.step == "plan":
            return call("schedule", text="Water", every="1d")
        return call("run_script", code=code)

    await vagus.order("t", "Go", text="Change things", allow=["all"])

    assert (await vagus.done("t"))["result"] == result
    assert sum(r.step == "Go" for r in model.asked("step_done")) == 2


@pytest.mark.slow
async def test_past_work_lists_the_order_once_with_what_its_script_and_workers_did(
    vagus, lab, model
):
    working(model)(lambda r: None)
    await vagus.order("t", script("await lab__act('own')\nawait delegate(['do a', 'do b'])"))
    await vagus.done("t")

    code = (
        "print([each['id'] for each in await past_work()], await past_work(id='t', show='calls'))"
    )
    told = await result_of(vagus, model, code, id="look")

    assert told.startswith("['t'] ")
    assert all(f"-> did {what}" in told for what in ("own", "a", "b"))


@pytest.mark.slow
async def test_neither_a_worker_nor_a_script_can_undo(vagus, lab, model):
    @working(model)
    def answer(request):
        if request.step == "tidy":
            calls = [call("undo"), call("run_script", code="await undo()")]
            return call("step_done", result=str(request.results[:2])) if request.results else calls
        return obedient(request)

    await vagus.order("t", delegating("do a", "tidy", at_once=1))

    _, tidied = json.loads((await vagus.done("t"))["result"])
    assert "A worker cannot undo" in tidied["result"]
    assert lab.undone == []


async def test_goals_that_cannot_be_worked_on_start_no_worker(vagus, model):
    bad = {
        "at least 1 item": [],
        "goals.1": ["fine", "  "],
        "valid list": "one goal",
        "at most 20000": ["x" * 20_001],
    }
    told = []

    @working(model)
    def answer(request):
        told.extend(request.results[-1:])
        if len(told) < len(bad):
            return call("delegate", goals=list(bad.values())[len(told)])
        return call("step_done", result="No")

    await vagus.order("t", "Try")

    await vagus.done("t")
    assert [words in text for words, text in zip(bad, told, strict=False)] == [True] * len(bad)
    assert await workers_of(vagus, "t") == []


@pytest.mark.slow
@pytest.mark.settings(max_workers=12)
async def test_scripts_that_delegate_for_ever_in_width_and_depth_meet_the_limit(vagus, model):
    @working(model)
    def answer(request):
        if not request.results:
            return call("run_script", code="while True:\n    await delegate(['more', 'more'])")
        return call("step_done", result=request.results[0])

    await vagus.order("t", "more")

    assert "VAGUS_MAX_WORKERS" in (await vagus.done("t"))["result"]
    assert 8 <= len(await vagus.get("tasks")) - 1 <= 12
