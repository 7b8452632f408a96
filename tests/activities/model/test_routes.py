"""OpenAI's newer models at another address than OpenAI's own."""

import pytest

from activities.model import routes
from activities.model.errors import ProviderError
from tests.activities.model.test_reasoning import (
    Transcript,
    both_ways,
    choice_of,
    script,
    still_sent,
)
from tests.harness.scripted_model import error
from tests.stand_ins import OpenAIChat, OpenAIResponses
from tests.stand_ins.chat_completions import ChatCompletions
from vagus.models.choice import choose_models
from vagus.models.providers import PROVIDERS
from vagus.settings import Settings

DEFAULTS = PROVIDERS["openai"].defaults


class Lenient(ChatCompletions):
    path = "/v1/chat/completions"


class ChatGateway(OpenAIChat):
    """It has Chat alone, and translates for the model behind it."""

    def apis(self):
        return [Lenient()]


@pytest.fixture(autouse=True)
def unlearnt(monkeypatch):
    monkeypatch.setattr(routes, "_chat_only", set())


@both_ways
@pytest.mark.parametrize("name", DEFAULTS)
async def test_each_default_is_never_refused_behind_a_proxy(name, streamed):
    with OpenAIChat(script) as server:
        reply = await Transcript(choice_of(server, name), streamed).say("Please act")

    assert reply.said.text == "All is well." and server.refusals == []
    assert still_sent(server) == [True] and server.exchanges[0].sent.body["store"] is False


async def test_the_providers_own_variables_are_enough(tmp_path, monkeypatch):
    with OpenAIResponses(script) as server:
        monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        choice = choose_models(Settings(home=tmp_path))["mid"]
        reply = await Transcript(choice).say("Please act")

    assert (choice.name, reply.said.text, server.refusals) == (DEFAULTS[0], "All is well.", [])


@both_ways
async def test_a_gateway_that_has_only_chat_is_asked_there(streamed):
    with ChatGateway(script) as server:
        reply = await Transcript(choice_of(server, DEFAULTS[0]), streamed).say("Please act")

    assert reply.said.text == "All is well." and len(server.refusals) <= 1


async def test_a_refusal_is_not_hidden_by_that_of_chat():
    with OpenAIResponses(script) as server:
        chat = Transcript(choice_of(server))
        server.fail(error(400, "Your organization must be verified."))

        with pytest.raises(ProviderError, match="must be verified"):
            await chat.say("Hello")

        assert (await chat.say("Hello")).said.text == "All is well."
