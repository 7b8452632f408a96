from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from vagus.core.base import parse
from vagus.errors import VagusError
from vagus.settings import Settings
from vagus.triggers.service import owners_zone
from vagus.triggers.spans import read_span
from vagus.triggers.timing import read_timing, retimed
from vagus.triggers.types import NewSchedule

NOW = datetime(2026, 10, 23, 7, 0, tzinfo=UTC)
MINUTES = timedelta(minutes=10)


def runs(count, zone="UTC", cron=None, every=None, at=None, start=NOW):
    timing, moment, found = read_timing(start, zone, cron, every, at), start, []
    while len(found) < count and (moment := timing.next_after(moment)):
        found.append(timing.local(moment).isoformat(timespec="minutes"))
    return found


def test_cron_keeps_the_zones_clock_on_a_server_in_utc():
    assert runs(1, "America/Vancouver", "30 8 * * *") == ["2026-10-23T08:30-07:00"]


def test_weekdays_pass_over_the_weekend_and_the_change_of_clocks():
    assert runs(1, "Europe/Berlin", "0 9 * * 1-5") == ["2026-10-26T09:00+01:00"]


@pytest.mark.parametrize("cron", ["30 1 * * *", "30 2 * * *"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York"])
def test_a_daily_time_runs_once_on_the_days_when_clocks_change(zone, cron):
    first = datetime(2026, 1, 1, tzinfo=ZoneInfo(zone))
    days = [run[:10] for run in runs(365, zone, cron, start=first)]

    assert days == [f"{first + timedelta(days=day):%Y-%m-%d}" for day in range(365)]


def test_a_restart_in_the_repeated_hour_does_not_run_a_daily_time_again():
    second_0210 = datetime(2026, 10, 25, 1, 10, tzinfo=UTC)

    assert runs(1, "Europe/Berlin", "30 2 * * *", start=second_0210) == ["2026-10-26T02:30+01:00"]


def test_a_day_of_the_month_and_a_weekday_each_count():
    days = [run[:10] for run in runs(3, cron="0 9 1 * 1")]

    assert days == ["2026-10-26", "2026-11-01", "2026-11-02"]


@pytest.mark.parametrize("away", [timedelta(minutes=1), timedelta(days=3), timedelta(days=900)])
@pytest.mark.parametrize("how", [{"cron": "0 6 * * *"}, {"every": "1d", "at": "6:00"}])
def test_the_last_of_the_missed_times_is_found(away, how):
    timing = read_timing(NOW, "UTC", how.get("cron"), how.get("every"), how.get("at"))
    first = timing.next_after(NOW)

    assert timing.last_missed(first, first + away) == first + timedelta(days=away.days)


@pytest.mark.parametrize(
    ("at", "moment"),
    [
        ("8:30", "2026-10-24T08:30+02:00"),
        ("21:15", "2026-10-23T21:15+02:00"),
        ("2026-12-01 8:30", "2026-12-01T08:30+01:00"),
        ("2026-12-01t08:30z", "2026-12-01T09:30+01:00"),
        ("In 1h 30 min", "2026-10-23T10:30+02:00"),
    ],
)
def test_a_single_time_runs_once(at, moment):
    assert runs(5, "Europe/Berlin", at=at) == [moment]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
@pytest.mark.parametrize(
    ("cron", "every", "exceeds"),
    [
        ("0,1 * 1 1 *", None, True),
        ("* * * * FRI", None, True),
        ("0-24 23 * * *", None, True),
        ("0-4 19-23 * * *", None, True),
        ("0-23 23 * * *", None, False),
        ("*/30 9-20 * * 1-5", None, False),
        ("@hourly", None, False),
        (None, "59m", True),
        (None, "1h", False),
    ],
)
def test_whether_it_runs_too_often_does_not_depend_on_when_it_is_made(zone, cron, every, exceeds):
    # A Friday and New Year's Day, and the days before the clocks change.
    for day in ("2027-01-01", "2027-03-27", "2027-10-30"):
        for clock in ("00:00", "12:30", "22:21", "23:10", "23:58"):
            made = datetime.fromisoformat(f"{day} {clock}").replace(tzinfo=ZoneInfo(zone))

            assert read_timing(made, zone, cron, every, None).exceeds(24) == exceeds, made


def test_a_single_time_is_not_too_often():
    assert not read_timing(NOW, "UTC", None, None, "in 1s").exceeds(1)


def test_names_and_shorthands_are_cron_too():
    assert runs(1, cron=" 0  8 * * SAT ") == ["2026-10-24T08:00+00:00"]
    assert runs(1, cron="@Daily") == ["2026-10-24T00:00+00:00"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"cron": "61 * * * *"}, "bad minute. Give five fields"),
        ({"cron": "0 0 8 * * *"}, "has 6 fields"),
        ({"cron": "0 0 30 2 *"}, "day"),
        ({"cron": "* * * * *", "every": "1h"}, "in one way"),
        ({}, "in one way"),
        ({"every": "often"}, "like 90s"),
        ({"every": "3 months"}, "like 90s"),
        ({"every": "0s"}, "from a second"),
        ({"every": "999999999w"}, "ten years"),
        ({"at": "2020-01-01 08:00"}, "it is now 2026-10-23 07:00"),
        ({"at": "25:00"}, "is not a time"),
        ({"at": "0001-01-01 00:00+10:00"}, "is not a time"),
    ],
)
def test_a_wrong_time_is_named_with_its_mend(given, said):
    with pytest.raises(VagusError, match=said):
        runs(1, **given)


