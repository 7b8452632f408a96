"""A search through files: which it looks into, and what it says of the rest."""

import html
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import TypedDict

from bodies.desktop.contents import Places, Stretch, document_of, is_source, kind_of, stretches_of
from bodies.desktop.hits import Hits, Match, Query, without_private_keys
from bodies.desktop.ignoring import Ignored
from bodies.desktop.matching import Scan, expand, filter_for, is_entered
from bodies.desktop.paging import Room
from bodies.desktop.place import Entry, Place, is_a_folder
from bodies.desktop.wording import count, some
from vagus import VagusError
from vagus.sdk import is_private_key

SEARCH_SECONDS = 30.0
MOST_FOR_A_MODEL, MOST_FOR_A_PROGRAM = 200, 10_000
MOST_COUNTED = 200_000
# Of each further file once there are enough, so that one file does not hide the others.
LEAST_KEPT = 10
NAMES_SHOWN = 5

_LIKE_A_REGEX = re.compile(r"\||\\[wdsb.(]|\.[*+]|^\^")
_TAG = re.compile(r"<[^<>]*>")

_NAMED = "File names with it"
_UNREAD = "Not searched (not text, damaged or closed)"
_PICTURED = "Not searched, as only read_files shows pictures and scanned pages"
_IGNORED = "Passed over, as hidden or in .gitignore (include_ignored searches them)"
_SECRET = "Passed over, as they hold credentials"


class Found(TypedDict):
    matches: list[Match]
    not_searched: list[str]


def is_named(place: Place, path: str) -> bool:
    return os.path.lexists(place.locate(path))


def _rough_text(page: str) -> str:
    """Its words may be parted by tags, or spelt as in `M&uuml;ller`."""
    return html.unescape(_TAG.sub("", page))


