"""A whole home in one file, and back."""

import os
import shutil
import sys
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from filelock import FileLock

from vagus.core.base import digest
from vagus.errors import ConflictError, VagusError
from vagus.launch.login import entry
from vagus.launch.record import end_leftovers
from vagus.launch.waiting import wait_until
from vagus.running.health import local_health
from vagus.running.run_folder import RunFolder
from vagus.settings import Settings
from vagus.store.snapshot import BEFORE_UPGRADE, SQLITE_SIDE_FILES, copy_database

FORMAT = "vagus-backup-1"
"""The name of the one folder in the archive."""
SET_ASIDE = "before-restore-"
LEFT_OUT = ("run", "logs", entry.FOLDER, SET_ASIDE + "*", BEFORE_UPGRADE + "*")


def back_up(settings: Settings, target: Path) -> None:
    run = RunFolder(settings.home)
    if not _contents(settings):
        raise VagusError(f"{settings.home} holds nothing to back up. Is VAGUS_HOME right?")
    run.create()
    draft = target.with_name(target.name + ".part")
    draft.touch(mode=0o600)
    try:
        with tempfile.TemporaryDirectory(dir=run.path) as scratch:
            # Temporal's histories point into the store, so the two are copied at one moment.
            with _standing_still(settings, run):
                copies = _copy_databases(settings.home.glob("*.db"), Path(scratch))
            # Journals and artifacts may be newer than that, as they may be after a crash.
            copies |= _copy_databases(_bodies_databases(settings.home), Path(scratch))
            skipped = {draft.resolve(), target.resolve()} | {
                Path(f"{database}{ending}") for database in copies for ending in SQLITE_SIDE_FILES
            }
            with tarfile.open(draft, "w:gz", compresslevel=3) as archive:
                for top in _contents(settings):
                    # A link at the top, such as to prompts kept elsewhere, stands for its target.
                    for path, name in _walk(top.resolve(), f"{FORMAT}/{top.name}"):
                        if path not in skipped:
                            _pack(archive, copies.get(path, path), name)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if settings.s3_url:
        print(f"Artifacts are not in the file: now copy {settings.s3_url}.", file=sys.stderr)
    # So that the next command finds the brain as it was.
    wait_until(lambda: not run.supervised or local_health(settings) == "ready", 60, every=0.2)


def restore(settings: Settings, source: Path, *, replace: bool) -> Path | None:
    """Unpack a backup into the home. Returns the folder to which its old contents were moved."""
    run = RunFolder(settings.home)
    place = run.claim()
    if not place:
        raise ConflictError(f"Vagus is running on {settings.home}. Stop it first: `vagus down`.")
    try:
        end_leftovers(run)
        if source.is_dir():
            return _put_databases_back(settings.home, source, replace)
        old = [path for path in _contents(settings) if path.resolve() != source.resolve()]
        if old and not replace:
            raise ConflictError(
                f"{settings.home} is not empty. Add --replace to set its contents aside, "
                "or set VAGUS_HOME to a new folder."
            )
        with tempfile.TemporaryDirectory(dir=run.path) as scratch:
            _unpack(source, Path(scratch))
            aside = _set_aside(settings.home, old)
            for path in (Path(scratch) / FORMAT).iterdir():
                path.rename(settings.home / path.name)
        return aside
    finally:
        place.release()


def _put_databases_back(home: Path, folder: Path, replace: bool) -> Path | None:
    """The folder is used up, so that the next upgrade makes a new one. Safe to repeat."""
    copies = list(folder.glob("*.db"))
    if not (copies and folder.resolve().match(BEFORE_UPGRADE + "[0-9]*")):
        raise VagusError(f"{folder} is no backup. Name a file, or a {BEFORE_UPGRADE}... folder.")
    if not replace:
        raise ConflictError(f"Add --replace, to set the databases in {home} aside.")
    names = [copy.name + ending for copy in copies for ending in ("", *SQLITE_SIDE_FILES)]
    aside = _set_aside(home, [home / name for name in names if (home / name).exists()])
    for copy in copies:
        shutil.move(copy, home)
    shutil.rmtree(folder)
    return aside


