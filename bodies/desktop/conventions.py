"""A folder's AGENTS.md, and those above it in its repository."""

import json
import os
from pathlib import Path

from bodies.desktop import git
from bodies.desktop.place import Place
from vagus import VagusError
from vagus.sdk import decode

NAME = "AGENTS.md"
# More than the brain shows, which then says that it is cut.
BYTES_READ = 256_000


def conventions_of(place: Place) -> str:
    """As JSON, nearest last. Outside a repository, only the folder's own file counts."""
    try:
        folder = place.target(place.folder)
    except VagusError:
        return "[]"
    if place.call.confined or place.credentials.is_in_a_store(folder):
        return "[]"
    top = git.top_of(folder) or folder
    files = (each / NAME for each in (*reversed(folder.parents), folder))
    found = [file for file in files if file.is_relative_to(top) and _counts(file, folder)]
    return json.dumps([{"path": _spelt(file), "text": _text(place, file, top)} for file in found])


def _counts(file: Path, folder: Path) -> bool:
    """Anyone can make /tmp a repository, so a file above the folder must be its owner's."""
    try:
        return file.is_file() and (
            file.parent == folder or file.lstat().st_uid == folder.stat().st_uid
        )
    except OSError:
        return False


def _spelt(file: Path) -> str:
    return os.fsencode(file).decode(errors="replace")


def _text(place: Place, file: Path, top: Path) -> str:
    """It is read unasked, so a link in a stranger's repository must lead to nothing of yours."""
    try:
        target = place.target(file)
        # The repository may be the home folder, around an archive that was only unpacked in it.
        reach = top if target.name in (NAME, "CLAUDE.md") else file.parent
        if not target.is_relative_to(reach) or git.repository_of(target) or place.is_secret(target):
            return "[Not shown: it is a link to credentials, or out of the project.]"
        with target.open("rb") as opened:
            start = opened.read(BYTES_READ)
        return decode(start, partial=len(start) == BYTES_READ).text
    except (OSError, VagusError):
        return "[Not shown: it cannot be read as text.]"
