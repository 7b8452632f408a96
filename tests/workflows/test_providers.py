"""What a whole brain does about a provider's errors and silences, and what its people read."""

import threading
from datetime import timedelta

import pytest
from pydantic import SecretStr
from temporalio.exceptions import ApplicationError

from activities.model import watching
from activities.model.asking import BlockedError, Models
from activities.model.choosing import candidates
from activities.model.messages import message
from activities.model.request import request_for
from activities.registry import models_of
from tests.harness.rig import obedient, until, working
from tests.harness.scripted_model import call, error
from tests.stand_ins import Groq
from vagus.core.scope import Scope
from vagus.mind.types import Profile
from vagus.models.choice import ModelChoice
from vagus.models.learnt import Learnt
from vagus.models.profile import ModelProfile
from workflows import conversation

pytestmark = pytest.mark.slow

SCOPE = Scope(id="work", family="work")


def talk(tokens):
    """A transcript of about so many tokens, most of which a cut could remove."""
    return [
        message("system", "Be brief."),
        message("user", "abc" * tokens),
        message("assistant", "I see."),
        message("user", "And now?"),
    ]


async def ask(vagus, tokens, scope=SCOPE):
    try:
        return await models_of(vagus.brain).ask(scope, "mid", "step", talk(tokens))
    except BlockedError as blocked:
        return blocked


async def window(vagus, scope=SCOPE):
    return (await models_of(vagus.brain).profiles.of(scope, "mid")).window


def refusing(above, answer):
    return lambda request: answer if len(request.text) > above * 3 else "Fine."


@pytest.mark.settings(fallback_models=("openai/spare",))
async def test_a_fallback_is_tried_whenever_it_could_help(vagus, model):
    troubles = {
        "credit": (error(402, "Insufficient Balance"), "Fine."),
        "memory": (error(500, "model requires more system memory"), "Fine."),
        "refusal": (error(400, "Bad temperature"), "Fine."),
        "key": (error(401, "No"), None),
    }
    for trouble, text in troubles.values():
        model.script = lambda r, trouble=trouble: "Fine." if r.body["model"] == "spare" else trouble
        assert getattr(await ask(vagus, 10), "text", None) == text

    model.script = lambda r: (
        error(503, "Busy") if r.body["model"] == "spare" else troubles["credit"][0]
    )
    wait = (await ask(vagus, 10)).wait
    assert wait.kind == "provider" and "openai/spare" in wait.text and "no credit" in wait.text


async def test_a_key_is_hidden_even_where_a_message_is_shortened(vagus, model):
    model.script = lambda _: error(401, "x" * 289 + " sk-scripted-key is wrong")

    assert "sk-scr" not in (await ask(vagus, 10)).wait.text


async def test_a_model_that_refuses_images_is_asked_again_without_them(vagus, model):
    await vagus.restart(model_vision=True)
    troubles = [error(404, "No endpoints found that support image input")]
    model.script = lambda _: troubles.pop() if troubles else "Fine."

    assert (await ask(vagus, 10)).text == "Fine."
    assert not (await models_of(vagus.brain).profiles.of(SCOPE, "mid")).vision


async def test_a_stated_limit_is_kept_for_every_process_and_makes_no_model_small(vagus, model):
    model.script = refusing(
        8_000, error(413, "Request too large (TPM): Limit 8000, Requested 9000")
    )

    assert (await ask(vagus, 9_000)).too_long

    profile = await models_of(vagus.brain).profiles.of(SCOPE.but(id="other"), "mid")
    assert (profile.window, profile.small) == (8_000, False)
    assert "8,000 tokens" in Learnt(vagus.settings.home).remarks()[0]
    uncuttable = [message("system", "abc" * 9_000), message("user", "Hello")]
    with pytest.raises(BlockedError, match=r"cannot be cut, take 9,0\d\d.*vagus setup"):
        await models_of(vagus.brain).ask(SCOPE, "mid", "plan", uncuttable)
    (vagus.settings.home / "models-learnt.json").unlink()
    assert await window(vagus) > 8_000


