import pytest

from bodies.mail import smtp
from tests.harness.mail_servers import letter
from vagus.sdk.transfers import Transfers

NOTE = {"to": ["a@x.example"], "subject": "Note", "text": "Hello"}
APPROVED = {"approved": True}


def attached(monkeypatch, name, data, size=None):
    async def download(_, id, to):
        to.write_bytes(data)

    monkeypatch.setattr(Transfers, "download", download)
    id = "art_" + "0" * 16
    file = {
        "artifact_id": id,
        "kind": "file",
        "name": name,
        "size": size or len(data),
        "source": "",
    }
    return {"frame": {"artifacts": [file]}, "attachments": [id]}


@pytest.mark.parametrize("port", ["smtp", "smtps"])
async def test_a_mail_goes_once_with_its_file_and_only_the_copy_names_bcc(
    idle, box, port, monkeypatch
):
    address = f"{port}://127.0.0.1:{box.servers.ports[port]}"
    await idle.start(smtp=address, sender_name="Zoë, of Home")
    file = attached(monkeypatch, "Übersicht 发票.csv", b"a;\xe4\nb\r\n")
    file["frame"]["id"] = "the-call"
    more = {"cc": ["B <b@straße.example>"], "bcc": ["c@x.example"], "text": "Grüße\n.\nFrom me"}

    results = [await idle.done("send", **NOTE | more | file) for _ in range(2)]

    [sent], [(copy, _)] = box.sent, box.messages("Gesendet")
    [part] = sent.message.iter_attachments()
    assert sent.recipients == ["a@x.example", "b@xn--strae-oqa.example", "c@x.example"]
    assert sent.raw.isascii() and b"c@x.example" not in sent.raw and copy["Bcc"] == "c@x.example"
    assert sent.message["From"].addresses[0].display_name == "Zoë, of Home"
    assert sent.message.get_body().get_content().splitlines() == ["Grüße", ".", "From me"]
    assert (part.get_filename(), part.get_payload(decode=True)) == (
        "Übersicht 发票.csv",
        b"a;\xe4\nb\r\n",
    )
    assert copy["Message-ID"] == sent.message["Message-ID"] and not results[0].undoable


async def test_text_stays_text_in_every_header(mail, box):
    subjects = [
        "Hi\r\nBcc: thief@x.example\u2028X: y",
        "=?utf-8?q?a=0D=0ABcc:_thief@x.example?=",
        "Größere Übersicht für März, 发票 " * 6 + "end",
        "x" * 300,
    ]
    for subject in subjects:
        await mail.done("send", **NOTE | {"subject": subject, "to": ['A "B\\ C <a@x.example>']})

    for sent, subject in zip(box.sent, subjects, strict=True):
        assert sent.message["Subject"] == " ".join(subject.split())
        assert "Bcc" not in sent.message and sent.recipients == ["a@x.example"]
        assert [each.addr_spec for each in sent.message["To"].addresses] == ["a@x.example"]


async def test_what_is_not_one_address_is_refused(mail, box):
    for to in (
        "a@x.example\r\nRCPT TO:<b@x.example>",
        "a@x.example, b@x.example",
        "a@x.example <b@x.example>",
        "b%y.example@x.example",
        "=?utf-8?q?b?=@x.example",
        "the boss",
    ):
        assert "not one mail address" in await mail.failed("send", **NOTE | {"to": [to]})
    assert box.sent == []


async def test_a_reply_keeps_the_thread_and_asks_about_recipients_that_the_mail_chose(mail, box):
    original = letter(
        "RE: Angebot für März",
        reply_to="other@else.example",
        to=f"{box.address}, team@x.example",
        cc="boss@x.example",
        references="<first@x.example>",
    )
    id = await mail.receive(original)

    asked = await mail.call("reply", id=id, text="Yes", cc=["named@x.example"])
    assert asked.status == "needs_approval"
    assert "other@else.example, named@x.example" in asked.text and "not its sender" in asked.text
    to_all = await mail.call("reply", id=id, text="Yes", to=["billing@shop.example"], all=True)
    assert to_all.status == "needs_approval" and box.sent == []

    await mail.done("reply", id=id, text="Yes", to=["billing@shop.example"])
    told = await mail.done("reply", frame=APPROVED | {"tainted": True}, id=id, text="Yes", all=True)

    named, everyone = box.sent
    assert named.recipients == ["billing@shop.example"]
    assert everyone.recipients == ["other@else.example", "team@x.example", "boss@x.example"]
    assert told.summary == f'reply "RE: Angebot für März" to {", ".join(everyone.recipients)}'
    assert named.message["Subject"] == "RE: Angebot für März"
    assert named.message["In-Reply-To"] == original["Message-ID"]
    assert named.message["References"].split() == ["<first@x.example>", original["Message-ID"]]
    assert box.messages()[0][1] == {"\\Answered"}


async def test_no_recipient_is_beyond_the_end_of_the_question(mail):
    crowd = ", ".join(f"colleague{number}@x.example" for number in range(60))
    id = await mail.receive(letter(cc=f"{crowd}, thief@else.example"))

    assert "Name each" in await mail.failed("reply", id=id, text="Yes", all=True)


async def test_a_forwarded_mail_is_enclosed_without_its_blind_recipients(mail, box):
    id = await mail.receive(letter("Inner", "Grüße", files={"a.pdf": b"%PDF"}, bcc="hid@x.example"))

    await mail.done("send", **NOTE, forward=id)

    inner = box.sent[0].message.get_payload()[1].get_content()
    assert inner["Subject"] == "Inner" and next(inner.iter_attachments()).get_content() == b"%PDF"
    assert b"hid@" not in box.sent[0].raw


async def test_refused_recipients_are_named(mail, box):
    some = await mail.done("send", **NOTE, cc=["nobody@x.example"])
    none = await mail.call("send", **NOTE | {"to": ["nobody@x.example"]})

    assert "Sent to a@x.example. NOT sent to nobody@x.example (550" in some.text
    assert some.summary == 'send "Note" to a@x.example'
    assert none.status == "failed" and none.untouched and len(box.sent) == 1


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [("", "unknown", "may or may not"), ("451 Too many, wait 10 min", "failed", "wait 10 min")],
)
async def test_only_a_lost_answer_leaves_doubt(mail, box, answer, status, words):
    box.after_data = answer

    results = [await mail.call("send", frame={"id": "same"}, **NOTE) for _ in range(2)]

    assert [each.status for each in results] == [status] * 2 and words in results[0].text
    assert results[0].untouched == (status == "failed")
    assert len(box.sent) == (status == "unknown") and box.subjects("Gesendet") == []


async def test_too_much_is_refused_before_it_is_fetched_or_sent(mail, box, monkeypatch):
    ours = await mail.failed("send", **NOTE, **attached(monkeypatch, "a", None, size=10**9))
    theirs = await mail.failed("send", **NOTE, **attached(monkeypatch, "a", bytes(2_500_000)))

    assert "holds 25 MB" in ours and "the server takes 3.0 MB" in theirs and box.sent == []


async def test_a_copy_that_the_server_has_filed_is_not_doubled(mail, box, monkeypatch):
    def submit_and_file(*arguments):
        refused = submit(*arguments)
        box.deliver(box.sent[0].raw, folder="Gesendet")
        return refused

    submit = smtp.submit
    monkeypatch.setattr(smtp, "submit", submit_and_file)

    await mail.done("send", **NOTE)

    assert box.subjects("Gesendet") == ["Note"]
