"""Which events make the owner busy, and the gaps between them."""

import math
import re
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta, tzinfo

from bodies.calendar.entry import Occurrence, text_of
from bodies.calendar.people import has_declined
from bodies.calendar.times import DAY, Span, instant, wall
from vagus import VagusError
from vagus.sdk import one_line

Stretch = tuple[datetime, datetime]
"""In UTC."""

_HOURS = re.compile(r"(\d\d?)(?::([0-5]\d))? *(?:-|–|to) *(\d\d?)(?::([0-5]\d))?")
ROUND_TO = timedelta(minutes=5)


def is_busy(occurrence: Occurrence, mine: Collection[str]) -> bool:
    """An all-day event is mostly a birthday or a note, so it counts only if it says so."""
    event = occurrence.event
    if text_of(event, "STATUS").upper() == "CANCELLED" or has_declined(event, mine):
        return False
    if transparency := text_of(event, "TRANSP").upper():
        return transparency != "TRANSPARENT"
    if outlooks := text_of(event, "X-MICROSOFT-CDO-BUSYSTATUS").upper():
        return outlooks != "FREE"
    return not occurrence.span.is_all_day


def read_hours(text: str) -> tuple[timedelta, timedelta]:
    """From midnight. Hours such as 22:00-02:00 end on the next day."""
    if found := _HOURS.fullmatch(text.strip()):
        a, b, c, d = (int(each or 0) for each in found.groups())
        first, last = timedelta(hours=a, minutes=b), timedelta(hours=c, minutes=d)
        # 9-5 is no night shift.
        if first < DAY and last <= DAY and (first < last or a >= 13 or not last):
            return first, last if last > first else last + DAY
    raise VagusError(f"{one_line(text, 40)!r} are no hours of a day. Write them as 09:00-17:00.")


def windows(
    span: Span, hours: tuple[timedelta, timedelta], weekends: bool, zone: tzinfo, now: datetime
) -> list[Stretch]:
    """Those hours of each day that are still to come. Who asks only about a weekend gets it."""
    start, end = span.instants(zone)
    start = max(start, now + (datetime.min - wall(now)) % ROUND_TO)
    first = wall(wall(span.start).date())
    days = [first + count * DAY for count in range(math.ceil((wall(span.end) - first) / DAY))]
    if not weekends:
        days = [day for day in days if day.weekday() < 5] or days
    found: list[Stretch] = []
    for day in days:
        opens, closes = (instant(day + each, zone) for each in hours)
        if found and found[-1][1] == opens:
            opens = found.pop()[0]
        found.append((max(opens, start), min(closes, end)))
    return found


def gaps(open_times: list[Stretch], busy: list[Stretch], least: timedelta) -> Iterator[Stretch]:
    busy = sorted(each for each in busy if each[0] < each[1])
    for free_from, closes in open_times:
        for begins, ends in busy:
            if begins < closes and ends > free_from:
                if begins - free_from >= least:
                    yield free_from, begins
                free_from = ends
        if closes - free_from >= least:
            yield free_from, closes
