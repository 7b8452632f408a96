"""The names in a folder. Each call asks for them, and a big folder is not listed for each."""

import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, filterfalse, islice
from pathlib import Path

from cachetools import LRUCache

from bodies.desktop.lookalikes import has_a_double, look_of

KEPT_FROM_NAMES = 1_000
# A name with no sign that has a double can differ only by an unseen mark, which is too rare to
# list a huge folder for.
NAMES_TRIED_FOR_A_PLAIN_NAME = 1_000
# A change by someone else during one of the body's own writes goes unseen for at most so long.
TRUSTED_SECONDS = 5.0
_SETTLED_NS, _SETTLED_ON_A_COARSE_DISK_NS = 50_000_000, 2_000_000_000


class Listing:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._added_by_look: defaultdict[str, set[str]] = defaultdict(set)
        self.version = 0, 0
        self.listed_at = time.monotonic()
        self.is_exact = True

    def hidden_first(self) -> Iterator[str]:
        return chain(self._hidden, (name for name in self._names if name[0] != "."))

    def unusual(self, look: str) -> set[str]:
        """Those beyond ASCII that have this look."""
        return {*self._by_look.get(look, ()), *self._added_by_look.get(look, ())}

    def add(self, name: str) -> None:
        """Of an ordinary file, which matters only as a lookalike."""
        self._added_by_look[look_of(name)].add(name)

    @cached_property
    def _hidden(self) -> list[str]:
        return [name for name in self._names if name[0] == "."]

    @cached_property
    def _by_look(self) -> dict[str, list[str]]:
        by_look = defaultdict(list)
        for name in filterfalse(str.isascii, self._names):
            by_look[look_of(name)].append(name)
        return by_look


_kept: LRUCache[Path, Listing] = LRUCache(4)
_writes: Counter[Path] = Counter()
_keeping = threading.RLock()


def changed_at(status: os.stat_result) -> int:
    return max(status.st_ctime_ns, status.st_mtime_ns)


def is_settled(changed: int) -> bool:
    """A second change within one tick of the disk's clock would go unseen."""
    tick = _SETTLED_NS if changed % 10**9 else _SETTLED_ON_A_COARSE_DISK_NS
    return abs(time.time_ns() - changed) > tick


def listing_of(folder: Path) -> Listing:
    """Raises OSError."""
    # Held throughout, so that calls which come together share one look.
    with _keeping:
        version = _version_of(folder)
        if known := _current(folder, version):
            return known
        is_exact = is_settled(version[1]) and not _writes[folder]
        listing = Listing(names := os.listdir(folder))  # noqa: PTH208 - far quicker than iterdir
        listing.version, listing.is_exact = version, is_exact
        if len(names) > KEPT_FROM_NAMES:
            _kept[folder] = listing
        return listing


@contextmanager
def writing(file: Path) -> Iterator[None]:
    """Around the saving of an ordinary file, after which its folder need not be listed again."""
    folder = file.parent
    with _keeping:
        with suppress(OSError):
            if not _current(folder, _version_of(folder)):
                _kept.pop(folder, None)
        _writes[folder] += 1
    try:
        yield
    finally:
        with _keeping:
            _writes.subtract([folder])
            if not _writes[folder]:
                del _writes[folder]
            with suppress(OSError):
                if listing := _kept.get(folder):
                    listing.version, listing.is_exact = _version_of(folder), False
                    if os.path.lexists(file):
                        listing.add(file.name)


def distrust() -> None:
    """After a change of another kind, which may have made a link within a tick of the clock."""
    with _keeping:
        for folder in [folder for folder, listing in _kept.items() if not listing.is_exact]:
            del _kept[folder]


def _current(folder: Path, version: tuple[int, int]) -> Listing | None:
    if (known := _kept.get(folder)) is None:
        return None
    if known.is_exact and known.version == version:
        return known
    is_ours = _writes[folder] or known.version == version
    return known if is_ours and time.monotonic() < known.listed_at + TRUSTED_SECONDS else None


def _version_of(folder: Path) -> tuple[int, int]:
    status = folder.stat()
    return status.st_ino, changed_at(status)


class Lookalikes:
    """Made for one call, as it remembers the folders that it has listed."""

    def __init__(self) -> None:
        self._listed: dict[tuple[Path, int | None], Listing] = {}

    def of(self, name: str, folder: Path) -> list[str]:
        """The names in the folder that look like this one."""
        look = look_of(name)
        key = folder, None if has_a_double(name) else NAMES_TRIED_FOR_A_PLAIN_NAME
        if key not in self._listed:
            self._listed[key] = _up_to(*key)
        found = self._listed[key].unusual(look)
        if look.isascii() and look.strip(".") and os.path.lexists(folder / look):
            found.add(look)
        return sorted(found)


def _up_to(folder: Path, limit: int | None) -> Listing:
    with suppress(OSError), os.scandir(folder) as entries:
        return Listing(e.name for e in islice(entries, limit)) if limit else listing_of(folder)
    return Listing(())