def test_a_zone_is_read_in_any_case_and_a_wrong_one_gets_a_suggestion():
    assert NewSchedule(text="x", zone="america/new york").zone == "America/New_York"
    with pytest.raises(VagusError, match="Did you mean Europe/Berlin"):
        parse(NewSchedule, {"text": "x", "zone": "Berlinn"}, "The schedule")
    assert read_span("1.5 hours") == timedelta(minutes=90)


# NOW is a Friday, at 09:00 in Berlin, two days before its clocks go back.
@pytest.mark.parametrize(
    ("at", "moment"),
    [
        ("8pm", "10-23T20:00"),
        ("8:30 A.M.", "10-24T08:30"),
        ("noon", "10-23T12:00"),
        ("midnight", "10-24T00:00"),
        ("tomorrow", "10-24T09:00"),
        ("tomorrow 9:00", "10-24T09:00"),
        ("tomorrow at 17", "10-24T17:00"),
        ("tonight at 8", "10-23T20:00"),
        ("tonight at 1", "10-24T01:00"),
        ("this evening at 12", "10-24T00:00"),
        ("in twenty-five minutes", "10-23T09:25"),
        ("friday 5pm", "10-23T17:00"),
        ("this Friday, 8am", "10-30T08:00"),
        ("next friday 5pm", "10-30T17:00"),
        ("next monday", "10-26T09:00"),
        ("in 2 hours", "10-23T11:00"),
        ("half an hour from now", "10-23T09:30"),
        ("in 3 days at 7am", "10-26T07:00"),
        ("Dec 3 9am", "12-03T09:00"),
        ("Friday 23 October 5pm", "10-23T17:00"),
        ("the 15th at noon", "11-15T12:00"),
        ("25.12.2026 18:00", "12-25T18:00"),
        ("8pm GMT+8", "10-23T14:00"),
        ("2026-12-01 8:30+08:00", "12-01T01:30"),
        ("2026-12-01", "12-01T00:00"),
        ("明天9点", "10-24T09:00"),
        ("今晚八点半", "10-23T20:30"),
        ("下周五下午3点", "10-30T15:00"),
        ("12月3号十点十五分", "12-03T10:15"),
        ("两小时后", "10-23T11:00"),
    ],
)
def test_a_time_is_read_as_people_say_it(at, moment):
    assert runs(2, "Europe/Berlin", at=at)[-1].startswith(f"2026-{moment}")


@pytest.mark.parametrize(
    ("at", "moment"),
    [("tonight at 1", "23T01:00"), ("今晚两点", "23T02:00"), ("tonight at 11", "23T23:00")],
)
def test_after_midnight_it_is_still_tonight(at, moment):
    assert runs(1, at=at, start=NOW.replace(hour=0, minute=30)) == [f"2026-10-{moment}+00:00"]


def test_a_day_and_a_time_that_have_passed_this_year_are_next_years():
    assert runs(1, at="May 3 9am") == ["2027-05-03T09:00+00:00"]
    assert runs(1, at="Oct 22 6am") == ["2027-10-22T06:00+00:00"]
    assert runs(1, "Pacific/Kiritimati", at="tomorrow 1am") == ["2026-10-24T01:00+14:00"]
    assert runs(1, "Pacific/Pago_Pago", at="tomorrow 1am") == ["2026-10-23T01:00-11:00"]


@pytest.mark.parametrize(
    ("said", "times"),
    [
        ("am or .*pm", ["8", "at 8", "tomorrow at 9", "friday 9", "9 o'clock", "明天3点"]),
        ("the day or the month first", ["01/02", "3.5.2027 9:00"]),
        ("is a Monday", ["Friday May 3"]),
        ("it is now", ["yesterday 9am", "today 6am", "Oct 23 6am", "last friday"]),
        ("is not a time", ["soon", "may", "2030", "0830", "feb 30", "13pm", "tomorrow 25:00"]),
        ("is not a time", ["May 3 9", "9am 10am", "8pm PT", "every day 8am", "in 20", "at", " "]),
    ],
)
def test_an_unclear_time_is_never_guessed(said, times):
    for at in times:
        with pytest.raises(VagusError, match=said):
            runs(1, at=at)


