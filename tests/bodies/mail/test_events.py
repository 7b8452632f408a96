from datetime import UTC, datetime

import pytest

from bodies.mail import watching
from tests.bodies.mail.ways import letters, renumber
from tests.harness.mail_servers import letter


async def test_only_new_mail_is_an_event_and_once(idle, box, monkeypatch):
    monkeypatch.setattr(watching, "POLL_SECONDS", 600)
    box.deliver(letter("there before"))
    await idle.start()

    box.deliver(letter("Rechnung März", files={"März.pdf": b"%PDF"}, list_id="<a.example>"))
    await idle.events_until("Rechnung März")
    [event] = idle.events.values()
    assert (event["from"], event["from_name"]) == ("billing@shop.example", "Billing")
    assert event["attachments"] == ["März.pdf"] and event["automatic"]

    ids = await idle.ids()
    assert ids["Rechnung März"] == event["id"]
    await idle.undo(await idle.done("move", ids=list(ids.values()), folder="Archive"))
    await idle.done("send", to=[box.address], subject="our own", text="")
    await idle.stop()
    box.deliver(box.sent[0].raw)
    box.deliver(letter("dragged in from the archive"), msg_time=datetime(2020, 1, 1, tzinfo=UTC))
    box.deliver(letter("while it was down", sender=box.address, to=box.address))
    await idle.start()

    assert await idle.events_until("while it was down") == ["Rechnung März", "while it was down"]


@pytest.mark.parametrize("old", ["abc", ""], ids=["full", "empty"])
async def test_renumbering_brings_no_flood_and_loses_no_new_mail(idle, box, old):
    box.deliver(*letters(*old))
    await idle.start()
    await idle.stop()
    renumber(box, order=reversed)
    if not old:
        box.deliver(letter("restored", date="Mon, 3 Mar 2025 10:00:00 +0000"))
    box.deliver(letter("meanwhile"))
    await idle.start()

    assert await idle.events_until("meanwhile") == ["meanwhile"]


@pytest.mark.parametrize("box", ["IMAP4rev1"], indirect=True)
async def test_a_server_without_idle_is_polled(idle, box, monkeypatch):
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.05)
    await idle.start()

    box.deliver(b"From: \xff\xfe(((\nSubject: \0\x81\x01\nContent-Type: ;;\n\n", letter("new"))

    assert len(await idle.events_until("new")) == 2


async def test_a_mail_of_countless_parts_does_not_hold_up_the_next(mail, box):
    part = b'--b\nContent-Type: application/pdf; name="%s"\n\nx\n' % (b"a" * 900)
    box.deliver(b"Content-Type: multipart/mixed; boundary=b\n\n" + part * 1_200, letter("next"))

    assert len(await mail.events_until("next")) == 2
