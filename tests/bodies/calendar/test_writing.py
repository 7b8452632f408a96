import pytest

from tests.bodies.as_a_script import data_from
from tests.bodies.calendar import samples
from tests.bodies.calendar.samples import event, ics

YOGA = ["03-04T18:00", "03-18T18:00", "03-27T07:00", "04-01T18:00", "04-08T18:00"]


async def test_a_weekly_event_keeps_its_hour_when_the_clocks_change(agenda):
    rule = "FREQ=WEEKLY;UNTIL=20410401"
    added = await agenda.done(
        "add_event", title="Run", start="2041-03-25 09:00", repeat=rule, remind=[10]
    )

    assert f'"Run", Mon 2041-03-25 09:00 to 10:00 Europe/Berlin, in Personal, repeating {rule}' in (
        added.text
    )
    events = await agenda.events()
    assert [each["start"][5:] for each in events] == [
        "03-25T09:00:00+01:00",
        "04-01T09:00:00+02:00",
    ]
    assert events[0]["remind"] == [10] and "BEGIN:VTIMEZONE" in agenda.server.events()[0]
    assert agenda.relay.writes[0][2]["If-None-Match"] == "*"


async def test_a_new_event_is_told_back_as_it_is_stored(agenda):
    cases = [
        ({"start": "2041-03-25", "end": "2041-03-27"}, "Mon 2041-03-25 to Wed 2041-03-27, all day"),
        (
            {"start": "2041-03-25T09:00", "zone": "america/new york"},
            "14:00 to 15:00 Europe/Berlin (Mon 09:00 America/New_York)",
        ),
        ({"start": "2041-03-25T09:00", "zone": "UTC+8"}, "02:00 to 03:00 Europe/Berlin (Mon 09:00"),
        ({"start": "2041-03-25T22:30Z"}, "Mon 2041-03-25 23:30 to Tue 2041-03-26 00:30"),
        ({"start": "2041-10-27T02:30+01:00"}, "02:30 CET to 03:30"),
        ({"start": "2041-10-27T02:30+02:00"}, "02:30 CEST to 02:30 CET"),
    ]
    for given, said in cases:
        assert said in (await agenda.done("add_event", title="It", **given)).text

    listed = await agenda.done("list_events", start="2041-01-01", end="2041-12-31")
    assert [said for _, said in cases if said.partition(" Europe")[0] not in listed.text] == []


async def test_a_bad_event_is_told_its_mend_and_nothing_is_written(agenda):
    for given, said in [
        ({"start": "2041-03-31T02:30"}, "does not exist"),
        ({"start": "2041-10-27T02:30"}, "Give 2041-10-27T02:30+02:00 or 2041-10-27T02:30+01:00"),
        ({"start": "2041-02-30"}, "is no date"),
        ({"end": "2041-03-25T08:00"}, "before the start"),
        ({"end": "2041-03-26"}, "both as dates"),
        ({"zone": "Berln"}, "Did you mean Europe/Berlin?"),
        ({"title": " "}, "a title"),
        ({"repeat": "FREQ=WEEKLY;BYDAY=TU"}, "first day from then is Tue 2041-03-26"),
        ({"repeat": "FREQ=DAILY\r\nATTENDEE:mailto:a@example.org"}, "no rule"),
        ({"repeat": "FREQ=DAILY;COUNT=0"}, "never occurs"),
        ({"repeat": "FREQ=DAILY;INTERVAL=0"}, "no rule"),
        ({"repeat": "FREQ=DAILY;EVERY=2"}, "no rule"),
        ({"repeat": "fortnightly"}, "no rule"),
    ]:
        arguments = {"title": "It", "start": "2041-03-25T09:00"} | given
        assert said in await agenda.refusal("add_event", **arguments)

    assert "List the events again" in await agenda.refusal("remove_event", id="../personal")
    assert agenda.relay.writes == []


