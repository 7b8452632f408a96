"""When a schedule falls due: once, at an interval, or by cron, in a named zone."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from cronsim import CronSim

from vagus.core.base import Value
from vagus.core.zones import zone_named
from vagus.errors import VagusError
from vagus.triggers.cron import read_cron
from vagus.triggers.moments import read_moment, time_of_day
from vagus.triggers.spans import read_span, spell_span

BY_THE_CALENDAR = ' For weekdays, months or a time of day, give a cron line, as in "0 9 * * MON".'


class Timing(Value):
    zone: str
    start: datetime
    """The only time; or the first, at an interval; or with cron, when it was made."""
    cron: str | None = None
    every: timedelta | None = None
    is_anchored: bool = False
    """An interval's first time was given, and is not just one interval after it was made."""

    def __str__(self) -> str:
        if self.cron:
            return CronSim(self.cron, self.start).explain()
        return f"Every {spell_span(self.every)}" if self.every else "Once"

    @property
    def essence(self) -> tuple[object, ...]:
        """Without the moment at which it was made."""
        return self.zone, self.cron, self.every, self.has_start and self.start

    @property
    def has_start(self) -> bool:
        """Whether a time was given: the only one, or the first."""
        return self.is_anchored or not (self.cron or self.every)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(zone_named(self.zone))

    def next_after(self, moment: datetime) -> datetime | None:
        return next(self._times_after(moment), None)

    def exceeds(self, runs_a_day: int) -> bool:
        if self.cron:
            # Counted from the line, as its next few runs may be only the end of a busy day.
            line = CronSim(self.cron, self.start)
            return len(line.hours) * len(line.minutes) > runs_a_day
        return self.every is not None and self.every * runs_a_day < timedelta(days=1)

    def last_missed(self, first: datetime, now: datetime) -> datetime:
        """The latest time from `first`, which is due, up to now."""
        look_back = timedelta(minutes=1)
        # Looking back ever further spares walking through each minute of a long absence.
        while True:
            since = max(first, now - look_back)
            missed = list(takewhile(lambda due: due <= now, self._times_after(since)))
            if missed or since == first:
                return missed[-1] if missed else first
            look_back *= 30

    def _times_after(self, moment: datetime) -> Iterator[datetime]:
        if self.cron:
            # In UTC, as two local times compare by their clock faces, even in a repeated hour.
            times = (due.astimezone(UTC) for due in CronSim(self.cron, self.local(moment)))
            yield from (due for due in times if due > moment)
        elif self.every:
            due = self.start + self.every * max((moment - self.start) // self.every + 1, 0)
            while True:
                yield due
                due += self.every
        elif self.start > moment:
            yield self.start


def read_timing(
    now: datetime, zone: str, cron: str | None, every: str | None, at: str | None
) -> Timing:
    """`at` is the one time, or with `every`, the first."""
    if not (cron or every or at) or (cron and (every or at)):
        raise VagusError("Say when, in one way: by cron, every so often, or at a time.")
    now = now.astimezone(UTC).replace(microsecond=0)
    if cron:
        return Timing(zone=zone, start=now, cron=read_cron(cron, now))
    span = read_span(every, BY_THE_CALENDAR) if every else timedelta()
    start = read_moment(at, now, zone_named(zone)) if at else now + span
    return Timing(zone=zone, start=start, every=span or None, is_anchored=bool(at and span))


def retimed(old: Timing, now: datetime, zone: str, given: Mapping[str, str | None]) -> Timing:
    """`given` has any of `cron`, `every` and `at`, and None for one that is cleared. What it lacks
    stays, unless it cannot go with the rest."""
    cron, every, at = given.get("cron"), given.get("every"), given.get("at")
    if old.cron and "cron" not in given and not every:
        cron = _at_another_time(old.cron, at) if at else old.cron
        at = None if cron else at
    elif old.every and "every" not in given and not cron:
        every = spell_span(old.every)
    if cron or "at" in given or not (old.has_start or (old.every and every)):
        return read_timing(now, zone, cron, every, at)
    span = read_span(every, BY_THE_CALENDAR) if every else None
    if (span, zone) == (old.every, old.zone) or (span == old.every and not old.has_start):
        return old.but(zone=zone)
    if not old.has_start:
        return read_timing(now, zone, None, every, None)
    # The time that was given stays what it is on the clock.
    start = old.next_after(now) or old.start
    if zone != old.zone:
        start = old.local(start).replace(tzinfo=zone_named(zone)).astimezone(UTC)
        if not span and start <= now:
            raise VagusError(f"In {zone}, that time has passed. Give another with the zone.")
    return Timing(zone=zone, start=start, every=span, is_anchored=bool(span))


def _at_another_time(cron: str, at: str) -> str | None:
    """ "Make it 9" leaves a line that runs once a day on its days."""
    minute, hour, days = cron.split(maxsplit=2)
    clock = time_of_day(at) if minute.isdigit() and hour.isdigit() else None
    return f"{clock.minute} {clock.hour} {days}" if clock else None
