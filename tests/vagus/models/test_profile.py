import asyncio
import os

import pytest

from tests.harness.json_server import ollama_model
from tests.harness.servers import free_port
from vagus.models import profile as profiles
from vagus.models import table
from vagus.models.choice import ModelChoice, choose_models
from vagus.models.profile import Price, profile_of
from vagus.models.providers import PROVIDERS
from vagus.models.report import in_words
from vagus.settings import Settings


@pytest.fixture
def profile(tmp_path):
    async def of(model=None, **settings):
        return await profile_of(
            choose_models(Settings(home=tmp_path, model=model, **settings))["mid"]
        )

    return of


async def test_a_listed_model_has_the_tables_figures_and_its_provider_is_not_asked(profile, server):
    found = await profile(PROVIDERS["anthropic"].defaults[0], model_url=server.url)

    assert (found.window, found.vision, found.caching) == (120_000, True, "marked")
    assert found.price.output > found.price.input > 0 and found.output_limit
    assert not (found.guessed or found.small or server.asked)
    assert "guess" not in in_words(found)


async def test_aliases_and_tiered_prices_are_read(profile):
    assert not (await profile("anthropic/claude-sonnet-latest")).guessed
    assert (await profile("dashscope/qwen3.7-plus")).price.input > 0


async def test_settings_overrule_the_table(profile):
    model = PROVIDERS["openai"].defaults[0]

    found = await profile(model, model_window=300_000, model_vision=False, model_small=True)

    assert (found.window, found.vision, found.small) == (300_000, False, True)
    assert (await profile(model, model_window=15_000)).small
    assert (await profile()).small and not (await profile(model_small=False)).small


ROUTED = {
    "context_length": 65_536,
    "architecture": {"input_modalities": ["text", "image"]},
    "top_provider": {"max_completion_tokens": 4_096},
    "pricing": {"prompt": "0.000002", "completion": "0.000004"},
    "supported_parameters": ["tools"],
}


@pytest.mark.parametrize(
    ("prefix", "path", "header", "listing"),
    [
        ("openrouter", "/models", "authorization", {"data": [{"id": "new"} | ROUTED]}),
        ("groq", "/models", "authorization", {"data": [{"id": "new", "context_window": 65_536}]}),
        ("openai", "/models", "authorization", {"data": [{"id": "new", "max_model_len": 65_536}]}),
        (
            "anthropic",
            "/v1/models",
            "x-api-key",
            {"data": [{"id": "new", "max_input_tokens": 65_536}]},
        ),
        (
            "gemini",
            "/models",
            "x-goog-api-key",
            {"models": [{"name": "models/new", "inputTokenLimit": 65_536}]},
        ),
    ],
)
async def test_an_unlisted_model_has_its_providers_figures(
    profile, server, prefix, path, header, listing
):
    server.routes[path] = listing
    provider = PROVIDERS[prefix]
    os.environ |= {provider.variable: "sk-own", provider.url_variables[0]: server.url}

    found = await profile(f"{prefix}/new")

    assert found.window == 65_536 and "window" not in found.guessed
    assert server.asked[0].headers[header].endswith("sk-own")
    if prefix == "openrouter":
        assert (found.vision, found.output_limit, found.guessed) == (True, 4_096, ())
        assert found.price == Price(input=2e-6, output=4e-6)


@pytest.mark.parametrize(
    ("model", "relative"),
    [
        ("anthropic/claude-opus-9", "claude-opus-"),
        ("anthropic/claude-haiku-9-1-20290101", "claude-haiku-"),
        ("openai/gpt-9-luna", "-luna"),
        ("openrouter/anthropic/claude-sonnet-5.5", "claude-sonnet-5-5"),
        ("openrouter/google/gemini-3.8-flash:nitro", "gemini-3.8-flash"),
        ("openrouter/x-ai/grok-4.7", "grok-4.7"),
    ],
)
async def test_failing_that_it_has_its_nearest_relatives_as_guesses(profile, model, relative):
    found = await profile(model)

    assert relative in found.relative
    assert (found.window, found.vision) == (120_000, True)
    assert found.price.input == table.listed(found.relative).figures.price[0]
    assert (found.caching == "marked") == ("claude" in model)
    assert set(found.guessed) == {"window", "output_limit", "vision", "price"}
    assert "120,000 tokens (a guess)" in in_words(found) and found.relative in in_words(found)


@pytest.mark.parametrize(
    "answer",
    [
        (501, "Unsupported method"),
        "hello",
        {"data": [None]},
        {"data": [{"id": "qwen3-8b", "context_length": "long", "pricing": {"prompt": "-1"}}]},
    ],
)
async def test_a_server_that_lists_nothing_useful_is_asked_once(server, answer):
    server.routes["/models"] = answer
    choice = ModelChoice(name="openai/qwen3-8b", why="", url=server.url)

    found = await asyncio.gather(*(profile_of(choice) for _ in range(5)))
    found.append(await profile_of(choice.but(params={"temperature": 0})))

    assert {(f.window, f.price, f.relative, f.small) for f in found} == {
        (32_000, None, None, False)
    }
    assert "window" in found[0].guessed and len(server.asked) == 1


async def test_a_server_that_is_down_does_not_stop_the_profile(profile):
    url = f"http://127.0.0.1:{free_port()}"

    assert (await profile("openai/own", model_url=url)).window == 32_000
    assert (await profile("ollama_chat/own", model_url=url)).guessed == ("window", "vision")


async def test_an_ollama_models_window_is_one_that_it_has(profile, ollama):
    ollama |= {"long": ollama_model(), "short": ollama_model(window=8_192)}

    async def window(name, **settings):
        return (await profile(f"ollama_chat/{name}", **settings)).window

    assert (await window("long"), await window("short")) == (16_384, 8_192)
    assert await window("long", model_window=40_000) == 40_000
    assert await window("long", model_window=40_000, model_params={"num_ctx": 20_000}) == 20_000
    assert await window("short", model_params={"num_ctx": 20_000}) == 8_192


async def test_an_ollama_model_of_few_parameters_is_small(profile, ollama):
    ollama |= {"3b": ollama_model(3.1e9), "7b": ollama_model(6.7e9, capabilities=["vision"])}

    few, many = await profile("ollama_chat/3b"), await profile("ollama/7b")

    assert (few.small, few.vision, many.small, many.vision) == (True, False, False, True)
    assert few.price == Price(input=0, output=0) and not few.guessed


async def test_ollama_is_asked_again_about_a_model_that_it_lacked(profile, ollama, monkeypatch):
    monkeypatch.setattr(profiles, "ASK_AGAIN_SECONDS", 0)
    assert not (await profile("ollama_chat/3b")).small

    ollama["3b"] = ollama_model(3e9)

    assert (await profile("ollama_chat/3b")).small


async def test_a_cloud_model_is_not_free(profile, ollama):
    ollama["copy"] = ollama_model(120e9, remote_host="https://ollama.com:443")

    found = await profile("ollama_chat/copy")

    assert (found.price, found.window) == (None, 120_000)
