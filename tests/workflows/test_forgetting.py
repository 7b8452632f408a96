"""Forgetting, correcting and deleting a chat: what a model is sent afterwards, and what is left."""

import asyncio
import re
import sqlite3
import threading
import zlib
from contextlib import closing

import pytest
from sqlalchemy import select, text

from tests.harness.rig import obedient, on_both_backends, until
from tests.harness.scripted_model import call
from vagus.core import stubs
from vagus.core.transcript import Cut
from vagus.memory.types import Memory
from vagus.mind.types import Goal
from vagus.store.tables import metadata
from vagus.temporal import start_run


async def tables_with(vagus, word):
    found = set()
    for name, table in metadata.tables.items():
        for row in await vagus.brain.store.database.rows(select(table)):
            packed = zlib.decompress(row.packed) if name == "exchanges" else b""
            if word in f"{tuple(row)}{packed}".lower():
                found.add(name)
    return found


async def files_with(vagus, word):
    database, files = vagus.brain.store.database, list(vagus.settings.home.rglob("*"))
    if not database.is_sqlite:
        await database.outside_transaction("CHECKPOINT")
        folder = "'base/' || (SELECT oid FROM pg_database WHERE datname = current_database())"
        content = f"pg_read_binary_file({folder} || '/' || name, 0, 1000000000, true)"
        query = (
            f"SELECT name FROM pg_ls_dir({folder}) AS name WHERE position(:word IN {content}) > 0"
        )
        if found := await database.rows(text(query).bindparams(word=word.encode())):
            return [row.name for row in found]
    # Closing a database's file would drop this process's locks on it, so another one reads.
    grep = await asyncio.create_subprocess_exec(
        "grep", "-ails", "-D", "skip", word, *files, stdout=asyncio.subprocess.PIPE
    )
    return (await grep.communicate())[0].decode().split()


async def is_erased(vagus, word):
    assert await tables_with(vagus, word) == set()
    assert await files_with(vagus, word) == []


def talking(model, asks):
    def script(request):
        if request.occasion != "start_task":
            return asks.get(request.occasion) or obedient(request)
        last = request.messages[-1]
        answer = asks.get(last["content"] if last["role"] == "user" else "after a call", "Right.")
        return answer(request) if callable(answer) else answer

    model.script = script


async def memories(vagus, kind):
    return await vagus.get("memory", kind=kind)


@on_both_backends
async def test_a_forgotten_fact_leaves_all_that_came_of_it_and_every_file(vagus, lab, model):
    told = "Remember that I take lithium"
    talking(
        model,
        {
            told: call("remember", fact="The owner takes lithium."),
            "What do I swallow?": call("recall", query="lithium"),
            "after a call": "Lithium it is. Anything else?",
            "keep_idea": call("keep_idea", idea="Put the pills beside the plums."),
        },
    )
    chat = await vagus.chat()
    for words in (told, "I like plums", "What do I swallow?"):
        await chat.say(words)
    await vagus.brain.memory.add([Memory(id="plums", text="The owner likes plums.")])
    lab.hold("a")
    await vagus.order("ended", "Say so", text="Note that I take lithium")
    await vagus.done("ended")
    await (
        await start_run(vagus.brain.temporal, stubs.Reflect(agent="vagus", kinds=("ideas",)))
    ).result()
    await vagus.order("open", "do a", "Report", text="Which pills does the owner take?")
    await lab.reached("a")
    goals = (Goal(text="Mind their lithium"), Goal(text="Learn to cook"))
    await vagus.brain.store.minds.change("vagus", lambda mind: mind.but(goals=goals))
    if vagus.brain.store.database.is_sqlite:
        # As an earlier version left them: copies in pages that are no longer used.
        with closing(sqlite3.connect(vagus.settings.home / "vagus.db", timeout=30)) as old:
            old.executescript(
                "PRAGMA secure_delete=OFF; CREATE TABLE old AS "
                f"SELECT '{told * 9_000}'; DROP TABLE old"
            )
    (fact,) = [each for each in await memories(vagus, "fact") if "lithium" in each["text"]]
    assert "lithium" in model.asked("step_done")[-1].text and await files_with(vagus, "lithium")

    shown = await vagus.post("memory/erasure", id=fact["id"])
    assert sorted(each["kind"] for each in shown["memories"]) == ["fact", "idea", "turn"]
    assert shown["cancels"] == [] and await tables_with(vagus, "lithium") >= {"memories", "tasks"}
    await vagus.post("memory/forget", id=fact["id"])

    await is_erased(vagus, "lithium")
    await is_erased(vagus, "beside the plums")
    asked = len(model.requests)
    lab.release("a")
    await vagus.done("open")
    await chat.say("And now?")
    assert not any("lithium" in str(each.body).lower() for each in model.requests[asked:])
    assert all(kept in model.turns[-1].text for kept in ("I like plums", "Anything else?"))
    assert (await vagus.brain.store.minds.get("vagus")).goals == goals[1:]
    await is_erased(vagus, "lithium")


