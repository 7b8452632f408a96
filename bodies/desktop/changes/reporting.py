"""What the brain is told of the changes that were made."""

from collections.abc import Sequence
from pathlib import Path

from bodies.desktop.changes.plan import Change, Kind
from bodies.desktop.disk import is_folder
from vagus import CallContext, FileChange
from vagus.sdk import MAX_PLACES, Bulk, ChangeKind

_REPORTED_AS: dict[Kind, ChangeKind] = {
    "created": "made",
    "folder": "made",
    "moved": "arrived",
    "deleted": "removed",
    "emptied": "removed",
}


def report(made: Sequence[Change], planned: Sequence[Change], call: CallContext) -> None:
    """A folder that is made, removed or opened only for the sake of its files is left out."""
    ends = (each.path for each in planned), (e.origin for e in planned if e.kind == "moved")
    holders = {str(Path(path).parent) for paths in ends for path in paths}
    come_or_go = {each.path for each in made if each.kind != "mode"}
    modes = [each for each in made if each.kind == "mode" and not each.folded_into]
    first = {each.path: each.modes[0] for each in reversed(modes)}
    last = {each.path: each.modes[1] for each in modes if each.path not in come_or_go}
    remoded = (path for path in last if last[path] != first[path])
    call.changes = [FileChange(kind="changed", path=path, folder=True) for path in remoded]
    folded = set()
    for change in made:
        path = change.path
        if change.folded_into:
            folded.add(change.folded_into)
        elif change.ring:
            call.changes += [
                FileChange(kind="changed", path=name, folder=is_folder(Path(name)))
                for name in change.ring
            ]
        elif change.kind != "mode" and (change.counts or path not in holders):
            folder = change.is_folder or not change.counts
            if change.kind == "moved":
                call.changes.append(FileChange(kind="removed", path=change.origin, folder=folder))
            kind = _REPORTED_AS.get(change.kind, "changed")
            call.changes.append(FileChange(kind=kind, path=path, folder=folder))
    in_git = {path for path in folded if Path(path).name == ".git"}
    lines = {"Git's own records": in_git, "caches and files that Git ignores": folded - in_git}
    call.bulk = [
        Bulk(verb="changed", what=what, places=tuple(sorted(places)[:MAX_PLACES]))
        for what, places in lines.items()
        if places
    ]
