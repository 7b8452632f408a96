"""Time zones, by their IANA names."""

import difflib
from typing import Annotated

from pydantic import AfterValidator, Field


def _known(name: str) -> str:
    import zoneinfo

    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    cities = {zone.rpartition("/")[2]: proper for zone, proper in sorted(zones.items())}
    near = difflib.get_close_matches(wanted.rpartition("/")[2], cities, n=1, cutoff=0.75)
    fix = f"Did you mean {cities[near[0]]}?" if near else "Name one such as Europe/Berlin or UTC."
    raise ValueError(f"{name!r} is not a time zone. {fix}")


Zone = Annotated[str, Field(max_length=100), AfterValidator(_known)]
