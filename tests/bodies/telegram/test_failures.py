import asyncio
import logging
import traceback
from contextlib import aclosing

import pytest

from bodies.telegram.api import Api
from bodies.telegram.run import verify
from bodies.telegram.transport import Telegram
from tests.bodies.telegram.fake import LOSE, OWNER, TOKEN, RefusalError, bad
from tests.harness.json_server import JsonServer
from tests.harness.rig import until
from tests.harness.servers import free_port
from vagus import VagusError
from vagus.sdk import ClosedError, LaterError, Outgoing, RejectedError, Start, UnconfirmedError


async def failure_of(sending):
    with pytest.raises(VagusError) as failure:
        await sending
    assert TOKEN.partition(":")[2] not in "".join(traceback.format_exception(failure.value))
    return failure.value


def send(transport):
    return transport.send_text(str(OWNER), Outgoing("Hello", literal=True), "0" * 16)


async def test_each_failure_says_whether_anything_may_have_been_sent(transport, telegram, caplog):
    caplog.set_level(logging.DEBUG)
    limit = RefusalError(429, "Too Many Requests: retry after 17", retry_after=17)
    for fault, kind, words in [
        (RefusalError(403, "Forbidden: bot was blocked by the user"), ClosedError, "Unblock"),
        (bad("chat not found"), ClosedError, "press Start"),
        (bad(f"no /bot{TOKEN}/sendMessage"), RejectedError, "/bot7001:TOKEN/"),
        (RefusalError(413, ""), RejectedError, "50 MB"),
        (RefusalError(502, ""), UnconfirmedError, "HTTP 502"),
        (LOSE, UnconfirmedError, "did not come"),
        (limit, LaterError, "17 s"),
    ]:
        telegram.faults["sendMessage"].append(fault)
        error = await failure_of(send(transport))
        assert type(error) is kind and words in str(error)

    assert error.seconds == 17 and telegram.texts() == ["Hello"]
    assert "/bot7001:TOKEN/sendMessage" in caplog.text and TOKEN not in caplog.text


async def test_a_method_that_the_server_lacks_is_not_taken_for_a_bad_token(
    ear, transport, telegram
):
    for method in ("setMyCommands", "getUpdates", "editMessageText"):
        telegram.faults[method].append(RefusalError(404, "Not Found"))

    listening = await failure_of(transport.listen(ear))
    editing = await failure_of(transport.edit(str(OWNER), "1", Outgoing("Hello"), "0" * 16))

    assert (type(listening), type(editing)) == (LaterError, RejectedError)


async def test_a_request_that_never_left_may_be_tried_again():
    async with aclosing(Api(TOKEN, f"http://127.0.0.1:{free_port()}")) as api:
        error = await failure_of(send(Telegram(api)))

    assert type(error) is LaterError and "cannot be reached" in str(error)


async def test_a_socks_proxy_is_taken_and_one_of_no_known_kind_is_named(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", "socks5://127.0.0.1:1")
    await Api(TOKEN, "https://telegram.invalid").aclose()
    monkeypatch.setenv("https_proxy", "socks://127.0.0.1:1")

    with pytest.raises(VagusError, match="HTTPS_PROXY"):
        Api(TOKEN, "https://telegram.invalid")


async def test_a_revoked_token_ends_listening_and_keeps_what_is_unsent(ear, transport, telegram):
    telegram.token = "7001:another"

    sending, listening = await failure_of(send(transport)), await failure_of(transport.listen(ear))

    assert isinstance(sending, LaterError) and not isinstance(sending, UnconfirmedError)
    assert type(listening) is VagusError and "@BotFather" in str(listening)


async def test_a_webhook_and_a_second_poller_are_named_and_left_alone(ear, transport, telegram):
    listening = asyncio.create_task(transport.listen(ear))
    await until(lambda: telegram.is_polled)
    telegram.take_over()
    second = await failure_of(listening)
    telegram.webhook = "https://example.com/hook"
    webhook = await failure_of(transport.listen(ear))

    assert isinstance(second, LaterError) and "Another program" in str(second)
    assert isinstance(webhook, LaterError) and "deleteWebhook" in str(webhook)
    assert not telegram.asked("deleteWebhook")


async def test_verify_names_the_bot_or_the_mend(telegram, tmp_path):
    def verified(**changes):
        values = {"bot_token": TOKEN, "owner": "", "api_url": telegram.url}
        return verify(Start("telegram", tmp_path, values | changes))

    pasted = await verified(bot_token=f' "bot{TOKEN}"\r\n', api_url=f"{telegram.url}/")

    assert pasted == "@vagus_test_bot"
    with JsonServer() as other:
        other.routes[f"/page/bot{TOKEN}/getMe"] = "A hotel's login"
        for changes, words in [
            ({"bot_token": ""}, "TELEGRAM_BOT_TOKEN"),
            ({"bot_token": f"Use this token: {TOKEN}"}, "nothing else"),
            ({"bot_token": "7001:wrong"}, "wrong, or was revoked"),
            ({"owner": "@someone"}, "a number"),
            ({"api_url": "example"}, "--api-url"),
            ({"api_url": other.url}, "--api-url"),
            ({"api_url": f"{other.url}/page"}, "--api-url"),
        ]:
            assert words in str(await failure_of(verified(**changes)))
    telegram.webhook = "https://example.com/hook"
    assert "has a webhook" in str(await failure_of(verified()))
