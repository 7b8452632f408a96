"""read_files."""

from pathlib import Path

from bodies.desktop import access
from bodies.desktop.access import Intent
from bodies.desktop.listing import listing
from bodies.desktop.matching import Paths, expand
from bodies.desktop.place import Place
from bodies.desktop.text import NotTextError, line_count, plain, read_exactly
from bodies.desktop.wording import cause, count
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import ROOM, Settings


def add_tools(body: Body, settings: Settings) -> None:
    def check(paths: Paths, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: Intent(read=_targets(place, paths)))

    @body.tool(effect="read", outside=True, group="files", confines=True, check=check)
    def read_files(paths: Paths, call: CallContext) -> str:
        """Read text files. Paths may be globs."""
        place = Place(settings, call)
        targets = _targets(place, paths)
        access.require(place, Intent(read=targets))
        if files := [path for path in targets if not path.is_dir()]:
            return _read(place, files)
        # Whoever reads a folder wants to know what it holds.
        return "\n".join(listing(place, str(folder)) for folder in targets)


def _targets(place: Place, paths: list[str]) -> list[Path]:
    return [place.target(path) for path in expand(place, paths)]


def _read(place: Place, files: list[Path]) -> str:
    sections: list[str] = []
    problems: list[str] = []
    room = ROOM
    for number, path in enumerate(files):
        if room <= 0:
            unread = f"{len(files) - number:,} of {count(len(files), 'file')}"
            problems.append(f"The result is full; {unread} not read.")
            break
        try:
            text = read_exactly(path, room)
        except NotTextError as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(f"{place.show(path)} cannot be read: {cause(error)}.")
        else:
            size = f"{count(line_count(text), 'line')}, {count(len(text.split()), 'word')}"
            if len(text) == room:
                size = f"only the start of its {path.stat().st_size:,} bytes"
            sections.append(f"== {place.show(path)} ({size}) ==\n{plain(text)}")
            room -= len(text)
    if not sections:
        raise VagusError(" ".join(problems[:20]))
    return "\n".join([*problems, *sections])
