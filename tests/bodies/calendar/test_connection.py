import asyncio
import contextlib

import pytest

from bodies.calendar import run
from bodies.calendar.dav import Server
from tests.bodies.calendar import samples
from tests.bodies.calendar.relay import HANG_UP, Relay
from tests.harness.servers import free_port
from tests.vagus.sdk.brain import until
from vagus import VagusError

NEW = {"title": "Lunch", "start": "2041-03-25T12:00"}


async def refusal(idle, **changes):
    with pytest.raises(VagusError) as raised:
        await run.verify(idle.settings(**changes))
    return str(raised.value)


async def test_calendars_are_found_from_any_address_on_the_server(idle):
    page = (200, {"Content-Type": "text/html"}, b"<html><p>Welcome</html>")
    idle.relay.before = lambda method, path: path == "/start/" and page

    for path in ("", "/owner/personal", "/start"):
        found = await run.verify(idle.settings(address=f" {idle.relay.url}{path} "))
        assert found == "owner at 127.0.0.1"
    assert idle.relay.writes == []


async def test_wrong_settings_are_named_with_their_mend(idle):
    said = await refusal(idle, password="sesame-ö")

    assert "wrong or revoked" in said and "sesame" not in said
    assert sum("Authorization" in headers for *_, headers in idle.relay.requests) == 1
    assert "There are: Personal." in await refusal(idle, calendar="Work")
    assert "not a time zone" in await refusal(idle, zone="Mars")
    assert "cannot be reached" in await refusal(idle, address=f"http://127.0.0.1:{free_port()}")
    idle.relay.before = lambda method, path: (404, {})
    assert "No CalDAV server answers" in await refusal(idle)


async def test_a_server_that_asks_for_a_digest_gets_no_password(idle):
    challenge = {"WWW-Authenticate": 'Digest realm="x",qop="auth",nonce="1",opaque="2"'}
    idle.relay.before = lambda method, path: (401, challenge)

    await refusal(idle)

    sent = {headers.get("Authorization", "")[:6] for *_, headers in idle.relay.requests}
    assert sent == {"", "Digest"}


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("http://calendar.invalid", "in the clear"),
        ("https://me:sesame@calendar.invalid", "no user name or password"),
        ("calendar.invalid:port", "server's address"),
        ("calendar.google.com", "only OAuth"),
    ],
)
def test_an_address_that_cannot_be_used_is_refused_before_any_request(address, said):
    with pytest.raises(VagusError, match=said):
        Server(address, "me", "sesame")


async def test_the_password_reaches_no_other_server(idle, monkeypatch):
    with contextlib.closing(Relay(idle.server.url)) as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        home = b"<C:calendar-home-set><href>"
        idle.relay.rewrite = lambda xml: xml.replace(home, home + other.url.encode())
        assert f"points to {other.url}" in await refusal(idle)
        idle.relay.before = lambda method, path: (307, {"Location": other.url + path})
        assert f"points to {other.url}" in await refusal(idle)
        assert other.requests == []


async def test_trouble_is_named_in_the_result_and_the_status_until_it_is_over(agenda):
    status = agenda.settings().status
    for answer, said in [
        ((429, {"Retry-After": "17"}), "Try again in 17 seconds"),
        ((401, {"WWW-Authenticate": 'Basic realm="x"'}), "wrong or revoked"),
        ((502, {}), "HTTP 502"),
        (HANG_UP, "Try again later"),
    ]:
        agenda.relay.before = lambda method, path, answer=answer: answer
        assert said in await agenda.refusal("add_event", **NEW)
        assert said in status.read().problem
    agenda.relay.reset()

    await agenda.done("add_event", **NEW)

    assert status.read().problem == ""


async def test_a_body_waits_for_a_server_that_is_away_at_its_start(idle, monkeypatch):
    monkeypatch.setattr(run, "retry_delay", lambda _: 0.01)
    idle.relay.before = lambda method, path: (503, {})
    starting = asyncio.create_task(idle.start())
    await until(lambda: "HTTP 503" in idle.settings().status.read().problem)

    idle.relay.reset()
    await starting

    assert idle.settings().status.read().problem == ""


async def test_a_read_only_calendar_is_listed_but_never_written(agenda):
    agenda.server.make_calendar("holidays", "Holidays")
    agenda.put(samples.APPLE, calendar="holidays")
    (agenda.server.files / "holidays").rename(agenda.server.files / "read-only")

    assert "read-only" in await agenda.refusal("add_event", calendar="Holidays", **NEW)
    assert "read-only" in await agenda.refusal("remove_event", id=await agenda.id_at("03-25"))
    assert "in Personal" in (await agenda.done("add_event", **NEW)).text
    agenda.relay.before = lambda method, path: method == "PUT" and (403, {})
    assert "may be read-only" in await agenda.refusal("add_event", **NEW)


async def test_the_zone_is_that_of_vagus_unless_one_is_given(idle, monkeypatch):
    monkeypatch.setenv("VAGUS_ZONE", "UTC+8")
    await idle.start(zone="")

    assert "12:00 to 13:00 UTC+8" in (await idle.done("add_event", **NEW)).text