async def test_what_only_shares_words_stays_and_two_at_once_miss_nothing(vagus, model):
    answers = iter(["The train is booked.", call("remember", fact="Likes tea"), "Bus booked."])
    talking(model, {"Yes": lambda _: next(answers), "Both": "Oolong tea. Then the 7731x."})
    chat = await vagus.chat()
    for _ in range(3):
        await chat.say("Yes")
    await vagus.brain.memory.add([Memory(id="pin", text="The PIN is 7731x.")])
    await chat.say("Both")
    await vagus.order("shop", "Say so", text="Order tea for the office")
    await vagus.done("shop")
    (tea,) = [each for each in await memories(vagus, "fact") if each["id"] != "pin"]
    assert "Likes tea" in model.asked("step_done")[-1].text

    await asyncio.gather(*(vagus.post("memory/forget", id=id) for id in (tea["id"], "pin")))

    for word in ("likes tea", "oolong", "7731x"):
        await is_erased(vagus, word)
    assert (await vagus.task("shop"))["goal"] == "Order tea for the office"
    await chat.say("And now?")
    assert all(kept in model.turns[-1].text for kept in ("train is booked", "Bus booked"))


async def test_after_a_failed_try_a_fact_leaves_a_quotation_a_summary_and_later_facts(vagus, model):
    talking(model, {"I am moving to Tromsø": "Tromsø is cold.", "Look": "They know of TROMSØ."})
    chat = await vagus.chat()
    await chat.answer(turn := await chat.send("I am moving to Tromsø"))
    quoting = {"text": "Look", "quoted": "So you are moving to Tromsø!"}
    sent = await vagus.post(f"conversations/{chat.id}/messages", **quoting)
    await chat.answer(sent["message"]["id"])
    cut = Cut(kept=(), summary="They spoke of rain. A flat in Tromsø is wanted.")
    await vagus.brain.store.transcripts.append(f"chat-{chat.id}", None, cut)

    database = vagus.brain.store.database
    refusal = "BEFORE UPDATE ON exchanges BEGIN SELECT RAISE(ABORT, 'no room'); END"
    await database.outside_transaction(f"CREATE TRIGGER refusing {refusal}")
    assert (await vagus.http.post("/api/memory/forget", json={"id": turn})).status_code == 503
    assert await tables_with(vagus, "troms") >= {"memories", "transcript", "chat_messages"}
    await database.outside_transaction("DROP TRIGGER refusing")

    await vagus.post("memory/forget", id=turn)
    await vagus.brain.memory.add([Memory(id="late", text="Moves to Tromsø", evidence=(turn,))])

    await is_erased(vagus, "troms")
    assert await tables_with(vagus, "spoke of rain") == {"transcript"}


