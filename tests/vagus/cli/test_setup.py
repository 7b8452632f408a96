"""`vagus setup`, and the offer of it before the local model's download, with no brain running."""

import base64
import json
import time

import pytest
from dotenv import dotenv_values

from tests.harness.json_server import JsonServer, ollama_model, ollama_routes
from tests.harness.scripted_model import call, completion
from tests.harness.servers import free_port
from tests.stand_ins import STAND_INS, Anthropic, DeepSeek, OpenAIResponses
from tests.vagus.cli.running import Shell
from vagus.cli.setup import first_run
from vagus.models.providers import PROVIDERS
from vagus.models.trials import offer
from vagus.web_app.types import ModelSetting

pytestmark = pytest.mark.slow


def ready(_):
    return call("step_done", result="ready")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def alone(tmp_path, home):
    alone = Shell(tmp_path, VAGUS_HOME=home, VAGUS_PORT=free_port(), HOME=tmp_path)
    yield alone
    alone.close()


@pytest.fixture
def server():
    with JsonServer() as running:
        yield running


def saved(home):
    return dict(dotenv_values(home / ".env"))


@pytest.mark.parametrize("name", [name for name in STAND_INS if name != "openai-responses"])
def test_a_providers_own_models_are_offered_with_ours_first(name, monkeypatch):
    with STAND_INS[name]() as stand_in:
        provider = PROVIDERS[stand_in.provider]
        monkeypatch.setenv(provider.url_variables[0], stand_in.url)
        del stand_in.models[provider.models[0]]

        found = offer(ModelSetting(model=f"{provider.name}/", key=stand_in.key))
        wrong = offer(ModelSetting(model=f"{provider.name}/", key="sk-wrong"))

    assert found.models[: len(provider.models) - 1] == provider.defaults[1:]
    assert provider.defaults[0] not in found.models and not found.problem
    # OpenRouter's list is open to all.
    assert wrong.key_refused == (name != "openrouter")


async def test_a_terminal_takes_a_hidden_key_tries_the_model_and_saves_it(alone, home):
    with Anthropic(ready) as provider:
        setup = alone.start("setup", terminal=True, ANTHROPIC_API_BASE=provider.url)
        for question, answer in [
            ("Provider [1]", "99"),
            ("Type a number", "Anthropic"),
            ("API key (hidden", provider.key),
            ("by number or name", "2"),
            ("Nothing now", ""),
        ]:
            await setup.says(question)
            setup.type(answer)
        await setup.ends()

    model = PROVIDERS["anthropic"].defaults[1]
    assert saved(home) == {"VAGUS_MODEL": model, "VAGUS_MODEL_KEY": provider.key}
    assert provider.key not in setup.err and "It works" in setup.err
    assert len(provider.requests) == 1 and not provider.refusals
    assert ((home / ".env").stat().st_mode & 0o777, home.stat().st_mode & 0o777) == (0o600, 0o700)


async def test_options_do_without_a_terminal_and_what_fails_is_not_saved(alone, home):
    with DeepSeek(ready) as provider:
        alone.env["DEEPSEEK_API_BASE"] = provider.url
        given = ["setup", "--provider", "deepseek", "--key-stdin"]
        await alone.start("setup").refuses("give --provider", 2)
        await alone.start(*given).refuses("holds no key")
        await alone.start(*given[:3]).refuses("needs an API key")
        await alone.start(*given, piped="sk-wrong\n").refuses("key was refused")
        await alone.start(*given, piped="sk with spaces").refuses("copy it again")
        await alone.start(*given, piped="k", VAGUS_MODEL="a/b").refuses("in the environment")
        failed = await alone.run(*given, "--model", "gone", piped=provider.key, code=1)
        assert "was not found" in failed.err and not home.exists()

        await alone.run(*given, "--no-try", piped=f"\ufeff{provider.key}\r\n")

    model = PROVIDERS["deepseek"].defaults[0]
    assert saved(home) == {"VAGUS_MODEL": model, "VAGUS_MODEL_KEY": provider.key}
    await alone.run("setup", "--provider", "local")
    assert saved(home) == {"VAGUS_MODEL": "local"}


async def test_a_server_gets_no_key_but_its_own_and_ollama_no_cloud_model(alone, home, server):
    server.routes["/v1/models"] = {"data": [{"id": "text-embedder"}, {"id": "own/model"}]}
    models = {"big:cloud": ollama_model(), "here:8b": ollama_model()}
    server.routes |= ollama_routes(models)

    await alone.run("setup", "--url", f"{server.url}/v1", "--no-try", OPENAI_API_KEY="sk-openai")
    assert saved(home)["VAGUS_MODEL"] == "openai/own/model"
    assert saved(home)["VAGUS_MODEL_KEY"] == "none" and "sk-openai" not in str(server.asked)

    await alone.run("setup", "--provider", "ollama", "--no-try", OLLAMA_HOST=server.url)
    assert saved(home) == {"VAGUS_MODEL": "ollama_chat/here:8b"}
    await alone.start("setup", "--provider", "ollama").refuses("ollama pull")


async def test_a_running_brain_takes_the_model_at_once(shell, vagus, monkeypatch):
    monkeypatch.setattr("os.environ", dict(shell.env))

    await shell.run("setup", "--model", "openai/new", "--url", vagus.model.url, "--no-try")

    assert vagus.brain.live.models["mid"].name == "openai/new"
    assert vagus.brain.live.models["mid"].key.get_secret_value() == "sk-scripted-key"
    doctor = await shell.run("doctor")
    assert "Window 32,000 tokens (a guess)" in doctor.out


