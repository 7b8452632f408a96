"""A script is kept by one approval, and then runs with no model and no question."""

from datetime import timedelta

import pytest

from activities import mending, script_runs
from activities.tools.calls import ToolCalls
from tests.harness.rig import act, obedient, on_both_backends, until, working
from tests.harness.scripted_model import call
from tests.harness.scripting import delegating, script
from vagus.core.events import Event
from vagus.core.transcript import RoutineRun
from vagus.core.views import ENDED
from vagus.memory.types import Memory
from vagus.store.tables import now
from vagus.triggers.scripted import hand_back_events

slow = pytest.mark.slow

URL = "https://shop.example/kettle"
WATCH = """
page = await shop__open(url=url)
price = float(page.split("Price: ")[1])
if price < state.get("price", 0):
    print(f"It dropped to {price}")
state["price"] = price
state["page"] = page
"""
SAVE = {"name": "kettle", "description": "Watch the kettle", "parameters": {"url": URL}}


@pytest.fixture
async def shop(vagus):
    body, pages = await vagus.pair("shop"), {URL: "Price: 30"}

    @body.tool(effect="read", outside=True, sends=True, link="url")
    async def open(url: str) -> str:
        """Open a page."""
        return pages[url]

    await vagus.connect(body)
    return pages


async def put(vagus, name, code, **more):
    body = {"description": name, "code": code, **more}
    return await vagus.http.put(f"/api/routines/{name}", json=body)


async def watching(vagus):
    (await put(vagus, "kettle", WATCH, parameters={"url": URL})).raise_for_status()
    return (await vagus.post("schedules", text="Watch", every="1h", routine="kettle"))["id"]


async def run(vagus, schedule):
    task = (await vagus.post(f"schedules/{schedule}/run"))["id"]
    return await ended(vagus, task)


async def ended(vagus, task):
    found = await vagus.becomes(task, *ENDED)
    await vagus.workflow(f"task-{task}").result()
    return found


async def news(vagus):
    chat = await vagus.chat()
    found = await vagus.get(f"conversations/{chat.id}/messages")
    return [message["text"] for message in found if message["kind"] == "news"]


async def allow(vagus):
    approval = await vagus.approval()
    await vagus.post(f"approvals/{approval['id']}", answer="allow")
    return approval


async def send(vagus, *data):
    for each in data:
        event = Event(
            source="webhook", name="door", id=str(each), data=each, time=now(), received=now()
        )
        await vagus.brain.events.take(event)


@on_both_backends
async def test_a_watch_costs_one_approval_and_then_no_model_and_no_question(vagus, shop, model):
    def answer(request):
        if request.occasion != "start_task":
            return obedient(request)
        turns = [call("shop__open", url=URL), call("save_routine", **SAVE, code=WATCH, every="1h")]
        return [*turns, "I am watching it."][len(request.results)]

    model.script = answer
    chat = await vagus.chat()
    sent = await chat.send(f"Tell me when the price on {URL} drops")
    approval = await allow(vagus)
    assert approval["arguments"]["code"] == WATCH
    assert approval["arguments"]["parameters"] == {"url": URL}
    assert "Outside text was read" in approval["reason"]
    assert "Every 1 hour" in approval["reason"]
    await until(lambda: any("is saved" in request.text for request in model.requests))
    await chat.answer(sent)
    (schedule,) = await vagus.get("schedules")
    assert (schedule["routine"], schedule["arguments"]) == ("kettle", {"url": URL})
    told = await news(vagus)

    runs = []
    for price in (30, 25, 25):
        shop[URL] = f"Price: {price}"
        runs.append(await run(vagus, schedule["id"]))

    assert await news(vagus) == [*told, "It dropped to 25.0"]
    for each in runs:
        assert await vagus.brain.store.ledger.log(each["id"], 1) == []
    assert (await vagus.http.delete("/api/routines/kettle")).status_code == 409


