"""A call's changes, as they are written down before the first is made."""

import json
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Literal

from bodies.desktop.disk import real, write_durably
from bodies.desktop.wording import cause
from vagus import CallContext, VagusError
from vagus.sdk import digest, remove

Kind = Literal[
    "created",
    "replaced",
    "deleted",
    "moved",
    "rotated",
    "appended",
    "truncated",
    "folder",
    "emptied",
    "mode",
    "repository",
]


@dataclass(frozen=True)
class Change:
    """A call's undo data is a list of those that it made, so a field may be added but not changed.

    `emptied` removes a folder if nothing is in it. `repository` changes nothing: it takes the
    stamp of a Git repository's history, before and after a command's changes to it."""

    kind: Kind
    path: str
    stamp: str = ""
    """Of what the change left at `path`."""
    origin: str = ""
    """Where a moved file was; or, from the undo folder, where the old contents are."""
    size: int = 0
    """Without the appended part."""
    modified_ns: int = 0
    """Before the change."""
    source: str = ""
    """From the undo folder, where the new contents wait."""
    copies: bool = False
    """`source` stays where it is."""
    expects: str = ""
    """The stamp that `path` must have. Empty for any."""
    ends: tuple[int, int] = (0, 0)
    """So many bytes at the start and the end stay the same, and are not kept."""
    rebuilds: bool = False
    """`source` is only what goes between those ends."""
    sets_ns: int = 0
    modes: tuple[int, int] = (0, 0)
    """Before and after."""
    is_folder: bool = False
    folded_into: str = ""
    """The repository or the ignored path whose line stands for it on a receipt."""
    optional: bool = False
    """It is to a cache: made whatever has changed since, and skipped if it cannot be."""
    in_place: bool = False
    """The file is written over and not exchanged, so that its other names see the change."""
    ring: tuple[str, ...] = ()
    """Of `rotated`: each of these files takes the next one's name, and the last the first's."""

    @property
    def counts(self) -> int:
        """As how many changes."""
        return len(self.ring) or int(self.kind not in ("folder", "emptied", "repository"))


_DEFAULTS = {each.name: each.default for each in fields(Change) if each.default is not MISSING}


@dataclass(frozen=True)
class Wording:
    """How the call ends, which a recovery must be able to say too."""

    done: str
    fails: bool = False
    """With that text, as a command does whose exit code is not 0."""
    verb: str = ""
    """With one, a change that fails is named and the rest are made. Without, none is."""
    noun: str = "change"
    start: str = ""
    """The folder that paths are shown from."""
    data: dict[str, object] | None = None
    """What a script gets in place of `done`."""

    def result(self) -> object:
        if self.fails:
            raise VagusError(self.done)
        return self.data or self.done

    def show(self, path: Path) -> str:
        is_inside = self.start and path.is_relative_to(self.start)
        return str(path.relative_to(self.start) if is_inside else path)


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    wording: Wording
    reverses: list[Change] = field(default_factory=list)
    """Of an undo: for each change, the one that it takes back."""
    keeps: bool = True
    """False if the old contents are too big, and go once all is done."""

    def save(self, file: Path) -> None:
        data = vars(self) | {"changes": packed(self.changes), "reverses": packed(self.reverses)}
        write_durably(file, json.dumps(data | {"wording": vars(self.wording)}).encode())

    @classmethod
    def load(cls, file: Path) -> "Plan":
        data = json.loads(file.read_bytes())
        changes, reverses = ([Change(**each) for each in data[n]] for n in ("changes", "reverses"))
        return cls(changes, Wording(**data["wording"]), reverses, data["keeps"])


def packed(changes: Iterable[Change]) -> list[dict[str, object]]:
    """Without the defaults, as there may be a hundred thousand."""
    return [
        {name: value for name, value in vars(change).items() if _DEFAULTS.get(name) != value}
        for change in changes
    ]


@dataclass(frozen=True)
class Store:
    """A call and its undos share the undo folder, and each has a folder of its own in it."""

    root: Path
    own: Path

    @classmethod
    def of(cls, call: CallContext) -> "Store":
        if call.undo_folder is None:
            raise VagusError(
                "Files are changed only under a journal, which keeps their old contents."
            )
        root = real(call.undo_folder)
        return cls(root, root / digest(call.id))

    @property
    def staged(self) -> Path:
        """For new contents. It goes when the call ends."""
        return self.own / "staged"

    def give_up(self, call: CallContext, error: OSError) -> VagusError:
        """For when it cannot be written, before anything has been changed."""
        remove(self.own)
        call.untouched = True
        return VagusError(f"Nothing was done: {self.root} ({cause(error)}).")

    def keeping_place(self, number: int, path: str) -> str:
        # The file keeps its name, so that a person can find it there.
        return f"{self.own.name}/{number}/{Path(path).name}"
