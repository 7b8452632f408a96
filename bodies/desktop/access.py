"""Whether what a call means to do needs the owner's approval, and why."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from bodies.desktop import git
from bodies.desktop.disk import is_folder
from bodies.desktop.hard_links import other_names
from bodies.desktop.place import FOLDER_GRANT, Place
from bodies.desktop.self_running import SelfRunning
from bodies.desktop.wording import some
from vagus import CallContext, NeedsApproval, VagusError
from vagus.sdk import Settings, size_of

SECRET_GRANT = "secret:"
NAMES_SHOWN = 30
MAX_GRANTS = 5

# The credentials that each call's question named. Its approval covers no others.
_shown: LRUCache[tuple[Path | None, str], set[Path]] = LRUCache(1_000)
_showing = threading.Lock()


@dataclass(frozen=True)
class Intent:
    read: Collection[Path] = ()
    """Read or edited in place. A folder stands for its list of names."""
    taken: Collection[Path] = ()
    """Copied, moved or uploaded, with all that is in them."""
    changed: Collection[Path] = ()
    sources: Mapping[Path, Path] = field(default_factory=dict)
    """For a changed path, the file or folder that has what it will hold."""
    destroyed: Collection[Path] = ()
    """Their contents are lost, and kept for an undo."""
    verb: str = "overwrites"
    written: Collection[Path] = ()
    """Changed under all the names that they have."""

    @classmethod
    def to_write(cls, file: Path, append: bool = False) -> "Intent":
        destroyed = [] if append else [file]
        return cls(read=[file] * file.exists(), changed=[file], destroyed=destroyed, written=[file])


def check(
    settings: Settings, call: CallContext, intend: Callable[[Place], Intent]
) -> NeedsApproval | None:
    place = Place(settings, call)
    try:
        intent = intend(place)
    except VagusError:
        # Even that a file is missing is more than such an order may learn.
        if not place.beyond_reach:
            raise
        intent = Intent()
    secrets = _secrets(place, intent)
    with _showing:
        _shown[call.undo_folder, call.id] = set(secrets)
    return _approval_for(place, intent, secrets)


def require(place: Place, intent: Intent) -> None:
    """Asked again just before acting, as links and files may have changed since the check."""
    call, secrets = place.call, _secrets(place, intent)
    with _showing:
        shown = _shown.get((call.undo_folder, call.id))
    if not call.approved:
        need = _approval_for(place, intent, secrets)
    else:
        need = None if shown is None else _to_reveal(intent, [s for s in secrets if s not in shown])
    if need:
        call.untouched = True
        raise VagusError(f"{need.reason} That needs approval, so nothing was done.")


def _approval_for(place: Place, intent: Intent, secrets: list[Path]) -> NeedsApproval | None:
    changed = [path for path in intent.changed if path not in secrets]
    return together(
        _to_reveal(intent, secrets),
        to_set_running(place, intent),
        to_change(place, changed),
        to_change_other_names(place, [path for path in intent.written if path not in secrets]),
        _to_look_beyond(place),
        to_destroy(place, intent, sum(map(size_of, intent.destroyed))),
    )


def together(*asks: NeedsApproval | None) -> NeedsApproval | None:
    if not (needs := list(filter(None, asks))):
        return None
    return NeedsApproval(
        " ".join(need.reason for need in needs),
        like=", and ".join(need.like or "" for need in needs),
        grants=tuple(grant for need in needs for grant in need.grants),
        secret=any(need.secret for need in needs),
    )


def _secrets(place: Place, intent: Intent) -> list[Path]:
    opened = {path for path in intent.read if f"{SECRET_GRANT}{path}" in place.call.granted}
    touched = (path for path in (*intent.read, *intent.destroyed) if path not in opened)
    found = [p for p in (*touched, *intent.taken) if os.path.lexists(p) and place.is_secret(p)]
    found += [p for p in intent.changed if p not in opened and place.credentials.is_in_a_store(p)]
    for folder in (path for path in intent.taken if is_folder(path) and path not in found):
        found += place.secrets_in(folder)
    return list(dict.fromkeys(found))


def _to_reveal(intent: Intent, secrets: list[Path]) -> NeedsApproval | None:
    if not secrets:
        return None
    verb = "changes" if intent.changed else "reads"
    verb = "copies or moves" if intent.taken and intent.changed else verb
    is_grantable = len(secrets) <= MAX_GRANTS and all(
        path in intent.read and path.is_file() for path in secrets
    )
    lasting = ", and allowing it opens that for the rest of this job" * is_grantable
    return NeedsApproval(
        f"It {verb} {_some(secrets)}, where passwords or keys are kept{lasting}.",
        like=f"the credentials in {_all(secrets)}",
        grants=tuple(f"{SECRET_GRANT}{path}" for path in secrets) * is_grantable,
        secret=True,
    )


def to_set_running(place: Place, intent: Intent) -> NeedsApproval | None:
    """Outside the order's own folders it asks with no outside text too."""
    is_tainted = place.call.tainted
    changed = sorted(p for p in intent.changed if is_tainted or not place.is_in_own_folder(p))
    if not changed:
        return None
    kinds = SelfRunning(place.workspace, place.free_folders)
    found = [
        path
        for each in changed
        for path, contents in _arrivals(each, intent.sources.get(each))
        if any(kinds.holds(spelt, contents) for spelt in place.spellings(path))
        or kinds.is_linked_to(path)
    ]
    if not found:
        return None
    after = ", after reading text that someone else may have written" * is_tainted
    return NeedsApproval(
        f"It changes {_some(found)}, which can run by itself or grant access{after}.",
        like=f"changes to {_all(found)}",
    )


