from datetime import UTC, datetime

import pytest
from imapclient import IMAPClient

from tests.bodies.mail.ways import letters, on_both_servers, renumber
from tests.harness.mail_servers import letter

TRASH = "Gelöschte Elemente"


def flags(box, folder="INBOX"):
    return {
        str(m["Subject"]): flags for m, flags in box.messages(folder) if "\\Deleted" not in flags
    }


@on_both_servers
async def test_a_move_and_then_a_flag_are_undone_and_redone_by_the_same_ids(mail, box):
    box.deliver(*letters("a", "b", "stays"))
    box.deliver(letter("marked by another program"), flags=["\\Deleted"])
    ids = await mail.ids()

    moved = await mail.done("move", ids=[ids["a"], ids["b"]], folder="Bücher/Ü & Co", create=True)
    await mail.done("flag", ids=[ids["a"]], read=True)
    flagged = await mail.done("flag", ids=[ids["a"], ids["b"]], read=True, starred=True)
    thrown = await mail.done("move", ids=[ids["a"]], folder="Trash")
    assert flags(box, TRASH) == {"a": {"\\Seen", "\\Flagged"}}
    assert await mail.ids(folder="Bücher/Ü & Co") == {"b": ids["b"]}
    assert await mail.preview(thrown, flagged, moved) == ""

    undone = [await mail.undo(each) for each in (thrown, flagged, moved)]
    assert flags(box) == {"a": {"\\Seen"}, "b": set(), "stays": set()}
    assert await mail.ids() == ids and box.subjects(TRASH) == []

    for each in reversed(undone):
        await mail.undo(each)
    assert flags(box, "Bücher/Ü & Co") == {"b": {"\\Seen", "\\Flagged"}}
    assert (box.subjects(), box.subjects(TRASH)) == (["stays"], ["a"])
    assert "marked by another program" in [message["Subject"] for message, _ in box.messages()]


async def test_a_wrong_folder_or_id_changes_nothing(mail, box):
    id = await mail.receive(letter("a"))

    assert "create=true" in await mail.failed("move", ids=[id], folder="Recipts")
    assert "line break" in await mail.failed("move", ids=[id], folder="a\r\nb", create=True)
    refused = await mail.call("move", ids=[id, "mnothing"], folder="Archive")

    assert refused.untouched and not refused.undoable and box.subjects() == ["a"]
    assert not (await mail.done("move", ids=[id], folder="inbox")).undoable


async def test_an_undo_leaves_alone_what_the_owner_has_moved_and_can_be_tried_again(mail, box):
    def by_hand(source, target):
        with box.imap() as client:
            client.select_folder(source)
            client.move(client.search(["SUBJECT", "b"]), target)

    box.deliver(*letters("a", "b"))
    ids = await mail.ids()
    moved = await mail.done("move", ids=list(ids.values()), folder="archive")
    by_hand("Archive", "Drafts")

    assert ids["b"] in await mail.preview(moved)
    assert f"elsewhere: {ids['b']}" in (await mail.undo(moved, "failed")).text
    assert box.subjects() == ["a"]
    by_hand("Drafts", "Archive")
    await mail.undo(moved)
    assert box.subjects() == ["a", "b"]


async def test_an_id_never_passes_to_a_twin(mail, box):
    twin = letter("twin")
    box.deliver(twin, twin)
    _, first = await mail.found()
    with box.imap() as client:
        client.select_folder("INBOX")
        client.move([1], "Drafts")

    assert "No longer in INBOX" in await mail.failed("move", ids=[first["id"]], folder="Trash")


@on_both_servers
async def test_copies_of_one_mail_in_two_folders_each_go_back_to_their_own(mail, box):
    copy, arrived = letter("copy"), datetime.now(UTC)
    for folder in ("INBOX", "Work"):
        box.deliver(copy, folder=folder, msg_time=arrived)
    ids = [each["id"] for each in await mail.found(folder="all")]

    moved = await mail.done("move", ids=ids, folder="Archive")
    assert box.subjects("Archive") == ["copy", "copy"]
    await mail.undo(moved)

    assert box.subjects() == box.subjects("Work") == ["copy"] and box.subjects("Archive") == []