@pytest.mark.parametrize(
    ("days", "named"),
    [
        ("SAT-SUN", "Sat Sun Sat Sun"),
        ("fri-mon", "Fri Sat Sun Mon"),
        ("Saturday-Sunday,Wednesday", "Sat Sun Wed Sat"),
        ("6-7", "Sat Sun Sat Sun"),
        ("7", "Sun Sun Sun Sun"),
        ("7-TUES", "Sun Mon Tue Sun"),
        ("THU-MON/2", "Sat Mon Thu Sat"),
    ],
)
def test_weekdays_may_wrap_round_and_be_named_in_full(days, named):
    found = runs(4, cron=f"0 8 * * {days}")

    assert " ".join(f"{datetime.fromisoformat(run):%a}" for run in found) == named


def test_hours_and_months_wrap_round_too():
    found = runs(3, cron="0 23-0 31 December-Jan *")

    assert [run[:13] for run in found] == ["2026-12-31T00", "2026-12-31T23", "2027-01-31T00"]


def test_a_span_is_read_as_people_say_it():
    spans = {"2 hours": 2, "every day": 24, "hourly": 1, "every other day": 48, "每天": 24}
    spans |= {"an hour and 30 minutes": 1.5, "two weeks": 336, "two hours 30 minutes": 2.5}

    assert {text: read_span(text) / timedelta(hours=1) for text in spans} == spans
    with pytest.raises(VagusError, match="give a cron line"):
        runs(1, every="every monday")


@pytest.mark.parametrize(
    ("zone", "offset"),
    [("GMT+8", "+08:00"), ("utc+0800", "+08:00"), ("+08:00", "+08:00"), ("UTC-3:30", "-03:30")],
)
def test_a_zone_may_be_an_offset_with_the_sign_that_people_mean(zone, offset, tmp_path):
    named = NewSchedule(text="x", zone=zone).zone

    assert named == str(owners_zone(Settings(home=tmp_path, zone=zone))) == offset
    assert runs(1, named, "0 20 * * *") == [f"2026-10-23T20:00{offset}"]


@pytest.mark.parametrize("zone", ["GMT+15", "GMT8", "GMT+8h", "Etc/GMT+88"])
def test_no_zone_with_a_reversed_sign_is_suggested(zone):
    with pytest.raises(VagusError, match="is not a time zone") as refusal:
        parse(NewSchedule, {"text": "x", "zone": zone}, "The schedule")

    assert "Did you mean" not in str(refusal.value)


@pytest.mark.parametrize(
    ("made", "edit", "when", "first"),
    [
        ({"cron": "0 8 * * 1-5"}, {"at": "9:15"}, "At 09:15 on Monday", "23T09:15+00"),
        ({"cron": "0 8 * * *"}, {"at": "9:15", "cron": None}, "Once", "23T09:15+00"),
        ({"cron": "0 8 * * *"}, {"at": "in 1h"}, "Once", "23T08:10+00"),
        ({"cron": "0 8 * * *"}, {"every": "1h"}, "Every 1 hour", "23T08:10+00"),
        ({"cron": "0 8 * * *"}, {"zone": "+08:00"}, "At 08:00", "24T08:00+08"),
        ({"every": "1d"}, {"every": "5m"}, "Every 5 minutes", "23T07:15+00"),
        ({"every": "1h"}, {"every": "60m"}, "Every 1 hour", "23T08:00+00"),
        ({"every": "1h"}, {"zone": "+08:00"}, "Every 1 hour", "23T16:00+08"),
        ({"every": "1d"}, {"at": "8pm"}, "Every 1 day", "23T20:00+00"),
        ({"every": "1d"}, {"cron": "@daily"}, "At 00:00", "24T00:00+00"),
        ({"every": "1d", "at": "8pm"}, {"every": "2d"}, "Every 2 days", "23T20:00+00"),
        ({"every": "1d", "at": "8pm"}, {"every": None}, "Once", "23T20:00+00"),
        ({"every": "1d", "at": "8pm"}, {"at": None}, "Every 1 day", "24T07:10+00"),
        ({"at": "8pm"}, {"every": "1d"}, "Every 1 day", "23T20:00+00"),
        ({"at": "8pm"}, {"zone": "+08:00"}, "Once", "23T20:00+08"),
    ],
)
def test_an_edit_keeps_what_it_does_not_name(made, edit, when, first):
    old, later = read_timing(NOW, "UTC", *map(made.get, ("cron", "every", "at"))), NOW + MINUTES
    new = retimed(old, later, edit.get("zone", "UTC"), edit)

    assert str(new).startswith(when)
    assert new.local(new.next_after(later)).isoformat(timespec="minutes") == f"2026-10-{first}:00"


def test_an_edit_cannot_leave_it_with_no_time_to_come():
    once, cron = (
        read_timing(NOW, "UTC", *how) for how in [(None, None, "8am"), ("@daily", "", "")]
    )
    with pytest.raises(VagusError, match="has passed"):
        retimed(once, NOW, "+08:00", {})
    for old, cleared in [(once, "at"), (cron, "cron")]:
        with pytest.raises(VagusError, match="Say when"):
            retimed(old, NOW, "UTC", {cleared: None})
