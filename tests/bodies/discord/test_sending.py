import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web

from bodies.discord import api, run
from bodies.discord.api import Api
from bodies.discord.transport import Discord
from tests.bodies.discord.fake import OWNER, ROOM, TOKEN, direct, limit, refuse
from tests.harness.servers import free_port
from vagus import ArtifactFile, VagusError
from vagus.sdk import (
    Button,
    ClosedError,
    LaterError,
    Outgoing,
    RejectedError,
    Start,
    UnconfirmedError,
)

CHAT, KEY, HELLO = direct(OWNER), "0123456789abcdef", Outgoing("Hello")


@pytest.fixture
def report(tmp_path):
    (tmp_path / "copy").write_bytes(b"figures")
    return ArtifactFile("a1", "报告 1.txt", 7, tmp_path / "copy")


async def bad_gateway(request, handler):
    await handler(request)
    return web.Response(status=502)


async def cut_off(request, handler):
    await handler(request)
    request.transport.abort()
    return web.Response()


@pytest.mark.parametrize("fault", [bad_gateway, cut_off])
async def test_a_lost_answer_is_unconfirmed_and_the_next_try_doubles_nothing(
    fake, discord, report, fault
):
    for count, (send, what) in enumerate([(discord.send_text, HELLO), (discord.send_file, report)]):
        fake.faults["create"].append(fault)
        with pytest.raises(UnconfirmedError):
            await send(CHAT, what, f"{count:016x}")
        assert fake.requests.count("create") == 2 * count + 1, "the library tried again"
        assert await send(CHAT, what, f"{count:016x}") == fake.sent()[count]["id"]
    assert len(fake.sent()) == 2
    assert fake.files == {"报告 1.txt": b"figures"}


async def test_an_answer_that_never_comes_is_unconfirmed(fake, discord, monkeypatch):
    deadlines, timeout = [], asyncio.timeout

    def noted(seconds):
        deadlines.append(timeout(seconds))
        return deadlines[-1]

    async def hang(request, handler):
        deadlines[-1].reschedule(0)
        await asyncio.Event().wait()

    monkeypatch.setattr(api, "asyncio", SimpleNamespace(timeout=noted))
    fake.faults["create"].append(hang)
    with pytest.raises(UnconfirmedError):
        await discord.send_text(CHAT, HELLO, KEY)


async def test_a_message_deleted_since_its_first_try_is_not_sent_again(fake, discord):
    fake.faults["create"].append(refuse(404, 10008))
    gone = await discord.send_text(CHAT, HELLO, KEY)
    for message in (gone, "123"):
        await discord.drop_buttons(CHAT, message)
        with pytest.raises(RejectedError, match="deleted"):
            await discord.edit(CHAT, message, HELLO, KEY)


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        ((403, 50007), ClosedError, "Unblock the bot"),
        ((403, 50278), ClosedError, "share a server"),
        ((403, 50013), ClosedError, "Send Messages"),
        ((403, 50001), ClosedError, "View Channel"),
        ((400, 200000), RejectedError, "AutoMod"),
        ((404, 10003), RejectedError, "deleted"),
        ((400, 50035), RejectedError, "code 50035"),
        ((403, 0), LaterError, "Check the network"),
        ((401, 0), LaterError, "Reset Token"),
    ],
)
async def test_a_refusal_names_its_mend(fake, discord, answer, kind, words):
    fake.faults["create"].append(refuse(*answer))
    with pytest.raises(kind, match=words) as caught:
        await discord.send_text(CHAT, HELLO, KEY)
    assert isinstance(caught.value, ClosedError) == (kind is ClosedError)
    assert not isinstance(caught.value, UnconfirmedError) and TOKEN not in str(caught.value)


