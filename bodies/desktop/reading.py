"""read_files, and how several files share one result."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bodies.desktop import access
from bodies.desktop.access import Intent
from bodies.desktop.listing import listing
from bodies.desktop.matching import Paths, expand
from bodies.desktop.paging import Range, Room
from bodies.desktop.place import Place
from bodies.desktop.sections import Request, Section, View, illustrated, pages_from, section_of
from bodies.desktop.whole_files import FileRead, read_whole_files
from bodies.desktop.wording import cause, count, some
from vagus import Attachment, Body, CallContext, Illustrated, NeedsApproval, VagusError
from vagus.sdk import Settings

MOST_FOR_A_MODEL, MOST_FOR_A_PROGRAM = 300, 10_000
MOST_PICTURES = 50
# Of one document among others.
MOST_PICTURED_PAGES = 5
LEAST_SHARE = 2_000
# No further file is begun after this, so that the call ends within its limit.
READ_SECONDS = 150


def add_tools(body: Body, settings: Settings) -> None:
    def check(paths: Paths, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: Intent(read=_targets(place, paths)[0]))

    @body.tool(
        effect="read",
        outside=True,
        group="files",
        confines=True,
        check=check,
        returns=list[FileRead],
    )
    def read_files(
        paths: Paths,
        start_line: int | None = None,
        end_line: int | None = None,
        column: int | None = None,
        pages: str = "",
        view: View | None = None,
        *,
        call: CallContext,
    ) -> Illustrated | list[FileRead]:
        """Read text, PDF, Office and mail files, and see pictures and scans. Paths may be globs.

        A range of lines comes with numbers, which are not part of the text; start_line=-20 is the
        last 20. pages is like "3-9". view: HTML as text or source, a document as pictures."""
        place = Place(settings, call)
        targets, is_all = _targets(place, paths)
        access.require(place, Intent(read=targets))
        folders = [path for path in targets if path.is_dir()]
        if len(folders) == len(targets) and not call.scripted:
            # Whoever reads a folder wants to know what it holds.
            return Illustrated("\n".join(listing(place, str(folder)) for folder in folders))
        lines = Range(start_line or 1, end_line or -1, column or 1)
        is_ranged = start_line or end_line or lines.column > 1
        request = Request(lines if is_ranged else None, pages_from(pages), view, place.cache)
        if call.scripted:
            if not is_all:
                raise VagusError(f"One call reads up to {MOST_FOR_A_PROGRAM:,} files. Give fewer.")
            # A folder that a pattern takes in is passed over. One that is named is a mistake.
            named = {place.target(place.locate(text)) for text in paths} if folders else set()
            files = [path for path in targets if path in named or not path.is_dir()]
            return read_whole_files(place, files, request, READ_SECONDS)
        reading = _Reading(place, request, [path for path in targets if path not in folders])
        if folders:
            names = some([f"{place.show(folder)}/" for folder in folders], 10)
            reading.notes.append(f"Not read, as they are folders: {names}.")
        if not is_all:
            reading.notes.append(f"Only the first {len(targets):,} were taken. Narrow the pattern.")
        return reading.result()


def _targets(place: Place, paths: list[str]) -> tuple[list[Path], bool]:
    """And whether that is all."""
    most = MOST_FOR_A_PROGRAM if place.call.room is None else MOST_FOR_A_MODEL
    found = expand(place, paths, most + 1)
    return list(dict.fromkeys(map(place.target, found[:most]))), len(found) <= most


class _Reading:
    """Files that fit come whole, long ones share what is left, and the rest are named."""

    def __init__(self, place: Place, request: Request, files: list[Path]) -> None:
        self.notes: list[str] = []
        self._request = request
        self._names = {file: place.show(file) for file in files}
        self._room = Room.of(place.call)
        pictures = place.call.picture_room
        self._picture_room = MOST_PICTURES if pictures is None else min(pictures, MOST_PICTURES)
        self._deadline = time.monotonic() + READ_SECONDS
        self._read: dict[Path, str] = {}
        self._pictures: dict[Path, list[Attachment]] = {}
        self._problems: dict[Path, str] = {}
        self._left = self._room.size

    def result(self) -> Illustrated:
        files = list(self._names)
        self._left -= self._room.taken_by("\n".join(self.notes))
        for_names = 0
        if files[1:]:
            names = self._room.taken_by(", ".join(self._names.values()))
            for_names = min(names, self._room.size // 8)
            self._left -= for_names + 150
            files = [file for file in files if self._is_long(file)]
        # The first always gets its turn, or a call could read nothing at all.
        files = files[: max(self._left // LEAST_SHARE, not self._read)]
        for done, file in enumerate(files):
            with self._trying(file):
                if time.monotonic() < self._deadline:
                    self._add(self._section(file, self._left // (len(files) - done)))
        problems = [self._problems[file] for file in self._names if file in self._problems]
        notes = [*self.notes, *problems, *self._naming_the_rest(for_names)]
        if not self._read:
            raise VagusError(some(notes, separator=" "))
        read = [file for file in self._names if file in self._read]
        return Illustrated(
            "\n".join([*notes, *(self._read[file] for file in read)]),
            [picture for file in read for picture in self._pictures[file]],
        )

    def _is_long(self, file: Path) -> bool:
        """One that is not is added, if there is room."""
        if self._left < 100 or time.monotonic() > self._deadline:
            return False
        with self._trying(file):
            section = self._section(file, self._room.size // 2)
            if not section.is_complete:
                return True
            if self._room.taken_by(section.text) < self._left:
                self._add(section)
        return False

    def _section(self, file: Path, size: int) -> Section:
        return section_of(file, self._names[file], self._request, self._room.of_size(size))

    def _add(self, section: Section) -> None:
        most = self._picture_room - sum(map(len, self._pictures.values()))
        if section.pictured and self._picture_room and most <= 0:
            return
        most = min(most, MOST_PICTURED_PAGES) if len(self._names) > 1 else most
        text, self._pictures[section.file] = illustrated(section, self._request.view, most)
        self._read[section.file] = text
        self._left -= self._room.taken_by(text) + 1

    @contextmanager
    def _trying(self, file: Path) -> Iterator[None]:
        try:
            yield
        except (VagusError, OSError) as error:
            said = str(error)
            if isinstance(error, OSError):
                said = f"{self._names[file]} cannot be read: {cause(error)}."
            self._problems[file] = said
            self._left -= self._room.taken_by(said) + 1

    def _naming_the_rest(self, room: int) -> Iterator[str]:
        tried = self._read.keys() | self._problems.keys()
        if not (rest := [name for file, name in self._names.items() if file not in tried]):
            return
        named = 0
        while named < len(rest) and room > 0:
            room, named = room - self._room.taken_by(rest[named]) - 2, named + 1
        yield (
            f"The result is full, so {len(rest):,} of {count(len(self._names), 'file')} are not "
            f"in it. Read these in another call: {some(rest, named)}."
        )
