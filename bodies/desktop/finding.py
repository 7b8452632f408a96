"""list_files, search_files, save_list and the glance."""

import json
import re
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from bodies.desktop import access
from bodies.desktop.access import Intent
from bodies.desktop.ages import ages
from bodies.desktop.conventions import conventions_of
from bodies.desktop.hits import Query
from bodies.desktop.listing import (
    MOST_FOR_A_SCRIPT,
    Listed,
    can_list,
    entries,
    listing,
    most_listed,
)
from bodies.desktop.matching import expand
from bodies.desktop.place import Place
from bodies.desktop.saving import file_to_write
from bodies.desktop.searching import Found, Search, is_named
from bodies.desktop.writing import changes_files, write
from vagus import Body, CallContext, NeedsApproval
from vagus.sdk import Settings

MOST_SAVED = 200_000
MOST_CONTEXT = 50
GLANCED_NAMES = 40
GLANCED_FOLDERS = 6

_FILE_PATTERN = re.compile(r"\S*\*\S*|\.\w{1,5}")


def add_tools(body: Body, settings: Settings) -> None:
    def check_list(path: str = ".", *, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: _to_list(place, path))

    def check_search(path: str = ".", *, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: _to_search(place, path))

    reads: dict[str, Any] = {"effect": "read", "group": "files", "confines": True}

    @body.tool(**reads, check=check_list, returns=list[Listed])
    def list_files(path: str = ".", pattern: str = "", *, call: CallContext) -> str | list[Listed]:
        """List a folder. A pattern such as *.txt also looks in subfolders."""
        place = Place(settings, call)
        access.require(place, _to_list(place, path))
        return (entries if call.scripted else listing)(place, path, pattern)

    @body.tool(**reads, outside=True, check=check_search, returns=Found)
    def search_files(
        text: str,
        path: str = ".",
        pattern: str = "",
        regex: bool = False,
        context: Annotated[int, Field(ge=0, le=MOST_CONTEXT)] = 0,
        include_ignored: bool = False,
        *,
        call: CallContext,
    ) -> str | Found:
        """Find the lines that contain text, in all files and documents under path.

        pattern picks files, such as *.py. Only a regex minds letter case. context is lines around
        each. What .gitignore names is passed over."""
        place, path = Place(settings, call), path.strip() or "."
        access.require(place, _to_search(place, path))
        if call.scripted:
            query = Query(text, regex, context, whole_lines=True)
            return Search(place, query, path, MOST_FOR_A_SCRIPT).matches(pattern, include_ignored)
        found = Search(place, Query(text, regex, context), path).run(pattern, include_ignored)
        is_for_names = _FILE_PATTERN.fullmatch(text.strip()) and not (regex or pattern)
        if is_for_names and found.startswith("0 lines") and ".*" not in text.rstrip("*"):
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
        if text:
            found = Search(place, Query(text), ".", MOST_SAVED).run(pattern, skip=itself)
        else:
            found = listing(place, ".", pattern, MOST_SAVED)
        summary = found.partition("\n")[0].removesuffix(":").removesuffix(".")
        return write(place, to, found + "\n", done=f"{summary}. Saved to {place.show(itself)}.")

    @body.glance
    def glance(call: CallContext, paths: tuple[str, ...] = (), conventions: bool = False) -> str:
        place = Place(settings, call)
        if conventions:
            return conventions_of(place)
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
    found = [] if root.is_dir() else expand(place, [path], most_listed(place) + 1)
    return Intent(read={each.parent for each in found} or [root])


def _to_search(place: Place, path: str) -> Intent:
    """Credentials that a pattern takes in are passed over, so only those that are named ask."""
    path = path.strip() or "."
    roots = [place.target(root) for root in expand(place, [path])]
    return Intent(read=roots if is_named(place, path) else ())


def _to_save_a_list(place: Place, to: str) -> Intent:
    writing = Intent.to_write(file_to_write(place, to))
    return replace(writing, read=[*writing.read, place.target(place.folder)])