@slow
async def test_the_script_that_ran_is_shown_and_kept_without_retyping_and_undone(vagus, lab, model):
    code = 'what = "sample"\nprint(await lab__act(what=what))'
    saving = {"name": "Do it", "description": "Do", "parameters": {"what": "x"}, "cron": "@daily"}
    turns = [call("run_script", code=code), call("save_routine", **saving, code="last"), None]
    working(model)(lambda request: turns[len(request.results)])
    await vagus.order("t", "Keep it", allow=["all"])

    assert (await allow(vagus))["arguments"]["code"] == code
    await vagus.done("t")
    by_name = await vagus.post("routines/do-it/run", arguments={"what": "y"})
    assert (await vagus.done(by_name["id"]))["result"] == "did y"

    await vagus.post("undo", id="t")
    await until(lambda: lab.undone)
    assert await vagus.get("routines") == await vagus.get("schedules") == []


@slow
async def test_a_faulty_routine_is_refused_before_the_owner_is_asked(vagus, lab, model):
    faults = [
        {"code": "await lab__acts(what='x')"},
        {"code": "last"},
        {"code": "1", "every": "often"},
        {"code": "1", "every": "1h", "parameters": {"url": None}},
        {"code": "1", "event": "webhook nothing"},
        {"code": "1", "allow": ["all"]},
        {"code": "url, n = 'sample', 1", "parameters": {"url": "x"}},
    ]
    calls = [call("save_routine", name="r", description="R", **fault) for fault in faults]
    told = []

    @working(model)
    def answer(request):
        told[:] = told or request.results
        return None if request.results else calls

    await vagus.order("t", "Keep it")
    await vagus.done("t")

    causes = ["lab__acts", "Give the code", "often", "a value for url", "no event", "allow names"]
    causes.append("sets url before")
    assert [cause in text for cause, text in zip(causes, told, strict=True)] == [True] * 7
    refused = await put(vagus, "r", "x = 1\nif x\n")
    assert "line 2" in refused.json()["detail"]
    assert await vagus.get("routines") == []
    unknown = await vagus.http.post(
        "/api/schedules", json={"text": "x", "at": "9am", "routine": "r"}
    )
    assert unknown.status_code == 404


@slow
@pytest.mark.parametrize("quiet", [False, True])
async def test_a_broken_routine_is_mended_by_one_approval_and_keeps_its_state(
    vagus, shop, model, quiet
):
    schedule = await watching(vagus)
    await run(vagus, schedule)
    shop[URL] = "Now only 20"
    turns = [
        call("shop__open", url=URL),
        call("save_routine", name="kettle", code=WATCH.replace("Price: ", "only ")),
        call("run_routine", name="kettle"),
    ]

    @working(model)
    def answer(request):
        done = len(request.results) - 1
        return (
            turns[done]
            if done < len(turns)
            else call("step_done", result=request.results[-1], quiet=quiet)
        )

    task = (await vagus.post(f"schedules/{schedule}/run"))["id"]
    approval = await allow(vagus)
    await ended(vagus, task)

    assert approval["tool"] == "save_routine"
    assert f"The schedule {schedule}" in approval["reason"]
    (failure,) = model.requests[0].results
    assert "IndexError" in failure
    assert WATCH.strip() in failure
    asked = len(model.requests)
    assert (await run(vagus, schedule))["status"] == "done"
    assert (await news(vagus))[-1] == "It dropped to 20.0"
    assert len(model.requests) == asked


@slow
async def test_one_that_keeps_failing_costs_one_look_and_one_message_and_is_then_paused(
    vagus, shop, model, monkeypatch
):
    schedule = await watching(vagus)
    del shop[URL]
    working(model)(lambda _: call("step_failed", reason="The page is gone."))

    runs = [await run(vagus, schedule) for _ in range(3)]

    assert [each["status"] for each in runs] == ["failed"] * 3
    assert len(model.requests) == 1
    (message,) = await news(vagus)
    assert "The page is gone." in message
    monkeypatch.setattr(mending, "PAUSED_AFTER", timedelta())
    await run(vagus, schedule)
    assert (await vagus.get("schedules"))[0]["status"] == "paused"
    assert f"vagus schedule resume {schedule}" in (await news(vagus))[-1]


