"""Time zones: an IANA name, or an offset from UTC, which is kept as `+08:00`."""

import difflib
import re
from datetime import timedelta, timezone, tzinfo
from typing import Annotated

from pydantic import AfterValidator, Field

_OFFSET = re.compile(r"(?:utc|gmt)?\s*([-+−])\s*(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE | re.ASCII)
_FURTHEST = timedelta(hours=14)


def zone_named(name: str) -> tzinfo:
    """Of a name that `known_zone` gave. Its `str` is that name."""
    import zoneinfo

    offset = _offset(name)
    return zoneinfo.ZoneInfo(name) if offset is None else timezone(offset, name)


def _offset(name: str) -> timedelta | None:
    if not (found := _OFFSET.fullmatch(name)):
        return None
    size = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return size if found[1] == "+" else -size


def known_zone(name: str) -> str:
    import zoneinfo

    if (offset := _offset(name.strip())) is not None:
        if abs(offset) > _FURTHEST:
            raise ValueError(f"{name!r} is not a time zone: none is over 14 hours from UTC.")
        return str(timezone(offset)).removeprefix("UTC") or "UTC"
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    # Etc/GMT+8 is eight hours behind UTC, so it is never what was meant.
    cities = {z.rpartition("/")[2]: proper for z, proper in sorted(zones.items()) if "gmt" not in z}
    near = difflib.get_close_matches(wanted.rpartition("/")[2], cities, n=1, cutoff=0.75)
    fix = f"Did you mean {cities[near[0]]}?" if near else "Name one such as Europe/Berlin or UTC+8."
    raise ValueError(f"{name!r} is not a time zone. {fix}")


Zone = Annotated[str, Field(max_length=100), AfterValidator(known_zone)]
