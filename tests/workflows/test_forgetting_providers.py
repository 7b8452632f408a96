"""After an erasure, a transcript is still one that strict providers take."""

import json

import pytest

from tests.harness.scripted_model import call
from tests.stand_ins import STAND_INS

pytestmark = pytest.mark.slow


@pytest.fixture(params=STAND_INS)
def provider(request):
    with STAND_INS[request.param]() as provider:
        yield provider


@pytest.fixture
def backend(provider):
    return provider.settings


async def test_a_chat_and_a_task_in_mid_step_go_on_without_the_fact(vagus, lab, provider):
    def script(request):
        if request.occasion == "step_done":
            turns = [call("recall", query="pills"), call("lab__act", what="a")]
            return [*turns, call("step_done", result="Done")][len(request.results)]
        if request.messages[-1]["content"] == "My pills are lithium":
            return call("remember", fact="The owner's pills are lithium.")
        return "Right."

    provider.script = script
    chat = await vagus.chat()
    await chat.say("My pills are lithium")
    lab.hold("a")
    await vagus.order("t", "Look")
    await lab.reached("a")
    (fact,) = await vagus.get("memory", kind="fact")

    await vagus.post("memory/forget", id=fact["id"])
    earlier = list(provider.exchanges)
    lab.release("a")
    await vagus.done("t")
    await chat.say("Hello")

    later = json.dumps([each.sent.body for each in provider.exchanges[len(earlier) :]])
    assert provider.refusals == [] and "lithium" not in later
    assert not any(each.reasoning in later for each in earlier if each.reasoning)
