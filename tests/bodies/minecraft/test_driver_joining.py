"""Finding a game, staying in it, and knowing when to give up."""

import asyncio
import contextlib
import json
import socket
import struct
from pathlib import Path

import pytest

from bodies.minecraft.node import node_command
from bodies.minecraft.wire import Peer
from tests.bodies.minecraft.driven import BOT, driver
from tests.harness.practice_world import PracticeWorld
from tests.harness.servers import free_port, shared_cache
from vagus.errors import VagusError

pytestmark = pytest.mark.slow


@contextlib.asynccontextmanager
async def doorman(name, protocol, refusal=None, hang_ups=()):
    """A server that tells its version and turns logins away. Yields its port and the logins.

    `hang_ups` says what its first connections get instead: "close", "reset", or None for that."""
    logins, hang_ups = [], iter(hang_ups)

    def packet(content):
        text = json.dumps(content).encode()
        assert len(text) < 126
        return bytes([len(text) + 2, 0, len(text)]) + text

    async def receive(reader):
        return await reader.readexactly((await reader.readexactly(1))[0])

    async def answer(reader, writer):
        handshake, request = await receive(reader), await receive(reader)
        if hang_up := next(hang_ups, None):
            linger = struct.pack("ii", hang_up == "reset", 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            writer.close()
            return
        if handshake[-1] == 1:
            writer.write(packet({"version": {"name": name, "protocol": protocol}}))
        else:
            logins.append(request)
            writer.write(packet(refusal))
        # Closing with the client's ping unread would reset the connection, and lose the answer.
        writer.write_eof()
        with contextlib.suppress(ConnectionError):
            await reader.read()
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1], logins


async def last_words(bot):
    reason = (await bot.next("fatal"))["reason"]
    assert await bot.peer.wait() == 1
    assert not bot.all("left")
    return reason


async def test_the_bot_waits_for_the_game_and_comes_back_after_refusals_and_a_kick():
    port = free_port()
    async with driver(port) as bot:
        assert "nothing listens there" in (await bot.next("left"))["reason"]
        assert "skills.collectBlock" in await bot.ask("docs")
        with pytest.raises(VagusError, match="The bot is not in the game"):
            await bot.ask("senses")

        async with await PracticeWorld.start(port=port) as world:
            joined = await bot.next("joined")
            assert (joined["username"], joined["version"]) == (BOT, "1.18.2")
            assert not bot.all("left")

            run = await bot.start("await skills.stay(bot, -1)")
            await world.ask("refuse_logins", count=2)
            await world.ask("kick", player=BOT, reason="Behave,\nor be banned")
            assert (await run)["stopped"] == "left"
            await bot.next("joined")
            kicked, refused = (event["reason"] for event in bot.all("left"))
            assert '"Behave, or be banned"' in kicked
            assert refused.startswith("Could not join")
            assert await bot.logs("log(bot.health)") == ["20"]

            bot.events.clear()
            await world.ask("kick", player=BOT, reason="You are banned from this server")
            assert "lift the ban" in await last_words(bot)


@pytest.mark.parametrize(
    ("hang_ups", "said"),
    [
        ([None, "reset", None, "close"], "the connection was closed"),
        (["reset", "close"], "if it is a Minecraft server, give the version"),
    ],
    ids=["at the login", "at the status"],
)
async def test_a_server_that_hangs_up_is_reported_once_whether_it_closes_or_resets(hang_ups, said):
    async with (
        doorman("1.18.2", 758, {"text": "You are banned"}, hang_ups) as (port, _),
        driver(port) as bot,
    ):
        await bot.next("fatal")
        [left] = bot.all("left")
        assert said in left["reason"]


@pytest.mark.parametrize("hang_up", ["close", "reset"])
async def test_a_server_that_keeps_its_status_to_itself_is_joined_by_the_given_version(hang_up):
    async with (
        doorman("1.18.2", 758, {"text": "You are banned"}, [hang_up]) as (port, _),
        driver(port, version="1.18.2") as bot,
    ):
        assert "lift the ban" in await last_words(bot)


async def test_a_lan_world_is_found_again_when_its_port_changes():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        lan = probe.getsockname()

    async def announce_until(kind, port):
        event = asyncio.create_task(bot.next(kind))
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            while not event.done():
                sender.sendto(b"\xff[AD]0[/AD]", lan)
                sender.sendto(f"[MOTD]Alex - 世界 [AD]1[/AD][/MOTD][AD]{port}[/AD]".encode(), lan)
                await asyncio.wait([event], timeout=0.3)
        return event.result()

    async with driver(None, lan_port=lan[1]) as bot:
        assert "Open to LAN" in (await bot.next("left"))["reason"]
        async with await PracticeWorld.start() as world:
            assert (await announce_until("joined", world.port))["port"] == world.port
        async with doorman("1.18.2", 758, {"text": "You are banned"}) as (port, logins):
            await announce_until("fatal", port)
        assert len(logins) == 1


@pytest.mark.parametrize(
    ("server", "setup", "said"),
    [
        (("99.1", 99_999), {}, "The server's version, 99.1, is not supported. These are: 1.13.2, "),
        (("1.18.2", 758), {"version": "1.99"}, "Minecraft 1.99 is not supported. These are: "),
        (("1.18.2", 758), {"version": "1.21.4"}, "The server runs 1.18.2, not 1.21.4."),
    ],
)
async def test_a_wrong_version_is_named_and_not_retried(server, setup, said):
    async with doorman(*server) as (port, logins), driver(port, **setup) as bot:
        assert said in await last_words(bot)
    assert not logins


async def test_a_whitelist_is_named_and_not_retried_on_the_fallback_port():
    refusal = {"translate": "multiplayer.disconnect.not_whitelisted"}
    async with (
        doorman("Paper 1.21.4", 769, refusal) as (port, logins),
        driver(None, lan_port=free_port(), fallback_port=port) as bot,
    ):
        assert "add the bot to the whitelist" in await last_words(bot)
    assert len(logins) == 1


@pytest.mark.parametrize("version", ["1.20.1", "1.21.11"])
async def test_chat_and_kicks_are_read_from_the_packets_of_newer_versions(version):
    node, main = await asyncio.to_thread(node_command, shared_cache(), "main.ts")
    script = Path(__file__).with_name("newer_server.mjs")
    events = []
    peer = await Peer.start([node, str(script), main, version], events.append)

    assert await peer.wait() == 0
    assert events == [
        {"event": "chat", "player": "Alex", "text": "get me 20 logs", "whisper": False},
        {"event": "chat", "player": "Alex", "text": "a secret", "whisper": True},
        {"event": "left", "reason": 'the server said "Server closed"'},
    ]
