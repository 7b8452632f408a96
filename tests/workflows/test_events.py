import asyncio
from datetime import timedelta

import httpx
import pytest

from activities import triggers as tending
from tests.harness.rig import Lab, act, obedient, on_both_backends, until
from tests.harness.scripted_model import call
from vagus.core.events import MAX_EVENT_BYTES

pytestmark = pytest.mark.slow


@pytest.fixture
async def pi(vagus):
    pi = Lab(await vagus.pair("pi"))
    pi.body.event("moved", "Something moved.")
    await vagus.connect(pi.body)
    return pi


async def rule(vagus, **fields):
    return await vagus.post("event-rules", **{"source": "pi", "event": "moved", **fields})


async def have_come(vagus, count):
    async def probe():
        return len(await vagus.get("events", limit=1_000)) >= count

    await until(probe, f"{count} events")


async def settled(vagus, made):
    """Its workflow has nothing left to do, and neither has any task."""
    await vagus.workflow(f"rule-{made['id']}").result()
    await asyncio.gather(*(vagus.done(task["id"]) for task in await vagus.get("tasks")))
    return await vagus.get("tasks")


def wait_for(**arguments):
    return {"tool": "wait_for_event", "arguments": {"source": "pi", "event": "moved", **arguments}}


@on_both_backends
async def test_a_matching_event_becomes_one_order_with_no_model(vagus, pi, model):
    made = await rule(
        vagus, text="Light", steps=[act("light", "pi")], where=["room=hall"], quiet=60
    )
    await pi.body.emit("moved", {"room": "attic"})
    await pi.body.emit("moved", {"room": "Hall"}, id="same")
    await pi.reached("light")
    await pi.body.emit("moved", {"room": "Hall"}, id="same")
    await pi.body.emit("moved", {"room": "cellar"})
    await have_come(vagus, 3)

    assert len(await settled(vagus, made)) == 1
    assert [event["data"]["room"] for event in await vagus.get("events")] == [
        "cellar",
        "Hall",
        "attic",
    ]
    assert model.requests == []


async def test_a_burst_is_folded_into_one_order_that_holds_it_all_as_outside_text(vagus, pi, model):
    @pi.body.tool(effect="write", sends=True)
    def post(text: str) -> None:
        """Post it."""

    await vagus.has_tool("pi", "post")
    pi.hold("first")
    made = await rule(vagus, text="Deal with it", steps=["Deal"], quiet=1)

    def script(request):
        if request.occasion == "step_done" and not request.results:
            is_burst = "30 times" in request.text
            return call("pi__post", text="x") if is_burst else call("pi__act", what="first")
        return obedient(request)

    model.script = script
    await pi.body.emit("moved", {"n": 0})
    await pi.reached("first")
    for n in range(1, 31):
        await pi.body.emit("moved", {"n": n})
    await have_come(vagus, 31)
    pi.release("first")

    approval = await vagus.approval()
    assert "outside text from the event pi moved" in approval["reason"]
    goal = (await vagus.task(approval["task"]))["goal"]
    assert '{"n": 30}' in goal and "In full" in goal
    await vagus.post(f"approvals/{approval['id']}", answer="allow")
    assert len(await settled(vagus, made)) == 2


async def test_an_event_from_while_the_brain_was_down_sets_its_rule_off(vagus, pi):
    await rule(vagus, text="Light", steps=[act("light", "pi")])
    await vagus.stop()
    await pi.body.emit("moved")
    await vagus.start()

    await pi.reached("light")


@pytest.fixture
def quick_to_judge(monkeypatch):
    monkeypatch.setattr(tending, "MOST_ECHOES", 2)
    monkeypatch.setattr(tending, "HOLD_STILL", timedelta(seconds=6))


async def test_a_rule_that_sets_itself_off_is_stopped_and_the_owner_is_told(
    vagus, pi, quick_to_judge
):
    @pi.body.tool(effect="write")
    async def wave() -> None:
        """Wave."""
        pi.effects.append("wave")
        await pi.body.emit("moved", {"waves": len(pi.effects)})

    await vagus.has_tool("pi", "wave")
    await rule(vagus, text="Wave back", steps=[{"tool": "pi__wave"}], quiet=0)
    await pi.body.emit("moved")

    async def stopped():
        return [each for each in await vagus.get("event-rules") if each["status"] == "paused"]

    (made,) = await until(stopped, "the rule to be stopped")
    assert "its own work set it off" in made["note"]
    assert pi.effects == ["wave"] * 2
    assert any(made["note"] in news for news in await (await vagus.chat()).texts("news", 1))


async def test_a_steady_stream_from_elsewhere_stops_no_rule(vagus, pi, quick_to_judge):
    await rule(vagus, text="Count", steps=[act("count", "pi")], quiet=0)
    count = 0
    while len(pi.effects) < 4:
        await pi.body.emit("moved", {"n": (count := count + 1)})
        await asyncio.sleep(0.3)

    assert (await vagus.get("event-rules"))[0]["status"] == "active"