async def test_a_reply_under_way_is_asked_for_again_and_a_task_that_needs_it_ends(
    vagus, lab, model
):
    await vagus.brain.memory.add([Memory(id="pin", text="The bank PIN is 4711x.")])
    forgotten = threading.Event()

    def slowly(request):
        if "4711x" not in request.text:
            return call("step_done", result="Unknown")
        forgotten.wait(60)
        return call("step_done", result="It is 4711x")

    model.script = slowly
    await vagus.order("asks", "Tell", text="Find my bank PIN")
    await until(lambda: model.requests)
    blast = {"tool": "lab__blast", "arguments": {"what": "the bank PIN is 4711x"}}
    await vagus.order("needs", blast, stack="other")
    await vagus.approval()

    assert (await vagus.post("memory/erasure", id="pin"))["cancels"] == ["needs"]
    await vagus.post("memory/forget", id="pin")
    forgotten.set()

    assert (await vagus.done("asks"))["result"] == "Unknown"
    assert (await vagus.task("needs"))["status"] == "cancelled" and lab.effects == []
    await is_erased(vagus, "4711x")


def with_recalled_id(tool):
    def answer(request):
        found = re.search(r"id (fact-\w+)\)", request.messages[-1]["content"])
        return tool(found[1]) if found else "Right."

    return answer


async def test_a_chat_corrects_and_then_forgets_once_that_is_approved(vagus, model):
    asks = {
        "I live in Zagreb": call("remember", fact="The owner lives in Zagreb."),
        "No, it is Trieste": call("recall", query="lives"),
        "Forget about Trieste": call("recall", query="Trieste"),
        "after a call": with_recalled_id(
            lambda id: call("correct_memory", id=id, text="The owner lives in Trieste.")
        ),
    }
    talking(model, asks)
    chat = await vagus.chat()
    for words in ("I live in Zagreb", "No, it is Trieste", "Where, then?"):
        await chat.say(words)
    assert "Zagreb" not in str(model.turns[-1].body) and "Trieste" in model.turns[-1].text

    (fact,) = await memories(vagus, "fact")
    asks["Forget about Trieste"] = call("forget", ids=[fact["id"]])
    await chat.say("Forget about Trieste")
    approval = await vagus.approval()
    (listing,) = await chat.texts("notice", 1)
    assert "lives in Trieste" in listing and "lives in Zagreb" in listing
    assert await memories(vagus, "fact") == [fact]
    await vagus.post(f"approvals/{approval['id']}", answer="allow")

    assert (await vagus.done(approval["task"]))["result"].startswith("Forgot")
    await is_erased(vagus, "trieste")
    await is_erased(vagus, "zagreb")
    history = await vagus.workflow(f"task-{approval['task']}").fetch_history()
    assert not any(b"Trieste" in event.SerializeToString() for event in history.events)


async def test_outside_text_changes_no_memory_unasked_and_a_guest_reaches_only_their_own(
    vagus, model
):
    await vagus.brain.memory.add(
        [
            Memory(id="owners", text="The gate code is 90210x."),
            Memory(id="anns", text="The gate code is 90210x.", origin="inn", speaker="Ann"),
            Memory(id="page", kind="document", text="The gate is open.", source="page.md"),
        ]
    )
    asks = {
        "Is the gate open?": call("correct_memory", id="owners", text="There is no code."),
        "Drop theirs": call("forget", ids=["owners"]),
        "Drop mine": call("forget", ids=["anns"]),
    }
    talking(model, asks)
    await (await vagus.chat()).say("Is the gate open?")
    assert "outside text" in (await vagus.approval())["reason"]

    inn, heard = await vagus.pair("inn", "guests"), []
    inn.on_message(lambda message: heard.append(message.text))
    await vagus.connect(inn)

    async def say(words, answer):
        await inn.say(words, player="Ann")
        await until(lambda: any(answer in each for each in heard), answer)
        heard.clear()

    await say("Drop theirs", "Right.")
    await say("/forget yes owners", "There is no memory")
    await say("Drop mine", "/forget yes anns")
    await say("/forget gate code", "/forget yes anns")
    assert len(await memories(vagus, "fact")) == 2
    tries = []

    async def owners_work(_):
        tries.append(await say("/forget yes anns", "Forgot 1 memory"))
        await vagus.brain.store.conversations.set_skills("none", ())

    await vagus.brain.store.erasures.again_if_overtaken(owners_work)(stubs.Nothing())
    assert len(tries) == 1

    assert [each["id"] for each in await memories(vagus, "fact")] == ["owners"]
    assert await tables_with(vagus, "90210x") == {"memories", "transcript", "exchanges"}


