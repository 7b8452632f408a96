"""Cron lines as people write them, turned into those that cronsim reads."""

import re
from datetime import datetime

from cronsim import CronSim, CronSimError

from vagus.core.base import one_line
from vagus.errors import VagusError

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
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "sunday monday tuesday wednesday thursday friday saturday"
# Each field's values, and their names.
_FIELDS = (
    (range(60), ""),
    (range(24), ""),
    (range(1, 32), ""),
    (range(1, 13), _MONTHS),
    (range(7), _DAYS),
)


def read_cron(text: str, now: datetime) -> str:
    fields = _SHORTHANDS.get(text.strip().lower(), text).split()
    wrong = f"The cron line {one_line(text, 80)!r}"
    # A sixth field is the second to some programs and the year to others.
    if len(fields) != len(_FIELDS):
        raise VagusError(f"{wrong} has {len(fields)} fields. {CRON_FORM}")
    line = " ".join(_plain(field, *kind) for field, kind in zip(fields, _FIELDS, strict=True))
    try:
        next(CronSim(line, now))
    except CronSimError as error:
        raise VagusError(f"{wrong} has a {str(error).lower()}. {CRON_FORM}") from None
    except StopIteration:
        raise VagusError(f"{wrong} names a day that never comes. Choose another.") from None
    return line


def _plain(field: str, values: range, names: str) -> str:
    """With numbers for names, and a list for each range that wraps round, as FRI-MON does."""

    def number(word: re.Match[str]) -> str:
        named = zip(values, names.split(), strict=False)
        return next((str(n) for n, name in named if name.startswith(word[0].lower())), word[0])

    def unwrapped(term: str) -> str:
        if not (found := re.fullmatch(r"(\d+)-(\d+)(?:/([1-9]\d*))?", term)):
            return term
        first, last = int(found[1]), int(found[2])
        # Sunday is 7 as well as 0.
        if not (last in values and last < first <= values[-1] + (names == _DAYS)):
            return term
        listed = [*range(first, values.stop), *range(values.start, last + 1)]
        return ",".join(map(str, listed[:: int(found[3] or 1)]))

    return ",".join(map(unwrapped, re.sub(r"[A-Za-z]{3,}", number, field).split(",")))
