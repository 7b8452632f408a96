"""The time of a line in a log."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from dateutil import parser
from pydantic import TypeAdapter

from vagus.core.base import one_line
from vagus.errors import VagusError

_STANDARD = TypeAdapter(datetime)
_IN_FIGURES = re.compile(
    r"(?<![\d./-])(?P<first>\d\d?)(?P<mark>[./-]) ?(?P<second>\d\d?)(?P=mark) ?\d\d"
)
_YEAR_FIRST = re.compile(r"(?<![\d./-])\d{4}[./-]\d\d?[./-]\d")
_CHINESE = str.maketrans({"年": "-", "月": "-", "日": " ", "：": ":"})


def is_day_first(values: Iterable[object]) -> bool | None:
    """How one file writes its dates. None if nothing shows that, or if it writes both ways."""
    dates = [found for value in values if (found := _IN_FIGURES.search(str(value)))]
    day_first = any(int(date["second"]) <= 12 < int(date["first"]) <= 31 for date in dates)
    month_first = any(int(date["first"]) <= 12 < int(date["second"]) <= 31 for date in dates)
    if day_first or month_first:
        return None if day_first and month_first else day_first
    # Dots are the custom only where the day comes first.
    return True if dates and all(date["mark"] == "." for date in dates) else None


def read_time(value: object, day_first: bool | None = None) -> datetime:
    """ISO 8601, Unix time, or a date written out. Without a zone it is kept as it reads, in UTC."""
    with suppress(ValueError):
        return _STANDARD.validate_python(value)
    written = str(value).strip().translate(_CHINESE)
    # dateutil would take GMT+8 for eight hours behind, as POSIX does.
    written = re.sub(r"(?:GMT|UTC)(?=[+-])", "", written)
    orders = [False, True] if day_first is None else [day_first, day_first]
    if written[:4].isdigit() or _YEAR_FIRST.search(written):
        orders = [False, False]
    try:
        # A time that depends on what is assumed, such as 01/02/2024, gives two readings.
        readings: set[datetime] = {
            parser.parse(written, default=datetime(year, 1, 1), dayfirst=order, tzinfos=_zone)
            for year, order in zip((2000, 2004), orders, strict=True)
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:
        fault = "can be read in two ways" if readings else "is not a time"
        raise VagusError(f"{one_line(str(value), 60)!r} {fault}. Write it as 2024-05-08T13:56.")
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> timezone:
    """A name alone is passed over, since CST is both China's and Chicago's."""
    return timezone(timedelta(seconds=offset or 0))
