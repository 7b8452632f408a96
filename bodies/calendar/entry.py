"""One iCalendar object: an event, or a series with the occurrences that differ from it."""

import math
import re
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

import icalendar
from icalendar.timezone import tzp
from recurring_ical_events import CalendarQuery

from bodies.calendar.times import DAY, Span, clock_of, day_of, instant, is_timed, like, wall
from vagus import VagusError
from vagus.sdk import digest, one_line

Event = Any
"""A VEVENT, whose properties have no fixed types."""

MAX_A_DAY = 24
ZONE_YEARS = 30
# Servers and apps change these by themselves, as when a reminder is dismissed.
BOOKKEEPING = re.compile(
    r"DTSTAMP|LAST-MODIFIED|CREATED|SEQUENCE|ACKNOWLEDGED|X-MOZ-(LASTACK|GENERATION|SNOOZE.*)"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")

# Read as text, these would have their separators escaped. What icalendar does not know, it keeps.
for _name in ("resources", "request-status"):
    icalendar.TypesFactory.types_map.pop(_name, None)


def zones_in(text: str) -> list[str]:
    return [
        part.partition("END:VTIMEZONE")[0] for part in text.upper().split("BEGIN:VTIMEZONE")[1:]
    ]


class _Parser:
    """icalendar keeps zones by name, so Outlook's "Customized Time Zone" would always mean what it
    first did. Building one is slow, so they are kept while texts define the same ones."""

    def __init__(self) -> None:
        self._lock, self._zones = threading.Lock(), list[str]()

    def parse(self, text: str) -> Any:
        with self._lock:
            if (zones := zones_in(text)) != self._zones:
                tzp.use_zoneinfo()
                self._zones = zones
            return icalendar.Calendar.from_ical(text)


_parser = _Parser()


class _Text(icalendar.vText):
    def to_ical(self) -> bytes:
        # icalendar takes the \N of C:\New for a line break.
        return b"\\\\N".join(icalendar.vText(part).to_ical() for part in self.split("\\N"))


def values(event: Event, name: str) -> list[Any]:
    found = event.get(name, [])
    return found if isinstance(found, list) else [found]


def text_of(event: Event, name: str) -> str:
    return str(next(iter(values(event, name)), ""))


def put(event: Event, name: str, value: object) -> None:
    """None or "" takes the property out."""
    event.pop(name, None)
    if isinstance(value, str):
        value = _CONTROLS.sub("", "\n".join(value.splitlines()))
    if isinstance(value, datetime) and value.tzinfo and value.fold:
        # A local time that occurs twice is read as the first.
        value = value.astimezone(UTC)
    if value is not None and value != "":
        event.add(name, value)


def span_of(event: Event) -> Span:
    start = end = event["DTSTART"].dt
    if "DTEND" in event:
        end = event["DTEND"].dt
    elif "DURATION" in event:
        end = start + event["DURATION"].dt
    # Some apps end an all-day event on the day that it starts.
    return Span(start, end if is_timed(start) else max(wall(end).date(), start + DAY))


def put_span(event: Event, span: Span) -> None:
    event.pop("DURATION", None)
    put(event, "DTSTART", span.start)
    is_a_moment = len(set(span.instants(None))) == 1
    put(event, "DTEND", None if is_a_moment else span.end)
    if "X-MICROSOFT-CDO-ALLDAYEVENT" in event:
        put(event, "X-MICROSOFT-CDO-ALLDAYEVENT", str(span.is_all_day).upper())


def map_dates(event: Event, new: Callable[[date], date | None]) -> None:
    """Of those that the series adds or leaves out. None drops one."""
    for name in ("RDATE", "EXDATE"):
        found = [each.dt for line in values(event, name) for each in line.dts]
        event.pop(name, None)
        for was in found:
            if (value := new(was[0] if isinstance(was, tuple) else was)) is None:
                continue
            is_kept = isinstance(was, tuple) and value == was[0]
            event.add(name, [was if is_kept else value])


def until_for(start: date, until: date) -> date:
    """A rule's end in the form that its start demands. A date is its whole day."""
    if not isinstance(start, datetime):
        return day_of(until)
    last = like(start, until if is_timed(until) else datetime.combine(until, time(23, 59, 59)))
    return instant(last, None) if start.tzinfo else last


def verify_rule(rule: Any) -> None:
    """Anyone can send an invitation, and expanding these would never end."""
    hours = 24 if rule["FREQ"] == ["HOURLY"] else 1
    parts = (rule.get("BYHOUR", range(hours)), rule.get("BYMINUTE", [0]), rule.get("BYSECOND", [0]))
    if rule["FREQ"][0] in ("SECONDLY", "MINUTELY") or math.prod(map(len, parts)) > MAX_A_DAY:
        raise ValueError(f"it repeats over {MAX_A_DAY} times a day")
    if rule.get("INTERVAL", [1])[0] < 1:
        raise ValueError("its INTERVAL is below 1")


@dataclass(frozen=True)
class Occurrence:
    event: Event
    """With all that holds for this one."""
    slot: date | None
    """Where its series has it, even if it was moved. None if it does not repeat."""

    @property
    def span(self) -> Span:
        return span_of(self.event)

    @property
    def title(self) -> str:
        return one_line(text_of(self.event, "SUMMARY")) or "(no title)"

    @property
    def key(self) -> str:
        if self.slot is None:
            return ""
        return f"{self.slot:%Y%m%dT%H%M}" if is_timed(self.slot) else f"{self.slot:%Y%m%d}"


class Entry:
    def __init__(self, text: str) -> None:
        self.calendar = _parser.parse(text.removeprefix("\ufeff"))
        for part in (part for zone in self.calendar.timezones for part in zone.subcomponents):
            for rule in values(part, "RRULE"):
                verify_rule(rule)
                if rule["FREQ"] != ["YEARLY"]:
                    raise ValueError("its time zone has a rule that is not yearly")
        for event in self.events:
            for rule in values(event, "RRULE"):
                verify_rule(rule)
                if "UNTIL" in rule:
                    rule["UNTIL"] = [until_for(event["DTSTART"].dt, rule["UNTIL"][0])]
        if not self.events:
            raise ValueError("it holds no event")
        if "RRULE" in self.master and "RECURRENCE-ID" not in self.master:
            self._match_start()

    def _match_start(self) -> None:
        """Some apps name an all-day occurrence by a time, or one with a time by its date. It would
        be listed although it is left out or moved."""
        start = self.master["DTSTART"].dt
        if not is_timed(start):
            map_dates(self.master, day_of)
        for event in self.overrides:
            slot = event["RECURRENCE-ID"]
            if is_timed(slot.dt) != is_timed(start) and "RANGE" not in slot.params:
                new = like(start, clock_of(start, slot.dt)) if is_timed(start) else day_of(slot.dt)
                put(event, "RECURRENCE-ID", new)

    @classmethod
    def blank(cls, uid: str) -> "Entry":
        lines = ["VERSION:2.0", "PRODID:-//Vagus//Calendar//EN", "BEGIN:VEVENT", f"UID:{uid}"]
        return cls("\r\n".join(["BEGIN:VCALENDAR", *lines, "END:VEVENT", "END:VCALENDAR", ""]))

    @property
    def events(self) -> list[Event]:
        return [each for each in self.calendar.subcomponents if each.name == "VEVENT"]

    @property
    def overrides(self) -> list[Event]:
        return [each for each in self.events if "RECURRENCE-ID" in each]

    @property
    def master(self) -> Event:
        """Who is invited to some occurrences alone has none, and gets the first of those."""
        return min(self.events, key=lambda each: "RECURRENCE-ID" in each)

    @property
    def repeats(self) -> bool:
        return any(name in self.master for name in ("RRULE", "RDATE")) or len(self.events) > 1

    def slot_of(self, event: Event) -> date:
        return like(self.master["DTSTART"].dt, event["RECURRENCE-ID"].dt)

    def drop(self, event: Event) -> None:
        kept = [each for each in self.calendar.subcomponents if each is not event]
        self.calendar.subcomponents = kept

    def between(self, start: date, end: date) -> Iterator[Occurrence]:
        return map(self._occurrence, CalendarQuery(self.calendar).between(start, end))

    def first(self) -> Occurrence | None:
        event = next(iter(CalendarQuery(self.calendar).all()), None)
        return None if event is None else self._occurrence(event)

    def _occurrence(self, event: Event) -> Occurrence:
        if self.repeats:
            return Occurrence(event, self.slot_of(event))
        start, end = (own := span_of(self.master)).instants(None)
        if start <= end and is_timed(own.start) and is_timed(own.end):
            # The library is an hour out if the end is in another zone and the clocks change.
            event["DTEND"] = icalendar.vDDDTypes(own.end)
        return Occurrence(event, None)

    def occurrence(self, key: str, zone: tzinfo) -> Occurrence:
        """With no key, the first."""
        found = None if key else self.first()
        if re.fullmatch(r"(19|2\d)\d\d[01]\d[0-3]\d(T\d{4})?", key):
            moved = (each for each in map(self._occurrence, self.overrides) if each.key == key)
            near = next((each.span.start for each in moved), None) or date.fromisoformat(key[:8])
            around = instant(near, zone)
            nearby = self.between(around - 2 * DAY, around + 2 * DAY)
            found = next((each for each in nearby if each.key == key), None)
        if found is None:
            raise VagusError("The event has no such occurrence now. List the events again.")
        return found

    def text(self) -> str:
        year = min(event["DTSTART"].dt.year for event in self.events)
        last = max(year, date.today().year) + (ZONE_YEARS if self.repeats else 2)
        for part in self.calendar.walk():
            for name, value in part.items():
                if type(value) is icalendar.vText and "\\N" in value:
                    part[name] = _Text(str(value), params=value.params)
                for each in values(part, name):
                    if tzid := getattr(each, "params", {}).get("TZID"):
                        # icalendar leaves the escape in Outlook's "Amsterdam\, Berlin".
                        each.params["TZID"] = re.sub(r"\\([,;])", r"\1", tzid)
        for zone in self.calendar.timezones:
            # One that icalendar made earlier may end too soon for what the event is now.
            if _is_generated(zone):
                self.drop(zone)
        self.calendar.add_missing_timezones(date(year - 1, 1, 1), date(last, 1, 1))
        for zone in filter(_is_generated, self.calendar.timezones):
            for part in zone.subcomponents:
                _begin_by_old_clock(part)
        return str(self.calendar.to_ical(sorted=False).decode())


def _is_generated(zone: Any) -> bool:
    return text_of(zone, "COMMENT").startswith("This timezone only works from")


def _begin_by_old_clock(part: Any) -> None:
    """icalendar dates a change forward by the clock after it, and RFC 5545 by the one before."""
    if (skipped := part.TZOFFSETTO - part.TZOFFSETFROM) > timedelta():
        part.DTSTART -= skipped
        for each in (each for line in values(part, "RDATE") for each in line.dts):
            each.dt -= skipped


def fingerprint(text: str | None, only: Collection[str] = ()) -> str | None:
    """Equal for two texts that say the same, or with `only`, the same in these properties."""

    def said(value: Any) -> str:
        if isinstance(moment := getattr(value, "dt", None), date):
            return str(instant(moment, None) if is_timed(moment) else moment)
        return str(value.to_ical())

    def lines(part: Any) -> list[str]:
        found = [
            f"{name} {said(value)} {'' if only else _parameters(value)}"
            for name in part
            if (name in only if only else not BOOKKEEPING.fullmatch(name))
            for value in values(part, name)
        ]
        return sorted(found + [digest(lines(inner)) for inner in part.subcomponents if not only])

    if text is None:
        return None
    try:
        return digest(sorted(map(lines, Entry(text).events)))
    except (ValueError, KeyError):
        return digest(text)


def _parameters(value: Any) -> list[tuple[str, str]]:
    found = getattr(value, "params", {}).items()
    return sorted((name, str(each)) for name, each in found if name != "SCHEDULE-STATUS")
