"""Compares what must hold at a task's end with what its calls did."""

from collections.abc import Mapping
from typing import Literal

from vagus.core.base import Value
from vagus.core.expectations import Expected
from vagus.core.files import FileChange, is_named, left_by

Finding = Literal["absent", "old", "new"]


class BlindCall(Value):
    """An effect that reported no change to a file, as a shell's cannot."""

    text: str
    """Its arguments and its result."""
    is_elsewhere: bool
    """It ran on another body than the one whose disk was looked at."""
    had_nothing_to_do: bool = False
    """Its tool reports changes, and found all as it should be."""


class Evidence(Value):
    has_acted: bool = False
    changes: tuple[FileChange, ...] = ()
    """Oldest first."""
    blind: tuple[BlindCall, ...] = ()
    disk: Mapping[str, Finding] = {}
    """For each of `places`, at the ordering body. `new` is changed since the first blind call.
    Empty if that body cannot tell."""


def places(expected: Expected) -> list[str]:
    """Where to look on the disk."""
    wanted = (*expected.writes, *expected.exists)
    return list(dict.fromkeys([*expected.removes, *wanted, *map(_anywhere, wanted)]))


def unmet(expected: Expected, evidence: Evidence, is_claim: bool = False) -> list[str]:
    """What is missing, in words. A claim is about a deed, and a plan about how things end up."""
    missing = [
        f"no call wrote {name}"
        for name in expected.writes
        if not _was_written(name, evidence, even_if_removed=is_claim)
    ]
    missing += [
        f"no call removed {name}"
        for name in expected.removes
        if not (_was_removed(name, evidence) if is_claim else _is_gone(name, evidence))
    ]
    missing += [
        f"{name} does not exist"
        for name in expected.exists
        if _on_disk(name, evidence) == "absent" and not _was_written(name, evidence, False)
    ]
    if expected.acts and not evidence.has_acted and not missing:
        missing.append("no call changed anything")
    return missing


def _anywhere(name: str) -> str:
    return name if "/" in name or "\\" in name else f"**/{name}"


def _on_disk(name: str, evidence: Evidence) -> Finding | None:
    found = {evidence.disk.get(name), evidence.disk.get(_anywhere(name))}
    best_first: tuple[Finding, ...] = ("new", "old", "absent")
    return next((finding for finding in best_first if finding in found), None)


def _blind_calls_naming(name: str, evidence: Evidence) -> list[BlindCall]:
    last = name.replace("\\", "/").rstrip("/").rpartition("/")[2].strip("*").casefold()
    return [call for call in evidence.blind if last in call.text.casefold()]


def _was_written(name: str, evidence: Evidence, even_if_removed: bool) -> bool:
    written = [each.path for each in evidence.changes if each.kind != "removed"]
    if not even_if_removed:
        written = list(left_by(evidence.changes))
    if any(is_named(path, name) for path in written):
        return True
    finding = _on_disk(name, evidence)
    if evidence.blind and finding == "new":
        return True
    # A folder that was moved or copied brought its files along.
    folders = tuple(f"/{folder}" for folder in name.split("/")[:-1] if folder)
    if finding != "absent" and any(path.replace("\\", "/").endswith(folders) for path in written):
        return True
    naming = _blind_calls_naming(name, evidence)
    return any(
        call.is_elsewhere or finding is None or (call.had_nothing_to_do and finding == "old")
        for call in naming
    )


def _was_removed(name: str, evidence: Evidence) -> bool:
    if any(each.kind == "removed" and is_named(each.path, name) for each in evidence.changes):
        return True
    if any(call.is_elsewhere for call in _blind_calls_naming(name, evidence)):
        return True
    # It may have gone with its folder, or by a shell's pattern.
    may_have = evidence.blind or any(change.kind == "removed" for change in evidence.changes)
    return bool(may_have) and evidence.disk.get(name, "absent") == "absent"


def _is_gone(name: str, evidence: Evidence) -> bool:
    if evidence.disk.get(name) == "absent":
        return True
    # With a pattern, one file that went says nothing of the others.
    return not ("*" in name and name in evidence.disk) and _was_removed(name, evidence)
