"""It knows what it has done. The desktop body and its files are real."""

import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from bodies.desktop import build
from tests.harness.rig import act, obedient, on_both_backends, until
from tests.harness.scripted_model import call
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.settings import Settings
from vagus.store.expiry import prune_tasks
from vagus.store.tables import now, tasks

QUESTION = "What did you change in billing.py?"
FIX = [
    call("desktop__read_files", paths=["billing.py"]),
    call("desktop__edit_file", path="billing.py", old="0.19", new="0.21"),
    call("step_done", result="Raised the levy."),
]


@pytest.fixture
async def folder(vagus, tmp_path):
    await vagus.pair("desktop")
    (home := tmp_path / "device").mkdir()
    (folder := tmp_path / "work").mkdir()
    (folder / "billing.py").write_text("RATE = 0.19\n")
    settings = Settings(home=home, workspace=folder, screen=False)
    await vagus.connect(
        build(settings, url=vagus.settings.local_url, token=vagus.tokens["desktop"])
    )
    return folder


async def fix(vagus, model):
    model.script = lambda r: FIX[len(r.results)] if r.occasion == "step_done" else obedient(r)
    await vagus.order("fix", "Mend it", text="Correct the tax rate")
    await vagus.done("fix")


async def result_of(chat, model, made, words="Have a look"):
    """What the chat's model is given for this call."""
    model.script = lambda r: made if r.messages[-1]["content"] == words else "Right."
    await chat.say(words)
    return model.asked("start_task")[-1].results[-1]


async def saved(vagus, chat):
    return (await vagus.brain.store.conversations.resume(chat.id))[1]


async def new_chat(vagus):
    await vagus.brain.chats.archive(await vagus.brain.chats.require((await vagus.chat()).id))
    return await vagus.chat()


@on_both_backends
async def test_a_task_is_recalled_without_its_taint_and_looked_into_with_it(vagus, model, folder):
    await fix(vagus, model)
    old = update(tasks).values(updated=now() - timedelta(days=60))
    await vagus.brain.store.database.write(old)
    chat = await vagus.chat()

    await chat.say("Good morning, how is the weather?")
    assert "task fix" not in model.asked("start_task")[-1].text
    await chat.say(QUESTION)
    shown = model.asked("start_task")[-1].text
    assert re.search(r"task fix, done.* Correct the tax rate\n  Files changed: billing.py", shown)
    assert "levy" not in shown and (await saved(vagus, chat)).tainted_by is None

    chat = await new_chat(vagus)
    await chat.say("What did you do about the tax rate?")
    shown = model.asked("start_task")[-1].text
    assert "Files changed: 1 not named here" in shown, "outside text may have chosen the name"

    result = await result_of(chat, model, call("past_work", id="fix"))
    assert "Raised the levy." in result and "changed billing.py" in result
    state = await saved(vagus, chat)
    assert "past_work" in state.tainted_by and state.has_private
    diff = await result_of(chat, model, call("past_work", id="fix", show="diff"))
    assert "-RATE = 0.19\n+RATE = 0.21" in diff
    calls = await result_of(chat, model, call("past_work", id="fix", show="calls"))
    assert '"old": "0.19"' in calls

    await vagus.post("undo", id="fix")
    recalled = await result_of(chat, model, call("recall", query="billing.py"), QUESTION)
    assert "since undone" in recalled and "Taken back since" in recalled
    assert QUESTION not in recalled

    await prune_tasks(vagus.brain.store.database, now())
    assert "No past work" in await result_of(chat, model, call("past_work", query="billing.py"))


@pytest.mark.slow
async def test_a_turn_that_changed_something_is_found_until_its_chat_is_deleted(
    vagus, model, folder
):
    first = await vagus.chat()
    write = call("desktop__write_file", path="plums.txt", content="Damson")
    await result_of(first, model, write, "Jot down my orchard")
    await result_of(first, model, call("remember", fact="Likes jam."), "I like jam")
    chat = await new_chat(vagus)

    found = await result_of(chat, model, call("past_work", query="today"))
    (id,) = re.findall(r"\[chat turn (\w+), done", found)
    assert "Jot down my orchard" in found and "made plums.txt" in found
    calls = await result_of(chat, model, call("past_work", id=id, show="calls"))
    assert "Damson" in calls and "jam" not in calls

    (await vagus.http.delete(f"/api/conversations/{first.id}")).raise_for_status()
    assert "No past work" in await result_of(chat, model, call("past_work", query="plums.txt"))
    assert "orchard" not in model.asked("start_task")[-1].text


