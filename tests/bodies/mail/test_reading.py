import base64
import imaplib
import json
from datetime import UTC, datetime

from bodies.mail import mailbox, searching
from tests.bodies.mail.ways import letters, on_both_servers
from tests.harness.mail_servers import letter


def day(number):
    return datetime(2025, 3, number, 12, tzinfo=UTC)


@on_both_servers
async def test_a_search_finds_by_words_sender_date_and_state_newest_first(mail, box):
    box.deliver(letter("Grüße aus Köln", "Die Prüfung 发票 ist da"), msg_time=day(9))
    box.deliver(letter("Old", "ist Die", sender="Zoë <z@x.example>"), msg_time=day(2))
    box.deliver(letter("Read"), msg_time=day(5), flags=["\\Seen", "\\Flagged"])
    box.deliver(letter("Filed"), msg_time=day(7), folder="Bücher/发票")
    box.deliver(letter("Thrown away"), folder="Gelöschte Elemente")

    assert await mail.subjects() == ["Grüße aus Köln", "Read", "Old"]
    assert await mail.subjects(words="发票 Pru\u0308fung") == ["Grüße aus Köln"]
    assert await mail.subjects(words='"ist Die"') == await mail.subjects(sender="zoë") == ["Old"]
    assert await mail.subjects(since="2025-03-04", before="2025-03-08") == ["Read"]
    assert await mail.subjects(unread=False) == await mail.subjects(starred=True) == ["Read"]
    assert await mail.subjects(folder="bücher/发票") == ["Filed"]
    assert await mail.subjects(folder="all", offset=1, limit=2) == ["Filed", "Read"]
    assert await mail.subjects(folder="trash") == ["Thrown away"]
    assert "Gesendet (sent)" in await mail.failed("search", folder="Nowhere")


@on_both_servers
async def test_words_stay_words_in_a_search(mail, box):
    odd = ["(a)", "{5}", "50%", "a*b", "c\\d", "[x]", "NOT", 'say"so']
    box.deliver(letter("Odd", " ".join(odd)), letter("Plain"))

    for word in odd:
        assert await mail.subjects(words=word, subject="odd") == ["Odd"], word
    assert await mail.subjects(words='"x\r\nA1 DELETE Drafts\r\n" \0') == []
    assert await mail.subjects(folder="Drafts") == []


async def test_words_may_be_written_as_in_gmail(mail, box):
    box.deliver(letter("Invoice - NOT paid", "Größe", sender="Ann Lee <ann@x.example>"))
    box.deliver(letter("Receipt", "for März, -5"), flags=["\\Seen"], msg_time=day(2))
    box.deliver(letter("Other", "invoice", sender="bob@y.example"), msg_time=day(1))
    invoice, receipt, other = await mail.subjects()

    for name, text, found in [
        ("words", "größe OR märz", [invoice, receipt]),
        ("words", "(invoice größe) OR (receipt märz)", [invoice, receipt]),
        ("words", "invoic* AND -größe", [other]),
        ("words", "subject:(invoice OR receipt) NOT from:ann", [receipt]),
        ("words", 'From:"Ann Lee" is:unread after:2025/3/4', [invoice]),
        ("words", "“for März” 'for März' -5", [receipt]),
        ("subject", "Invoice - NOT paid", [invoice]),
        ("sender", "Robert <bob@y.example>", [other]),
        ("sender", "ann@x.example, Robert <bob@y.example>", [invoice, other]),
        ("sender", "*@y.example OR Billing", [receipt, other]),
    ]:
        assert await mail.subjects(**{name: text}) == found, text
    assert "no has:attachment" in await mail.failed("search", words="has:attachment")


async def test_a_server_may_leave_out_an_empty_list_of_matches(mail, monkeypatch):
    def as_icloud(imap, status, data, name):
        status, lines = real(imap, status, data, name)
        return status, [None] if lines == [b""] else lines

    real = imaplib.IMAP4._untagged_response
    monkeypatch.setattr(imaplib.IMAP4, "_untagged_response", as_icloud)

    assert await mail.found() == []
    assert (await mail.done("draft", text="It looks for an earlier try first")).undoable