async def test_an_unexplained_refusal_is_an_overflow_only_if_a_shorter_request_passes(vagus, model):
    other, assumed = SCOPE.but(id="other"), await window(vagus)
    model.script = lambda _: error(400, "Nein.")
    assert not (await ask(vagus, 500)).too_long
    assert (await ask(vagus, assumed - 1_000)).too_long
    assert await window(vagus) < assumed == await window(vagus, other)
    assert not (await ask(vagus, assumed - 1_000)).too_long
    assert await window(vagus) == assumed

    model.script = refusing(6_000, error(400, "Nein."))
    assert (await ask(vagus, 3_000)).text == "Fine."
    assert (await ask(vagus, 7_000)).too_long
    assert (await ask(vagus, 4_000)).text == "Fine."
    assert 4_000 < await window(vagus, other) < 6_000


@pytest.mark.settings(fallback_models=("openai/spare",))
async def test_a_fallback_with_a_smaller_window_leads_to_a_cut(vagus, model):
    assumed, spare = await window(vagus), refusing(5_000, error(400, "The context size is 5000"))
    model.script = lambda r: spare(r) if r.body["model"] == "spare" else error(503, "Down")

    blocked = await ask(vagus, 9_000)

    assert blocked.too_long and blocked.wait.kind == "provider" and await window(vagus) == 5_000
    assert (await ask(vagus, 3_000)).text == "Fine."
    model.script = lambda _: "Back."
    assert (await ask(vagus, 3_000)).text == "Back." and await window(vagus) == assumed


@pytest.mark.parametrize("words", ["Context size has been exceeded.", "Nein."])
async def test_a_task_goes_on_through_an_overflow_in_any_words(vagus, model, words):
    reader = await vagus.pair("reader")
    pages = []

    @reader.tool(effect="read")
    async def page(number: int) -> str:
        """Read a page."""
        pages.append(number)
        return f"Page {number}. " + "word " * 2_000

    def script(request):
        if len(request.text) > 35_000:
            return error(400, words)
        is_reading = request.occasion == "step_done" and len(pages) < 8
        return call("reader__page", number=len(pages)) if is_reading else obedient(request)

    await vagus.connect(reader)
    model.script = script
    await vagus.order("t", "Read")

    await vagus.done("t")
    assert pages == list(range(8))
    assert sum(len(request.text) > 35_000 for request in model.requests) <= 2


async def test_a_call_that_the_provider_cannot_read_is_asked_for_again(vagus):
    with Groq(obedient) as groq:
        await vagus.restart(**groq.settings | {"model_key": SecretStr(groq.key)})
        groq.fail(groq.tool_use_failed(), times=4)

        await vagus.order("t", "Think")

        await vagus.done("t")
    assert groq.refusals == []
    assert "could not read the call" in groq.asked("step_done")[-1].results[0]


async def test_a_retired_default_gives_way_says_so_once_and_is_not_tried_again(
    vagus, model, monkeypatch
):
    successors = ("openai/second", "openai/third")
    monkeypatch.setitem(
        vagus.brain.live.models, "mid", vagus.brain.live.models["mid"].but(successors=successors)
    )
    gone = error(404, "The model does not exist", "model_not_found")
    model.script = lambda _: gone
    chat = await vagus.chat()
    assert "vagus setup" in await chat.say("Hello")
    assert Learnt(vagus.settings.home).remarks() == []

    model.script = lambda request: "Hi." if request.body["model"] == "third" else gone
    model.requests.clear()
    assert [await chat.say("Hello"), await chat.say("Again")] == ["Hi.", "Hi."]

    assert [r.body["model"] for r in model.requests] == ["scripted", "second", "third", "third"]
    (notice,) = await chat.texts("notice", 1)
    assert "openai/scripted" in notice and "openai/third" in notice
    assert notice in Learnt(vagus.settings.home).remarks()