def _set_aside(home: Path, paths: list[Path]) -> Path | None:
    if not paths:
        return None
    aside = Path(tempfile.mkdtemp(prefix=SET_ASIDE + time.strftime("%Y%m%d-"), dir=home))
    for path in paths:
        path.rename(aside / path.name)
    return aside


def _contents(settings: Settings) -> list[Path]:
    return [
        path
        for path in sorted(settings.home.glob("*"))
        if not any(path.match(name) for name in LEFT_OUT)
        and not settings.cache.is_relative_to(path)
    ]


@contextmanager
def _standing_still(settings: Settings, run: RunFolder) -> Iterator[None]:
    if settings.temporal_address and settings.database_url:
        yield
    elif place := run.claim():
        try:
            if not end_leftovers(run) and local_health(settings) != "absent":
                raise ConflictError(
                    f"A gateway that `vagus up` did not start is at {settings.local_url}. "
                    "Stop it and its workers, then back up."
                )
            yield
        finally:
            place.release()
    else:
        with FileLock(run.backup_lock):
            if not wait_until(run.still.exists, 60):
                raise VagusError("The brain did not stop for the backup. Run `vagus down` first.")
            yield


def _bodies_databases(home: Path) -> Iterator[Path]:
    for path in filter(Path.is_file, home.glob("bodies/*/*.db")):
        with path.open("rb") as file:
            is_sqlite = file.read(16) == b"SQLite format 3\0"
        if is_sqlite:
            yield path


def _copy_databases(paths: Iterable[Path], folder: Path) -> dict[Path, Path]:
    copies = {path.resolve(): folder / digest(str(path)) for path in paths}
    for path, copy in copies.items():
        copy_database(path, copy)
    return copies


def _walk(top: Path, name: str) -> Iterator[tuple[Path, str]]:
    yield top, name
    for folder, folders, files in os.walk(top):
        for path in (Path(folder, inner) for inner in folders + files):
            yield path, f"{name}/{path.relative_to(top).as_posix()}"


def _pack(archive: tarfile.TarFile, path: Path, name: str) -> None:
    # The running brain may clear a file away meanwhile.
    with suppress(FileNotFoundError):
        if path.is_symlink() or path.is_file() or path.is_dir():
            # Files that share their bytes are stored whole, not as hard links.
            archive.dereference = not path.is_symlink()
            archive.add(path, name, recursive=False)


def _unpack(source: Path, folder: Path) -> None:
    try:
        with tarfile.open(source, "r:gz") as archive:
            links = []
            for member in archive:
                path = _place(member, folder)
                if member.issym():
                    links.append(member)
                else:
                    _unpack_member(archive, member, path)
            # Last, so that nothing is written through one.
            for member in links:
                _place(member, folder).symlink_to(member.linkname)
            # The checksum is at the very end.
            while archive.fileobj.read(2**20):
                pass
        if not (folder / FORMAT).is_dir() or (folder / FORMAT).is_symlink():
            raise tarfile.TarError("it is empty")
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise VagusError(
            f"{source} cannot be restored ({error}). It must be a whole file that "
            "`vagus backup` wrote. The home is as it was."
        ) from None


def _place(member: tarfile.TarInfo, folder: Path) -> Path:
    name = PurePath(member.name)
    path = folder / name
    inside = (
        name.parts[:1] == (FORMAT,)
        and ".." not in name.parts
        and name.parts[1:2] != ("run",)
        and path.resolve().is_relative_to(folder.resolve() / FORMAT)
    )
    if not inside or not (member.isfile() or member.isdir() or member.issym()):
        raise tarfile.TarError(f"{member.name} is no part of a home")
    return path


def _unpack_member(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
    if content := archive.extractfile(member):
        if member.size > shutil.disk_usage(path.parent).free:
            raise tarfile.TarError(f"the disk has no room for {member.name}")
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(member.mode & 0o755 | 0o600)
        os.utime(path, (member.mtime, member.mtime))
