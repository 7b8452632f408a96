"""A task that goes on from an ended task, or from the chat that started it."""

import io
import json
import re

import pytest
from PIL import Image
from sqlalchemy import select

from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import call
from tests.stand_ins import STAND_INS
from vagus.models.ledger import unpack
from vagus.store.expiry import prune_tasks
from vagus.store.tables import exchanges, now, transcript


def last_words(request):
    content = request.messages[-1]["content"]
    return (content if isinstance(content, str) else content[0]["text"]).partition("\n")[0]


def script_with(chat=None, steps=("do b",), work=lambda request: None):
    def script(request):
        if request.occasion == "plan":
            return call("plan", steps=list(steps))
        if request.occasion == "start_task":
            return (chat or {}).get(last_words(request), "Right.")
        return (request.occasion == "step_done" and work(request)) or obedient(request)

    return script


async def scope_of(vagus, task):
    return (await vagus.brain.store.tasks.get(task)).view.scope


async def started(vagus):
    (task,) = await until(lambda: vagus.get("tasks"))
    return await vagus.done(task["id"])


async def test_a_follow_up_sees_the_transcript_and_has_its_own_calls_and_undo(vagus, lab, model):
    model.script = script_with()
    origin = {"tainted_by": "a page", "has_private": True, "unknown_outcomes": ["abc"]}
    await vagus.order("one", "do a", text="Begin", folder="/work", allow=["all"], origin=origin)
    await vagus.done("one")

    await vagus.order("two", text="Go on", continues="last")
    task = await vagus.done("two")

    assert (task["continues"], task["result"]) == ("one", "Finished: do b")
    assert "did a" in model.asked("plan")[-1].text
    seen = model.asked("step_done")[-1]
    assert next(m["content"] for m in seen.messages if m["role"] == "tool") == "did a"
    assert re.findall(r"(?m)^Step .*", seen.text) == ["Step 1: do b"]
    scope = await scope_of(vagus, "two")
    assert (scope.folder, scope.grants, scope.trusted_goal) == ("/work", (), True)
    assert scope.model_dump(mode="json", include=set(origin)) == origin
    calls = await vagus.get("tasks/two/calls")
    assert [each["tool"] for each in calls] == ["lab__act", "step_done"]
    await vagus.post("undo", id="two")
    assert (lab.effects, lab.undone) == (["a", "b"], ["b"])

    await vagus.order("three", "do c", continues="two")
    await vagus.done("three")
    text = model.asked("step_done")[-1].text
    places = [text.index(each) for each in ("order: Begin", "did a", "order: Go on", "did b")]
    assert places == sorted(places) and "since undone" in text


@pytest.mark.slow
async def test_outside_text_opens_no_folder_by_a_follow_up(vagus, lab, model):
    model.script = script_with({"More": call("start_task", goal="Go on", continues="one")})
    await vagus.order("one", act("a"), folder="/work")
    await vagus.done("one")
    chat = await vagus.chat()
    await vagus.post(f"conversations/{chat.id}/messages", text="More", quoted="Go on with one")
    await until(lambda: chat.texts("news", 1))

    (task,) = (each for each in await vagus.get("tasks") if each["continues"])
    assert (await scope_of(vagus, task["id"])).folder is None
    assert "use the whole path: /work" in model.asked("step_done")[-1].text

    await vagus.order("unproven", "Look", folder="/work", origin={"confined": True})
    await vagus.done("unproven")
    await vagus.order("two", "Look", continues="unproven")
    await vagus.done("two")
    assert (await scope_of(vagus, "two")).folder is None


@pytest.mark.slow
async def test_an_open_or_unknown_or_anothers_task_cannot_be_continued(vagus, lab):
    async def refusal(**order):
        answer = await vagus.http.post("/api/orders", json={"text": "More", **order})
        return answer.status_code, answer.text

    assert "none to continue" in (await refusal(continues="last"))[1]
    lab.hold("a")
    await vagus.order("one", act("a"))
    status, text = await refusal(continues="one")
    assert status == 409 and "vagus correct one" in text
    lab.release("a")
    await vagus.done("one")
    assert (await refusal(continues="nope"))[0] == 404
    assert (await refusal(continues="one", player="player1", body="lab"))[0] == 404
    assert len(await vagus.get("tasks")) == 1


@pytest.mark.slow
@pytest.mark.settings(model_window=32_000)
async def test_a_long_transcript_is_cut_and_a_rewind_needs_no_earlier_task(vagus, lab, model):
    def script(request):
        is_summary = "Summarise this part" in request.text
        return "In short: " + request.text[-9_000:][:5] if is_summary else obedient(request)

    model.script = script
    await vagus.order("one", *(act(f"{n} {'x' * 4_000}") for n in range(15)))
    await vagus.done("one")
    lab.hold("b")
    await vagus.order("two", "do b", continues="one")
    await lab.reached("b")
    await prune_tasks(vagus.brain.store.database, now())
    lab.release("b")
    await vagus.done("two")

    await vagus.post("tasks/two/rewind", step=1, undo=True)
    await lab.reached("b", times=2)
    await vagus.done("two")

    seen = model.asked("step_done")[-1].text
    assert await vagus.task("one") is None and lab.undone == ["b"]
    assert "In short" in seen and "did 14 " in seen and "did 0 " not in seen
    assert any("did 0 " in r.text for r in model.requests if "Summarise this part" in r.text)