async def test_a_refused_file_does_not_close_the_chat(fake, discord, report):
    fake.faults["create"].append(refuse(403, 50013))
    with pytest.raises(RejectedError, match="Attach Files"):
        await discord.send_file(ROOM, report, KEY)
    report.path.write_bytes(bytes(discord.max_file_bytes + 1))
    with pytest.raises(RejectedError, match="10 MiB"):
        await discord.send_file(ROOM, report, KEY)


async def test_a_rate_limit_gives_its_time_and_a_global_one_holds_back_every_request(fake, discord):
    fake.faults["create"] += [limit(2.5), web.Response(status=429, headers={"Retry-After": "900"})]
    with pytest.raises(LaterError, match="3 s") as caught:
        await discord.send_text(CHAT, HELLO, KEY)
    assert (caught.value.seconds, type(caught.value)) == (2.5, LaterError)
    await discord.typing(CHAT, True)
    with pytest.raises(LaterError, match="900 s"):
        await discord.send_text(CHAT, HELLO, KEY)
    with pytest.raises(LaterError, match="rate limit"):
        await discord.typing(CHAT, True)
    assert fake.requests == ["me", "create", "typing", "create"]


async def test_with_no_connection_nothing_was_sent():
    async with Api(TOKEN, f"http://127.0.0.1:{free_port()}", "") as unreachable:
        for _ in range(2):
            with pytest.raises(LaterError, match="Cannot reach") as caught:
                await Discord(unreachable).send_text(CHAT, HELLO, KEY)
            assert not isinstance(caught.value, UnconfirmedError)


async def test_nobody_is_pinged_and_no_link_unfolds_in_a_send_or_an_edit(fake, discord):
    text = Outgoing(f"`@everyone` <@{OWNER}>\n```\n@here <@&{OWNER}>\n```")
    id = await discord.send_text(ROOM, text, KEY)
    assert fake.sent(ROOM)[0].pop("flags") == 4
    await discord.edit(ROOM, id, text, KEY)
    assert (fake.pings, fake.sent(ROOM)[0]["flags"]) == ([], 4)


async def test_buttons_are_laid_out_within_the_limits_and_can_be_dropped(fake, discord):
    buttons = tuple(Button("Always " * 20, "✅", f"/approve {number % 7}") for number in range(8))
    id = await discord.send_text(CHAT, Outgoing("May I?", buttons=buttons), KEY)
    (message,) = fake.sent()
    assert [len(row["components"]) for row in message["components"]] == [5, 2]
    await discord.drop_buttons(CHAT, id)
    assert (message["content"], message["components"]) == ("May I?", [])


async def test_fits_counts_what_is_sent(fake, discord):
    assert not discord.fits(Outgoing("_" * 1001, literal=True))
    assert not discord.fits(Outgoing("😀" * 1001))
    longest = Outgoing("_" * 1000, literal=True)
    assert discord.fits(longest)
    await discord.send_text(CHAT, longest, KEY)


async def test_verify_gives_the_bots_name_or_says_what_is_wrong(fake, tmp_path):
    async def verify(**changes):
        values = {"bot_token": TOKEN, "owner": OWNER, "api_url": fake.url} | changes
        return await run.verify(Start("work", tmp_path, values))

    for path in ("", "/api", "/api/v10/"):
        assert await verify(api_url=fake.url + path, bot_token=f"Bot {TOKEN}\n") == "vagus"
    assert set(fake.requests) == {"me", "application"}
    for changes, words in [
        ({"bot_token": "wrong"}, "`vagus connect discord --name work`"),
        ({"bot_token": "two\nlines"}, "Reset Token"),
        ({"bot_token": ""}, "DISCORD_BOT_TOKEN"),
        ({"owner": "@someone"}, "Copy User ID"),
        ({"api_url": "localhost:80"}, "--api-url"),
        ({"api_url": fake.url + "/elsewhere"}, "--api-url"),
    ]:
        with pytest.raises(VagusError, match=words):
            await verify(**changes)
    fake.endpoint = "https://example.org/hook"
    with pytest.raises(VagusError, match="Interactions Endpoint URL"):
        await verify()