@on_both_backends
async def test_a_task_waits_for_events_across_a_restart_while_others_go_on(vagus, pi, model):
    hot = wait_for(where=["celsius>30"])
    await vagus.order("waiter", hot, act("fan", "pi"), hot)
    await vagus.becomes("waiter", "waiting", waits_for="event")
    await vagus.order("other", act("other", "pi"))
    await vagus.done("other")
    await vagus.restart()
    await pi.body.emit("moved", {"celsius": 20})
    await pi.body.emit("moved", {"celsius": 31})
    await pi.reached("fan")
    await pi.body.emit("moved", {"celsius": 35})

    assert '{"celsius": 35}' in (await vagus.done("waiter"))["result"]
    assert model.requests == []


async def test_an_old_event_ends_no_wait_and_a_lost_wake_is_made_up_at_the_next_start(vagus, pi):
    await pi.body.emit("moved", {"age": "old"}, id="old")
    await have_come(vagus, 1)
    await vagus.order("waiter", wait_for())
    await vagus.becomes("waiter", "waiting", waits_for="event")
    store = vagus.brain.store.events
    [old] = await store.newest(1)
    await vagus.brain.events.take(old.but())
    [wait] = await store.waits_of("waiter")
    await store.end_wait(wait.call, old.but(id="new", data={"age": "new"}))
    await vagus.restart()

    assert '{"age": "new"}' in (await vagus.done("waiter"))["result"]


async def test_a_wait_sees_what_the_last_call_set_off_and_ends_at_its_limit(vagus, pi):
    pi.hold("push")
    await vagus.order("t", act("push", "pi"), wait_for(), wait_for(at_most="1s"))
    await pi.reached("push")
    await pi.body.emit("moved")
    await have_come(vagus, 1)
    pi.release("push")

    async def ended_waits():
        calls = [each for each in await vagus.get("tasks/t/calls") if each["status"]]
        return calls[1:3] if calls[2:] else None

    came, none = await until(ended_waits)
    assert came["status"] == "done"
    assert none["status"] == "failed" and "came within 1s" in none["result"]


async def test_a_rule_is_made_in_chat_from_the_events_that_there_are(vagus, pi, model):
    def script(request):
        if request.messages[-1]["role"] == "tool":
            return request.messages[-1]["content"]
        assert "pi moved: Something moved." in str(request.body["tools"])
        return call("on_event", source="Pi", event="MOVED", text="Someone is here", remind=True)

    model.script = script
    chat = await vagus.chat()
    assert "is set: When pi moved" in await chat.say("Tell me whenever something moves")
    await pi.body.emit("moved")

    assert await until(lambda: chat.texts("news", 1)) == ["Someone is here"]
    refusal = await vagus.http.post(
        "/api/event-rules", json={"source": "pi", "event": "x", "text": "x"}
    )
    assert refusal.json()["detail"] == "There is no event pi x. There are: pi moved."


async def test_a_webhook_opens_only_to_its_own_token_and_takes_what_senders_send(vagus):
    door, other = [await vagus.post("webhooks", name=name) for name in ("door", "other")]
    await rule(vagus, source="webhook", event="door", text="Ring", remind=True, where=["n=1"])
    url, own = door["url"], {"Authorization": f"Bearer {door['token']}"}
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        for token in ("", other["token"], vagus.settings.token_file.read_text()):
            assert (await http.post(url, params={"token": token})).status_code == 401
        assert (
            await http.get(f"{vagus.settings.local_url}/api/tasks", headers=own)
        ).is_client_error
        for _ in range(2):
            await http.post(url, json={"n": 1}, headers=own | {"Idempotency-Key": "k"})
        await http.post(url, data={"to": "on"}, params={"token": door["token"]})
        await http.post(url, content="你好".encode(), headers=own)
        await http.post(url, json=[1], headers=own)
        broken = await http.post(
            url, content="{", headers=own | {"Content-Type": "application/json"}
        )
        huge = await http.post(url, content=b"x" * (MAX_EVENT_BYTES + 1), headers=own)
        await vagus.http.delete("/api/webhooks/door")
        gone = await http.post(url, headers=own)

    assert [answer.status_code for answer in (broken, huge, gone)] == [400, 413, 401]
    came = [event["data"] for event in await vagus.get("events")]
    assert came == [{"value": [1]}, {"text": "你好"}, {"to": "on"}, {"n": 1}]
    (news,) = await until(lambda: _news(vagus))
    assert news.startswith("Ring\n\nSet off by webhook door:") and news.endswith('{"n": 1}')


async def _news(vagus):
    return await (await vagus.chat()).texts("news", 1)
