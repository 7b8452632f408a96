"""What a gateway's rounds make up for, when the bus has lost a word or forgotten a body."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from asyncpg import CannotConnectNowError

from api.socket import presence
from tests.harness.rig import act, body_socket, on_both_backends, until
from vagus.sdk.protocol import CLOSE_UNAUTHORIZED, Ack, Hello, Message

pytestmark = on_both_backends


@pytest.fixture(autouse=True)
def quick_rounds(monkeypatch):
    monkeypatch.setattr(presence, "RECHECK_SECONDS", 0.05)


@asynccontextmanager
async def joined(vagus, name):
    await vagus.pair(name)
    async with body_socket(vagus.settings.local_url, vagus.tokens[name]) as socket:
        await socket.send(Hello().model_dump_json())
        await socket.recv()
        await until(lambda: vagus.brain.router.is_online(name))
        async with asyncio.timeout(60):
            yield socket


async def test_a_message_and_a_revoking_reach_only_their_body_with_no_word_on_the_bus(
    vagus, monkeypatch
):
    store, asked_for = vagus.brain.store, []
    unacknowledged = store.outbox.unacknowledged

    async def noting(body):
        asked_for.append(body)
        return await unacknowledged(body)

    monkeypatch.setattr(store.outbox, "unacknowledged", noting)
    async with joined(vagus, "idle"), joined(vagus, "busy") as busy:
        await store.outbox.add("busy", Message(id="m", text="Tea is ready."))
        assert [json.loads(await busy.recv())["id"] for _ in range(3)] == ["m"] * 3

        await busy.send(Ack(id="m").model_dump_json())

        async def is_settled():
            return not await store.outbox.addressees()

        await until(is_settled)
        await store.bodies.revoke("busy")
        await busy.wait_closed()

        assert busy.close_code == CLOSE_UNAUTHORIZED
        assert await vagus.brain.router.is_online("idle")
        assert asked_for.count("idle") == 1


async def test_the_rounds_go_on_after_the_database_has_failed_one(vagus, monkeypatch):
    bodies, failed = vagus.brain.store.bodies, asyncio.Event()

    async def starting_up():
        failed.set()
        raise CannotConnectNowError("the database system is starting up")

    async with joined(vagus, "lamp") as lamp:
        with monkeypatch.context() as outage:
            outage.setattr(bodies, "token_hashes", starting_up)
            await failed.wait()
        await bodies.revoke("lamp")
        await lamp.wait_closed()

    assert lamp.close_code == CLOSE_UNAUTHORIZED


async def test_a_task_goes_on_when_its_body_is_marked_present_again(vagus, monkeypatch):
    lab, bus, back = await vagus.lab(), vagus.brain.bus, asyncio.Event()
    mark_online, marking = bus.mark_online, asyncio.Queue()

    async def held_up(connections):
        marking.put_nowait(connections)
        await back.wait()
        return await mark_online(connections)

    monkeypatch.setattr(bus, "mark_online", held_up)
    await bus.mark_offline("lab", (await marking.get())["lab"])
    await vagus.order("t", act("a"))
    await vagus.says("t", "Waiting for lab")

    back.set()

    await vagus.done("t")
    await lab.reached("a")
