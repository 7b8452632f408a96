"""The names in a folder. One call asks several times, and a huge folder is listed only once."""

import os
import threading
import time
from pathlib import Path

from cachetools import LRUCache

KEPT_FROM_NAMES = 1_000
_SETTLED_NS, _SETTLED_ON_A_COARSE_DISK_NS = 50_000_000, 2_000_000_000

_kept: LRUCache[Path, tuple[tuple[int, int], list[str]]] = LRUCache(2)
_keeping = threading.Lock()


def changed_at(status: os.stat_result) -> int:
    return max(status.st_ctime_ns, status.st_mtime_ns)


def is_settled(changed: int) -> bool:
    """A second change within one tick of the disk's clock would go unseen."""
    tick = _SETTLED_NS if changed % 10**9 else _SETTLED_ON_A_COARSE_DISK_NS
    return abs(time.time_ns() - changed) > tick


def names_in(folder: Path) -> list[str]:
    """Raises OSError."""
    status = folder.stat()
    version = status.st_ino, changed_at(status)
    with _keeping:
        if (known := _kept.get(folder)) and known[0] == version:
            return known[1]
    may_keep = is_settled(changed_at(status))
    names = os.listdir(folder)  # noqa: PTH208 - far quicker than iterdir
    if may_keep and len(names) > KEPT_FROM_NAMES:
        with _keeping:
            _kept[folder] = version, names
    return names