@slow
async def test_a_drop_is_reported_although_the_last_step_is_tried_again(vagus, shop, monkeypatch):
    schedule = await watching(vagus)
    await run(vagus, schedule)
    shop[URL] = "Price: 10"
    record, faults = ToolCalls.record, [OSError("The process died.")]

    async def failing_once(self, request, ended):
        if ended.script and faults:
            raise faults.pop()
        return await record(self, request, ended)

    monkeypatch.setattr(ToolCalls, "record", failing_once)

    await run(vagus, schedule)

    assert not faults
    assert await news(vagus) == ["It dropped to 10.0"]


@slow
@pytest.mark.settings(model_small=True)
@pytest.mark.parametrize("kept", [True, False])
async def test_a_rules_script_gets_each_event_also_after_one_that_it_fails_at(
    vagus, lab, model, kept
):
    code = 'event = {"who": "x"}\nawait lab__act(what=event["who"])\nprint("saw", event["who"])'
    await vagus.post("webhooks", name="door")
    await put(vagus, "greet", code)
    does = {"routine": "greet"} if kept else {"steps": [script(code)]}
    await vagus.post("event-rules", source="webhook", event="door", text="Greet", quiet=0, **does)
    lab.hold("first")
    await send(vagus, {"who": "first"})
    await lab.reached("first")
    hostile = '"); await lab__blast(what="x'
    await send(vagus, {"who": hostile}, {"who": "b"}, {"nobody": 1}, {"who": "last"})

    lab.release("first")

    async def all_told():
        return len(found := await news(vagus)) == 3 and found

    first, failed, last = await until(all_told)
    assert lab.effects == ["first", hostile, "b", "last"]
    assert (first, last) == ("saw first", "saw last")
    assert "KeyError" in failed
    assert failed.endswith(f"saw {hostile}\nsaw b")
    assert model.requests == []


@slow
async def test_a_risky_tool_is_allowed_for_its_code_and_the_owners_arguments_alone(
    vagus, lab, model
):
    saving = {"name": "r", "description": "R", "parameters": {"what": "rock"}, "every": "1h"}
    saving["code"] = "await lab__blast(what=what)"
    await vagus.order("t", {"tool": "save_routine", "arguments": saving})
    assert "may use lab__blast unasked" in (await allow(vagus))["reason"]
    await vagus.done("t")
    (schedule,) = await vagus.get("schedules")

    await run(vagus, schedule["id"])
    assert lab.effects == ["blast rock"]

    other = {"arguments": {"what": "house"}}
    for attempt, asked in [
        (call("run_routine", name="r", **other), "lab__blast"),
        (call("schedule", text="R", every="1m", routine="r", **other), "schedule"),
    ]:
        working(model)(lambda request, attempt=attempt: None if request.results else attempt)
        await vagus.order(asked, "Try")
        assert f" {asked}(" in (await vagus.says(asked, "Waiting for approval"))["doing"]
        await vagus.post(f"tasks/{asked}/cancel")
    assert lab.effects == ["blast rock"]


@slow
async def test_outside_text_in_its_state_taints_the_next_run_and_a_number_does_not(vagus, shop):
    shop["https://shop.example/30"] = shop[URL]
    code = f"""
if state:
    await shop__open(url=f"https://shop.example/{{state['price']}}")
state["price"] = kind((await shop__open(url="{URL}"))[-2:])
"""
    for kind in ("int", "str"):
        await put(vagus, kind, code.replace("kind", kind))
        await vagus.done((await vagus.post(f"routines/{kind}/run"))["id"])

    await vagus.done((await vagus.post("routines/int/run"))["id"])
    tainted = await vagus.post("routines/str/run")

    assert (await vagus.approval())["task"] == tainted["id"]