async def test_a_silence_is_shown_in_a_task_and_in_a_chat_and_then_cleared(
    vagus, model, monkeypatch
):
    monkeypatch.setattr(watching, "SILENCE_SECONDS", 0.3)
    monkeypatch.setattr(watching, "LOOK_SECONDS", 0.1)
    phone, doings, turn = await vagus.lab("phone", role="owner"), [], threading.Semaphore(0)
    phone.body.on_draft(lambda draft: doings.append(draft.doing))
    answers = {"plan": call("plan", steps=["do a"]), "step_done": call("phone__act", what="a")}
    model.script = lambda request: turn.acquire(timeout=60) and answers.get(request.occasion, "Hi.")
    phone.hold("a")

    await vagus.order("t")
    for asked in (1, 2):
        await until(lambda asked=asked: len(model.requests) == asked)
        await vagus.says("t", "openai/scripted has sent nothing")
        turn.release()
    await phone.reached("a")
    assert "sent nothing" not in (await vagus.task("t"))["doing"]

    await phone.body.say("Hello")
    await until(lambda: any("has sent nothing" in doing for doing in doings))
    turn.release()
    await until(lambda: phone.messages)
    assert doings[-1] == ""


async def test_a_local_models_progress_is_shown_in_place_of_a_silence(vagus, model, monkeypatch):
    async def progress_of(_):
        return "Reading: 40%"

    monkeypatch.setattr(watching, "LOOK_SECONDS", 0.1)
    monkeypatch.setattr(watching, "progress_of", progress_of)
    read = threading.Event()
    working(model)(lambda request: read.wait(60) and None)

    await vagus.order("t", "Think")

    await vagus.says("t", "Reading: 40%")
    read.set()
    await vagus.done("t")


async def test_a_chat_that_gives_up_says_so_and_why(vagus, model):
    too_late = conversation.LONGEST_WAIT_IF_TOLD + timedelta(minutes=1)
    model.script = lambda _: error(429, "Slow down", Retry_After=str(too_late.seconds))

    answer = await (await vagus.chat()).say("Hello")

    assert "gave up" in answer and "rate limited. It said: Slow down" in answer
    assert "waiting" not in answer.lower()


async def test_a_fault_is_told_without_its_exception(vagus, monkeypatch):
    async def broken(*_):
        raise ApplicationError("'choices'", type="KeyError", non_retryable=True)

    monkeypatch.setattr(Models, "ask", broken)

    answer = await (await vagus.chat()).say("Hello")

    assert answer == "Vagus met a fault: an error of its own, which is in its log. Say it again."


@pytest.mark.settings(fallback_models=("openai/spare", "ollama_chat/tiny"))
async def test_no_key_goes_to_an_agents_own_address(vagus, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-from-the-environment")
    own = "http://127.0.0.1:1/v1"

    def sent(**agent):
        found = candidates(vagus.brain.live, Profile(**agent), "mid")
        requests = (request_for(each, ModelProfile(window=9_000), [], []) for each in found)
        return [(r.options.get("api_base"), r.options.get("api_key")) for r in requests][:2]

    usual = model.url, "sk-scripted-key"
    assert sent(mid_model="openai/own") == [usual, usual]
    assert sent(mid_model="openai/own", mid_model_url=own) == [(own, "none"), usual]
    assert sent(mid_model="anthropic/own", mid_model_url=own) == [(own, "none"), usual]
    assert sent(mid_model_params={"api_base": own})[0] == (own, "none")


def test_every_ollama_model_is_sent_the_window_that_is_assumed():
    choice = ModelChoice(name="ollama_chat/tiny", why="")

    assert request_for(choice, ModelProfile(window=9_000), [], []).options["num_ctx"] == 9_000
