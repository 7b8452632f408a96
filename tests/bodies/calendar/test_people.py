import base64

import pytest

from tests.bodies.as_a_script import data_from
from tests.bodies.calendar import samples

NEW = {"title": "Lunch", "start": "2041-03-25T12:00"}
PEOPLE = ["guest@example.org"]


@pytest.fixture
async def scheduling(idle):
    idle.relay.schedules = True
    await idle.start()
    return idle


def declared(agenda):
    return {spec.name: spec for spec in agenda.link.hello.tools}


def file_of(result):
    return base64.b64decode(result.file.base64).decode().replace("\r\n ", "")


async def test_a_server_that_sends_nothing_gives_a_file_and_claims_no_invitation(agenda):
    id = (await data_from(agenda.link, "add_event", remind=[5], **NEW))["id"]

    invited = await agenda.done("invite", id=id, title="Lunch", people=PEOPLE)
    removed = await agenda.done("remove_event", id=id, approved=True)

    assert not declared(agenda)["invite"].sends
    assert "Nothing was sent" in invited.text and "Nothing was sent" in removed.text
    assert "sent" not in [line.verb for line in (*invited.bulk, *removed.bulk)]
    request, cancel = file_of(invited), file_of(removed)
    assert "METHOD:REQUEST" in request and "ORGANIZER:mailto:owner@example.org" in request
    assert "mailto:guest@example.org" in request and "VALARM" not in request
    assert "SEQUENCE:1" in request and "SEQUENCE:2" in cancel and "METHOD:CANCEL" in cancel
    await agenda.undo(removed)
    assert "SEQUENCE:3" in agenda.server.events()[0]


async def test_an_invitation_is_declared_as_sending_and_asks_for_what_the_brain_cannot_see(
    scheduling,
):
    link = "https://example.org/?q=private"
    id = (await data_from(scheduling.link, "add_event", notes=link, **NEW))["id"]
    spec = declared(scheduling)["invite"]

    asked = await scheduling.call("invite", id=id, title="Lunch", people=PEOPLE, tainted=True)
    invited = await scheduling.done("invite", id=id, title="Lunch", people=PEOPLE)
    again = await scheduling.call("invite", id=id, title="Lunch", people=["late@example.org"])

    assert spec.sends and spec.recipients == ("people",)
    assert asked.status == "needs_approval" and link in asked.text
    assert "asked to write to guest@example.org" in invited.text and invited.file is None
    assert again.status == "needs_approval" and "guest@example.org, late@example.org" in again.text
    for bad in ("Sales", "a@example.org\r\nX-Y:z", 'a@example.org";CN="x'):
        assert "not a mail address" in await scheduling.refusal(
            "invite", id=id, title="Lunch", people=[bad]
        )


async def test_changing_a_meeting_asks_naming_its_people_and_so_does_the_preview(scheduling):
    scheduling.put(samples.meeting())
    id = await scheduling.id_at("03-25")
    move = {"id": id, "start": "2041-03-26T14:00"}

    for tool, arguments in (("change_event", move), ("remove_event", {"id": id})):
        asked = await scheduling.call(tool, **arguments)
        assert asked.status == "needs_approval" and "writes to sales@example.org," in asked.text
    scheduling.server.make_calendar("work", "Work")
    assert "cancellation" in await scheduling.refusal("change_event", id=id, calendar="Work")
    assert scheduling.relay.writes == []
    reminded = await scheduling.done("change_event", id=id, remind=[5])
    moved = await scheduling.done("change_event", approved=True, **move)

    assert [line.verb for line in (*reminded.bulk, *moved.bulk)] == ["changed", "moved", "sent"]
    assert await scheduling.preview(moved, reminded) == [
        "Undoing it makes the server write to sales@example.org again.",
        "",
    ]
    assert "sent" in [line.verb for line in (await scheduling.undo(moved)).bulk]
    await scheduling.undo(reminded)


async def test_a_guest_cannot_move_a_meeting_and_leaving_it_tells_the_organiser(scheduling):
    scheduling.put(samples.meeting("boss@example.org"))
    id = await scheduling.id_at("03-25")

    assert "boss@example.org" in await scheduling.refusal("change_event", id=id, title="Mine")
    assert "Check the id" in await scheduling.refusal("invite", id=id, title="Tea", people=PEOPLE)
    assert "organiser" in await scheduling.refusal("invite", id=id, title="Kickoff", people=PEOPLE)
    assert "writes to boss@example.org," in (await scheduling.call("remove_event", id=id)).text


async def test_after_outside_text_only_a_calendar_that_others_read_asks(agenda):
    await agenda.done("add_event", tainted=True, **NEW)
    shared = b'<shared-owner xmlns="http://calendarserver.org/ns/"/><C:calendar />'
    agenda.relay.rewrite = lambda xml: xml.replace(b"<C:calendar />", shared)

    asked = await agenda.call("add_event", tainted=True, **NEW)

    assert asked.status == "needs_approval" and "Others can read" in asked.text
    await agenda.done("add_event", **NEW)
    tools = declared(agenda)
    assert tools["list_events"].outside and not tools["add_event"].account