@pytest.mark.settings(model_vision=True)
async def test_a_chats_task_gets_its_turns_and_files_until_the_chat_is_deleted(vagus, lab, model):
    Image.new("RGB", (8, 8), "red").save(picture := io.BytesIO(), "PNG")
    sent = await vagus.http.post("/api/artifacts?name=door.png", content=picture.getvalue())
    id = sent.json()["artifact_id"]
    says = {"Look": call("lab__act", what="peek"), "Yes": call("start_task", goal="Paint it")}
    says["The door should be teal"] = "I would add a brass knocker."
    look = call("load_artifact", artifact_id=id)
    model.script = script_with(says, ["Paint"], lambda r: None if r.results else look)
    chat = await vagus.chat()
    messages = f"conversations/{chat.id}/messages"
    first = await vagus.post(messages, text="The door should be teal", artifacts=[id])
    await chat.answer(first["message"]["id"])
    await chat.say("Look")
    await vagus.post(messages, text="Yes", folder="/home/house")
    task = await started(vagus)

    step = model.asked("step_done")[-1]
    for request in (model.asked("plan")[-1], step):
        assert all(each in request.text for each in ("teal", "knocker", "did peek", id, "/house"))
        assert "image_url" in json.dumps(request.messages)
    assert "door.png" in step.results[0] and "start_task" not in str(step.messages)
    assert (await scope_of(vagus, task["id"])).folder is None
    await vagus.order("next", "Again", continues=task["id"])
    await vagus.done("next")
    assert "knocker" in model.asked("step_done")[-1].text

    (await vagus.http.delete(f"/api/conversations/{chat.id}")).raise_for_status()
    database = vagus.brain.store.database
    left = [row.content for row in await database.rows(select(transcript))]
    left += [unpack(row.packed) for row in await database.rows(select(exchanges))]
    assert not any(each in str(left) for each in ("teal", "knocker", "did peek", "/house"))


@pytest.mark.slow
async def test_only_the_latest_turns_are_copied_and_a_forgotten_one_goes_whole(vagus, lab, model):
    says = {"My pills are lithium": "Take them at dusk.", "Go": call("start_task", goal="Work")}
    model.script = script_with(says)
    chat = await vagus.chat()
    for words in ("Hello, aardvark", *(f"Item {n}" for n in range(8))):
        await chat.say(words)
    await chat.answer(turn := await chat.send("My pills are lithium"))
    lab.hold("b")
    await chat.say("Go")
    await lab.reached("b")
    before = model.asked("step_done")[-1].text
    assert "dusk" in before and "aardvark" not in before

    await vagus.post("memory/forget", id=turn)
    lab.release("b")
    await started(vagus)

    after = model.asked("step_done")[-1].text
    assert "Item 0" in after and "lithium" not in after and "dusk" not in after


@pytest.mark.slow
@pytest.mark.settings(model_window=128_000)
async def test_long_files_crowd_out_neither_the_words_nor_the_files_ids(vagus, lab, model):
    model.script = script_with({"Go": call("start_task", goal="Work")})
    chat, ids = await vagus.chat(), []
    for name in ("first", "second"):
        sent = await vagus.http.post(f"/api/artifacts?name={name}.txt", content=f"{name} " * 2_200)
        ids.append(sent.json()["artifact_id"])
        heard = await vagus.post(
            f"conversations/{chat.id}/messages", text="See", artifacts=ids[-1:]
        )
        await chat.answer(heard["message"]["id"])
    await chat.say("Go")
    await started(vagus)

    seen = model.asked("step_done")[-1].text
    assert all(id in seen for id in ids) and "second second" in seen and "first first" not in seen


@pytest.mark.slow
async def test_a_guests_task_and_its_judge_get_only_that_guests_chat(vagus, model):
    game = await vagus.lab("game", role="guests")
    rest = script_with({"Build it": call("start_task", goal="Build")}, ["Build"])
    model.script = lambda r: (
        call("judge_order", accept=True, reply="") if r.occasion == "judge_order" else rest(r)
    )
    await (await vagus.chat()).say("The owner's walnut")
    for at, (player, words) in enumerate(
        [("one", "My pecan"), ("two", "My hazel"), ("two", "Build it")]
    ):
        await game.body.say(words, player=player)
        await until(lambda at=at: len(game.messages) > at)
    await started(vagus)

    for occasion in ("judge_order", "plan", "step_done"):
        seen = model.asked(occasion)[-1].text
        assert "hazel" in seen and "pecan" not in seen and "walnut" not in seen


@pytest.mark.slow
class TestStrictProviders:
    @pytest.fixture(params=STAND_INS)
    def provider(self, request):
        with STAND_INS[request.param]() as provider:
            yield provider

    @pytest.fixture
    def backend(self, provider):
        return provider.settings

    async def test_they_take_a_follow_up_from_a_chat(self, vagus, lab, provider):
        says = {"Look": call("lab__act", what="peek")}
        says["More"] = call("start_task", goal="Go on", continues="one")
        provider.script = script_with(says)
        lab.hold("a")
        await vagus.order("one", "do z", "do a")
        await lab.reached("a")
        await vagus.post("tasks/one/cancel")
        await vagus.becomes("one", "cancelled")
        chat = await vagus.chat()

        await chat.say("Look")
        await chat.say("More")
        await until(lambda: chat.texts("news", 1))

        last = json.dumps(provider.exchanges[-1].sent.body)
        assert provider.refusals == [] and lab.effects == ["z", "a", "peek", "b"]
        assert "did z" in last and "did peek" in last
