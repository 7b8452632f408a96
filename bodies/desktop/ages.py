"""Tells the brain when files last changed, so that it can check a task's work."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from bodies.desktop.matching import Scan
from bodies.desktop.place import Place
from vagus import VagusError

# Within a glance's time.
LOOK_SECONDS = 4


def ages(place: Place, paths: Iterable[str]) -> dict[str, float | None]:
    """For each path or glob: the seconds since its newest file changed, or None for none."""
    scan, changed = Scan(place, LOOK_SECONDS), {}
    for path in paths:
        # A path that cannot be looked at is left out, as neither there nor absent.
        with suppress(VagusError, OSError):
            place.beyond_reach.clear()
            place.target(place.locate(path))
            found = [place.entry(each) for each in scan.glob(*place.start_of(path))]
            if place.beyond_reach:
                continue
            # A move keeps a file's time of modification, but not that of its status.
            times = [max(at.st_mtime, at.st_ctime) for at in map(os.lstat, found)]
            if times or not scan.cut_short:
                changed[path] = max(times, default=None)
    return {path: at and time.time() - at for path, at in changed.items()}
