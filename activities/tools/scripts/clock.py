"""A script's time, which moves only from turn to turn, and its coroutines that wait for no tool."""

from datetime import datetime, timedelta, tzinfo
from typing import Any

from pydantic_monty import TimeZone

from activities.tools.scripts.errors import LimitError
from vagus.core.zones import zone_named

LONGEST_SLEEP = timedelta(days=366)


class Clock:
    def __init__(self, zone: str) -> None:
        self._name, self._zone = zone, zone_named(zone)
        self._sleepers: dict[int, datetime] = {}
        self._paused: dict[int, int] = {}
        """The future of each coroutine that waits at a semaphore, by its ticket."""
        self._released: list[int] = []

    def set(self, time: datetime) -> None:
        self._now = time

    @property
    def zone(self) -> str | TimeZone:
        if (offset := self._zone.utcoffset(None)) is None:
            return self._name
        return TimeZone(offset_seconds=int(offset.total_seconds()))

    def reading(self, function: str, args: tuple[Any, ...]) -> object:
        """None if the function is not a clock's."""
        now = self._now.astimezone(self._zone)
        match function, args:
            case "datetime.now", (tzinfo() as zone,):
                return now.astimezone(zone)
            case "datetime.now", _:
                return now.replace(tzinfo=None)
            case "date.today", _:
                return now.date()
            case "time.time", _:
                return now.timestamp()
        return None

    def sleep(self, future: int, seconds: float) -> None:
        if seconds > LONGEST_SLEEP.total_seconds():
            raise LimitError(f"A script sleeps for at most {LONGEST_SLEEP.days} days at a time.")
        self._sleepers.setdefault(future, self._now + timedelta(seconds=max(seconds, 0)))

    def wakes(self, future: int) -> bool:
        if is_due := self._sleepers[future] <= self._now:
            del self._sleepers[future]
        return is_due

    def pause(self, ticket: int, future: int) -> None:
        self._paused[ticket] = future

    def release(self, ticket: int) -> None:
        if ticket in self._paused:
            self._released.append(self._paused.pop(ticket))

    def take_woken(self) -> list[int]:
        released, self._released = self._released, []
        return released + [future for future in list(self._sleepers) if self.wakes(future)]

    def alarm(self, future: int | None = None) -> datetime | None:
        """When that sleeper wakes, or the first of them all."""
        times = self._sleepers.values() if future is None else [self._sleepers[future]]
        return min(times).astimezone(self._zone) if times else None
