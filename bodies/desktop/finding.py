"""list_files, search_files, save_list and the glance."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bodies.desktop import access
from bodies.desktop.access import Intent
from bodies.desktop.ages import ages
from bodies.desktop.listing import MOST_FOR_A_PROGRAM, can_list, listing
from bodies.desktop.matching import SCAN_SECONDS, Scan, expand, filter_for
from bodies.desktop.place import Place
from bodies.desktop.text import NotTextError, plain, read_exactly
from bodies.desktop.wording import count, some
from bodies.desktop.writing import changes_files, file_to_write, write
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import Settings, is_private_key, keys_in

MAX_SEARCHED_BYTES = 64 * 2**20
MAX_LINES = 200_000
SHOWN_CHARACTERS = 300
GLANCED_NAMES = 40
GLANCED_FOLDERS = 6

_FILE_PATTERN = re.compile(r"\S*\*\S*|\.\w{1,5}")


def add_tools(body: Body, settings: Settings) -> None:
    def check_list(path: str = ".", *, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: _to_list(place, path))

    def check_search(path: str = ".", *, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: _to_search(place, path))

    @body.tool(effect="read", group="files", confines=True, check=check_list)
    def list_files(path: str = ".", pattern: str = "", *, call: CallContext) -> str:
        """List a folder. A pattern such as *.txt also looks in subfolders."""
        place = Place(settings, call)
        access.require(place, _to_list(place, path))
        return listing(place, path, pattern)

    @body.tool(effect="read", outside=True, group="files", confines=True, check=check_search)
    def search_files(text: str, path: str = ".", *, call: CallContext) -> str:
        """Find the lines that contain text, in all files under path."""
        place = Place(settings, call)
        access.require(place, _to_search(place, path))
        found = _search(place, text, path)
        if found.startswith("0 lines") and _FILE_PATTERN.fullmatch(text.strip()):
            # Whoever searches for *.pdf wants names, and would take "0 lines" for none.
            return listing(place, path, text.strip())
        return found

    def check(to: str, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: _to_save_a_list(place, to))

    # A tool of its own, so that listing and searching stay reads, which may repeat.
    @changes_files(body, check)
    def save_list(to: str, pattern: str = "", text: str = "", *, call: CallContext) -> str:
        """Save to a file what list_files(pattern) or search_files(text) finds here."""
        place = Place(settings, call)
        access.require(place, _to_save_a_list(place, to))
        itself = file_to_write(place, to)
        found = (
            _search(place, text, ".", pattern, itself)
            if text
            else listing(place, ".", pattern, MAX_LINES)
        )
        summary = found.partition("\n")[0].removesuffix(":").removesuffix(".")
        return write(place, to, found + "\n", done=f"{summary}. Saved to {place.show(itself)}.")

    @body.glance
    def glance(call: CallContext, paths: tuple[str, ...] = ()) -> str:
        place = Place(settings, call)
        if paths:
            return json.dumps(ages(place, paths))
        folder = place.target(place.folder)
        if place.beyond_reach or place.credentials.is_in_a_store(folder):
            return f"The current folder is {folder}."
        lines = [f"The current folder, {folder}, holds: {place.contents(folder, GLANCED_NAMES)}"]
        names, is_all = place.sample(folder)
        inner = [folder / name for name in names if name.endswith("/")]
        if is_all and len(inner) <= GLANCED_FOLDERS:
            listed = (path for path in inner if not path.is_symlink() and can_list(path))
            lines += [f"{path.name}/ holds: {place.contents(path, 8)}" for path in listed]
        return "\n".join(lines)


def _to_list(place: Place, path: str) -> Intent:
    root = place.target(place.locate(path := path.strip() or "."))
    found = [] if root.is_dir() else expand(place, [path], MOST_FOR_A_PROGRAM + 1)
    return Intent(read={each.parent for each in found} or [root])


def _to_search(place: Place, path: str) -> Intent:
    """Credentials that a pattern takes in are passed over, so only those that are named ask."""
    path = path.strip() or "."
    roots = [place.target(root) for root in expand(place, [path])]
    return Intent(read=roots if _is_named(place, path) else ())


def _is_named(place: Place, path: str) -> bool:
    return os.path.lexists(place.locate(path))


def _to_save_a_list(place: Place, to: str) -> Intent:
    writing = Intent.to_write(file_to_write(place, to))
    return replace(writing, read=[*writing.read, place.target(place.folder)])


def _search(place: Place, text: str, path: str, pattern: str = "", skip: Path | None = None) -> str:
    sought = plain(text).strip("\n")
    if not sought.strip() or "\n" in sought:
        raise VagusError("text must be some words from one line. To see names, use list_files.")
    scan, wanted = Scan(place), re.compile(re.escape(sought), re.IGNORECASE)
    path = path.strip() or "."
    roots = [place.target(root) for root in expand(place, [path])]
    was_allowed = _is_named(place, path) and place.is_secret(roots[0])
    secret: list[str] = []
    lines: list[str] = []
    named: list[str] = []
    unread: list[str] = []
    searched = holding = 0
    for file in _files_under(place, scan, roots, pattern):
        if not scan.has_time() or len(lines) >= MAX_LINES:
            break
        if file == skip:
            continue
        shown = place.show(file)
        named += [shown] if wanted.search(file.name) else []
        is_secret = place.is_known_secret(place.target(file) if file.is_symlink() else file)
        content = _searchable(file) if was_allowed or not is_secret else None
        if not was_allowed and (is_secret or is_private_key(content or "")):
            secret.append(shown)
            continue
        if content is None:
            unread.append(shown)
            continue
        searched += 1
        content = content if was_allowed else _without_private_keys(content)
        if wanted.search(content):
            holding += 1
            lines += _matching_lines(shown, content, wanted)
    summary = f"{count(len(lines), 'line')} with {sought!r}, in {holding:,} of "
    summary += f"{count(searched, 'file')} searched{_if_cut_short(scan, len(lines) >= MAX_LINES)}"
    notes = [
        "" if lines else "The text is matched as written, in any case. Try one short word.",
        f"File names with it: {some(named)}." if named else "",
        f"Not searched (not UTF-8 text, too big or closed): {some(unread, 5)}." if unread else "",
        f"Passed over, as they hold credentials: {some(secret, 5)}." if secret else "",
    ]
    return "\n".join([summary + (":" if lines else "."), *lines, *filter(None, notes)])


def _files_under(place: Place, scan: Scan, roots: list[Path], pattern: str) -> Iterator[Path]:
    seen: set[Path] = set()
    for root in roots:
        for path in (
            map(Path, filter(filter_for(pattern or "*", root), scan.below(root)))
            if root.is_dir()
            else [root]
        ):
            is_file = os.path.isfile(path)  # noqa: PTH113 - Path's may raise
            if path not in seen and (is_file or place.credentials.is_in_a_store(path)):
                seen.add(path)
                if not path.is_symlink() or place.may_follow(path):
                    yield path


def _searchable(file: Path) -> str | None:
    try:
        if file.stat().st_size > MAX_SEARCHED_BYTES:
            return None
        return plain(read_exactly(file, MAX_SEARCHED_BYTES))
    except (NotTextError, OSError):
        return None


def _without_private_keys(content: str) -> str:
    """One line of such a key, shown by itself, could not be known and masked."""
    spans = keys_in(content, None) if "PRIVATE KEY" in content else []
    for start, end in reversed(spans):
        if lines := content.count("\n", start, end):
            content = content[:start] + "\n" * lines + content[end:]
    return content


def _matching_lines(shown: str, content: str, wanted: re.Pattern[str]) -> Iterator[str]:
    for number, line in enumerate(content.split("\n"), 1):
        if found := wanted.search(line):
            if len(line) > SHOWN_CHARACTERS:
                start = max(found.start() - SHOWN_CHARACTERS // 3, 0)
                line = f"…{line[start : start + SHOWN_CHARACTERS]}…"
            yield f"{shown}:{number}: {line.strip()}"


def _if_cut_short(scan: Scan, full: bool = False) -> str:
    if full:
        return " (stopped there, so there may be more)"
    return f" (stopped after {SCAN_SECONDS:g} s, so there may be more)" if scan.cut_short else ""
