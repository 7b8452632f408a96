"""When a schedule falls due: once, at an interval, or by cron, in a named zone."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from vagus.core.base import Value, one_line
from vagus.errors import VagusError

LONGEST_SPAN = timedelta(days=3_660)
CRON_FORM = 'Give five fields: minute, hour, day, month and weekday, as in "30 8 * * 1-5".'

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_UNITS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_AMOUNT = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*")
_ABBREVIATED = {"hr": "h", "hrs": "h", "mins": "m", "secs": "s"}


class Timing(Value):
    zone: str
    start: datetime
    """The only time; or the first, at an interval; or with cron, when it was made."""
    cron: str | None = None
    every: timedelta | None = None

    def __str__(self) -> str:
        if self.cron:
            return CronSim(self.cron, self.start).explain()
        return f"Every {spell_span(self.every)}" if self.every else "Once"

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.zone))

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
        return Timing(zone=zone, start=now, cron=_read_cron(cron, now))
    span = read_span(every) if every else timedelta()
    start = _read_moment(at, now, ZoneInfo(zone)) if at else now + span
    return Timing(zone=zone, start=start, every=span or None)


def _read_cron(text: str, now: datetime) -> str:
    line = _SHORTHANDS.get(text.strip().lower(), " ".join(text.split()))
    wrong = f"The cron line {one_line(text, 80)!r}"
    # A sixth field is the second to some programs and the year to others.
    if (fields := len(line.split())) != 5:
        raise VagusError(f"{wrong} has {fields} fields. {CRON_FORM}")
    try:
        next(CronSim(line, now))
    except CronSimError as error:
        raise VagusError(f"{wrong} has a {str(error).lower()}. {CRON_FORM}") from None
    except StopIteration:
        raise VagusError(f"{wrong} names a day that never comes. Choose another.") from None
    return line


def read_span(text: str) -> timedelta:
    words, seconds = text.lower(), 0.0
    for amount, unit in _AMOUNT.findall(words):
        names = [name for name in _UNITS if name.startswith(_ABBREVIATED.get(unit, unit))]
        seconds += float(amount) * _UNITS[names[0]] if names else float("nan")
    if _AMOUNT.sub("", words) or not 1 <= seconds <= LONGEST_SPAN.total_seconds():
        raise VagusError(
            f"{one_line(text, 80)!r} is not a length of time from a second to ten years. "
            "Write one like 90s, 15m, 1h30m or 2d."
        )
    return timedelta(seconds=round(seconds))


def spell_span(span: timedelta) -> str:
    left, parts = int(span.total_seconds()), []
    for name, seconds in _UNITS.items():
        count, left = divmod(left, seconds)
        parts += [f"{count} {name if count > 1 else name[:-1]}"] if count else []
    return " ".join(parts)


def _read_moment(text: str, now: datetime, zone: ZoneInfo) -> datetime:
    words = re.sub(r"\b(\d:\d\d)", r"0\1", text.strip().upper(), count=1)
    if words.startswith("IN "):
        return now + read_span(words[3:])
    try:
        if re.fullmatch(r"\d\d:\d\d(:\d\d)?", words):
            moment = datetime.combine(now.astimezone(zone), time.fromisoformat(words), zone)
            moment += timedelta(days=moment <= now)
        else:
            moment = datetime.fromisoformat(words)
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise VagusError(
            f"{one_line(text, 80)!r} is not a time. "
            'Write one like "08:30", "2030-05-01 08:30" or "in 20m".'
        ) from None
    if not now < moment <= now + LONGEST_SPAN:
        raise VagusError(
            f"{one_line(text, 80)} is not within the next ten years: in {zone} it is now "
            f"{now.astimezone(zone):%Y-%m-%d %H:%M}. Choose another time."
        )
    return moment
