import re

from tests.bodies.as_a_script import data_from
from tests.bodies.calendar import samples
from tests.bodies.calendar.samples import event, ics

DAY = {"start": "2041-03-25", "end": "2041-03-25"}


async def test_events_of_every_app_are_listed_in_the_owners_zone(agenda):
    agenda.server.make_calendar("work", "Work")
    agenda.server.make_calendar("chores", "Chores", holds="VTODO")
    agenda.put(samples.APPLE, samples.GOOGLE, samples.THUNDERBIRD, samples.FLOATING)
    agenda.put(samples.outlook("GMT Standard Time", "+0000", "+0100"), calendar="work")
    agenda.put(ics(event("Fair", "20410323", "20410326")))

    text = (await agenda.done("list_events", start="2041-03-25", end="2041-04-01")).text

    head, *lines = text.splitlines()
    assert head == (
        "Events: 8, in Personal, Work, Mon 2041-03-25 to Mon 2041-04-01. "
        "Times are in Europe/Berlin."
    )
    assert [" ".join(line.split(" | ")[1:3]) for line in lines] == [
        "Sat 2041-03-23 to Mon 2041-03-25, all day Fair",
        "Mon 2041-03-25 09:00 to 10:00 Dentist",
        "Mon 2041-03-25 10:00 to 11:00 Review",
        "Tue 2041-03-26 08:00 to 08:00 Pills",
        "Tue 2041-03-26 10:00 to 10:45 Café call",
        "Wed 2041-03-27 07:00 to 08:00 Yoga",
        "Mon 2041-04-01 10:00 to 11:00 Review",
        "Mon 2041-04-01 18:00 to 19:00 Yoga",
    ]
    assert await agenda.starts(words="CAFE") == ["03-26T10:00"]
    assert await agenda.starts(words="]]><x a='") == []
    assert len(await agenda.events(calendar="work")) == 3


async def test_two_zones_of_one_name_keep_their_own_meaning(agenda):
    agenda.put(samples.outlook("Customized Time Zone", "+0100", "+0200"))
    agenda.put(samples.outlook("Customized Time Zone", "+0300", "+0400"))

    assert await agenda.starts(**DAY) == ["03-25T07:00", "03-25T09:00"]


async def test_a_rule_that_ends_on_a_date_has_that_day(agenda):
    agenda.put(ics(event("a", "20410325T090000", None, "RRULE:FREQ=DAILY;UNTIL=20410326")))

    assert await agenda.starts() == ["03-25T09:00", "03-26T09:00"]


async def test_what_is_broken_is_named_and_hides_nothing_else(agenda):
    agenda.server.make_calendar("work", "Work")
    agenda.put(samples.APPLE, ics(event("Torn", "20410325T110000")))
    agenda.put(ics(event("Flood", "20410325T120000", None, "RRULE:FREQ=DAILY;COUNT=2")))
    agenda.relay.before = lambda method, path: "/work/" in path and (500, {})
    agenda.relay.rewrite = lambda xml: xml.replace(b"20410325T110000", b"soon").replace(
        b"DAILY;COUNT=2", b"SECONDLY"
    )

    text = (await agenda.done("list_events", **DAY)).text

    assert "Events: 1," in text and "Dentist" in text and "calendar Work is missing" in text
    assert "left out: Torn" in text and "Flood (it repeats over 24 times a day)" in text
    free = (await agenda.done("free_time", **DAY)).text
    assert "not counted: 3" in free and "Torn" not in free


async def test_a_long_list_comes_in_pages_that_miss_nothing(agenda):
    agenda.put(ics(event("Walk", "20410301T070000", None, "RRULE:FREQ=DAILY;COUNT=30")))
    days, skip = [], ["0"]

    while skip:
        arguments = {"start": "2041-03-01", "end": "2041-04-30", "skip": int(skip[0])}
        text = (await agenda.done("list_events", room=2_000, **arguments)).text
        days += re.findall(r"\| \w+ 2041-03-(\d\d)", text)
        skip = re.findall(r"skip=(\d+)", text)
        assert len(text) < 2_000

    assert list(map(int, days)) == list(range(1, 31))


async def test_free_time_counts_only_what_keeps_the_owner_busy(agenda):
    agenda.put(
        samples.APPLE,
        samples.meeting("boss@example.org", "DECLINED"),
        ics(event("Inside", "20410325T091500", "20410325T093000")),
        ics(event("Soon after", "20410325T102000", "20410325T110000", "STATUS:TENTATIVE")),
        ics(event("Off", "20410325T120000", "20410325T130000", "STATUS:CANCELLED")),
        ics(event("Note", "20410325T130000", "20410325T140000", "TRANSP:TRANSPARENT")),
        ics(event("Birthday", "20410325")),
        ics(event("Leave", "20410326", "20410328", "TRANSP:OPAQUE")),
        ics(event("Course", "20410328", "20410328", "X-MICROSOFT-CDO-BUSYSTATUS:OOF")),
    )

    text = (await agenda.done("free_time", start="2041-03-25", end="2041-03-31")).text
    sunday = {"start": "2041-03-31", "end": "2041-03-31", "hours": "0-4"}

    assert text.splitlines()[1:] == [
        "All-day events that are not marked busy, and not counted: 1.",
        "Mon 2041-03-25 11:00 to 17:00",
        "Fri 2041-03-29 09:00 to 17:00",
    ]
    # The clocks skip one of these four hours.
    assert (await data_from(agenda.link, "free_time", minutes=181, **sunday))["free"] == []
    assert (await data_from(agenda.link, "free_time", minutes=180, **sunday))["free"] == [
        {"start": "2041-03-31T00:00:00+01:00", "end": "2041-03-31T04:00:00+02:00"}
    ]


async def test_a_bad_question_is_told_its_mend(agenda):
    assert "as 2027-03-01" in await agenda.refusal("list_events", start="03/04/2041")
    assert "shorter" in await agenda.refusal("list_events", start="2000-01-01", end="2100-01-01")
    assert "There are: Personal." in await agenda.refusal("list_events", calendar="Work")
    assert "as 09:00-17:00" in await agenda.refusal("free_time", hours="9-5")
    assert "is over" in await agenda.refusal("free_time", start="2001-01-01")
