"""Where a call's paths lead, and which of them it may reach or change."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from operator import attrgetter
from pathlib import Path

from bodies.desktop import secret_files
from bodies.desktop.disk import real
from bodies.desktop.git import repository_of
from bodies.desktop.lookalikes import spelt_out
from bodies.desktop.names import Lookalikes
from bodies.desktop.self_running import SelfRunning
from bodies.desktop.wording import some
from vagus import CallContext, VagusError
from vagus.sdk import Credentials, Settings, is_private_key, start_of

WORKSPACE = "$VAGUS_WORKSPACE"
FOLDER_GRANT = "folder:"
MAX_LINKS = 40
# What a glance or a hint reads of a folder, however big it is.
SAMPLED_NAMES = 1_000

# A process's entries there show its environment, and so its keys.
_PROCESSES = Path("/proc")
_PROCESS_FILES = re.compile(r"/proc/\d+(/|$)")

Entry = os.DirEntry[str]


class Place:
    def __init__(self, settings: Settings, call: CallContext) -> None:
        self.call = call
        self.workspace = real(settings.workspace)
        self.cache = settings.cache
        self.credentials = Credentials()
        self.beyond_reach: dict[Path, None] = {}
        """What a confined call has named or looked into, and needs approval for."""
        self._spellings: dict[Path, set[Path]] = {}
        self._home = real(settings.home)
        self._home_stat = self._home.stat()
        self._closed: dict[Path, bool] = {}
        self._lookalikes = Lookalikes()

    @cached_property
    def folder(self) -> Path:
        """Where relative paths start."""
        if self.call.folder is None:
            self.workspace.mkdir(parents=True, exist_ok=True)
            return self.workspace
        if not (self.call.folder.is_absolute() and self.call.folder.is_dir()):
            raise VagusError(
                f"The order's folder, {self.call.folder}, is not on this computer. "
                f"Give a full path; the workspace is {self.workspace}."
            )
        return real(self.call.folder)

    def start_of(self, text: str) -> tuple[Path, Path]:
        """A written path as the folder that it starts from, and the rest."""
        if not text.strip() or "\0" in text:
            raise VagusError('A path is empty or holds a NUL. Name a file, or "." for this folder.')
        path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path's raises on "~$draft.docx"
        if path.parts[:1] == (WORKSPACE,):
            return self.workspace, path.relative_to(WORKSPACE)
        if path.is_absolute():
            return Path(path.anchor), path.relative_to(path.anchor)
        return self.folder, path

    def as_written(self, text: str) -> Path:
        return Path(*self.start_of(text))

    def locate(self, text: str) -> Path:
        return self.spelt(self.as_written(text))

    def spelt(self, path: Path) -> Path:
        """With each name that is not there replaced by the one that looks the same, if any."""
        if os.path.lexists(path):
            return path
        found = Path(path.anchor)
        for name in path.parts[1:]:
            found /= name if os.path.lexists(found / name) else self._lookalike(name, found)
        return found

    def _lookalike(self, name: str, folder: Path) -> str:
        if not os.path.isdir(folder) or self.is_closed(real(folder)):  # noqa: PTH112 - may raise
            return name
        names = self._lookalikes.of(name, folder)
        if len(names) > 1:
            raise VagusError(
                f"{len(names)} names in {self.show(self.target(folder))} look like {name}: "
                f"{some([spelt_out(each) for each in names])}. Give the one that you mean, with "
                "the very characters that these escapes stand for."
            )
        return names[0] if names else name

    def target(self, path: Path) -> Path:
        """What the path leads to, through every link."""
        target = self._open(real(path))
        if target != path:
            self._spellings.setdefault(target, set()).update(_links_from(path))
        return target

    def spellings(self, path: Path) -> set[Path]:
        """With the links that this call came to it by, since a link's name may be what counts."""
        return {path, *self._spellings.get(path, ())}

    def is_secret(self, path: Path) -> bool:
        if self.is_known_secret(path):
            return True
        return not path.is_symlink() and is_private_key(start_of(path))

    def is_known_secret(self, path: Path) -> bool:
        """Without opening every file."""
        if any(map(self.credentials.holds, self.spellings(path))):
            return True
        with suppress(OSError):
            if path.lstat().st_nlink > 1 and path.is_file():
                return secret_files.is_among(path, self._hard_linked_secrets)
        return False

    def secrets_in(self, folder: Path) -> list[Path]:
        try:
            return secret_files.found_in(folder, self.credentials)
        except TimeoutError:
            raise VagusError(
                f"{folder} is too big to look through for credentials in one go. Call again."
            ) from None

    @cached_property
    def _hard_linked_secrets(self) -> set[tuple[int, int]]:
        near = [path for folder in self.free_folders for path in self.secrets_in(folder)]
        return secret_files.hard_linked([*self.credentials.places, *near])

    def entry(self, path: Path) -> Path:
        """The name itself, which may be a link, as something to move or delete."""
        return self._open(real(path) if path.name == ".." else real(path.parent) / path.name)

    def is_closed(self, path: Path) -> bool:
        """Whether a path with no links above it is in Vagus's home, however it is spelled."""
        if path not in self._closed:
            self._closed[path] = (
                _is_same(path, self._home_stat)
                or bool(_PROCESS_FILES.match(str(path)))
                or (path.parent != path and self.is_closed(path.parent))
            )
        return self._closed[path]

    def require_no_home_inside(self, path: Path) -> None:
        if path.is_dir() and any(_is_same(above, path.lstat()) for above in self._home.parents):
            raise VagusError(
                f"{self.show(path)} holds Vagus's own home, which is closed to file tools. "
                "Name the other things in it instead."
            )

    def show(self, path: Path) -> str:
        # Far quicker than Path.relative_to, which a search would call for every file.
        start, whole = str(self.shown_from).rstrip(os.sep) + os.sep, str(path)
        if whole.startswith(start) and whole != start:
            return whole.removeprefix(start).replace(os.sep, "/")
        return "." if path == self.shown_from else whole

    def contents(self, folder: Path, limit: int = 20) -> str:
        if self.is_out_of_reach(folder) or self.credentials.is_in_a_store(folder):
            return "what is shown only with approval"
        names, is_all = self.sample(folder)
        if is_all:
            return some(names, limit) or "nothing"
        return f"over {SAMPLED_NAMES:,} names, such as {', '.join(names[:limit]) or 'hidden ones'}"

    def sample(self, folder: Path) -> tuple[list[str], bool]:
        """Names that are not hidden, in order and a folder's with a slash; and if that is all."""
        with os.scandir(folder) as scan:
            entries = list(islice(scan, SAMPLED_NAMES + 1))
        names = [
            f"{entry.name}/" if leads_to_a_folder(entry) else entry.name
            for entry in self.open_among(folder, entries)
            if entry.name[0] != "."
        ]
        return names, len(entries) <= SAMPLED_NAMES

    def open_among(self, folder: Path, entries: Iterable[Entry]) -> list[Entry]:
        """In order, less the closed ones. The folder has no links above it."""
        if self.is_closed(folder):
            return []
        # Only these can be closed in an open folder, so the others cost no look at the disk.
        name, number, is_of_processes = (
            self._home.name,
            self._home_stat.st_ino,
            folder == _PROCESSES,
        )

        def is_open(entry: Entry) -> bool:
            is_doubtful = is_of_processes or entry.name == name or entry.inode() == number
            return not (is_doubtful and self.is_closed(folder / entry.name))

        return sorted(filter(is_open, entries), key=attrgetter("name"))

    def missing(self, path: Path) -> VagusError:
        folder = next(above for above in self.target(path).parents if above.is_dir())
        return VagusError(
            f"No such file: {self.show(path)}. "
            f"The folder {self.show(folder)} holds: {self.contents(folder)}."
        )

    @cached_property
    def shown_from(self) -> Path:
        return real(self.call.folder or self.workspace)

    @cached_property
    def free_folders(self) -> list[Path]:
        """Where a change needs no approval: the order's own, and those granted for the job."""
        names = (grant for grant in self.call.granted if grant.startswith(FOLDER_GRANT))
        granted = (Path(name.removeprefix(FOLDER_GRANT)) for name in names)
        # One that has become a link is no longer what was granted.
        return [*self._own_folders, *(f for f in granted if f.is_dir() and real(f) == f)]

    def is_free(self, path: Path) -> bool:
        inside = any(path.parent.is_relative_to(free) for free in self.free_folders)
        return inside and not repository_of(path)

    def is_in_own_folder(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._own_folders))

    def can_be_granted(self, folder: Path) -> bool:
        if _is_too_wide(folder) or len(folder.parts) < 3 or self.is_closed(folder):
            return False
        is_settings = SelfRunning(self.workspace, ()).holds(folder)
        return not (is_settings or repository_of(folder) or self.credentials.is_in_a_store(folder))

    def is_out_of_reach(self, path: Path) -> bool:
        is_bound = self.call.confined and not self.call.approved
        return is_bound and not any(map(path.is_relative_to, self.free_folders))

    def may_follow(self, link: Path) -> bool:
        return not (self.is_closed(end := real(link)) or self.is_out_of_reach(end))

    def reach(self, path: Path) -> None:
        if self.is_out_of_reach(path):
            self.beyond_reach[path] = None

    @cached_property
    def _own_folders(self) -> list[Path]:
        folder = None if self.call.confined else self.call.folder
        if folder is None or not folder.is_absolute() or not folder.is_dir():
            return [self.workspace]
        return [self.workspace] if _is_too_wide(real(folder)) else [self.workspace, real(folder)]

    def _open(self, path: Path) -> Path:
        if self.is_closed(path):
            raise VagusError(
                f"{self.show(path)} is closed to file tools, as Vagus's home and keys are there."
            )
        self.reach(path)
        return path


def is_a_folder(entry: Entry) -> bool:
    try:
        return entry.is_dir(follow_symlinks=False)
    except OSError:
        return False


def leads_to_a_folder(entry: Entry) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _links_from(path: Path) -> list[Path]:
    """The path as it is written, and each link on the way to its end."""
    names = [Path(os.path.normpath(path))]
    with suppress(OSError):
        while path.is_symlink() and len(names) < MAX_LINKS:
            names.append(path := real(path.parent) / path.name)
            path = path.parent / path.readlink()
    return names


def _is_too_wide(folder: Path) -> bool:
    user = real(Path.home())
    with suppress(OSError):
        return any(_is_same(above, folder.stat()) for above in (user, *user.parents))
    return False


def _is_same(path: Path, other: os.stat_result) -> bool:
    try:
        return os.path.samestat(path.lstat(), other)
    except OSError:
        return False
