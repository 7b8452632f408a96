"""A call's changes to text, as a unified diff. It is made while both sides are at hand."""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bodies.desktop import disk
from bodies.desktop.changes.plan import Change, Store, Wording
from bodies.desktop.secret_files import holds_only_switches
from bodies.desktop.wording import count
from vagus import CallContext
from vagus.sdk import Credentials, is_private_key, start_of

MAX_FILES = 200
MAX_CHARACTERS = 2**20
# Comparing takes quadratic time at worst.
MAX_COMPARED_BYTES, MAX_COMPARED_LINES = 256 * 1024, 5_000
CONTEXT_BYTES = 2_048


def keep_diff(changes: Sequence[Change], store: Store, wording: Wording) -> None:
    shown = [each for each in changes if each.counts and not each.folded_into]
    shown = [each for each in shown if each.kind not in ("moved", "mode")]
    shown.sort(key=lambda change: change.kind == "created")
    parts: list[str] = []
    credentials = Credentials()
    for change in shown[:MAX_FILES]:
        if sum(map(len, parts)) < MAX_CHARACTERS:
            parts.append(_diff(change, store.root / change.source, wording, credentials))
    if left := len(shown) - len(parts):
        parts.append(f"… and {count(left, 'more file')}\n")
    if parts:
        # A full disk is for the plan to report.
        with suppress(OSError):
            store.own.mkdir(parents=True, exist_ok=True)
            (store.own / "diff").write_bytes("".join(parts).encode(errors="backslashreplace"))


def diff(_made: object, call: CallContext) -> str:
    file = Store.of(call).own / "diff"
    return file.read_bytes().decode() if file.exists() else ""


def _diff(change: Change, source: Path, wording: Wording, credentials: Credentials) -> str:
    path = Path(change.path)
    name = wording.show(path)
    name = name if name.isprintable() else ascii(name)
    old = None if change.kind == "created" else path
    new = None if change.kind == "deleted" else source
    heading = f"--- {name if old else '/dev/null'}\n+++ {name if new else '/dev/null'}\n"
    if not all(side.is_file() and not side.is_symlink() for side in (old, new) if side):
        return f"{heading}({'A folder' if change.is_folder else 'A link'})\n"
    try:
        sides = [side for side in (old, new) if side]
        is_secret = credentials.holds(path) or any(is_private_key(start_of(s)) for s in sides)
        if is_secret and not all(holds_only_switches(path.name, side) for side in sides):
            return f"{heading}(Credentials, which are not shown)\n"
        return heading + _hunks(old, new, change.kind == "appended")
    except (OSError, UnicodeDecodeError):
        return f"{heading}(Not text)\n"


def _hunks(old: Path | None, new: Path | None, appends: bool) -> str:
    """Only the part that differs is read, with a little around it."""
    old_size, new_size = (side.stat().st_size if side else 0 for side in (old, new))
    head, tail = (old_size, 0) if appends else disk.shared_ends(old, new) if old and new else (0, 0)
    if max(old_size - head, new_size - head * (not appends)) - tail > MAX_COMPARED_BYTES:
        return f"(Too big to show: {old_size:,} bytes, then {new_size + head * appends:,})\n"
    start, spare = max(head - CONTEXT_BYTES, 0), max(tail - CONTEXT_BYTES, 0)
    before = _read(old, start, old_size - spare)
    after = before + _read(new, 0, new_size) if appends else _read(new, start, new_size - spare)
    if b"\0" in before + after:
        return "(Not text)\n"
    # A window begins and ends in mid-line, and perhaps in mid-character.
    errors = "ignore" if start or spare else "strict"
    sides = [re.findall(r".*\n|.+", side.decode(errors=errors)) for side in (before, after)]
    if max(map(len, sides)) > MAX_COMPARED_LINES:
        return "(Too many lines to show)\n"
    skipped = disk.lines_before(old, start) if old else 0
    lines = list(difflib.unified_diff(sides[0], sides[1]))[2:]
    return "".join(_finished(line, skipped) for line in lines) or "(The same text)\n"


def _read(path: Path | None, start: int, end: int) -> bytes:
    return b"".join(disk.pieces(path, start, end)) if path else b""


def _finished(line: str, skipped: int) -> str:
    if line.startswith("@@"):
        return re.sub(r"(?<=[-+])\d+", lambda found: str(int(found[0]) + skipped), line)
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
