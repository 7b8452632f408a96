"""The whole server on real llama.cpp, with a tiny model from a hub on loopback."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import replace

import httpx
import jsonschema
import psutil
import pytest
import uvicorn
from pydantic import SecretStr

from activities.model.small import progress_of
from tests.workers.hub import Hub, tiny_model
from vagus.models.choice import LOCAL_MODEL, ModelChoice
from workers.local_model import install, model
from workers.local_model.app import make_app
from workers.local_model.chat import ChatRequest
from workers.local_model.engine import Engine

pytestmark = pytest.mark.slow

SOURCE, FILES = tiny_model()
HELLO = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4}
LAMP = {
    "type": "object",
    "properties": {
        "colour": {"$ref": "#/$defs/Colour"},
        "on": {"type": "boolean"},
        "place": {"type": "object", "properties": {"up": {"type": ["boolean", "null"]}}},
    },
    "required": ["colour", "on"],
    "additionalProperties": False,
    "$defs": {"Colour": {"enum": ['"red"', "绿", "a\\b"]}},
}


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(install, "RETRY_SECONDS", 0.05)
    with Hub(dict(FILES)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


@asynccontextmanager
async def serving(folder, source=SOURCE):
    app = make_app(model.LocalModel(source, folder, folder / "starts", 2_048), "key")
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
    listener = socket.create_server(("127.0.0.1", 0))
    running = asyncio.create_task(server.serve([listener]))
    try:
        async with httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}/v1",
            headers={"Authorization": "Bearer key"},
            timeout=120,
        ) as client:
            yield client
    finally:
        server.should_exit = True
        await running


async def ask(client, request=HELLO, until=None):
    """Ask again while the model is not ready, as the brain does."""
    while True:
        response = await client.post("/chat/completions", json=request)
        if response.status_code != 503 or (until and until in response.text):
            return response
        await asyncio.sleep(0.05)


def engines():
    return [
        child
        for child in psutil.Process().children()
        if child.status() != psutil.STATUS_ZOMBIE and "workers.local_model.llama" in child.cmdline()
    ]


async def test_nothing_is_fetched_before_a_valid_request(hub, tmp_path):
    async with serving(tmp_path) as client:
        stranger = await client.post(
            "/chat/completions", json=HELLO, headers={"Authorization": "x"}
        )
        broken = await client.post("/chat/completions", content=b"{")
        empty = await ask(client, {"messages": []})

    assert [each.status_code for each in (stranger, broken, empty)] == [401, 400, 400]
    assert "messages" in empty.json()["error"]["message"]
    assert hub.asked == [] and list(tmp_path.iterdir()) == []


async def test_a_download_says_how_far_it_is_and_goes_on_after_a_restart(hub, tmp_path):
    hub.break_after = 100_000
    async with serving(tmp_path) as client:
        waiting = await ask(client, until="Trying again")
        while ("one", 100_000) not in hub.asked:
            await asyncio.sleep(0.05)
    hub.break_after = None
    async with serving(tmp_path) as client:
        answer = await ask(client)

    assert waiting.headers["Retry-After"] == "3"
    assert waiting.json()["error"]["message"].startswith("Downloading the local model: 0.0 of 0.0")
    assert answer.json()["usage"]["completion_tokens"] > 0
    assert hub.asked.count(("one", 0)) == 1
    assert {path.name for path in tmp_path.rglob("*")} <= {"tiny.gguf", "tiny.gguf.lock", "starts"}
    assert engines() == []


async def test_two_homes_fetch_the_model_once(hub, tmp_path):
    installs = [install.Install(SOURCE, tmp_path) for _ in range(2)]

    await asyncio.gather(*(asyncio.to_thread(each.run) for each in installs))

    assert sorted(hub.asked) == sorted((name, 0) for name in FILES)
    assert (tmp_path / "tiny.gguf").exists()
    assert not any(each.status.startswith("Downloading") for each in installs)


@pytest.mark.parametrize("at", [3, 20, 100_000], ids=["length", "header", "weights"])
async def test_damaged_weights_are_refused_and_never_kept(hub, tmp_path, at):
    hub.files["one"] = FILES["one"][:at] + b"\xff" + FILES["one"][at + 1 :]
    async with serving(tmp_path) as client:
        refusal = await ask(client)

    assert refusal.status_code == 400 and "wrong checksum" in refusal.text
    assert not (tmp_path / "tiny.gguf").exists()


async def test_a_refused_download_names_the_mend_and_works_once_mended(hub, tmp_path):
    hub.status = 403
    async with serving(tmp_path) as client:
        refusal = await ask(client)
        hub.status = None
        answer = await ask(client)

    assert refusal.status_code == 400 and "403" in refusal.text and "HF_ENDPOINT" in refusal.text
    assert answer.status_code == 200


async def test_a_full_disk_is_told_before_downloading(hub, tmp_path):
    async with serving(tmp_path, replace(SOURCE, converted_size=10**18)) as client:
        refusal = await ask(client)

    assert refusal.status_code == 400 and "Make room" in refusal.text
    assert hub.asked == []


async def test_a_damaged_model_file_is_named(tmp_path):
    (tmp_path / "tiny.gguf").write_text("not a model")
    async with serving(tmp_path) as client:
        refusal = await ask(client)

    assert refusal.status_code == 400 and "tiny.gguf to have it fetched again" in refusal.text


async def test_even_random_weights_make_one_valid_call(hub, tmp_path):
    tools = [{"function": {"name": name, "parameters": LAMP}} for name in ("lamp", "lamp_two")]
    request = HELLO | {"tools": tools, "tool_choice": "required", "max_tokens": 400}
    async with serving(tmp_path) as client:
        free = await ask(client, request)
        named = await ask(client, request | {"tool_choice": {"function": {"name": "lamp_two"}}})
        short = await ask(client, request | {"tools": tools[:1], "max_tokens": 5})

    for answer, names in ((free, {"lamp", "lamp_two"}), (named, {"lamp_two"})):
        (choice,) = answer.json()["choices"]
        (call,) = choice["message"]["tool_calls"]
        assert choice["finish_reason"] == "tool_calls" and call["function"]["name"] in names
        jsonschema.validate(json.loads(call["function"]["arguments"]), LAMP)
    assert free.json()["choices"][0]["message"]["content"]
    assert named.json()["usage"]["prompt_tokens_details"]["cached_tokens"] > 100
    assert short.json()["choices"][0]["finish_reason"] == "length"


async def test_a_prompt_past_the_window_is_refused(hub, tmp_path):
    async with serving(tmp_path) as client:
        refusal = await ask(client, {"messages": [{"role": "user", "content": "word " * 900}]})

    assert refusal.status_code == 400 and "maximum context length is 2048" in refusal.text


async def test_progress_tells_of_reading_writing_and_the_queue(hub, tmp_path, monkeypatch):
    told, note = [], Engine._note
    served = model.LocalModel(SOURCE, tmp_path, tmp_path / "starts", 2_048)

    def noting(*arguments):
        note(*arguments)
        told.append(served.progress)

    monkeypatch.setattr(Engine, "_note", noting)
    long = HELLO | {"messages": [{"role": "user", "content": "word " * 200}]}
    await asyncio.to_thread(install.Install(SOURCE, tmp_path).run)
    await asyncio.gather(*(served.reply(ChatRequest(**each)) for each in (long, long)))
    await served.close()

    read = [int(found[1]) for text in told if (found := re.search(r"g: (\d+) of 1,0", text or ""))]
    assert len(set(read)) > 2 and read == sorted(read)
    assert "The local model takes 2 requests in turn, and is writing" in told
    assert told[-1] == "The local model is writing" and served.progress is None


async def test_progress_is_for_holders_of_the_key_and_never_fails(hub, tmp_path):
    hub.status = 503
    async with serving(tmp_path) as client:
        choice = ModelChoice(name=LOCAL_MODEL, why="", url=str(client.base_url), key="key")
        assert await progress_of(choice) is None
        await ask(client, until="Downloading")

        assert (await progress_of(choice)).startswith("Downloading the local model")
        assert await progress_of(choice.but(key=SecretStr("wrong"))) is None
        assert await progress_of(choice.but(name="openai/other")) is None
    assert await progress_of(choice) is None


async def test_a_client_that_leaves_frees_the_model(hub, tmp_path, monkeypatch):
    started, stopped = asyncio.Event(), asyncio.Event()

    async def never_ends(*_, **__):
        started.set()
        try:
            await asyncio.Future()
        finally:
            stopped.set()

    async with serving(tmp_path) as client:
        with monkeypatch.context() as patch:
            patch.setattr(Engine, "complete", never_ends)
            asking = asyncio.create_task(ask(client))
            await started.wait()
            asking.cancel()
            await stopped.wait()

        assert (await ask(client)).status_code == 200


async def test_the_model_comes_back_after_a_crash_and_after_idling(hub, tmp_path, monkeypatch):
    async with serving(tmp_path) as client:
        await ask(client)
        first = engines()[0].pid
        engines()[0].terminate()
        while first in [engine.pid for engine in engines()]:
            await ask(client, until="stopped")
        assert (await ask(client)).status_code == 200
        engines()[0].kill()
        monkeypatch.setattr(model, "IDLE_SECONDS", 0.5)
        assert (await ask(client)).status_code == 200
        while engines():
            await asyncio.sleep(0.05)
        assert (await ask(client)).status_code == 200


def start(tmp_path, port):
    settings = {"HOME": tmp_path, "CACHE": tmp_path, "SUPERVISED": 1, "LOCAL_MODEL_KEY": "key"}
    settings["LOCAL_MODEL_URL"] = f"http://127.0.0.1:{port}/v1"
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "workers.local_model"],
        env=os.environ | {f"VAGUS_{name}": str(value) for name, value in settings.items()},
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_a_port_in_use_is_one_clear_line(hub, tmp_path):
    with start(tmp_path, hub.server_port) as process:
        complaint = process.stderr.read()

    assert process.returncode == 1
    assert complaint.startswith("The local model cannot listen") and complaint.count("\n") == 1


async def test_the_process_ends_with_its_supervisor_in_the_middle_of_a_download(hub, tmp_path):
    hub.status = 503
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    async with httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{port}/v1",
        headers={"Authorization": "Bearer key"},
        transport=httpx.AsyncHTTPTransport(retries=8),
        timeout=60,
    ) as client:
        with start(tmp_path, port) as process:
            waiting = await ask(client, until="local model")
            complaint = process.communicate(timeout=60)[1]

    assert "local model" in waiting.text and complaint == ""


async def test_a_call_that_has_just_failed_is_not_made_again(hub, tmp_path):
    nothing = {"type": "object", "properties": {}}
    tools = [{"function": {"name": name, "parameters": nothing}} for name in ("left", "right")]

    async def tool_after(tool, result):
        call = {"function": {"name": tool, "arguments": "{}"}}
        messages = [
            *HELLO["messages"],
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "content": result},
        ]
        answer = await ask(
            client, {"messages": messages, "tools": tools, "tool_choice": "required"}
        )
        return answer.json()["choices"][0]["message"]["tool_calls"][0]["function"]["name"]

    async with serving(tmp_path) as client:
        assert await tool_after("left", "Error: a wall") == "right"
        assert await tool_after("right", "Error: a wall") == "left"
