"""copy_files, move_files and delete_files. Each checks all of its work before it starts any."""

import filecmp
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from bodies.desktop import access
from bodies.desktop.access import Intent
from bodies.desktop.changes.plan import Wording
from bodies.desktop.changes.planning import Changes
from bodies.desktop.disk import is_respelling
from bodies.desktop.formats import misnaming
from bodies.desktop.matching import Paths, expand, is_pattern
from bodies.desktop.place import Place
from bodies.desktop.saving import require_room_for
from bodies.desktop.wording import count, some
from bodies.desktop.writing import changes_files
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import Settings


def add_tools(body: Body, settings: Settings) -> None:
    def check_copy(paths: Paths, to: str, call: CallContext) -> NeedsApproval | None:
        return access.check(
            settings, call, lambda p: _to_copy(p, _plan(p, paths, to, copying=True))
        )

    def check_move(paths: Paths, to: str, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda p: to_move(_plan(p, paths, to, copying=False)))

    def check_delete(paths: Paths, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda p: _to_delete(_outermost(p, expand(p, paths))))

    @changes_files(body, check_copy)
    def copy_files(paths: Paths, to: str, call: CallContext) -> str:
        """Copy files or globs into a folder, or one file to a new name."""
        place = Place(settings, call)
        plan = _plan(place, paths, to, copying=True)
        access.require(place, _to_copy(place, plan))
        return _for_each(place, "Copied", plan, lambda c, s: c.copy(place.target(s), plan[s]))

    @changes_files(body, check_move)
    def move_files(paths: Paths, to: str, call: CallContext) -> str:
        """Rename a file, or move files or globs into a folder (made if missing)."""
        place = Place(settings, call)
        plan = _plan(place, paths, to, copying=False)
        access.require(place, to_move(plan))
        return _for_each(place, "Moved", plan, lambda c, source: c.move(source, plan[source]))

    @changes_files(body, check_delete)
    def delete_files(paths: Paths, call: CallContext) -> str:
        """Delete files, folders or globs."""
        place = Place(settings, call)
        doomed = _outermost(place, expand(place, paths))
        access.require(place, _to_delete(doomed))
        return _for_each(place, "Deleted", {path: path for path in doomed}, Changes.delete)


def _to_copy(place: Place, plan: dict[Path, Path]) -> Intent:
    sources = {target: place.target(source) for source, target in plan.items()}
    return Intent(taken=sources.values(), changed=sources.keys(), sources=sources)


def to_move(plan: dict[Path, Path]) -> Intent:
    sources = {target: source for source, target in plan.items()}
    return Intent(taken=plan.keys(), changed=[*plan, *sources], sources=sources)


def _to_delete(paths: list[Path]) -> Intent:
    return Intent(changed=paths, destroyed=paths, verb="deletes")


def _outermost(place: Place, paths: list[Path]) -> list[Path]:
    """What is inside a chosen folder goes with it."""
    folders = {path for path in paths if path.is_dir()}
    for folder in folders:
        place.require_no_home_inside(folder)
    return [path for path in paths if folders.isdisjoint(path.parents)] if folders else paths


def _plan(place: Place, paths: list[str], to: str, copying: bool) -> dict[Path, Path]:
    """Each source with its target, less those that are there already."""
    destination = place.target(place.locate(to))
    if not copying and _have_all_moved(place, paths, destination):
        raise VagusError(
            f"Nothing is left to move: {place.show(destination)} already holds {', '.join(paths)}. "
            "If that was the aim, it is done."
        )
    sources = expand(place, paths)
    by_pattern = any(is_pattern(text) and not os.path.lexists(place.locate(text)) for text in paths)
    if by_pattern:
        sources = [source for source in sources if not destination.is_relative_to(source)]
    sources = _outermost(place, sources)
    for source in sources if copying else ():
        place.require_no_home_inside(place.target(source))
    if _is_new_name(sources, to, destination, by_pattern):
        target = place.entry(place.locate(to)) if copying else new_name(place, sources[0], to)
        if problem := misnaming(place, sources[0], target):
            raise VagusError(f"Nothing was done: {problem}.")
        plan = {sources[0]: target}
    else:
        require_room_for(place, destination / "file")
        plan = {source: place.entry(place.spelt(destination / source.name)) for source in sources}
    plan = {s: t for s, t in plan.items() if s != t and not (copying and _same_contents(s, t))}
    _require_clear(place, plan, copying)
    return plan


def new_name(place: Place, source: Path, written: str) -> Path:
    """One that only looks like the name that the file has now is meant as it is written."""
    target = place.entry(place.locate(written))
    is_respelt = target == source and (name := place.as_written(written).name) not in ("", "..")
    return target.with_name(name) if is_respelt else target


def _have_all_moved(place: Place, paths: list[str], destination: Path) -> bool:
    named = [place.locate(text) for text in paths]
    return bool(named) and all(
        not os.path.lexists(path) and os.path.lexists(destination / path.name) for path in named
    )


def _is_new_name(sources: list[Path], to: str, destination: Path, by_pattern: bool) -> bool:
    if not sources or destination.is_dir():
        return False
    same_kind = _has_extension(destination) and destination.suffix == sources[0].suffix
    if len(sources) > 1:
        if same_kind:
            raise VagusError(
                f"{len(sources):,} files cannot all become {to}. "
                f"Name a folder. Or to join them, read them and write their text to {to}."
            )
        return False
    if to.endswith(("/", os.sep)):
        return same_kind
    if destination.exists() or _has_extension(destination) or destination.name.startswith("."):
        return True
    return not by_pattern and (sources[0].is_dir() or not _has_extension(sources[0]))


def _has_extension(path: Path) -> bool:
    return bool(re.fullmatch(r"\.(?!\d+$)\w{1,10}", path.suffix))


def _same_contents(source: Path, target: Path) -> bool:
    return target.is_file() and not target.is_symlink() and filecmp.cmp(source, target, False)


def _require_clear(place: Place, plan: dict[Path, Path], copying: bool) -> None:
    taken = [
        place.show(target)
        for source, target in plan.items()
        if os.path.lexists(target) and (copying or not is_respelling(source, target))
    ]
    if taken:
        raise VagusError(
            f"Nothing was done, as this would overwrite {some(taken)}. "
            "Choose another name, or delete that first."
        )
    if twice := [place.show(path) for path, times in Counter(plan.values()).items() if times > 1]:
        raise VagusError(f"Nothing was done, as several files would become {some(twice)}.")
    for source, target in plan.items():
        if source.is_dir() and target.is_relative_to(place.target(source) if copying else source):
            raise VagusError(f"{place.show(source)} cannot go inside itself. Name the files in it.")
        if source.name != target.name:
            require_room_for(place, target)


def _for_each(
    place: Place, verb: str, plan: dict[Path, Path], act: Callable[[Changes, Path], None]
) -> str:
    if not plan:
        place.call.changes = []
        return "Nothing to do: it is all there already."
    changes = Changes(place.call)
    for source in plan:
        act(changes, source)
    noun = "item" if any(source.is_dir() for source in plan) else "file"
    names, (first, target) = some([place.show(source) for source in plan]), next(iter(plan.items()))
    if target == first:
        done = f"{verb} {count(len(plan), noun)}: {names}."
    elif len(plan) == 1:
        done = f"{verb} {names} to {place.show(target)}."
    else:
        done = f"{verb} {count(len(plan), noun)} into {place.show(target.parent)}/: {names}."
    return changes.apply(Wording(done, verb=verb, noun=noun, start=str(place.shown_from)))