def _arrivals(path: Path, source: Path | None) -> Iterator[tuple[Path, Path | None]]:
    yield path, source
    if source and is_folder(source):
        for above, folders, names in os.walk(source):
            for inner in (Path(above, name) for name in (*folders, *names)):
                yield path / inner.relative_to(source), inner
            folders[:] = [name for name in folders if name not in (".git", "node_modules")]


def to_change(place: Place, changed: Iterable[Path]) -> NeedsApproval | None:
    guarded = [path for path in changed if not place.is_free(path)]
    if not guarded:
        return None
    like = f"changes in {_all({path.parent for path in guarded})}"
    if not (outside := [path for path in guarded if not git.repository_of(path)]):
        return NeedsApproval(f"It changes {_some(guarded)}, among Git's own files.", like=like)
    folders = _folders_to_grant(place, outside)
    lasting = f", and allowing it opens {_all(folders)}, with all below, for the rest of this job"
    # A long reason is cut short, and the grant must show.
    what = _some(guarded) if len(_some(guarded)) < 300 else f"{len(guarded):,} files"
    return NeedsApproval(
        f"It changes {what}, outside the workspace{lasting * bool(folders)}.",
        like=like,
        grants=tuple(f"{FOLDER_GRANT}{folder}" for folder in folders),
    )


def to_change_other_names(place: Place, files: Iterable[Path]) -> NeedsApproval | None:
    """A hard link leads out of a folder as a symbolic one does, but does not say where to."""
    names = other_names(place, files)
    found = [path for each in names.values() for path in each.found]
    unknown = [file for file, each in names.items() if each.unfound]
    reason = (
        f"It changes {_some(unknown)} under another name too (a hard link), which was not found "
        "in this job's folders."
    )
    return together(
        to_set_running(place, Intent(changed=found)),
        to_change(place, found),
        NeedsApproval(reason, like=f"changes to all names of {_all(unknown)}") if unknown else None,
    )


def _folders_to_grant(place: Place, changed: list[Path]) -> list[Path]:
    """Each one's repository, or else its folder."""
    folders = set()
    for parent in {path.parent for path in changed}:
        choices = (git.top_of(parent), parent)
        folders |= set([each for each in choices if each and place.can_be_granted(each)][:1])
    outermost = sorted(folder for folder in folders if folders.isdisjoint(folder.parents))
    return outermost if len(outermost) <= MAX_GRANTS else []


def _to_look_beyond(place: Place) -> NeedsApproval | None:
    if not place.beyond_reach:
        return None
    paths = list(place.beyond_reach)
    return NeedsApproval(
        f"Nothing proves that you gave this order, and it reaches {_some(paths)}, beyond the "
        "workspace.",
        like=f"unproven orders reaching {_all(paths)}",
    )


def to_destroy(place: Place, intent: Intent, bytes_to_keep: int) -> NeedsApproval | None:
    return together(_of_others(place, intent), _to_lose(place, intent.destroyed, bytes_to_keep))


def _of_others(place: Place, intent: Intent) -> NeedsApproval | None:
    if place.call.own_files is None:
        return None
    own = set(map(Path, place.call.own_files))
    others = [path for path in intent.destroyed if os.path.lexists(path) and not _is_own(path, own)]
    if not others:
        return None
    names = some([place.show(path) + "/" * path.is_dir() for path in others], NAMES_SHOWN)
    return NeedsApproval(
        f"A small model {intent.verb} what it did not make: {names}.",
        like=f"a small model {intent.verb} in {_all({path.parent for path in others})}",
    )


def _to_lose(place: Place, paths: Collection[Path], size: int) -> NeedsApproval | None:
    if size <= (room := place.call.undo_room):
        return None
    unnamed = f"files that Git keeps or ignores in {place.shown_from}"
    return NeedsApproval(
        f"This cannot be undone: it would take {size / 1e6:,.0f} MB to keep "
        f"{_some(paths) or unnamed}, and there is room for {room / 1e6:,.0f} MB "
        "(VAGUS_MAX_UNDO_BYTES).",
        like=f"losing {_all(paths) or unnamed} for good",
    )


def _is_own(path: Path, own: set[Path]) -> bool:
    """A folder is, if it holds files and all of them are."""
    if path.is_symlink() or not path.is_dir():
        return path in own
    inside = list(path.iterdir())
    return bool(inside) and all(_is_own(each, own) for each in inside)


def _some(paths: Iterable[Path]) -> str:
    return some([str(path) for path in paths], 5)


def _all(paths: Iterable[Path]) -> str:
    return " and ".join(sorted(map(str, paths)))
