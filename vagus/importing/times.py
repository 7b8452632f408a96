"""The time of a line in a log."""

from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser
from pydantic import TypeAdapter

from vagus.domain.base import one_line
from vagus.errors import VagusError

_STANDARD = TypeAdapter(datetime)
_CHINESE = str.maketrans({"年": "-", "月": "-", "日": " ", "：": ":"})


def read_time(value: object) -> datetime:
    """ISO 8601, Unix time, or a date written out. Without a zone it is kept as it reads, in UTC."""
    with suppress(ValueError):
        return _STANDARD.validate_python(value)
    written = str(value).strip().translate(_CHINESE)
    try:
        # A time that depends on what is assumed, such as 01/02/2024, gives two readings.
        readings: set[datetime] = {
            parser.parse(written, default=datetime(year, 1, 1), dayfirst=day_first, ignoretz=True)
            for year, day_first in ((2000, False), (2004, not written[:4].isdigit()))
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:
        fault = "can be read in two ways" if readings else "is not a time"
        raise VagusError(f"{one_line(str(value), 60)!r} {fault}. Write it as 2024-05-08T13:56.")
    return readings.pop().replace(tzinfo=UTC)
