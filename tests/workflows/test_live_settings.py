"""A saved model or limit holds with no restart, and wakes the tasks that waited on it."""

import os
import threading

import pytest

from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import ScriptedModel, call, error

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def own_environment():
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def other():
    model = ScriptedModel(obedient)
    yield model
    model.close()


def edit(vagus, **settings):
    lines = [f"VAGUS_{name.upper()}={value}\n" for name, value in settings.items()]
    (vagus.settings.home / ".env").write_text("".join(lines))


@pytest.mark.parametrize("refusal", [401, 503], ids=["mend", "provider"])
async def test_a_saved_model_takes_over_a_waiting_task_and_its_key_is_hidden(
    vagus, lab, model, other, refusal
):
    model.script = lambda _: error(refusal, "No", retry_after="3000")
    await vagus.order("t", act("first"), "do second with sk-the-new-key")
    await vagus.becomes("t", "waiting")

    await vagus.post("settings/model", model="openai/new", url=other.url, key="sk-the-new-key")

    await vagus.done("t")
    assert {(r.body["model"], r.key) for r in other.requests} == {("new", "sk-the-new-key")}
    assert not any("sk-the-new-key" in request.text for request in other.requests)
    assert not (await vagus.get("settings"))["pending"]


async def test_a_request_that_fails_just_after_the_save_is_made_again(vagus, lab, model, other):
    saved = threading.Event()
    model.script = lambda _: saved.wait(60) and error(401, "No")
    await vagus.order("t", act("first"), "do second")
    await until(lambda: model.requests)

    await vagus.post("settings/model", model="openai/new", url=other.url)

    async def is_told():
        history = await vagus.workflow("task-t").fetch_history()
        return "settings_changed" in history.to_json()

    await until(is_told)
    saved.set()
    await vagus.done("t")


@pytest.mark.settings(max_attempts=1)
async def test_a_help_request_that_waited_for_a_model_is_answered(vagus, lab, model, other):
    model.script = lambda r: (
        call("step_failed", reason="No") if r.occasion == "step_done" else error(401, "No")
    )
    other.script = lambda r: (
        call("decide", decision="DISCARD_TASK", guidance="Enough")
        if r.occasion == "decide"
        else obedient(r)
    )
    await vagus.order("t", "Fail")
    await until(lambda: model.asked("decide"))
    await vagus.becomes("t", "waiting")

    await vagus.post("settings/model", model="openai/new", url=other.url)

    assert "Enough" in (await vagus.becomes("t", "cancelled"))["result"]


@pytest.mark.settings(max_day_tokens=1)
async def test_an_edited_limit_wakes_a_task_but_grants_no_allowance(vagus, lab, model):
    await vagus.order("t", "do a", "do b")
    await vagus.says("t", "VAGUS_MAX_DAY_TOKENS")

    edit(vagus, max_day_tokens=10**6, max_task_tokens=200)
    await vagus.says("t", "of 200 tokens")
    edit(vagus, max_day_tokens=10**6, max_task_tokens=210)
    await vagus.says("t", "of 210 tokens")
    assert len(model.requests) == 2

    await vagus.post("settings/limits", max_task_tokens=10**6)
    await vagus.done("t")


async def test_a_running_task_takes_a_new_limit_on_its_loop(vagus, lab, model):
    model.script = lambda r: (
        call("step_failed", reason="No") if r.occasion == "step_done" else error(503, "Down")
    )
    lab.hold("first")
    await vagus.order("t", act("first"), "Fail")
    await lab.reached("first")

    await vagus.post("settings/limits", max_attempts=1)

    async def is_told():
        return "settings_changed" in (await vagus.workflow("task-t").fetch_history()).to_json()

    await until(is_told)
    lab.release("first")
    await until(lambda: model.asked("decide"))
    assert len(model.asked("step_done")) == 1


async def test_what_is_saved_while_no_brain_runs_wakes_tasks_at_its_start(vagus, lab, model):
    model.script = lambda _: error(401, "No")
    await vagus.order("t", act("first"), "Say so")
    await vagus.becomes("t", "waiting", waits_for="mend")
    await vagus.stop()

    model.script = obedient
    edit(vagus, model_key="sk-fixed")
    await vagus.start()

    await vagus.done("t")


async def test_a_faulty_edit_changes_nothing_and_a_port_needs_a_restart(vagus):
    edit(vagus, max_attempts="many", max_depth=2)
    shown = await vagus.get("settings")
    assert "VAGUS_MAX_ATTEMPTS is not valid" in shown["problem"]
    assert shown["limits"]["max_depth"] == 5

    edit(vagus, max_depth=2, port=1)

    shown = await vagus.get("settings")
    assert (shown["problem"], shown["limits"]["max_depth"], shown["pending"]) == (None, 2, True)
    assert vagus.brain.settings.port == vagus.settings.port


async def test_a_typed_address_gets_no_other_key_when_tried_or_saved(vagus, other):
    os.environ["OPENAI_API_KEY"] = "sk-for-openai"
    other.script = lambda r: (
        call("step_done", result="ready") if r.occasion == "step_done" else "Hi"
    )
    typed = {"model": "openai/new", "url": other.url}

    assert (await vagus.post("settings/try", **typed))["calls_tools"]
    await vagus.post("settings/model", **typed)
    await (await vagus.chat()).say("Hello")

    assert len(other.requests) > 1 and {request.key for request in other.requests} == {"none"}