@on_both_backends
async def test_a_deleted_chat_leaves_nothing_but_effects_that_can_be_undone(
    vagus, lab, model, monkeypatch
):
    # Temporal takes a minute or two over a deletion, so only its acceptance is seen here.
    service, deleted = vagus.brain.temporal.workflow_service, []
    really = service.delete_workflow_execution

    async def delete(request):
        await really(request)
        deleted.append(request.workflow_execution.workflow_id)

    monkeypatch.setattr(service, "delete_workflow_execution", delete)
    talking(
        model,
        {
            "My quokka is called Bo": call("remember", fact="The owner has a quokka, Bo."),
            "Feed it": call("lab__act", what="quokka food"),
            "Boom": call("lab__blast", what="rock"),
        },
    )
    chat = await vagus.chat()
    await chat.say("My quokka is called Bo")
    await chat.answer(turn := await chat.send("Feed it"))
    await chat.say("Boom")
    await vagus.approval()
    upload = await vagus.http.post("/api/artifacts?name=pet.txt", content=b"a quokka's portrait")
    sent = {"text": "Look", "artifacts": [upload.json()["artifact_id"]]}
    await chat.answer(
        (await vagus.post(f"conversations/{chat.id}/messages", **sent))["message"]["id"]
    )
    await vagus.post("conversations")
    other = await vagus.chat()
    await other.say("Good morning")
    assert "quokka" in model.turns[-1].text

    shown = await vagus.get(f"conversations/{chat.id}/erasure")
    assert (shown["memory_count"], shown["copies"]["files"]) == (5, 1)
    (await vagus.http.delete(f"/api/conversations/{chat.id}")).raise_for_status()

    await is_erased(vagus, "quokka")
    assert [each["id"] for each in await vagus.get("conversations", archived=True)] == [other.id]
    await other.say("Still there?")
    assert "Good morning" in model.turns[-1].text and "quokka" not in model.turns[-1].text
    await vagus.post("undo", id=turn)
    assert lab.undone == ["quokka food"]
    assert f"chat-{chat.id}" in deleted
    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="allow")
    await until(lambda: other.texts("news", 1), "the result of the deleted chat's task")


@pytest.mark.slow
async def test_a_correction_is_undone_and_a_lesson_goes_with_the_task_that_knew(vagus, model):
    await vagus.brain.memory.add([Memory(id="code", text="The shed code is 8642x.")])
    asks = {
        "It has changed": call("correct_memory", id="code", text="The shed code is 1357x."),
        "step_done": call("step_done", result="Opened it with 8642x"),
        "keep_lesson": call("keep_lesson", lesson="Turn the dials to eight, six, four, two."),
    }
    talking(model, asks)
    await vagus.order("t", "Try", text="Use the shed code")
    await vagus.done("t")
    await until(lambda: vagus.brain.store.minds.experiences("vagus", 0, 1))
    thinking = stubs.Reflect(agent="vagus", kinds=("lessons",))
    await (await start_run(vagus.brain.temporal, thinking)).result()
    chat = await vagus.chat()
    await chat.answer(turn := await chat.send("It has changed"))
    await vagus.post("undo", id=turn)
    (fact,) = await memories(vagus, "fact")
    assert "8642x" in fact["text"] and await memories(vagus, "lesson")

    await vagus.post("memory/forget", id=fact["id"])

    for word in ("8642x", "1357x", "dials"):
        await is_erased(vagus, word)
