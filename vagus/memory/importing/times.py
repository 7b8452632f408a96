"""The time of a line in a log."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from dateutil import parser
from pydantic import TypeAdapter

from vagus.core.base import one_line
from vagus.errors import VagusError

_STANDARD = TypeAdapter(datetime)
_CHINESE = str.maketrans({"年": "-", "月": "-", "日": " ", "：": ":"})


def read_time(value: object) -> datetime:
    """ISO 8601, Unix time, or a date written out. Without a zone it is kept as it reads, in UTC."""
    with suppress(ValueError):
        return _STANDARD.validate_python(value)
    written = str(value).strip().translate(_CHINESE)
    # dateutil would take GMT+8 for eight hours behind, as POSIX does.
    written = re.sub(r"(?:GMT|UTC)(?=[+-])", "", written)
    try:
        # A time that depends on what is assumed, such as 01/02/2024, gives two readings.
        readings: set[datetime] = {
            parser.parse(written, default=datetime(year, 1, 1), dayfirst=day_first, tzinfos=_zone)
            for year, day_first in ((2000, False), (2004, not written[:4].isdigit()))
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
