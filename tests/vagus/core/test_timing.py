from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from vagus.core.base import parse
from vagus.errors import VagusError
from vagus.triggers.timing import read_span, read_timing
from vagus.triggers.types import NewSchedule

NOW = datetime(2026, 10, 23, 7, 0, tzinfo=UTC)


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
