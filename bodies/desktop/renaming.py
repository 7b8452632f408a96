"""rename_files: many names at once, all or none."""

import json
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, WithJsonSchema

from bodies.desktop import access
from bodies.desktop.changes.planning import Changes
from bodies.desktop.disk import is_folder, is_respelling
from bodies.desktop.formats import misnaming
from bodies.desktop.moving import new_name, to_move
from bodies.desktop.place import Place
from bodies.desktop.saving import all_or_none, require_room_for
from bodies.desktop.wording import cause, count, some
from bodies.desktop.writing import changes_files
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import Input, Settings

MAX_RENAMES = 20_000
MAX_NAME_BYTES = 255
PROBLEMS_SHOWN = 100
RENAMES_SHOWN = 5

_SLASHES = ("/", os.sep)


class Rename(Input):
    old: str
    new: str


def _as_pairs(given: object) -> object:
    if isinstance(given, str):
        with suppress(ValueError):
            given = json.loads(given)
    if isinstance(given, dict):
        given = [given] if given.keys() == {"old", "new"} else list(given.items())
    if not isinstance(given, list):
        return given
    return [
        {"old": each[0], "new": each[1]}
        if isinstance(each, list | tuple) and len(each) == 2
        else each
        for each in given
    ]


# Written out, as some providers take no $ref.
_PAIR = {
    "type": "object",
    "properties": {"old": {"type": "string"}, "new": {"type": "string"}},
    "required": ["old", "new"],
}
Renames = Annotated[
    list[Rename], BeforeValidator(_as_pairs), WithJsonSchema({"type": "array", "items": _PAIR})
]


def add_tools(body: Body, settings: Settings) -> None:
    def check(renames: Renames, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: to_move(_plan(place, renames)))

    @changes_files(body, check)
    def rename_files(renames: Renames, call: CallContext) -> str:
        """Rename many files at once, all or none. old and new are both paths; folders are made."""
        place = Place(settings, call)
        plan = _plan(place, renames)
        access.require(place, to_move(plan))
        if not plan:
            call.changes = []
            return "Nothing to do: they have those names already."
        changes = Changes(call)
        _in_order(plan, changes)
        noun = "item" if any(map(is_folder, plan)) else "file"
        pairs = [f"{place.show(old)} → {place.show(new)}" for old, new in plan.items()]
        done = f"Renamed {count(len(plan), noun)}: {some(pairs, RENAMES_SHOWN, '; ')}."
        return changes.apply(all_or_none(place, done))


def _plan(place: Place, renames: list[Rename]) -> dict[Path, Path]:
    """Each file with its new name, less those that keep theirs."""
    if len(renames) > MAX_RENAMES or not (renames or place.call.scripted):
        raise VagusError(f"Give from 1 to {MAX_RENAMES:,} pairs of old and new.")
    pairs: dict[int, tuple[Path, Path]] = {}
    problems: dict[int, str] = {}
    for at, each in enumerate(renames):
        try:
            pairs[at] = _pair(place, each)
        except (VagusError, OSError, UnicodeError) as error:
            problems[at] = cause(error) if isinstance(error, OSError) else str(error)
    olds, news = (Counter(pair[side] for pair in pairs.values()) for side in (0, 1))
    plan = {old: new for old, new in pairs.values() if old != new}
    for at, (old, new) in pairs.items():
        if old in plan and (problem := _clash(place, old, new, plan, olds, news)):
            problems[at] = problem
    if problems:
        named = [
            f"{renames[at].old} → {renames[at].new}: {problems[at].removesuffix('.')}."
            for at in sorted(problems)
        ]
        raise VagusError(
            f"Nothing was renamed. Mend {len(named):,} of the {count(len(renames), 'pair')}, and "
            "give them all again:\n" + some(named, PROBLEMS_SHOWN, "\n")
        )
    return plan


def _pair(place: Place, rename: Rename) -> tuple[Path, Path]:
    if any(len(os.fsencode(part)) > MAX_NAME_BYTES for part in Path(rename.new).parts):
        raise VagusError(f"A name takes at most {MAX_NAME_BYTES} bytes.")
    old = place.entry(place.locate(rename.old))
    # From "a/" to "b/", it is the folder itself that is renamed.
    keeps_its_name = rename.new.endswith(_SLASHES) and not rename.old.endswith(_SLASHES)
    new = new_name(place, old, rename.new + old.name if keeps_its_name else rename.new)
    if not os.path.lexists(old):
        advice = "; the new name exists, so it may be done" if os.path.lexists(new) else ""
        raise VagusError(f"No such file{advice}")
    place.require_no_home_inside(old)
    if old != new:
        require_room_for(place, new)
        if problem := misnaming(place, old, new):
            raise VagusError(problem)
    return old, new


def _clash(
    place: Place,
    old: Path,
    new: Path,
    plan: dict[Path, Path],
    olds: Counter[Path],
    news: Counter[Path],
) -> str:
    if olds[old] > 1:
        return "It is given more than once"
    if news[new] > 1:
        return "Another file is to have that name too"
    if os.path.lexists(new) and new not in plan and not is_respelling(old, new):
        advice = "; end it with / to move the file there" if new.is_dir() else ""
        return f"That name is taken{advice}"
    for above in (*old.parents, *new.parents):
        if above in plan or (above in news and above not in olds):
            return f"{place.show(above)} is itself renamed here; do that in a call of its own"
    return ""


def _in_order(plan: dict[Path, Path], changes: Changes) -> None:
    """A name is freed before it is taken. Files that take each other's names turn as a ring."""
    left = dict(plan)
    for first in plan:
        chain, at = [], first
        while at in left:
            chain.append(at)
            at = left.pop(at)
        if chain and at == first:
            changes.rotate(chain)
        else:
            for old in reversed(chain):
                changes.move(old, plan[old])
