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
from vagus.triggers.spans import LONGEST_SPAN, span_in

if TYPE_CHECKING:
    from dateparser.date import DateData

DAY = timedelta(days=1)
FORMS = 'Write one like "8pm", "tomorrow 9:00", "2030-05-01 08:30" or "in 20m".'

# The hour of each, where none is given. A day alone means its morning.
_PARTS_OF_DAY = {"morning": 9, "midday": 12, "afternoon": 15, "evening": 18, "night": 20}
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
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTHS)})|\d[-/.]\d")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})(?!th)")

_CHINESE_DIGITS = "零一二三四五六七八九"
_CHINESE_DAYS = dict(zip("一二三四五六日天", (*_WEEKDAYS, "sun"), strict=True))
_CHINESE_NUMBER = re.compile(
    r"([一二三四五六七八九]?十|零)?([一二三四五六七八九])?(?=[点分月日号天个小秒周])"
)
# Other ways to say the same, and the Chinese that dateparser does not know.
_REWRITES = (
    (r"(?<=[\d ])([ap])\.m\b\.?", r"\1m"),
    (r"(\d+)[点时]钟?半", r" \1:30 "),
    (r"(\d+)[点时]1刻", r" \1:15 "),
    (r"(\d+)[点时](\d)(?!\d)分?", r" \1:0\2 "),
    (r"(\d+)[点时](\d\d)分?", r" \1:\2 "),
    (r"(\d+)[点时][钟整]?", r" \1:00 "),
    (r"([今明])(?=[早晚])", r"\1天"),
    (r"大后天", "3天后"),
    (r"早[上晨]?|上午|凌晨", " morning "),
    (r"中午", " midday "),
    (r"下午", " afternoon "),
    (r"傍晚", " evening "),
    (r"晚上?|夜里", " night "),
    (r"(?<=\d)号", "日"),
    (r"(\d{4})年(\d\d?)月(\d\d?)日?", r"\1-\2-\3"),
    *((rf"(?<!\d)0?{n}月(\d+)日?", rf" {name} \1 ") for n, name in enumerate(_MONTHS, 1)),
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
    today = now.astimezone(zone).date()
    days = [day + DAY * is_after_midnight for day in _days(rest, today)] if rest else []
    if not (days or clock):
        raise _UnclearError
    clock = clock or time(_PARTS_OF_DAY["morning"])
    moments = [datetime.combine(day, clock, zone) for day in days or (today, today + DAY)]
    return next((moment for moment in moments if moment > now), moments[-1])


def _plain(text: str) -> str:
    words = unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("两", "二")
    words = re.sub(
        r"(下)?[个这本]*(?:周|星期|礼拜)([一二三四五六日天])",
        lambda found: f" {'next week ' * bool(found[1])}{_CHINESE_DAYS[found[2]]} ",
        words,
    )
    words = _CHINESE_NUMBER.sub(_in_digits, re.sub(r"(?<=点)一刻", "1刻", words))
    for pattern, plain in _REWRITES:
        words = re.sub(pattern, plain, words)
    return " ".join(words.split())


def _in_digits(found: re.Match[str]) -> str:
    lead, last = found[1] or "", found[2] or "零"
    tens = _CHINESE_DIGITS.index(lead[:-1] or "一") if lead.endswith("十") else 0
    return found[0] and str(10 * tens + _CHINESE_DIGITS.index(last))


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
    return clock, " ".join(rest.split()), said == "midnight" or (part == "night" and clock.hour < 5)


def _hour_in(part: str, hour: int) -> int:
    hour %= 12
    is_early = {"morning": True, "midday": hour > 9, "night": hour < 5}.get(part, False)
    return hour if is_early else hour + 12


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
    before, day, after = (_day(words, today + DAY * shift) for shift in (-1, 0, 1))
    # To dateparser, today's own name is sometimes today, and sometimes its next return.
    names_today = before == today and after != day + DAY and "next" not in words
    days = [today, after] if names_today else [day]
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
