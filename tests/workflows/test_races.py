"""What comes at an awkward moment is neither lost nor done twice."""

import asyncio
import sqlite3
from contextlib import suppress

import pytest
from sqlalchemy.exc import OperationalError
from temporalio.service import RPCError, RPCStatusCode

from activities.tools.calls import ToolCalls
from activities.tools.dispatch import Dispatch
from tests.harness.rig import act, on_both_backends, until, working
from tests.harness.scripted_model import call
from vagus.recovery import watchdog
from vagus.recovery.service import Recovery


async def test_a_write_that_a_pause_interrupts_is_repeated_only_with_approval(vagus, lab, model):
    working(model)(lambda r: None if "did b" in r.results else call("lab__act", what="b"))
    lab.hold("b")
    await vagus.order("t", "Do it", allow=["all"])
    await lab.reached("b")
    await vagus.post("tasks/t/pause")
    await vagus.becomes("t", "paused")
    lab.release("b")

    await vagus.post("tasks/t/resume")

    approval = await vagus.approval()
    assert "may already have happened" in approval["reason"] and lab.effects == ["b"]
    assert (await vagus.get("tasks/t/calls"))[0]["status"] == "unknown"
    await vagus.post(f"approvals/{approval['id']}", answer="allow")
    await vagus.done("t")
    assert lab.effects == ["b", "b"]


async def test_a_correction_during_the_last_literal_call_is_heard(vagus, lab, model):
    lab.hold("a")
    await vagus.order("t", act("a"))
    await lab.reached("a")

    await vagus.post("tasks/t/correct", text="Use the other folder")
    lab.release("a")

    await vagus.done("t")
    assert "other folder" in model.asked("step_done")[0].text and lab.effects == ["a"]


async def test_an_order_that_the_database_refuses_never_runs(vagus, lab, monkeypatch):
    async def locked(*_):
        monkeypatch.undo()
        raise OperationalError("INSERT", None, sqlite3.OperationalError("database is locked"))

    monkeypatch.setattr(vagus.brain.store.tasks, "add", locked)
    order = {"text": "No id", "steps": [act("a")]}

    assert (await vagus.http.post("/api/orders", json=order)).status_code == 503
    await vagus.done((await vagus.post("orders", **order))["id"])

    await vagus.stacks_are_empty()
    assert lab.effects == ["a"]


async def test_an_order_whose_signal_is_lost_is_accepted_and_runs_once(vagus, lab, monkeypatch):
    signal = Recovery.signal

    async def lose_orders(self, fresh, name, *payload):
        if name == "order":
            raise RPCError("unavailable", RPCStatusCode.UNAVAILABLE, b"")
        await signal(self, fresh, name, *payload)

    await vagus.order("first", act("a"))
    await vagus.done("first")
    monkeypatch.setattr(Recovery, "signal", lose_orders)
    monkeypatch.setattr(watchdog, "ORDER_OVERDUE", watchdog.ORDER_OVERDUE / 100)

    await vagus.order("t", act("b"))

    await vagus.done("t")
    assert lab.effects == ["a", "b"]


@on_both_backends
async def test_of_two_answers_at_once_the_loser_is_told_which_won(vagus, lab):
    await vagus.order("t", act("rock", tool="blast"))
    route = f"/api/approvals/{(await vagus.approval())['id']}"

    sent = (vagus.http.post(route, json={"answer": answer}) for answer in ("allow", "deny"))
    allow, deny = await asyncio.gather(*sent)

    assert {allow.status_code, deny.status_code} == {204, 409}
    winner, loser = ("allow", deny) if allow.status_code == 204 else ("deny", allow)
    assert f"with {winner}" in loser.json()["detail"]
    await until(lambda: lab.effects or vagus.model.requests)
    assert lab.effects == (["blast rock"] if winner == "allow" else [])


@pytest.mark.parametrize("is_journalled", [True, False])
async def test_a_built_in_write_runs_at_most_once(vagus, lab, model, monkeypatch, is_journalled):
    await vagus.order("t", act("rock", tool="blast"))
    await vagus.approval()
    steer = call("steer_task", task="t", action="correct", text="Gently")

    def script(request):
        if request.occasion == "step_done":
            return call("ask_person", question="How?")
        return request.results[-1] if request.results else steer

    model.script = script
    owner, name = (ToolCalls, "record") if is_journalled else (vagus.brain.store.effects, "settle")

    async def lost_once(*_, **__):
        monkeypatch.undo()
        raise ConnectionError

    monkeypatch.setattr(owner, name, lost_once)

    said = await (await vagus.chat()).say("Tell it to be gentle")

    assert ("Done: correct" if is_journalled else "unknown") in said
    history = await vagus.workflow("task-t").fetch_history()
    signals = [e.workflow_execution_signaled_event_attributes.signal_name for e in history.events]
    assert signals.count("correct") == 1


async def test_a_terminated_runs_call_does_not_start_once_it_is_given_up(vagus, lab, monkeypatch):
    begin, reached, go_on, went_on = Dispatch._begin, asyncio.Event(), asyncio.Event(), []

    async def slow_and_deaf(self, *arguments):
        reached.set()
        while not go_on.is_set():
            with suppress(asyncio.CancelledError):
                await go_on.wait()
        went_on.append(await begin(self, *arguments))
        return went_on[0]

    monkeypatch.setattr(Dispatch, "_begin", slow_and_deaf)
    await vagus.order("t", act("late"))
    await reached.wait()
    await vagus.workflow("task-t").terminate()
    await vagus.becomes("t", "cancelled")

    go_on.set()

    await until(lambda: went_on)
    monkeypatch.undo()
    await vagus.order("next", act("next"))
    await vagus.done("next")
    assert lab.effects == ["next"]
