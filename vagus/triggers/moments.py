"""A time as people say it. dateparser reads the clock and the day apart, as together it passes
over what it cannot place: it takes "tomorrow at 9" for tomorrow at this very time."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TYPE_CHECKING

from vagus.core.base import one_line
from vagus.core.zones import known_zone, zone_named
from vagus.errors import VagusError
from vagus.triggers import chinese
from vagus.triggers.spans import LONGEST_SPAN, span_in

if TYPE_CHECKING:
    from dateparser.date import DateData

DAY = timedelta(days=1)
FORMS = 'Write one like "8pm", "tomorrow 9:00", "2030-05-01 08:30" or "in 20m".'

# The hour of each, where none is given. A day alone means its morning.
_PARTS_OF_DAY = {"morning": 9, "midday": 12, "afternoon": 15, "evening": 18, "night": 20}
_NIGHT_ENDS = 5
_PART = re.compile(rf"(?:\bin the |\bat )?\b({'|'.join(_PARTS_OF_DAY)})\b")
_CLOCK = re.compile(
    r"(?<![\d:./-])(?:\d\d?(?:[:.]\d\d){0,2} ?[ap]m\b|\d\d?(?::\d\d){1,2}(?![\d:]))"
    r"|\b(?:12 )?(?:noon|midnight)\b"
)
_BARE_HOUR = re.compile(
    r"(?:^|\bat |(?<=day )|(?<=tomorrow ))(\d\d?)(?: o'?clock)?(?=$| (?:on|today|tomorrow)\b)"
)
_ZONE = re.compile(r" \(?((?:utc|gmt)(?: ?[-+][\d:]+)?|[a-z]+/[a-z_/-]+|[-+]\d\d:\d\d)\)?$")
_FROM_NOW = re.compile(r"(?:in|after) (.+)|(.+?)(?: from now| later|[以之]?后)")
_UNIT = r" ?(?:day|week|month|year|天|周|个|年后)"
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\d[-/.]\d")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})(?!th)")

# Other ways to say the same.
_REWRITES = (
    (r"(?<=[\d ])([ap])\.m\b\.?", r"\1m"),
    (r"\bthurs?\b", "thursday"),
    (r"\btonight\b", "today night"),
    (r"\bthis (?=morning|afternoon|evening)", "today "),
    (r"\b(?:this coming|this|coming) (?=[a-z]+day)|,", " "),
)


class _UnclearError(Exception):
    """It says why, if more can be said than that it is no time."""


def read_moment(text: str, now: datetime, zone: tzinfo) -> datetime:
    """The next such time, in UTC."""
    try:
        moment = _read(text, now, zone).astimezone(UTC)
    except (_UnclearError, ValueError, OverflowError) as error:
        why = str(error) if isinstance(error, _UnclearError) else ""
        raise VagusError(f"{one_line(text, 80)!r} {why or f'is not a time. {FORMS}'}") from None
    if not now < moment <= now + LONGEST_SPAN:
        raise VagusError(
            f"{one_line(text, 80)} is not within the next ten years: in {zone} it is now "
            f"{now.astimezone(zone):%Y-%m-%d %H:%M}. Choose another time."
        )
    return moment


def span_from_now(text: str) -> timedelta | None:
    """If the text is like "in 20m"."""
    later = _FROM_NOW.fullmatch(_plain(text))
    return span_in(later[1] or later[2]) if later else None


def time_of_day(text: str) -> time | None:
    """If the text says that and no more, as "9pm" does."""
    with suppress(_UnclearError):
        clock, rest, _ = _split(_plain(text))
        return None if rest else clock
    return None


def _read(text: str, now: datetime, zone: tzinfo) -> datetime:
    with suppress(ValueError):
        exact = datetime.fromisoformat(re.sub(r"\b(?=\d:\d\d)", "0", text.strip().upper(), count=1))
        return exact.replace(tzinfo=exact.tzinfo or zone)
    if span := span_from_now(text):
        return now + span
    words = _plain(text)
    if named := _ZONE.search(words):
        words, zone = words[: named.start()], zone_named(known_zone(named[1]))
    clock, rest, is_after_midnight = _split(words)
    if clock and "点" in text and 1 <= clock.hour <= 6 and not _PART.search(words):
        raise _UnclearError(f"could be {clock.hour}am or {clock.hour}pm. Say which.")
    local = now.astimezone(zone)
    today = local.date()
    days = _days(rest, today) if rest else []
    if is_after_midnight:
        days = [day + DAY for day in days]
        # Said at half past midnight, "tonight at 1" is in half an hour.
        if local.hour < _NIGHT_ENDS and days == [today + DAY] and rest in ("today", "今天"):
            days.insert(0, today)
    if not (days or clock):
        raise _UnclearError
    clock = clock or time(_PARTS_OF_DAY["morning"])
    moments = [datetime.combine(day, clock, zone) for day in days or (today, today + DAY)]
    return next((moment for moment in moments if moment > now), moments[-1])


def _plain(text: str) -> str:
    words = chinese.translated(unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
    for pattern, plain in _REWRITES:
        words = re.sub(pattern, plain, words)
    return " ".join(words.split())


def _split(words: str) -> tuple[time | None, str, bool]:
    """The time of day; the words about the day; and whether it is in the night after that day."""
    part = found[1] if (found := _PART.search(words)) else None
    words = " ".join(_PART.sub(" ", words, count=1).split())
    if found := _CLOCK.search(words):
        said = found[0].removeprefix("12 ") if found[0].endswith(("noon", "night")) else found[0]
    elif found := _BARE_HOUR.search(words):
        if not part and 0 < int(found[1]) <= 12:
            hour = int(found[1])
            raise _UnclearError(f"could be {hour}am or {hour}pm. Say which.")
        if not (part or found[0].startswith("at")):
            raise _UnclearError
        said = f"{found[1]}:00"
    else:
        return (time(_PARTS_OF_DAY[part]) if part else None), words, False
    read = _parsed(said, date(2001, 1, 1))
    if not read.date_obj or read.period != "time":
        raise _UnclearError
    clock = read.date_obj.time()
    if part and said[-1].isdigit() and 0 < clock.hour <= 12:
        clock = clock.replace(hour=_hour_in(part, clock.hour))
    rest = re.sub(r"\b(?:at|on)\b", " ", f"{words[: found.start()]} {words[found.end() :]}")
    is_late = part in ("evening", "night") and clock.hour < _NIGHT_ENDS
    return clock, " ".join(rest.split()), is_late or said == "midnight"


def _hour_in(part: str, hour: int) -> int:
    hour %= 12
    is_am = {
        "morning": True,
        "midday": hour > 9,
        "afternoon": False,
        "evening": hour == 0,
        "night": hour < _NIGHT_ENDS,
    }
    return hour if is_am[part] else hour + 12


def _days(words: str, today: date) -> list[date]:
    """Those that the words can mean, the likeliest first."""
    words = words.removeprefix("on ")
    weekday = _WEEKDAY.search(words)
    if weekday and "next week" in words:
        sunday = today + DAY * (6 - today.weekday())
        return [_day(words.replace("next week", "").strip(), sunday)]
    if re.fullmatch(r"(the )?\d+(st|nd|rd|th|日)", words):
        next_month = (today.replace(day=28) + 4 * DAY).replace(day=1)
        days = []
        for month in (today, next_month):
            with suppress(ValueError):
                days.append(month.replace(day=int(re.sub(r"\D", "", words))))
        if not days:
            raise _UnclearError
        return days
    days = [_day(words, today)]
    # dateparser takes today's own name, "friday" or "May 3", for today or for its next return. Read
    # from yesterday it is today, and unlike "tomorrow" it does not move with the day it is read on.
    after = _day(words, today + DAY)
    if _day(words, today - DAY) == today and after != days[0] + DAY and "next" not in words:
        # A date whose time has just passed is a slip, and not meant for next year.
        days = [today, after] if after == today + 7 * DAY else [today]
    if fitting := [each for each in days if not weekday or _WEEKDAYS[each.weekday()] == weekday[1]]:
        return fitting
    raise _UnclearError(f"names two days: {days[0]} is a {days[0]:%A}. Say which.")


def _day(words: str, base: date) -> date:
    numbers = re.search(r"(?<![\d/.-])(\d\d?)[/.-](\d\d?)(?!\d)", words)
    if numbers and int(numbers[1]) != int(numbers[2]) and max(map(int, numbers.groups())) <= 12:
        raise _UnclearError('could have the day or the month first. Write one like "May 3".')
    read = _parsed(words, base)
    if not (moment := read.date_obj) or moment.tzinfo or moment.time() != time():
        raise _UnclearError
    is_relative = re.search(rf"(?:^next |^in an?|\d){_UNIT}", words)
    if read.period not in (("day", "week", "month", "year") if is_relative else ("day",)):
        raise _UnclearError
    placed = (moment.day, moment.month, moment.year, moment.year % 100)
    for number in re.findall(rf"\d++(?!{_UNIT})", words):
        if not (_MONTH.search(words) and int(number) in placed):
            raise _UnclearError
    return moment.date()


def _parsed(words: str, base: date) -> "DateData":
    from dateparser.date import DateDataParser

    parser = DateDataParser(
        languages=["en", "zh"],
        settings={
            "RELATIVE_BASE": datetime.combine(base, time()),
            "PREFER_DATES_FROM": "future",
            "RETURN_TIME_AS_PERIOD": True,
            "PARSERS": ["relative-time", "absolute-time"],
            "TIMEZONE": "UTC",
        },
    )
    return parser.get_date_data(words)
