import asyncio

import pytest
from imapclient import IMAPClient

from bodies.mail import account, run
from bodies.mail.account import account_of
from tests.harness.mail_servers import letter
from tests.harness.servers import free_port
from tests.vagus.sdk.brain import until
from vagus import VagusError
from vagus.sdk import Start

BLANK = dict.fromkeys(("sender_name", "user", "imap", "smtp", "certificate"), "")


def servers_of(tmp_path, address, **given):
    values = BLANK | {"address": address, "password": "p"} | given
    found = account_of(Start("mail", tmp_path, values))
    return [(each.host, each.port, each.starttls) for each in (found.imap, found.smtp)]


def test_servers_follow_from_the_address_or_the_settings(tmp_path):
    gmail = [("imap.gmail.com", 993, False), ("smtp.gmail.com", 465, False)]

    assert servers_of(tmp_path, "a@GMail.com") == gmail
    assert servers_of(tmp_path, "a@firm.example", imap="imap.gmail.com") == gmail
    assert servers_of(tmp_path, "a@me.com")[1] == ("smtp.mail.me.com", 587, True)
    given = servers_of(tmp_path, "a@b.example", imap="imap://[::1]", smtp="b.example:587")
    assert given == [("::1", 143, True), ("b.example", 587, True)]


@pytest.mark.parametrize(
    ("address", "given", "words"),
    [
        ("a@hotmail.co.uk", {}, "only OAuth"),
        ("a@firm.example", {"imap": "outlook.office365.com"}, "only OAuth"),
        ("a@yahoo.example", {}, "Give --imap and --smtp"),
        ("a@b.example", {"imap": "b.example"}, "--smtp"),
        ("a@b.example", {"imap": "https://b.example"}, "--imap must be"),
        ("a@b.example", {"imap": "b.example:x"}, "--imap must be"),
        ("someone", {}, "not one mail address"),
    ],
)
def test_settings_that_cannot_work_are_named(tmp_path, address, given, words):
    with pytest.raises(VagusError, match=words):
        servers_of(tmp_path, address, **given)


async def test_verifying_tries_both_servers_with_any_password(idle, box):
    box.set_password('pä"ss\\ wörd')
    starttls = f"imap://127.0.0.1:{box.servers.ports['imap']}"

    assert await run.verify(idle.settings()) == box.address
    assert await run.verify(idle.settings(imap=starttls, certificate="")) == box.address
    with pytest.raises(VagusError, match=r"SMTP server .* cannot be reached"):
        await run.verify(idle.settings(smtp=f"smtp://127.0.0.1:{free_port()}"))
    box.password, right = "another", box.password
    with pytest.raises(VagusError, match=r"SMTP server .* refused the password"):
        await run.verify(idle.settings(password=right))


async def test_a_wrong_password_ends_the_body_with_its_mend(idle):
    with pytest.raises(VagusError, match=r"refused the password.*vagus connect mail") as raised:
        await idle.start(password="a-wrong-secret")

    assert "a-wrong-secret" not in str(raised.value)


async def test_an_unknown_certificate_is_refused(idle):
    with pytest.raises(VagusError, match=r"not trusted.*--certificate"):
        await run.verify(idle.settings(certificate=""))


async def test_no_password_goes_in_the_clear_to_another_computer(idle, box, monkeypatch):
    monkeypatch.setattr(account, "is_loopback", lambda _: False)
    monkeypatch.setattr(IMAPClient, "has_capability", lambda *_: False)

    with pytest.raises(VagusError, match="password was not sent"):
        await run.verify(idle.settings(imap=f"imap://127.0.0.1:{box.servers.ports['imap']}"))


@pytest.mark.slow
async def test_an_outage_takes_the_body_away_and_a_revoked_password_ends_it(mail, box, servers):
    status = mail.settings().status
    await asyncio.to_thread(servers.stop_imap)
    try:
        await mail.link.socket.wait_closed()
        await until(lambda: "cannot be reached" in status.read().problem)
    finally:
        servers.start_imap()
    box.deliver(letter("after"))
    await mail.joined()

    assert await mail.events_until("after") == await mail.subjects() == ["after"]
    assert status.read().problem == ""

    box.set_password("another")
    await asyncio.to_thread(servers.stop_imap)
    servers.start_imap()
    with pytest.raises(VagusError, match="refused the password"):
        await mail.serving