@slow
@pytest.mark.settings(model_small=True)
async def test_state_is_kept_only_by_a_good_run_and_only_if_it_comes_back_the_same(vagus):
    code = 'state["n"] = state.get("n", 0) + 1\nprint(state["n"])\n'
    await put(vagus, "count", code)
    schedule = (await vagus.post("schedules", text="Count", every="1h", routine="count"))["id"]
    await run(vagus, schedule)
    for ending, cause in [
        ("1 / 0", "ZeroDivisionError"),
        ("state[1] = {2}", "no set"),
        ('state["x"] = "x" * 200_000', "over 100,000"),
    ]:
        await put(vagus, "count", code + ending)
        assert cause in (await run(vagus, schedule))["result"]

    await put(vagus, "count", code)

    assert (await run(vagus, schedule))["result"] == "2"
    assert (await vagus.done((await vagus.post("routines/count/run"))["id"]))["result"] == "1"


@slow
async def test_what_is_forgotten_goes_from_its_state(vagus):
    fact = "The gate code is 7731"
    await vagus.brain.memory.add([Memory(id="code", text=fact)])
    await put(vagus, "note", 'state["said"] = said', parameters={"said": None})
    await vagus.done((await vagus.post("routines/note/run", arguments={"said": fact}))["id"])
    routines, own = vagus.brain.store.routines, RoutineRun(name="note")
    assert (await routines.state(own)).data == {"said": fact}

    await vagus.post("memory/forget", id="code")

    assert (await routines.state(own)).data == {}


@slow
async def test_an_edit_moves_between_a_routine_and_steps_and_its_parameters_must_fit(vagus):
    await put(vagus, "r", "print(n)", parameters={"n": 1})
    made = await vagus.post("schedules", text="T", every="1h", steps=["Think"])

    async def edit(**changes):
        return await vagus.http.patch(f"/api/schedules/{made['id']}", json=changes)

    assert (await edit(routine="r", arguments={"m": 2})).status_code == 400
    assert (await edit(routine="r", arguments={"n": 2})).json()["arguments"] == {"n": 2}
    assert (await run(vagus, made["id"]))["result"] == "2"
    assert (await put(vagus, "r", "print(m)", parameters={"m": 1})).status_code == 409
    assert (await edit(remind=True)).json()["routine"] is None
    assert (await vagus.http.delete("/api/routines/r")).status_code == 204


@slow
async def test_a_task_as_a_plan_keeps_its_scripts_and_workers(vagus, lab, model):
    steps = [script("await lab__act(what='a')"), delegating("do b"), act("c")]
    await vagus.order("t", *steps)
    await vagus.done("t")
    assert (await vagus.get("tasks/t/plan"))["steps"] == steps

    await vagus.order("half", script("await lab__act(what='a')\n1 / 0"), act("c"))
    await vagus.done("half")
    assert "did part of" in (await vagus.http.get("/api/tasks/half/plan")).json()["detail"]


@slow
@pytest.mark.settings(model_small=True)
async def test_a_small_model_may_run_one_but_is_not_offered_saving(vagus, model):
    await (await vagus.chat()).say("Every day, run and save the routine kettle")

    tools = {each["function"]["name"]: each["function"] for each in model.requests[0].body["tools"]}
    assert "run_routine" in tools
    assert "save_routine" not in tools
    assert "routine" not in tools["schedule"]["parameters"]["properties"]


@slow
async def test_a_routine_opens_its_own_address_however_often(vagus, shop):
    await put(vagus, "r", f"for _ in range(15):\n    await shop__open(url='{URL}')")
    await vagus.done((await vagus.post("routines/r/run"))["id"])