async def test_a_model_pages_within_its_room_and_a_script_gets_all_or_an_error(
    mail, box, monkeypatch
):
    box.deliver(*letters(*(f"Number {n}" for n in range(30))))

    first = (await mail.done("search", frame={"room": 1_200})).text
    shown = first.count("| Number")
    rest = (await mail.done("search", offset=shown, limit=30)).text

    assert 0 < shown < 20 and f"pass offset={shown}." in first and "30 messages found" in first
    assert rest.count("| Number") == 30 - shown and "more:" not in rest
    assert len(await mail.found()) == 30
    monkeypatch.setattr(searching, "MAX_FOUND", 10)
    assert "Narrow it" in await mail.failed("search", frame={"scripted": True})


async def test_reading_gives_attachments_whole_and_leaves_the_mail_unread(mail, box):
    files = {
        "Rechnung März mit einem sehr langen Namen für die Buchhaltung 发票.pdf": b"%PDF\r\n\0"
    }
    message = letter("Invoice", files=files | {"../up.txt": b"a"}, reply_to="pay@else.example")
    message.add_attachment(letter("Inner", "Nested words"))
    id = await mail.receive(message)

    text = (await mail.done("read", id=id)).text
    data = json.loads((await mail.done("read", id=id, frame={"scripted": True})).text)

    assert "Reply-To: pay@else.example" in text and "Some words." in text and "art_" in text
    assert files.items() <= mail.files.items() and mail.files["up.txt"] == b"a"
    assert b"Nested words" in mail.files["message.eml"]
    assert (await mail.found())[0]["attachments"] == [*files, "../up.txt", "message.eml"]
    assert (data["text"], data["reply_to"]) == ("Some words.", ["pay@else.example"])
    assert box.messages()[0][1] == set()


INVITATION = b"""Content-Type: multipart/alternative; boundary=b

--b

Join us
--b
Content-Type: text/calendar; method=REQUEST

BEGIN:VCALENDAR
METHOD:REQUEST
BEGIN:VTIMEZONE
DTSTART:16010101T030000
END:VTIMEZONE
BEGIN:VEVENT
SUMMARY:Plan
 ning
DTSTART;TZID=Europe/Berlin:20270304T100000
END:VEVENT
END:VCALENDAR
--b--
"""
KINDS = {
    "Größe": b"Content-Type: text/html; charset=latin1\n\n<style>p{}</style><p>Gr\xf6&szlig;e",
    "你好世界": b"Content-Type: text/plain; charset=gb2312\nContent-Transfer-Encoding: base64\n\n"
    + base64.b64encode("你好世界".encode("gbk")),
    "Subject: Grüße": "Subject: Grüße\nFrom: <<@\nDate: never\nTo: (((\n\nx".encode(),
    "unknown é": "Content-Type: text/plain; charset=none-such\n\nunknown é".encode(),
    "Seen\n\n[Text that is hidden": b"Content-Type: text/html\n\nSeen<p hidden>Unseen",
    "\n\nno boundary": b"Content-Type: multipart/mixed\n\nno boundary",
    "cut short": b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\ncut short",
    "binary header": b"Subject: \0\x01\xff\xfe\x81\x02 =?utf-8?b?/w?=\n\nbinary header",
    "REQUEST]\nSUMMARY:Planning\nDTSTART;TZID=Europe/Berlin:20270304T100000\n\nJoin": INVITATION,
    '"Doe, J" <j@x.example>': b"From: =?utf-8?q?Doe=2C_J?= <j@x.example>\n\nx",
}


async def test_mail_is_read_as_it_really_comes(mail, box):
    box.deliver(*KINDS.values())

    for found, words in zip(reversed(await mail.found()), KINDS, strict=True):
        assert words in (await mail.done("read", id=found["id"])).text


async def test_a_long_mail_is_paged_and_a_huge_one_refused(mail, monkeypatch):
    id = await mail.receive(letter(text=(whole := "wörd " * 1_000 + "end")))

    first = (await mail.done("read", id=id, frame={"room": 4_000})).text
    offset = int(first.rpartition("offset=")[2].rstrip(".]"))

    assert len(first.encode()) <= 4_000 and whole[:offset] in first
    assert (await mail.done("read", id=id, offset=offset)).text == whole[offset:]
    monkeypatch.setattr(mailbox, "MAX_READ_BYTES", 1_000)
    assert "Open it in a mail program" in await mail.failed("read", id=id)


async def test_an_id_that_no_search_gave_is_refused(mail):
    for id in ("1", "1:*", ""):
        assert "Use one from a search" in await mail.failed("read", id=id)