class Search:
    def __init__(self, place: Place, query: Query, path: str, most: int | None = None) -> None:
        self._place, self._query, self._scan = place, query, Scan(place, SEARCH_SECONDS)
        self._roots = [place.target(root) for root in expand(place, [path])]
        self._is_named = is_named(place, path)
        self._is_allowed = self._is_named and place.is_secret(self._roots[0])
        self._room = Room.of(place.call)
        self._most = most or (MOST_FOR_A_MODEL if self._room.of_a_model else MOST_FOR_A_PROGRAM)
        self._hits: list[Hits] = []
        self._documents: list[Path] = []
        self._with_pictures: list[str] = []
        self._searched: set[str] = set()
        self._total = self._kept = 0
        self._too_slow_in = ""
        self._noted: defaultdict[str, list[str]] = defaultdict(list)

    def run(self, pattern: str, include_ignored: bool = False, skip: Path | None = None) -> str:
        self._look(pattern, include_ignored, skip)
        return self._report()

    def matches(self, pattern: str, include_ignored: bool) -> Found:
        """For a script: all of them, or an error."""
        self._look(pattern, include_ignored, None)
        if self._too_slow_in:
            raise VagusError(f"The expression is too slow on {self._too_slow_in}. {self._advice()}")
        if self._total > self._most or self._scan.cut_short:
            raise VagusError(
                f"A search gives up to {self._most:,} lines, found within {SEARCH_SECONDS:g} s. "
                "Narrow the text, path or pattern."
            )
        found = (match for hits in self._hits for match in hits.matches(self._query.context))
        unsearched = {*self._noted[_UNREAD], *self._noted[_SECRET], *self._with_pictures}
        unsearched |= set(map(self._place.show, self._scan.denied))
        return Found(matches=sorted(found, key=itemgetter("path")), not_searched=sorted(unsearched))

    def _look(self, pattern: str, include_ignored: bool, skip: Path | None) -> None:
        files = self._files(pattern.strip() or "*", include_ignored)
        self._for_each((file for file in files if file != skip), self._look_at)
        # Last, as one takes as long as hundreds of text files.
        self._for_each(self._documents, self._look_into)

    def _files(self, pattern: str, include_ignored: bool) -> Iterator[Path]:
        roots, ignored = self._roots, Ignored(self._place.shown_from, self._roots)
        if not (include_ignored or self._is_named):
            # A pattern that fits only what is ignored must have been meant for that.
            roots = [root for root in roots if not ignored.covers(root)] or roots
            self._noted[_IGNORED] += map(self._place.show, sorted(set(self._roots) - set(roots)))
        seen: set[Path] = set()
        for root in roots:
            files: Iterable[Path] = [root]
            if root.is_dir():
                if ignored.covers(root):
                    ignored.open(root)
                files = self._below(root, pattern, None if include_ignored else ignored)
            for file in files:
                if file not in seen:
                    seen.add(file)
                    yield file

    def _below(self, root: Path, pattern: str, ignored: Ignored | None) -> Iterator[Path]:
        place, is_wanted = self._place, filter_for(pattern, root)

        def enters(folder: Entry) -> bool:
            if folder.name == ".git":
                return False
            if ignored and (not is_entered(folder) or ignored.holds(folder.path, True)):
                self._noted[_IGNORED].append(f"{place.show(Path(folder))}/")
                return False
            return True

        for entry in self._scan.below(root, lambda e: is_a_folder(e) or is_wanted(e), enters):
            if is_a_folder(entry):
                if place.credentials.is_in_a_store(Path(entry)):
                    self._noted[_SECRET].append(place.show(Path(entry)))
            elif ignored and ignored.holds(entry.path, False):
                self._noted[_IGNORED].append(place.show(Path(entry)))
            elif not entry.is_symlink() or place.may_follow(Path(entry)):
                yield from filter(os.path.isfile, [Path(entry)])

    def _for_each(self, files: Iterable[Path], look: Callable[[Path, str], None]) -> None:
        for file in files:
            if self._too_slow_in or self._total >= MOST_COUNTED or not self._scan.has_time():
                return
            name = self._place.show(file)
            try:
                look(file, name)
            except TimeoutError:
                self._too_slow_in = name
            except (VagusError, OSError):
                self._noted[_UNREAD].append(name)

    def _look_at(self, file: Path, name: str) -> None:
        place = self._place
        if self._query.first_in(file.name):
            self._noted[_NAMED].append(name)
        real = place.target(file) if file.is_symlink() else file
        if not self._is_allowed and place.is_known_secret(real):
            self._noted[_SECRET].append(name)
        elif (kind := kind_of(file)) == "binary":
            self._noted[_UNREAD].append(name)
        elif kind == "picture":
            self._note_pictures(name, name)
        elif is_source(file, kind):
            self._look_through(file, name, is_html=kind == "html")
        else:
            self._documents.append(file)

    def _look_through(self, file: Path, name: str, is_html: bool) -> None:
        hits = Hits(name)
        for stretch in stretches_of(file, name):
            if not (self._is_allowed or stretch.start) and is_private_key(stretch.text):
                self._noted[_SECRET].append(name)
                return
            self._collect(hits, stretch, lambda _: "")
            if self._total >= MOST_COUNTED or not self._scan.has_time():
                return
        if is_html and not hits.total and self._query.first_in(_rough_text(stretch.text)):
            self._documents.append(file)

    def _look_into(self, file: Path, name: str) -> None:
        document = document_of(file, name)
        if document.scans:
            self._note_pictures(name, f"{count(len(document.scans), 'page')} of {name}")
        elif document.next_page:
            self._note_pictures(name, f"the pictures in {name}")
        is_html = document.kind == "html" and is_source(file, "html")
        place_at = (lambda _: 'view="text"') if is_html else Places(document.text).at
        self._collect(Hits(name), Stretch.whole(document.text), place_at)

    def _note_pictures(self, name: str, words: str) -> None:
        self._with_pictures.append(name)
        self._noted[_PICTURED].append(words)

    def _collect(self, hits: Hits, stretch: Stretch, place_at: Callable[[int], str]) -> None:
        self._searched.add(hits.name)
        stretch = without_private_keys(stretch)
        found = self._query.lines_in(stretch, self._scan)
        least = LEAST_KEPT if len(self._hits) < self._most else 0
        kept = dict(islice(found, max(self._most - self._kept, least - len(hits.kept), 0)))
        room = max(MOST_COUNTED - self._total - len(kept), 0)
        if not (total := len(kept) + sum(1 for _ in islice(found, room))):
            return
        if not hits.total:
            self._hits.append(hits)
        hits.keep(stretch.text, kept, self._query, place_at, self._place.cache)
        hits.total += total
        self._total += total
        self._kept += len(kept)

    def _report(self) -> str:
        summary = f"{count(self._total, 'line')} with {self._query.shown}, in {len(self._hits):,} "
        summary += f"of {count(len(self._searched), 'file')} searched{self._if_stopped()}"
        notes = [] if self._total else [self._advice()]
        for note in (_NAMED, _UNREAD, _PICTURED, _IGNORED, _SECRET):
            if names := self._noted[note]:
                notes.append(f"{note}: {some(names, 20 if note == _NAMED else NAMES_SHOWN)}.")
        # The note on what is left out names a few files too.
        room = self._room.size - self._room.taken_by("\n".join([summary, *notes])) - 600
        shown = self._shares(room)
        lines: list[str] = []
        for hits in self._hits:
            for group in hits.groups(shown[hits.name], self._query.context):
                lines += ["--", *group] if lines and self._query.context else group
        if rest := [each for each in self._hits if each.total > shown[each.name]]:
            rest.sort(key=lambda each: -each.total)
            where = some([f"{e.name} ({e.total - shown[e.name]:,})" for e in rest], NAMES_SHOWN)
            lines.append(
                f"[Only {sum(shown.values()):,} are shown. The rest are in {where}. "
                "Narrow the text, path or pattern.]"
            )
        return "\n".join([summary + (":" if lines else "."), *lines, *notes])

    def _shares(self, room: int) -> dict[str, int]:
        """How many of each file's lines are shown: each one's first, then each one's second."""
        shown = dict.fromkeys((hits.name for hits in self._hits), 0)
        rounds = zip_longest(*([each] * len(each.kept) for each in self._hits))
        for number, hits in enumerate(each for turn in rounds for each in turn if each):
            room -= self._room.taken_by(hits.added_by(shown[hits.name], self._query.context))
            if number >= self._most or (number and room < 0):
                break
            shown[hits.name] += 1
        return shown

    def _if_stopped(self) -> str:
        if self._too_slow_in:
            return f" (stopped, as the expression takes too long on {self._too_slow_in})"
        if self._total >= MOST_COUNTED:
            return " (stopped there, so there may be more)"
        return self._scan.if_cut_short()

    def _advice(self) -> str:
        if self._too_slow_in:
            return "Write it with no repeat inside a repeat, and no .* at its start."
        if self._query.is_regex:
            return "Letter case counts in an expression, unless it starts with (?i)."
        if _LIKE_A_REGEX.search(self._query.text):
            return "The text is matched as written. For a regular expression, give regex=true."
        return "The text is matched as written, in any case. Try one short word."