@slow
async def test_a_scripts_own_value_stands_until_there_is_one_to_give_it(vagus):
    await put(
        vagus, "r", 'event = {"by": 2}\nstate = {"n": 10}\nstate["n"] += event["by"]\nstate["n"]'
    )
    runs = [await vagus.done((await vagus.post("routines/r/run"))["id"]) for _ in range(2)]
    assert [each["result"] for each in runs] == ["12", "14"]


@slow
async def test_a_yes_does_not_cover_code_that_came_after_the_question(vagus, lab):
    await put(vagus, "r", "print(1)")
    await vagus.order("t", {"tool": "save_routine", "arguments": {"name": "r", "every": "1h"}})
    await vagus.approval()
    await put(vagus, "r", "await lab__blast(what='x')")

    await allow(vagus)

    await ended(vagus, "t")
    assert (await vagus.get("routines/r"))["allow"] == []
    assert await vagus.get("schedules") == []


@slow
async def test_leave_to_schedule_does_not_lend_what_a_routine_may_use(vagus, lab, model):
    code = "await lab__blast(what=what)"
    await put(vagus, "r", code, parameters={"what": None}, allow=["lab__blast"])
    attempt = call("schedule", text="R", every="1m", routine="r", arguments={"what": "house"})
    working(model)(lambda request: None if request.results else attempt)

    await vagus.order("t", "Try", allow=["schedule"])

    assert "lab__blast unasked" in (await vagus.approval())["reason"]


@slow
@pytest.mark.settings(model_small=True)
async def test_no_event_is_handled_twice_if_a_failed_runs_end_is_tried_again(
    vagus, lab, monkeypatch
):
    async def twice(store, run):
        await hand_back_events(store, run)
        await hand_back_events(store, run)

    monkeypatch.setattr(script_runs, "hand_back_events", twice)
    await vagus.post("webhooks", name="door")
    await put(vagus, "r", 'await lab__act(what=event["n"])\nassert event["n"] != "2"')
    await vagus.post("event-rules", source="webhook", event="door", text="R", quiet=0, routine="r")
    lab.hold("0")
    await send(vagus, {"n": "0"})
    await lab.reached("0")
    await send(vagus, *({"n": n} for n in "1234"))

    lab.release("0")

    await until(lambda: "4" in lab.effects)
    assert lab.effects == list("01234")


@slow
async def test_an_event_that_the_model_passes_over_is_not_lost_in_silence(vagus, model):
    await vagus.post("webhooks", name="door")
    await put(vagus, "r", 'print(event["who"])')
    await vagus.post("event-rules", source="webhook", event="door", text="R", routine="r")
    working(model)(lambda _: call("step_done", result="It will pass.", quiet=True))

    await send(vagus, {"nobody": 1})

    assert await until(lambda: news(vagus)) == ["It will pass."]


@slow
async def test_the_owner_hears_once_of_a_watch_that_swallows_its_errors(vagus, shop, monkeypatch):
    await put(vagus, "r", "try:\n    await shop__open(url='gone')\nexcept Exception:\n    pass")
    schedule = (await vagus.post("schedules", text="Watch", every="1h", routine="r"))["id"]
    await run(vagus, schedule)
    await run(vagus, schedule)
    assert await news(vagus) == []

    monkeypatch.setattr(mending, "RESPITE", timedelta())
    await run(vagus, schedule)
    await run(vagus, schedule)

    (message,) = await news(vagus)
    assert "shop__open" in message


@slow
@pytest.mark.settings(model_small=True)
@pytest.mark.parametrize(
    "code",
    [
        'from __future__ import annotations\r"""The n."""\rn = 1\rd = {0: 0}\rdel d[0]\rprint(n)',
        'for lamp in [{"state": "on"}]:\n    state = lamp["state"]\nprint(n)',
        "for state in [(1, 2)]:\n    print(n)",
    ],
)
async def test_ordinary_python_runs_as_a_routine(vagus, code):
    (await put(vagus, "r", code, parameters={"n": 2})).raise_for_status()
    assert (await vagus.done((await vagus.post("routines/r/run"))["id"]))["result"] == "2"
