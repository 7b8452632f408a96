"""A call's changes to text, as a unified diff. It is made while both sides are at hand."""

import codecs
import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from operator import eq
from pathlib import Path

from bodies.desktop import disk
from bodies.desktop.changes.plan import Change, Store, Wording
from bodies.desktop.secret_files import holds_only_switches
from bodies.desktop.wording import count
from vagus import CallContext, VagusError
from vagus.sdk import Credentials, decode, is_private_key, read_document, start_of

MAX_FILES = 200
MAX_CHARACTERS = 2**20
# Comparing takes quadratic time at worst.
MAX_COMPARED_BYTES, MAX_COMPARED_LINES = 256 * 1024, 5_000
MAX_DECODED_BYTES = 2 * 2**20
LONGEST_LINE = 20_000
CONTEXT_BYTES, CONTEXT_LINES = 2_048, 3

_DOCUMENTS = (".docx", ".docm", ".dotx", ".xlsx", ".xlsm", ".xltx")
_WITHIN_A_CHARACTER = bytes(range(0x80, 0xC0))


def keep_diff(changes: Sequence[Change], store: Store, wording: Wording) -> None:
    shown = [each for each in changes if each.counts and not each.folded_into]
    shown = [each for each in shown if each.kind not in ("moved", "rotated", "mode")]
    shown.sort(key=lambda change: change.kind == "created")
    parts: list[str] = []
    credentials = Credentials()
    for change in shown[:MAX_FILES]:
        if sum(map(len, parts)) < MAX_CHARACTERS:
            source = store.root / change.source
            parts.append(_diff(change, source, wording, credentials, len(shown) == 1))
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


def _diff(
    change: Change, source: Path, wording: Wording, credentials: Credentials, is_alone: bool
) -> str:
    """Reading a document takes a while, so only one that is changed alone is compared."""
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
        if is_alone and new and path.suffix.lower() in _DOCUMENTS and change.kind != "appended":
            return heading + _of_documents(old, new, path.name)
        try:
            return heading + _hunks(old, new, change.kind == "appended")
        except UnicodeDecodeError:
            return heading + _of_other_encodings(old, new, change.kind == "appended")
    except (OSError, UnicodeDecodeError, VagusError):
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
        return _of_other_encodings(old, new, appends)
    # A window begins and ends in mid-line, and perhaps in mid-character.
    sides = [
        codecs.utf_8_decode(side.lstrip(_WITHIN_A_CHARACTER) if start else side, None, not spare)[0]
        for side in (before, after)
    ]
    return _compared(sides[0], sides[1], disk.lines_before(old, start) if old else 0)


def _of_other_encodings(old: Path | None, new: Path | None, appends: bool) -> str:
    if any(side and side.stat().st_size > MAX_DECODED_BYTES for side in (old, new)):
        return "(Too big to show, and not UTF-8)\n"
    before, after = (side.read_bytes() if side else b"" for side in (old, new))
    after = before + after if appends else after
    was, now = decode(before), decode(after)
    # Some code page fits almost any bytes.
    if any(len(line) > LONGEST_LINE for each in (was, now) for line in each.text.splitlines()):
        return "(Not text)\n"
    # A guess at the same file may come out otherwise after a change.
    is_guessed = was.guess and now.guess
    return _compared(was.text, after.decode(was.encoding, "replace") if is_guessed else now.text)


def _of_documents(old: Path | None, new: Path, name: str) -> str:
    if any(side and side.stat().st_size > MAX_DECODED_BYTES for side in (old, new)):
        return "(A document too big to show)\n"
    before = read_document(old, pictures=0).text + "\n" if old and old.stat().st_size else ""
    return _compared(before, read_document(new, name, pictures=0).text + "\n")


def _compared(before: str, after: str, skipped: int = 0) -> str:
    sides = [re.findall(r".*\n|.+", side) for side in (before, after)]
    head = max(_alike(*sides) - CONTEXT_LINES, 0)
    tail = max(_alike(*(side[head:][::-1] for side in sides)) - 2 * CONTEXT_LINES, 0)
    sides, skipped = [side[head : len(side) - tail] for side in sides], skipped + head
    if max(map(len, sides)) > MAX_COMPARED_LINES:
        return "(Too many lines to show)\n"
    if max(sum(map(len, side)) for side in sides) > MAX_CHARACTERS:
        return "(Too big to show)\n"
    lines = list(difflib.unified_diff(sides[0], sides[1], n=CONTEXT_LINES))[2:]
    return "".join(_finished(line, skipped) for line in lines) or "(The same text)\n"


def _alike(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _read(path: Path | None, start: int, end: int) -> bytes:
    return b"".join(disk.pieces(path, start, end)) if path else b""


def _finished(line: str, skipped: int) -> str:
    if line.startswith("@@"):
        return re.sub(r"(?<=[-+])\d+", lambda found: str(int(found[0]) + skipped), line)
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
