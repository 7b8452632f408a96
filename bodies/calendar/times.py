"""Dates and times, as a model gives them and as it is shown them."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from dateutil import tz

from vagus import VagusError
from vagus.sdk import known_zone, one_line, zone_named

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
YEARS = range(1900, 2200)


def zone_of(name: str) -> tzinfo:
    try:
        zone = zone_named(known_zone(name))
    except ValueError as error:
        raise VagusError(str(error)) from None
    if (offset := zone.utcoffset(None)) is None or isinstance(zone, ZoneInfo):
        return zone
    # An event names its zone, so an offset needs a name.
    if offset % HOUR or offset < -12 * HOUR:
        raise VagusError(f"For the calendar, give the zone {name} by name, such as Asia/Kolkata.")
    return ZoneInfo(f"Etc/GMT{-offset // HOUR:+d}")


def zone_name(zone: tzinfo) -> str:
    """Etc/GMT-8 is UTC+8."""
    found = re.fullmatch(r"Etc/GMT([-+]\d+)", str(zone))
    return f"UTC{-int(found[1]):+d}" if found else str(zone)


def read_time(text: str, zone: tzinfo, exact: bool = True) -> date:
    """A date, or a time in the zone. If `exact`, one that a change of clocks blurs is refused."""
    text = text.strip()
    try:
        value = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        value = date.min
    if value.year not in YEARS:
        raise VagusError(
            f"{one_line(text, 40)!r} is no date or time from {YEARS[0]} to {YEARS[-1]}. Write it "
            "as 2027-03-01 or 2027-03-01T14:30."
        )
    if not isinstance(value, datetime):
        return value
    if value.tzinfo:
        return value.astimezone(zone).replace(microsecond=0)
    value = value.replace(tzinfo=zone, microsecond=0)
    if exact and not tz.datetime_exists(value):
        raise VagusError(
            f"{text} does not exist in {zone}: the clocks skip it that night. Choose another time."
        )
    if exact and tz.datetime_ambiguous(value):
        both = " or ".join(value.replace(fold=fold).isoformat("T", "minutes") for fold in (0, 1))
        raise VagusError(f"{text} occurs twice in {zone}, as the clocks go back. Give {both}.")
    return value


def is_timed(value: date) -> bool:
    return isinstance(value, datetime)


def wall(value: date) -> datetime:
    """What a clock shows. A date is its midnight."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    return datetime.combine(value, time())


def instant(value: date, zone: tzinfo | None) -> datetime:
    """In UTC, since Python compares two times of one zone by the clock. A date or a floating
    time is taken to be in `zone`."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC)
    return wall(value).replace(tzinfo=zone or UTC).astimezone(UTC)


def like(model: date, value: date) -> date:
    """`value` in the form of `model`: a date, a floating time, or a time in its zone."""
    if not isinstance(model, datetime):
        return wall(value).date()
    if model.tzinfo and isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(model.tzinfo)
    return wall(value).replace(tzinfo=model.tzinfo)


def clock_of(start: date, value: date) -> datetime:
    """An occurrence by the clock of its series' start. Some apps name one by its date alone."""
    if is_timed(value):
        return wall(like(start, value))
    return datetime.combine(value, wall(start).time())


def day_of(value: date) -> date:
    """Outlook and Google name a whole day by its first or last moment in some zone, put in UTC."""
    if not isinstance(value, datetime) or value.tzname() != "UTC":
        return wall(value).date()
    # Zones run from ten hours behind it to thirteen ahead.
    if value.minute == 59:
        return (value - 10 * HOUR).date()
    return (value + 13 * HOUR).date()


def iso(value: date, zone: tzinfo) -> str:
    return (instant(value, zone).astimezone(zone) if is_timed(value) else value).isoformat()


@dataclass(frozen=True)
class Span:
    start: date
    end: date
    """For whole days, the day after the last, as in iCalendar."""

    @classmethod
    def usual(cls, start: date) -> "Span":
        return cls(start, _later(start, HOUR if is_timed(start) else DAY))

    @property
    def is_all_day(self) -> bool:
        return not is_timed(self.start)

    def instants(self, zone: tzinfo | None) -> tuple[datetime, datetime]:
        return instant(self.start, zone), instant(self.end, zone)

    def moved_to(self, start: date) -> "Span":
        if is_timed(start) == self.is_all_day:
            return Span.usual(start)
        first, last = self.instants(None)
        return Span(start, _later(start, last - first))

    def words(self, zone: tzinfo) -> str:
        if self.is_all_day:
            last = self.end - DAY
            until = f" to {last:%a %Y-%m-%d}" if last > self.start else ""
            return f"{self.start:%a %Y-%m-%d}{until}, all day"
        start, end = (each.astimezone(zone) for each in self.instants(zone))
        day = "" if start.date() == end.date() else f"{end:%a %Y-%m-%d} "
        return f"{start:%a %Y-%m-%d} {_clock(start)} to {day}{_clock(end)}"

    def words_with_zone(self, zone: tzinfo) -> str:
        if not isinstance(self.start, datetime):
            return self.words(zone)
        said, own = f"{self.words(zone)} {zone_name(zone)}", self.start.tzinfo
        if isinstance(own, ZoneInfo) and wall(self.start.astimezone(zone)) != wall(self.start):
            said += f" ({self.start:%a %H:%M} {zone_name(own)})"
        return said


def _later(start: date, by: timedelta) -> date:
    if isinstance(start, datetime) and start.tzinfo:
        return (start.astimezone(UTC) + by).astimezone(start.tzinfo)
    return start + by


def _clock(moment: datetime) -> str:
    return f"{moment:%H:%M %Z}" if tz.datetime_ambiguous(moment) else f"{moment:%H:%M}"


def read_span(start: str, end: str, zone: tzinfo, was: Span | None = None) -> Span:
    """What is not given is as it `was`, or else an hour or a day."""
    first = was.start if was and not start else read_time(start, zone)
    if not end:
        return was.moved_to(first) if was else Span.usual(first)
    last = read_time(end, zone)
    if is_timed(first) != is_timed(last):
        raise VagusError("Give start and end both as dates, for whole days, or both with a time.")
    span = Span(first, last if is_timed(last) else last + DAY)
    begins, ends = span.instants(zone)
    if ends < begins or (span.is_all_day and ends == begins):
        raise VagusError(f"The end, {end}, is before the start, {iso(first, zone)}.")
    return span


def read_range(start: str, end: str, zone: tzinfo, days: int, most: int) -> Span:
    """Of instants. A date as the end is its whole day."""
    first = read_time(start, zone, exact=False) if start else datetime.now(zone).date()
    last = read_time(end, zone, exact=False) if end else wall(first).date() + (days - 1) * DAY
    begins, ends = Span(first, last if is_timed(last) else last + DAY).instants(zone)
    if ends <= begins:
        raise VagusError(f"The end, {end}, is not after the start, {iso(first, zone)}.")
    if (ends - begins).days > most:
        raise VagusError(f"That is over {most:,} days. Ask for a shorter time.")
    return Span(begins.astimezone(zone), ends.astimezone(zone))
