"""What calls do to files, as their bodies report it."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from vagus.core.base import Value

MAX_FILE_CHANGES = 2_000

ChangeKind = Literal["made", "changed", "arrived", "removed"]


class FileChange(Value):
    """A move is a file `removed`, and one that has `arrived`."""

    kind: ChangeKind
    path: str
    """In full."""


FileChanges = Annotated[tuple[FileChange, ...], Field(max_length=MAX_FILE_CHANGES)]


def left_by(changes: Iterable[FileChange]) -> dict[str, ChangeKind]:
    """The files that these changes, oldest first, have left, and how each came to be so."""
    left: dict[str, ChangeKind] = {}
    for change in changes:
        if change.kind == "removed":
            inside = (f"{change.path}/", f"{change.path}\\")
            for path in [p for p in left if p == change.path or p.startswith(inside)]:
                del left[path]
        elif change.kind != "changed" or change.path not in left:
            left[change.path] = change.kind
    return left


def made_by(changes: Iterable[FileChange]) -> list[str]:
    return [path for path, kind in left_by(changes).items() if kind == "made"]


def is_named(path: str, name: str) -> bool:
    """Whether a name or a glob from a sentence can mean this path, or a folder that holds it."""
    path, name = _plain(path), re.sub(r"^(~/|\.{0,2}/|\$vagus_workspace/)+", "", _plain(name))
    # Chinese does not show where a name begins. Nor does English, if the name has spaces.
    if not name.isascii() and "/" not in name and name.endswith(path.rpartition("/")[2]):
        return True
    glob = name.replace("[", "[[]").replace("**/", "*")
    return any(fnmatchcase(f"/{path}", f"*[!a-z0-9_.-]{glob}{below}") for below in ("", "/*"))


def _plain(path: str) -> str:
    return path.strip().replace("\\", "/").rstrip("/").casefold()
