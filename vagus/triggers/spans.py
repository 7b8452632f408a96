"""Lengths of time, read and spelt."""

import re
from datetime import datetime, timedelta

from vagus.core.base import one_line
from vagus.errors import VagusError

LONGEST_SPAN = timedelta(days=3_660)

_UNITS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_AMOUNT = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*")
_ABBREVIATED = {"hr": "h", "hrs": "h", "mins": "m", "secs": "s", "wk": "w", "wks": "w"}
_IN_WORDS = re.compile(r"(?<!\d )\b(?:[a-z-]+ ){1,2}?(?:second|minute|hour|day|week)s?")
# In this order, they leave only amounts and units.
_REWRITES = (
    (r"^(every |each |每隔?)", ""),
    (r"^daily$", "day"),
    (r"^(hour|week)ly$", r"\1"),
    (r"^other ", "2 "),
    (r"^half (an? )?|^半", "0.5 "),
    (r"^an? ", "1 "),
    (r"个?小时", "h"),
    (r"分钟?", "m"),
    (r"秒钟?", "s"),
    (r"天", "d"),
    (r"周|个?星期", "w"),
    (r"(?<=[a-z])(,? and |, )", " "),
    (r"^(?=[a-z]+$)", "1 "),
)


def span_in(text: str) -> timedelta | None:
    """None if the text is not one, or it is not from a second to ten years."""
    words, seconds = " ".join(text.lower().split()), 0.0
    for pattern, plain in _REWRITES:
        words = re.sub(pattern, plain, words)
    words = _IN_WORDS.sub(lambda found: _in_seconds(found[0]), words)
    for amount, unit in _AMOUNT.findall(words):
        names = [name for name in _UNITS if name.startswith(_ABBREVIATED.get(unit, unit))]
        seconds += float(amount) * _UNITS[names[0]] if names else float("nan")
    if _AMOUNT.sub("", words) or not 1 <= seconds <= LONGEST_SPAN.total_seconds():
        return None
    return timedelta(seconds=round(seconds))


def _in_seconds(words: str) -> str:
    """For an amount that is spelt out. dateparser is not given the rest: it cannot read "1w2d", and
    takes "2 days 3" for two days."""
    import dateparser

    base = datetime(2001, 1, 1)
    end = dateparser.parse(
        f"in {words}",
        languages=["en"],
        settings={"RELATIVE_BASE": base, "PARSERS": ["relative-time"], "TIMEZONE": "UTC"},
    )
    return f"{(end.replace(tzinfo=None) - base).total_seconds()}s" if end else words


def read_span(text: str, or_else: str = "") -> timedelta:
    if span := span_in(text):
        return span
    raise VagusError(
        f"{one_line(text, 80)!r} is not a length of time from a second to ten years. "
        f'Write one like 90s, 15m, 1h30m or "2 days".{or_else}'
    )


def spell_span(span: timedelta) -> str:
    left, parts = int(span.total_seconds()), []
    for name, seconds in _UNITS.items():
        count, left = divmod(left, seconds)
        parts += [f"{count} {name if count > 1 else name[:-1]}"] if count else []
    return " ".join(parts)
