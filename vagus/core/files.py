"""What calls do to files, as their bodies report it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from vagus.core.base import Value

MAX_FILE_CHANGES = 2_000
MAX_BULK = 10
MAX_PLACES = 10

ChangeKind = Literal["made", "changed", "arrived", "removed"]
Verb = Literal["made", "changed", "moved", "deleted", "sent", "did"]


class FileChange(Value):
    """A move is a file `removed`, and one that has `arrived`."""

    kind: ChangeKind
    path: str
    """In full."""
    folder: bool = False


class Bulk(Value):
    """One line of a receipt for what is too much, or too dull, to list."""

    verb: Verb
    what: Annotated[str, Field(max_length=200)]
    count: int | None = None
    places: Annotated[tuple[str, ...], Field(max_length=MAX_PLACES)] = ()
    """Full paths."""

    def plus(self, other: "Bulk") -> "Bulk":
        count = self.count and other.count and self.count + other.count
        places = tuple(dict.fromkeys(self.places + other.places))
        return self.but(count=count, places=places[:MAX_PLACES])


FileChanges = Annotated[tuple[FileChange, ...], Field(max_length=MAX_FILE_CHANGES)]


def with_origins(changes: Sequence[FileChange]) -> Iterator[tuple[FileChange, str | None]]:
    """The two halves of a move as one: what arrived, and from where."""
    kinds = [change.kind for change in changes]
    for at, change in enumerate(changes):
        if kinds[at : at + 2] != ["removed", "arrived"]:
            is_move = at > 0 and kinds[at - 1 : at + 1] == ["removed", "arrived"]
            yield change, changes[at - 1].path if is_move else None


def counted(changes: Sequence[FileChange]) -> list[Bulk]:
    verbs: dict[ChangeKind, Verb] = {"changed": "changed", "removed": "deleted"}
    folders: dict[Verb, list[str]] = {}
    for change, origin in with_origins(changes):
        verb = "moved" if origin else verbs.get(change.kind, "made")
        folders.setdefault(verb, []).append(re.sub(r"[/\\][^/\\]*$", "", change.path))
    return [
        Bulk(verb=verb, what="files", count=len(each), places=tuple(sorted(set(each))[:MAX_PLACES]))
        for verb, each in folders.items()
    ]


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