async def test_a_mail_found_in_all_mail_is_moved_out_of_the_inbox(mail, box, monkeypatch):
    def as_gmail(*given):
        return [((b"\\All",) if n == "All Mail" else f, s, n) for f, s, n in real(*given)]

    real, both, arrived = IMAPClient.list_folders, letter("a"), datetime.now(UTC)
    monkeypatch.setattr(IMAPClient, "list_folders", as_gmail)
    for folder in ("INBOX", "All Mail"):
        box.deliver(both, folder=folder, msg_time=arrived)
    [found] = await mail.found(folder="all")

    moved = await mail.done("move", ids=[found["id"]], folder="Archive")
    assert box.subjects() == []
    await mail.undo(moved)
    assert box.subjects() == ["a"]


async def test_after_renumbering_an_id_finds_its_own_message_or_none(mail, box):
    box.deliver(*letters("a", "b", "lost"), folder="Work")
    ids = await mail.ids(folder="Work")
    moved = await mail.done("move", ids=list(ids.values()), folder="Archive")
    renumber(box, "Archive", lambda kept: [m for m in kept[::-1] if b"lost" not in m[b"BODY[]"]])

    assert "UIDVALIDITY" in await mail.failed("flag", ids=[ids["lost"]], starred=True)
    await mail.done("flag", ids=[ids["a"]], starred=True)
    assert flags(box, "Archive") == {"a": {"\\Flagged"}, "b": set()}
    assert "UIDVALIDITY" in (await mail.undo(moved, "failed")).text
    assert box.subjects("Work") == ["a", "b"]


@pytest.mark.parametrize(
    ("box", "command"), [("", "move"), ("IMAP4rev1", "copy")], indirect=["box"]
)
async def test_a_move_whose_answer_is_lost_is_finished_once(mail, box, command, monkeypatch):
    def lose_the_answer(*arguments):
        monkeypatch.setattr(IMAPClient, command, real)
        real(*arguments)
        raise ConnectionResetError

    box.deliver(*letters("a", "b"))
    real, ids = getattr(IMAPClient, command), list((await mail.ids()).values())
    monkeypatch.setattr(IMAPClient, command, lose_the_answer)

    moved = await mail.done("move", ids=ids, folder="Archive")

    assert (box.subjects(), box.subjects("Archive")) == ([], ["a", "b"])
    await mail.undo(moved)
    assert box.subjects() == ["a", "b"]


async def test_after_outside_text_only_the_trash_asks_and_once_for_a_job(mail):
    id, tainted = await mail.receive(letter()), {"tainted": True}

    await mail.done("move", frame=tainted, ids=[id], folder="Archive")
    asked = await mail.call("move", frame=tainted, ids=[id], folder=TRASH.lower())

    assert asked.status == "needs_approval"
    assert (await mail.call("move", frame=tainted, ids=[id], folder="Spam")).grants == asked.grants
    await mail.done("move", frame=tainted | {"granted": asked.grants}, ids=[id], folder="Trash")


async def test_after_outside_text_a_folder_that_others_share_asks(mail, box, monkeypatch):
    monkeypatch.setattr(IMAPClient, "namespace", lambda _: ([("", "/")], None, [("Team/", "/")]))
    id = await mail.receive(letter())
    box.deliver(folder="Team/All")

    for folder in ("team/all", "Team/New"):
        asked = await mail.call(
            "move", frame={"tainted": True}, ids=[id], folder=folder, create=True
        )
        assert asked.status == "needs_approval" and "Others can read" in asked.text


@on_both_servers
async def test_a_draft_is_saved_undone_and_redone_but_never_sent(mail, box):
    id = await mail.receive(original := letter("Offer"))

    saved = await mail.done("draft", answers=id, text="Yes.", bcc=["boss@home.example"])
    [(draft, marks)] = box.messages("Drafts")

    assert (draft["To"], draft["Bcc"]) == (original["From"], "boss@home.example")
    assert draft["In-Reply-To"] == original["Message-ID"] and "\\Draft" in marks
    undone = await mail.undo(saved)
    assert box.subjects("Drafts") == []
    await mail.undo(undone)
    assert box.subjects("Drafts") == ["Re: Offer"] and box.sent == []


async def test_an_undo_keeps_a_draft_that_the_owner_has_edited(mail, box):
    saved = await mail.done("draft", subject="Mine", text="First")
    [(draft, _)] = box.messages("Drafts")
    draft.set_content("First, and an hour's work")
    with box.imap() as client:
        client.select_folder("Drafts")
        client.move([1], TRASH)
    box.deliver(draft, folder="Drafts")

    assert "edited" in await mail.preview(saved)
    assert "edited" in (await mail.undo(saved, "failed")).text
    assert box.subjects("Drafts") == ["Mine"]
