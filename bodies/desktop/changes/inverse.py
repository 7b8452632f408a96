"""The changes that take others back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from bodies.desktop.changes.plan import Change, Plan, Store, Wording
from bodies.desktop.wording import count


def plan_to_undo(made: Sequence[Change], store: Store) -> Plan:
    reverses, changes = list(reversed(made)), inverses(made)
    for number, (change, inverse) in enumerate(zip(reverses, changes, strict=True)):
        if inverse.kind in ("deleted", "replaced", "truncated"):
            # Set aside, not erased: a copy may by now be the only one.
            inverse = replace(inverse, origin=store.keeping_place(number, change.path))
        if inverse.kind in ("appended", "truncated"):
            # What is gone is left for the change itself to find, and to name.
            with suppress(OSError):
                inverse = replace(inverse, modified_ns=Path(change.path).stat().st_mtime_ns)
        changes[number] = inverse
    done = f"Undid {count(sum(change.counts for change in changes) or len(changes), 'change')}."
    return Plan(changes, Wording(done, verb="Undid"), reverses)


def inverses(made: Sequence[Change]) -> list[Change]:
    """In the order in which they are to be made. Of a repository's two stamps, only the one from
    after the command must still hold."""
    changes = [_inverse(change) for change in reversed(made)]
    gates = len(list(takewhile(lambda change: change.kind == "repository", changes)))
    return [
        replace(change, expects="") if change.kind == "repository" and at >= gates else change
        for at, change in enumerate(changes)
    ]


def _inverse(made: Change) -> Change:
    back = Change(
        made.kind,
        made.path,
        expects="" if made.optional else made.stamp,
        size=made.size,
        ends=made.ends,
        modes=(made.modes[1], made.modes[0]),
        is_folder=made.is_folder,
        folded_into=made.folded_into,
        optional=made.optional,
        in_place=made.in_place,
        ring=made.ring[::-1],
    )
    match made.kind:
        case "created":
            return replace(back, kind="deleted")
        case "deleted":
            return replace(back, kind="created", source=made.origin)
        case "replaced":
            return replace(
                back, source=made.origin, rebuilds=any(made.ends), sets_ns=made.modified_ns
            )
        case "moved":
            return replace(back, path=made.origin, origin=made.path)
        case "appended":
            return replace(back, kind="truncated", sets_ns=made.modified_ns)
        case "truncated":
            return replace(back, kind="appended", source=made.origin, sets_ns=made.modified_ns)
        case "folder":
            return replace(back, kind="emptied")
        case "emptied":
            return replace(back, kind="folder")
    return back
