"""Finding the credentials in a folder, and those that have another name too."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bodies.desktop.names import changed_at, is_settled
from vagus.sdk import ENV_FILE, Credentials, may_be_credentials, start_of

LOOK_SECONDS = 15.0
LINKS_TRIED_IN_A_STORE = 300
MAX_REMEMBERED_FOLDERS = 500_000

# They hold others' published files, whose keys are samples.
_PACKAGES = {".git", "node_modules", "site-packages", "dist-packages", "__pycache__"}
_GO_PACKAGES = "/go/pkg"
_SWITCHES = re.compile(r"(?i)(\s*+(export )?\w+=(\d{0,5}|true|false)(?=\s|\Z))*\s*")


class _Listing(NamedTuple):
    changed_ns: int
    folders: tuple[str, ...]
    candidates: tuple[str, ...]


_listings: dict[str, _Listing] = {}


def found_in(
    folder: Path, credentials: Credentials, deadline: float = 0, skip: Iterable[Path] = ()
) -> list[Path]:
    """Raises TimeoutError; the next look then gets further. A folder is listed again only when it
    has changed, so the cost grows with the number of folders, and not of files."""
    deadline = deadline or time.monotonic() + LOOK_SECONDS
    if len(_listings) > MAX_REMEMBERED_FOLDERS:
        _listings.clear()
    found = [place for place in credentials.places if place.is_relative_to(folder)]
    stores, pending = set(map(str, (*found, *skip))), [str(folder)]
    while pending:
        if time.monotonic() > deadline:
            raise TimeoutError
        if (at := pending.pop()) not in stores and (listing := _listing(at)):
            pending += listing.folders
            for path in filter(credentials.holds, map(Path, listing.candidates)):
                stores.add(str(path))
                found.append(path)
    return list(dict.fromkeys(found))


def _listing(folder: str) -> _Listing | None:
    with suppress(OSError):
        changed = changed_at(os.lstat(folder))
        if (known := _listings.get(folder)) and known.changed_ns == changed:
            return known
        may_keep = is_settled(changed)
        with os.scandir(folder) as scan:
            entries = [entry for entry in scan if entry.name not in _PACKAGES]
        if folder.endswith(_GO_PACKAGES) or any(entry.name == "conda-meta" for entry in entries):
            entries = []
        folders = tuple(entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
        candidates = tuple(entry.path for entry in entries if may_be_credentials(entry.name))
        listing = _Listing(changed, folders, candidates)
        if may_keep:
            _listings[folder] = listing
        return listing
    return None


def holds_only_switches(name: str, file: Path) -> bool:
    """Such as an `.env` of `DEBUG=true` and `PORT=3000`, which there is no need to hide."""
    if not (ENV_FILE.fullmatch(name) and file.is_file() and file.stat().st_size < 4_096):
        return False
    return bool(_SWITCHES.fullmatch(start_of(file)))


def hard_linked(secrets: Iterable[Path]) -> set[tuple[int, int]]:
    """The disk and the number of each file among them, or in them, that has another name."""
    found = set()
    for secret in secrets:
        for file in (secret, *islice(files_below(secret), LINKS_TRIED_IN_A_STORE)):
            with suppress(OSError):
                if (status := file.stat()).st_nlink > 1 and not file.is_dir():
                    found.add((status.st_dev, status.st_ino))
    return found


def is_among(file: Path, linked: set[tuple[int, int]]) -> bool:
    with suppress(OSError):
        return ((status := file.lstat()).st_dev, status.st_ino) in linked
    return False


def files_below(folder: Path) -> Iterator[Path]:
    for above, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _PACKAGES]
        yield from (Path(above, name) for name in names)