@pytest.mark.parametrize(
    ("variables", "file", "terminal"),
    [
        ({}, None, False),
        ({"VAGUS_MODEL": "local"}, None, True),
        ({"GROQ_API_KEY": "sk-any"}, None, True),
        ({}, "cache/models/any.gguf", True),
        ({}, f"home/{first_run.ACCEPTED}", True),
    ],
)
def test_nothing_is_offered_once_there_is_a_model_or_with_no_terminal(
    tmp_path, home, monkeypatch, capsys, variables, file, terminal
):
    places = {"VAGUS_HOME": home, "VAGUS_CACHE": tmp_path / "cache", "VAGUS_PORT": free_port()}
    for name, value in (places | variables).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(first_run, "can_ask", lambda: terminal)
    if file:
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()

    first_run.offer_setup()

    assert capsys.readouterr().err == ""


async def test_enter_takes_the_local_model_and_a_routine_is_asked_nothing(alone, tmp_path, home):
    # No brain can start here, so each command ends just after its questions.
    (tmp_path / "cache").mkdir()
    alone.env |= {"VAGUS_CACHE": str(tmp_path / "cache"), "VAGUS_TEMPORAL_ADDRESS": "127.0.0.1:1"}
    home.mkdir()
    (home / "logs").touch()
    plan = alone.plan({"tool": "desktop__list_files", "arguments": {}})
    assert "no model yet" not in (await alone.start("do", plan, terminal=True).ends(1)).err

    first = alone.start("do", "Tidy up", terminal=True)
    await first.says("Provider [")
    first.type("")
    await first.ends(1)

    assert "6.2 GB" in first.err and "Starting a brain" in first.err and not saved(home)
    assert "no model yet" not in (await alone.start("chat", terminal=True).ends(1)).err


# The addresses of sign-ins are fixed in litellm, so its requests are turned to the fake.
DETOUR = """
import os, httpx
send = httpx.HTTPTransport.handle_request
def detour(self, request):
    fake = httpx.URL(os.environ["FAKE_SIGN_IN"])
    if request.url.host != fake.host:
        request.url = request.url.copy_with(scheme="http", host=fake.host, port=fake.port)
    return send(self, request)
httpx.HTTPTransport.handle_request = detour
"""


def token(seconds):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time()) + seconds}).encode())
    return f"header.{claims.decode()}.signature"


@pytest.fixture
def signing(alone, server, tmp_path):
    """The routes that litellm's own sign-in code calls."""
    (tmp_path / "detour").mkdir()
    (tmp_path / "detour" / "sitecustomize.py").write_text(DETOUR)
    alone.env = {n: value for n, value in alone.env.items() if not n.lower().endswith("_proxy")}
    alone.env |= {"PYTHONPATH": str(tmp_path / "detour"), "FAKE_SIGN_IN": server.url}
    alone.env |= {"CHATGPT_API_BASE": server.url, "GITHUB_COPILOT_API_BASE": server.url}
    code = {"user_code": "WXYZ-1234", "verification_uri": "the page"}
    granted = dict.fromkeys(["authorization_code", "code_challenge", "code_verifier"], "granted")
    server.routes |= {
        "/login/device/code": code | {"device_code": "device"},
        "/login/oauth/access_token": {"access_token": "gho_the_token"},
        "/api/accounts/deviceauth/usercode": code | {"device_auth_id": "device"},
        "/api/accounts/deviceauth/token": granted,
        "/oauth/token": {"access_token": token(-1), "refresh_token": "again", "id_token": token(9)},
    }
    return alone


async def test_copilot_is_signed_in_to_and_its_token_is_private(signing, server, home):
    def answer(asked):
        is_known = asked.headers["authorization"] == "Bearer gho_the_token"
        return completion(ready(None)).body if is_known else (401, {"error": "unknown"})

    server.routes["/chat/completions"] = answer

    setup = await signing.run("setup", "--model", "github_copilot/gpt-4o")

    file = home / "sign-ins" / "github_copilot" / "access-token"
    assert "WXYZ-1234" in setup.err and "It works" in setup.err and "gho_" not in setup.err
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert saved(home)["GITHUB_COPILOT_TOKEN_DIR"] == str(file.parent)


async def test_chatgpt_is_signed_in_to_and_asked_with_its_token(signing, server, home):
    with OpenAIResponses(ready) as provider:
        provider.key = server.routes["/oauth/token"]["access_token"] = token(3_600)

        setup = await signing.run("setup", "--provider", "chatgpt", CHATGPT_API_BASE=provider.url)

    assert "It works" in setup.err and not provider.refusals
    assert saved(home)["VAGUS_MODEL"] == PROVIDERS["chatgpt"].defaults[0]
    assert (home / "sign-ins" / "chatgpt" / "auth.json").stat().st_mode & 0o777 == 0o600


async def test_an_expired_sign_in_is_said_and_no_request_starts_another(signing, server):
    grant = server.routes["/oauth/token"]
    server.routes["/oauth/token"] = lambda a: (401, {}) if b"again" in a.body else grant

    setup = await signing.run("setup", "--provider", "chatgpt", code=1)

    assert "WXYZ-1234" in setup.err and "signed in" in setup.err and "python -c" not in setup.err
    assert sum(asked.path.endswith("usercode") for asked in server.asked) == 1
