"""A chat has a task run its script or its workers, and its own model goes on with the result."""

import pytest
from pydantic import SecretStr

from activities.tools import handing_over
from tests.harness.rig import PATIENCE_SECONDS, obedient, until
from tests.harness.scripted_model import call
from tests.stand_ins import STAND_INS
from tests.workflows.test_going_on import answer_approval, answering, last_answer, reply

THREE = 'for what in ["a", "walnut", "c"]:\n    print(await lab__act(what=what))'


def running(code):
    return call("run_script", code=code)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that no outcome depends on how busy the computer is."""
    monkeypatch.setattr(handing_over, "PATIENCE_SECONDS", PATIENCE_SECONDS)


async def kinds(vagus, chat):
    return [message["kind"] for message in await vagus.get(f"conversations/{chat.id}/messages")]


async def test_short_work_has_one_reply_and_a_receipt_that_undo_reaches(vagus, lab, model):
    chatting = answering(go=[[running(THREE), call("delegate", goals=["do d"])]])
    model.script = lambda r: chatting(r) if r.occasion == "start_task" else obedient(r)
    chat = await vagus.chat()

    said = await chat.say("go")

    assert said.startswith("I saw: did a\ndid walnut\ndid c | ") and "Finished: do d" in said
    (receipt,) = await until(lambda: chat.texts("receipt", 1))
    assert "walnut" in receipt and "'d'" in receipt
    assert await chat.say("and now?") == "Hello."
    assert await kinds(vagus, chat) == ["words", "reply", "receipt", "words", "reply"]
    made = (await vagus.get(f"conversations/{chat.id}/calls"))[0]
    assert (made["script"]["code"], made["script"]["calls"]) == (THREE, 3)
    history = await vagus.workflow(f"chat-{chat.id}").fetch_history()
    assert not any(b"walnut" in event.SerializeToString() for event in history.events)
    await chat.say("/undo")
    assert lab.undone == ["d", "c", "walnut", "a"]


async def test_a_fault_goes_whole_to_the_chats_model(vagus, lab, model):
    long_error = "print(await lab__act(what='a'))\nraise ValueError('x' * 400 + ' the end')"
    model.script = answering(go=[running("await lab__acts()"), running(long_error)])

    refused, failed = (await (await vagus.chat()).say("go")).split(" | ", 1)

    assert "lab__acts" in refused
    assert "x the end" in failed and "did a" in failed
    assert not model.asked("step_done")


async def test_a_long_script_says_so_and_the_chat_goes_on(vagus, lab, model, monkeypatch):
    monkeypatch.setattr(handing_over, "PATIENCE_SECONDS", 0)
    model.script = answering(go=[running(THREE)])
    lab.hold("walnut")
    chat = await vagus.chat()

    first = await chat.answer(await chat.send("go"))
    assert first["running"] and first["task"] in first["text"] and "approval" not in first["text"]
    assert await chat.say("still there?") == "Hello."
    assert "is running" in model.turns[-1].results[0]
    await lab.reached("walnut")
    lab.release("walnut")

    assert await reply(chat, 3) == "I saw: did a\ndid walnut\ndid c"


@pytest.mark.slow
@pytest.mark.parametrize("has_said_so", [False, True])
async def test_stop_ends_the_script(vagus, lab, model, has_said_so):
    model.script = answering(go=[running(THREE)])
    lab.hold("walnut")
    chat = await vagus.chat()
    sent = await chat.send("go")
    await lab.reached("walnut")
    if has_said_so:
        await chat.say("still there?")

    await vagus.post(f"conversations/{chat.id}/stop")

    assert (await last_answer(vagus, chat, sent))["kind"] in ("stopped", "news")
    await until(lambda: chat.texts("receipt", 1))
    assert await chat.say("and now?") == "Hello."
    assert lab.effects == ["a", "walnut"]


@pytest.mark.slow
async def test_a_scripts_question_is_asked_at_once(vagus, lab, model):
    model.script = answering(go=[running("print(await lab__blast(what='a'))")])
    chat = await vagus.chat()

    await chat.say("go")

    assert (await answer_approval(vagus))["scripted"]
    assert await reply(chat, 2) == "I saw: blasted a"


@pytest.mark.slow
async def test_so_is_that_of_a_workers_worker_and_stop_ends_them_all(vagus, lab, model):
    chatting = answering(go=[call("delegate", goals=["part"])])
    work = {"part": call("delegate", goals=["leaf"]), "leaf": call("lab__blast", what="x")}
    model.script = lambda r: work[r.step] if r.occasion == "step_done" else chatting(r)
    chat = await vagus.chat()
    assert (await chat.answer(await chat.send("go")))["running"]
    assert len(await vagus.get("approvals")) == 1

    await vagus.post(f"conversations/{chat.id}/stop")

    await vagus.stacks_are_empty()
    assert [task["status"] for task in await vagus.get("tasks")] == ["cancelled"] * 3


@pytest.mark.slow
@pytest.mark.parametrize("name", STAND_INS)
async def test_providers_take_a_script_that_is_corrected_or_cancelled(vagus, lab, name):
    turn = [running(THREE), call("recall", query="nuts"), call("lab__act", what="later")]
    with STAND_INS[name](answering(go=[turn])) as provider:
        await vagus.restart(**provider.settings | {"model_key": SecretStr(provider.key)})
        chat = await vagus.chat()
        lab.hold("walnut")
        for times, how in enumerate(["correct", "cancel"], 1):
            sent = await chat.send("go")
            await lab.reached("walnut", times)
            (task,) = await vagus.get("tasks", ended=0)
            await vagus.post(f"tasks/{task['id']}/{how}", text="No nuts")
            if how == "correct":
                lab.release("walnut")
                assert (await last_answer(vagus, chat, sent))["kind"] == "reply"
                lab.hold("walnut")
            await vagus.becomes(task["id"], "cancelled")
            assert await chat.say("and now?") == "Hello."
    assert provider.refusals == [] and lab.effects == ["a", "walnut"] * 2
    by_task = (await vagus.get("usage"))["by_task"]
    assert [row["key"] for row in by_task] == [f"chat-{chat.id}"], "no task asked a model"


@pytest.mark.slow
async def test_the_chats_model_hears_a_correction(vagus, lab, model):
    model.script = answering(go=[running("import asyncio\nawait asyncio.sleep(999)")])
    chat = await vagus.chat()
    sent = await chat.send("go")
    (task,) = await until(lambda: vagus.get("tasks", ended=0))
    await vagus.becomes(task["id"], "waiting", waits_for="time")

    await vagus.post(f"tasks/{task['id']}/correct", text="No nuts")

    await last_answer(vagus, chat, sent)
    assert "No nuts" in model.turns[-1].text and not model.asked("step_done")


@pytest.mark.slow
@pytest.mark.parametrize("last", ["walnut", "break"])
async def test_it_hears_one_that_came_with_the_last_result(vagus, lab, model, last):
    model.script = answering(go=[[running("print('first')"), call("lab__act", what=last)]])
    lab.hold(last)
    chat = await vagus.chat()
    sent = await chat.send("go")
    await lab.reached(last)
    (task,) = await vagus.get("tasks", ended=0)

    await vagus.post(f"tasks/{task['id']}/correct", text="No nuts")
    lab.release(last)

    await last_answer(vagus, chat, sent)
    heard = model.turns[-1]
    assert last in heard.results[1] and heard.text.count("No nuts") == 1
    assert lab.effects == [last] and not model.asked("step_done")


@pytest.mark.slow
@pytest.mark.parametrize("name", STAND_INS)
async def test_providers_take_workers_and_scripts_among_other_calls(vagus, lab, name):
    recall, workers = call("recall", query="nuts"), call("delegate", goals=["do w"])
    short = [recall, workers, running("await nothing()"), recall, call("lab__act", what="never")]
    asking = [call("lab__act", what="a"), workers, call("lab__blast", what="b"), running(THREE)]
    chatting = answering(short=[short], asking=[asking])

    def script(request):
        return chatting(request) if request.occasion == "start_task" else obedient(request)

    with STAND_INS[name](script) as provider:
        await vagus.restart(**provider.settings | {"model_key": SecretStr(provider.key)})
        chat = await vagus.chat()
        said = await chat.say("short")
        assert "Finished: do w" in said and "nothing" in said and lab.effects == ["w"]

        sent = await chat.send("asking")
        await vagus.approval()
        assert await chat.say("still there?") == "Hello."
        await answer_approval(vagus)
        assert (await last_answer(vagus, chat, sent))["kind"] == "reply"
        assert await chat.say("and now?") == "Hello."
    assert provider.refusals == []
    assert lab.effects == ["w", "a", "w", "blast b", "a", "walnut", "c"]
