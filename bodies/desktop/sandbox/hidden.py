"""The credentials among ordinary files, such as a project's `.env`, that a sandbox must hide."""

import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bodies.desktop import git, secret_files
from bodies.desktop.disk import is_folder, real
from bodies.desktop.place import Place
from vagus import VagusError
from vagus.sdk import homes, is_private_key, start_of

SECONDS_FOR_OTHER_FOLDERS = 3.0
# Each costs a mount.
MOST_IN_A_FOLDER = 200
WORDS_TRIED = 200
_SERVED = (Path("/srv"), Path("/var/www"))


def in_own_folders(
    place: Place, folders: Collection[Path], command: str, named: Iterable[Path]
) -> list[Path]:
    found = [path for folder in folders for path in place.secrets_in(folder)]
    found += [path for path in named if any(map(path.is_relative_to, folders))]
    found += _other_names(found + place.credentials.places, folders)
    found = [path for path in found if not secret_files.holds_only_switches(path.name, path)]
    # What Git holds can be read from its history, and Git would miss the file.
    in_git = git.staged_as_they_are(found)
    return _ends(path for path in found if path not in in_git or path.name in command)


def elsewhere(place: Place, own: Collection[Path], shown: Collection[Path]) -> list[Path]:
    """A folder that cannot be looked through in time, or that has too many, is hidden whole."""
    found: list[Path] = []
    deadline = time.monotonic() + SECONDS_FOR_OTHER_FOLDERS
    for path in (*shown, *_SERVED, *_in_plain_sight()):
        if any(map(path.is_relative_to, own)):
            continue
        if not is_folder(path):
            found += [path] * place.credentials.holds(path)
            continue
        try:
            inside = secret_files.found_in(path, place.credentials, deadline, skip=own)
        except TimeoutError:
            inside = [path]
        found += inside if len(inside) <= MOST_IN_A_FOLDER else [path]
    return _ends(found)


def _ends(paths: Iterable[Path]) -> list[Path]:
    """A link may lead to what must stay, such as /dev/null."""
    ends, home = dict.fromkeys(map(real, paths)), real(Path.home())
    return [p for p in ends if p.is_file() or (p.is_dir() and not home.is_relative_to(p))]


def _in_plain_sight() -> Iterator[Path]:
    for home in homes():
        with suppress(OSError):
            yield from sorted(path for path in home.iterdir() if not path.name.startswith("."))


def named_in(command: str, place: Place) -> Iterator[Path]:
    for word in list(dict.fromkeys(re.findall(r"[\w.~/@+-]+", command)))[:WORDS_TRIED]:
        with suppress(VagusError, OSError):
            path = real(place.as_written(word))
            is_system = path.parts[1:2] in (("proc",), ("dev",), ("sys",))
            if not is_system and path.is_file():
                yield from [path] * (
                    place.credentials.holds(path) or is_private_key(start_of(path))
                )


def _other_names(secrets: list[Path], folders: Collection[Path]) -> list[Path]:
    if not (linked := secret_files.hard_linked(secrets)):
        return []
    files = (file for folder in folders for file in secret_files.files_below(folder))
    return [file for file in files if secret_files.is_among(file, linked)]
