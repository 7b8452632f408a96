"""What an edit makes of a series, with no server."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bodies.calendar import editing
from bodies.calendar.editing import Wish
from bodies.calendar.entry import Entry
from tests.bodies.calendar.samples import event, ics
from vagus import VagusError

BERLIN = ZoneInfo("Europe/Berlin")


def occurrences(entry):
    year = (datetime(each, 1, 1, tzinfo=BERLIN) for each in (2041, 2042))
    return sorted(Entry(entry.text()).between(*year), key=lambda each: each.span.instants(BERLIN))


def days(entry):
    return " ".join(f"{each.span.start:%m%d}" for each in occurrences(entry))


def changed(text, day, **wish):
    entry = Entry(text)
    at = next(each for each in occurrences(entry) if f"{each.span.start:%m%d}" == day)
    return editing.changed(entry, at, "all", Wish(**wish), BERLIN, "new")[0]


def series(start, rule, left_out):
    lines = (f"RRULE:FREQ={rule}", f"EXDATE;TZID=Europe/Berlin:2041{left_out}T090000")
    return ics(event("a", f"2041{start}T090000", None, *lines))


@pytest.mark.parametrize(
    ("text", "day", "to", "rule", "expected"),
    [
        (
            series("0304", "WEEKLY;BYDAY=MO,WE;COUNT=5", "0311"),
            *("0306", "03-07", "FREQ=WEEKLY;BYDAY=MO,TH;COUNT=5", "0304 0307 0314 0318"),
        ),
        (
            series("0304", "WEEKLY;BYDAY=MO,WE;COUNT=5", "0313"),
            *("0311", "03-15", "FREQ=WEEKLY;BYDAY=WE,FR;COUNT=5", "0306 0308 0315 0320"),
        ),
        (
            series("0304", "WEEKLY;BYDAY=MO,TU;COUNT=4", "0305"),
            *("0311", "03-12", "FREQ=WEEKLY;BYDAY=TU,WE;COUNT=4", "0305 0312 0313"),
        ),
        (
            series("0107", "MONTHLY;BYDAY=1MO;COUNT=4", "0304"),
            *("0204", "02-05", "FREQ=MONTHLY;BYDAY=1TU;COUNT=4", "0101 0205 0402"),
        ),
        (
            series("0401", "MONTHLY;UNTIL=20410801", "0601"),
            *("0501", "04-28", None, "0328 0428 0628 0728"),
        ),
    ],
    ids=["one-day-of-two", "past-the-other", "both-days", "first-tuesday", "over-a-months-end"],
)
def test_a_series_on_new_days_loses_none_and_brings_none_back(text, day, to, rule, expected):
    assert days(changed(text, day, start=f"2041-{to}T10:00", repeat=rule)) == expected


def test_a_move_that_would_drop_occurrences_is_refused():
    with pytest.raises(VagusError, match="Give the new rule"):
        changed(series("0128", "MONTHLY", "0528"), "0328", start="2041-03-31T09:00")
    with pytest.raises(VagusError, match="counts from 2041-03-04"):
        wish = {"start": "2041-03-11T10:00", "repeat": "FREQ=WEEKLY;INTERVAL=2"}
        changed(series("0304", "WEEKLY", "0401"), "0311", **wish)


@pytest.mark.parametrize(
    ("start", "until", "slot"),
    [
        ("20410304", "20410317T230000Z", "20410310T230000Z"),
        ("20410304", "20410319T045959Z", "20410311T050000Z"),
        ("20410304T090000", "20410318", "20410311"),
    ],
)
def test_days_and_times_may_be_mixed_as_apps_mix_them(start, until, slot):
    master = event("a", start, None, f"RRULE:FREQ=DAILY;BYDAY=MO,TU;UNTIL={until}")
    moved = event("a", start.replace("0304", "0313"), None, f"RECURRENCE-ID:{slot}")

    assert days(Entry(ics(master, moved))) == "0304 0305 0312 0313 0318"


def test_following_keeps_the_earlier_ones_of_a_guest_who_has_only_some():
    starts = (f"204103{day}T090000" for day in ("25", "04", "11"))
    entry = Entry(ics(*(event("a", at, None, f"RECURRENCE-ID:{at}") for at in starts)))
    at = occurrences(entry)[1]

    left = editing.removed(entry, at, editing.scope_for(entry, at, "following", is_named=True))

    assert days(left) == "0304"


def test_an_event_in_utc_that_begins_to_repeat_keeps_the_owners_hour():
    entry = changed(ics("UID:a\nDTSTART:20410325T080000Z"), "0325", repeat="FREQ=WEEKLY;COUNT=2")

    assert [each.span.start.astimezone(BERLIN).hour for each in occurrences(entry)] == [9, 9]


@pytest.mark.parametrize("until", ["20410326T235959Z", "2041-03-26"])
def test_a_rule_that_ends_with_a_day_has_its_evening(until):
    wish = Wish("a", "2041-03-25T19:00", repeat=f"FREQ=DAILY; UNTIL={until}")

    assert days(editing.new_entry("a", wish, ZoneInfo("America/Los_Angeles"))) == "0325 0326"


@pytest.mark.parametrize("name", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"])
def test_a_zones_definition_changes_the_clocks_when_they_change(name):
    zone = ZoneInfo(name)
    text = editing.new_entry("a", Wish("a", "2041-03-25T09:00"), zone).text()

    onsets, _ = Entry(text).calendar.timezones[0].get_transitions()

    assert len(onsets) == 7
    for onset in (each.replace(tzinfo=ZoneInfo("UTC")) for each in onsets[1:]):
        before = onset - timedelta(seconds=1)
        assert before.astimezone(zone).utcoffset() != onset.astimezone(zone).utcoffset()


def test_properties_with_several_parts_keep_their_separators():
    lines = ["RESOURCES:Beamer,Easel\\, big", "REQUEST-STATUS:2.0;Success"]

    written = Entry(ics(event("a", "20270301T090000Z", None, *lines))).text()

    assert set(lines) <= set(written.splitlines())
