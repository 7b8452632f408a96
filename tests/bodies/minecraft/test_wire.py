"""The handle on a process that speaks JSON lines, and the fetching of the real one."""

import asyncio
import sys

import pytest

from bodies.minecraft.node import node_command
from bodies.minecraft.wire import Peer
from tests.harness.servers import free_port, shared_cache
from vagus.errors import VagusError

ECHO = """
import json, sys
for request in map(json.loads, sys.stdin):
    match request["op"]:
        case "crash":
            print('{"id": 1, "o', end="")
            sys.exit("TypeError: it broke")
        case "abort":
            print(json.dumps({"event": "aborted", "target": request["target"]}), flush=True)
        case "echo":
            print(json.dumps({"id": request["id"], **request["answer"]}), flush=True)
"""


@pytest.fixture
def events():
    return asyncio.Queue()


@pytest.fixture
async def peer(events):
    started = await Peer.start([sys.executable, "-P", "-c", ECHO], events.put_nowait)
    yield started
    await started.close()


async def test_answers_find_their_requests_and_a_cancelled_one_is_aborted(peer, events):
    unanswered = asyncio.create_task(peer.ask("wait"))
    await asyncio.sleep(0)

    assert await peer.ask("echo", answer={"ok": "木" * 100_000}) == "木" * 100_000
    with pytest.raises(VagusError, match="No such thing"):
        await peer.ask("echo", answer={"error": "No such thing."})
    unanswered.cancel()
    assert await events.get() == {"event": "aborted", "target": 1}


async def test_a_crash_fails_open_and_later_requests_with_its_cause(peer):
    for op in ("crash", "echo"):
        with pytest.raises(VagusError, match=r"has ended \(TypeError: it broke\)"):
            await peer.ask(op)
    assert await peer.wait() == 1


@pytest.mark.slow
def test_packages_that_cannot_be_fetched_get_one_line_and_are_tried_again(tmp_path, monkeypatch):
    node_command(shared_cache(), "main.ts")
    (tmp_path / "programs").symlink_to(shared_cache() / "programs")
    monkeypatch.setenv("npm_config_registry", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
    monkeypatch.setenv("npm_config_fetch_retries", "0")

    with pytest.raises(VagusError, match=r"^npm could not fetch .*ECONNREFUSED.* again\.$"):
        node_command(tmp_path, "main.ts")
    assert not list(tmp_path.glob("minecraft/*/.complete"))