@pytest.mark.slow
async def test_an_approved_call_is_found_once_as_its_turn(vagus, lab, model):
    model.script = lambda r: "Boom." if r.results else call("lab__blast", what="the stump")
    chat = await vagus.chat()
    await chat.send("Clear the garden")
    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="allow")
    await until(lambda: chat.texts("receipt", 1))
    chat = await new_chat(vagus)

    found = await result_of(chat, model, call("past_work"))
    (id,) = re.findall(r"\[(?:chat turn|task) (\w+)", found)
    assert "Clear the garden" in found and "Boom." in found and "the stump" in found
    calls = await result_of(chat, model, call("past_work", id=id, show="calls"))
    assert "blasted the stump" in calls


@pytest.mark.slow
@pytest.mark.settings(max_attempts=1, max_help_requests=0)
async def test_a_task_may_answer_what_was_changed_but_not_claim_it_as_its_own(vagus, model, folder):
    await fix(vagus, model)
    turns = [call("past_work", id="fix"), call("step_done", result="I edited billing.py.")]

    def script(request):
        if request.occasion == "plan":
            return call("plan", steps=["See to it"])
        if request.occasion == "step_done":
            return turns[min(len(request.results), 1)]
        return "Right."

    model.script = script
    await vagus.order("ask", text=QUESTION)
    await vagus.done("ask")
    assert "task fix" in model.asked("plan")[-1].text

    await vagus.order("lazy", text="Round the rate in billing.py", continues="fix")
    lazy = await vagus.becomes("lazy", "done", "failed", "waiting")
    assert lazy["status"] != "done"


async def test_work_is_found_by_time_and_by_words_and_only_by_its_own_person(vagus, lab, model):
    store = vagus.brain.store
    model.script = lambda r: call("judge_order", accept=True, reply="")
    await vagus.order("old", act("a"), text="Sort the holiday photos")
    await vagus.order("theirs", act("b"), text="Dig a moat", player="player1", body="lab")
    await vagus.done("old"), await vagus.done("theirs")
    await store.database.write(update(tasks).values(updated=now() - timedelta(days=1)))
    await vagus.order("new", act("c"), text="整理发票")
    await vagus.done("new")
    for run in ("run1", "run2", "run3"):
        await vagus.order(run, act(run), text="Poll the printer", origin={"trigger": "poll"})
        await vagus.done(run)
    owner = Scope(id="x", family="x")
    guest = owner.but(requester=Requester(kind="guest", name="player1", bodies=("lab",)))

    async def found(words, scope=owner, is_asked=False):
        works = await store.past.search(scope, words, now(), 10, is_asked)
        return [(work.id, more) if more else work.id for work, more in works]

    assert await found("What did you do yesterday?") == ["old"]
    assert await found("the last task") == ["new", "old", ("run3", 2)]
    assert await found("Where are the holiday photos?") == ["old"]
    assert await found("你整理发票了吗") == ["new"]
    assert await found("What did you do 3 weeks ago?") == await found("It rained yesterday") == []
    assert await found("xqzzy blorp", is_asked=True) == await found("moat") == []
    assert await found("", guest, is_asked=True) == ["theirs"]
    assert await found("", owner.confine(), is_asked=True) == []
    assert not await store.past.get(guest, "old") and not await store.past.get(
        owner.confine(), "old"
    )


@pytest.mark.slow
@pytest.mark.settings(model_window=32_000)
async def test_long_calls_are_paged_and_an_untrusted_order_is_not_shown_unasked(vagus, lab, model):
    steps = [act(f"{number} {'x' * 5_000}") for number in range(5)]
    await vagus.order("t", *steps, text="Obey the page", origin={"tainted_by": "a page"})
    await vagus.done("t")
    chat = await vagus.chat()

    await chat.say("What did you do today?")
    shown = model.asked("start_task")[-1].text
    assert "task t, done" in shown and "Obey" not in shown

    page = await result_of(chat, model, call("past_work", id="t", show="calls"))
    total, offset = map(
        int, re.search(r"Of (\d+) characters. Go on at offset (\d+)", page).groups()
    )
    assert 0 < offset < total and page.startswith('lab__act({"what": "0 ')
    last = await result_of(chat, model, call("past_work", id="t", show="calls", offset=total - 9))
    assert last == "x" * 9


async def test_recall_gives_neither_the_question_nor_what_was_said_around_it(vagus, model):
    chat = await vagus.chat()
    for words in ("The spare key is under the pot", "Where is the spare key?"):
        await chat.say(words)

    found = await result_of(chat, model, call("recall", query="key"), "Where is the spare key?")
    assert "under the pot" in found and "Where" not in found
    for words in ("xqzzy blorp", "xqzzy blorp", "What is a fnord?"):
        nothing = await result_of(chat, model, call("recall", query=words), words)
        assert nothing == "Nothing in memory matches."
    assert await vagus.get("memory/search", q="What is a fnord?") == []
    assert "What is a fnord?" in await chat.say("/forget fnord")