async def test_text_stays_text(agenda):
    text = 'a;b,c: "d" C:\\New \\n <e>&amp; 会议 🎉\nATTENDEE:mailto:a@example.org\nEND:VEVENT'
    typed = text.replace("\n", "\x00\r", 1)

    added = await data_from(
        agenda.link, "add_event", title=typed, start="2041-03-25", place=typed, notes=typed
    )
    await agenda.done("change_event", id=added["id"], start="2041-03-26")

    (found,) = await agenda.events()
    assert (found["place"], found["notes"], found["people"]) == (text, text, [])
    assert found["title"] == text.replace("\n", " ")


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        samples.APPLE,
        samples.THUNDERBIRD,
        samples.FLOATING,
        samples.outlook("GMT Standard Time", "+0000", "+0100"),
        samples.outlook("(UTC+03:00) Custom, own", "+0300", "+0400"),
    ],
    ids=["apple", "thunderbird", "floating", "outlook", "outlook-custom"],
)
async def test_a_move_keeps_all_else_and_its_undo_restores_every_byte(agenda, text):
    agenda.put(text)
    (before,), (was, *_) = agenda.server.events(), await agenda.events()

    moved = await agenda.done("change_event", id=was["id"], start="2041-03-28T16:00", scope="all")

    (after,), (now, *_) = agenda.server.events(), await agenda.events()
    lost = set(before.splitlines()) - set(after.splitlines())
    assert all(line.startswith(("DT", "DURATION", "RRULE:FREQ=WEEKLY")) for line in lost), lost
    assert now["start"] == "2041-03-28T16:00:00+01:00"
    assert next(line[:-16] for line in lost if "DTSTART" in line) in after
    await agenda.undo(moved)
    assert agenda.server.events() == [before]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("at", "scope", "change", "starts"),
    [
        ("03-18", "one", None, [YOGA[0], *YOGA[2:]]),
        ("03-27", "one", None, YOGA[:2] + YOGA[3:]),
        ("03-18", "following", None, YOGA[:1]),
        ("03-04", "following", None, []),
        ("04-01", "all", None, []),
        ("03-18", "one", {"start": "2041-03-19T08:00"}, [YOGA[0], "03-19T08:00", *YOGA[2:]]),
        ("03-27", "one", {"start": "2041-03-28"}, [*YOGA[:2], "03-28", *YOGA[3:]]),
        (
            "04-01",
            "all",
            {"start": "2041-04-02T19:00"},
            ["03-05T19:00", "03-19T19:00", YOGA[2], "04-02T19:00", "04-09T19:00"],
        ),
        (
            "03-18",
            "following",
            {"start": "2041-03-18T20:00"},
            [YOGA[0], "03-18T20:00", YOGA[2], "04-01T20:00", "04-08T20:00"],
        ),
        (
            "04-01",
            "following",
            {"repeat": "FREQ=WEEKLY;BYDAY=WE,FR;COUNT=2"},
            [*YOGA[:3], "04-03T18:00", "04-05T18:00"],
        ),
        ("03-27", "all", {"end": "2041-03-27T09:00"}, YOGA),
        ("04-01", "following", {"repeat": ""}, YOGA[:4]),
        ("03-18", "all", {"start": "2041-03-18"}, ["03-04", "03-18", YOGA[2], "04-01", "04-08"]),
    ],
)
async def test_a_series_changes_as_far_as_its_scope_and_back(agenda, at, scope, change, starts):
    agenda.put(samples.GOOGLE)
    before, tool = agenda.server.events(), "change_event" if change else "remove_event"

    result = await agenda.done(tool, id=await agenda.id_at(at), scope=scope, **change or {})

    assert await agenda.starts() == starts
    undone = await agenda.undo(result)
    assert agenda.server.events() == before
    await agenda.undo(undone)
    assert await agenda.starts() == starts


async def test_an_events_time_zone_reaches_as_far_as_its_new_rule(agenda):
    added = await data_from(agenda.link, "add_event", title="A", start="2041-03-25T09:00")

    await agenda.done("change_event", id=added["id"], repeat="weekly")

    assert "20601031T030000" in agenda.server.events()[0]


async def test_a_day_that_gets_a_time_is_busy_and_what_is_cleared_is_said(agenda):
    added = await data_from(agenda.link, "add_event", title="A", start="2041-03-25", notes="B")

    change = {"start": "2041-03-25T19:00", "place": "", "notes": ""}
    changed = await agenda.done("change_event", id=added["id"], **change)

    assert changed.text.endswith("Removed by an empty argument: notes.")
    free = await agenda.done("free_time", start="2041-03-25T19:00", end="2041-03-25T21:00")
    assert free.text.splitlines()[1:] == ["Mon 2041-03-25 20:00 to 21:00"]


async def test_a_series_that_is_cut_in_two_keeps_its_count(agenda):
    agenda.put(ics(event("Rent", "20410325", None, "RRULE:FREQ=DAILY;COUNT=4")))

    await agenda.done("change_event", id=await agenda.id_at("03-27"), scope="following", title="B")

    assert [each["title"] for each in await agenda.events()] == ["Rent", "Rent", "B", "B"]


async def test_what_is_unclear_in_a_series_is_not_guessed(agenda):
    rule = "FREQ=WEEKLY;BYDAY=MO,WE;COUNT=2"
    added = await data_from(agenda.link, "add_event", title="A", start="2041-03-25", repeat=rule)

    assert "whole series" in await agenda.refusal("remove_event", id=added["id"])
    assert "no such occurrence" in await agenda.refusal(
        "remove_event", id=f"{added['id']}-20410326"
    )
    move = {"id": added["id"], "scope": "all", "start": "2041-03-26"}
    assert "Give the new rule" in await agenda.refusal("change_event", **move)
    for each in await agenda.events():
        await agenda.done("remove_event", id=each["id"])
    assert agenda.server.events() == []


async def test_an_event_moves_to_another_calendar_by_an_id_from_before_a_restart(agenda):
    agenda.server.make_calendar("work", "Work")
    agenda.put(samples.APPLE)
    id = await agenda.id_at("03-25")
    await agenda.start()

    moved = await agenda.done("change_event", id=id, calendar="work", place="Here")

    (text,) = agenda.server.events("work")
    assert agenda.server.events("personal") == [] and "STRUCTURED-LOCATION" not in text
    await agenda.undo(moved)
    assert [each["calendar"] for each in await agenda.events()] == ["Personal"]
