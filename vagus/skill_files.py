"""Finding skills on disk and packing them, for the command line, the SDK and the brain."""

import os
from collections.abc import Iterator
from pathlib import Path

from vagus.core.base import parse
from vagus.core.skills import MAX_FILES, MAX_SKILL_BYTES, MAX_TEXT_BYTES, SkillPackage
from vagus.documents import decode
from vagus.errors import VagusError
from vagus.sdk.results import whole_characters

MAIN_FILE = "skill.md"
MAX_ENTRIES_SEARCHED = 10_000

_CLUTTER = ("node_modules", "__pycache__", "__MACOSX")


def find_skills(path: Path) -> list[Path]:
    """The skills at `path`: itself, or the skill folders and single skill files below it."""
    path = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 - keeps links
    if not path.exists():
        raise VagusError(f"{path} does not exist. Name a skill's file or folder.")
    if not path.is_dir() or _main_file(path):
        return [path]
    found, seen = [], 0
    for folder, folders, files in _walk(path):
        if (seen := seen + len(folders) + len(files)) > MAX_ENTRIES_SEARCHED:
            raise VagusError(
                f"{path} holds over {MAX_ENTRIES_SEARCHED:,} files and folders. "
                "Name the folder that holds just the skills."
            )
        skills = {name for name in folders if _may_be_skill_folder(folder / name)}
        folders[:] = [name for name in folders if name not in skills]
        found += [folder / name for name in skills]
        found += [folder / name for name in files if _may_be_skill_file(folder / name)]
    if not found:
        raise VagusError(
            f"{path} holds no skill: no SKILL.md, and no Markdown file with front matter."
        )
    return sorted(found)


def find_in_repository(path: Path) -> list[Path]:
    """Where there are skill folders, other Markdown with front matter is documentation. They may
    be in hidden folders, as in .claude/skills, which often repeat the others."""
    if not path.is_dir():
        return [path]
    found = []
    for folder, folders, files in os.walk(path):
        is_skill = MAIN_FILE in map(str.lower, files)
        folders[:] = [] if is_skill else [name for name in folders if name not in _CLUTTER]
        found += [Path(folder)] if is_skill else []
    shown = [each for each in found if "/." not in f"/{each.relative_to(path).as_posix()}"]
    names = {each.name for each in shown}
    others = {each.name: each for each in sorted(found) if each.name not in names}
    return sorted([*shown, *others.values()]) or find_skills(path)


def pack(path: Path) -> SkillPackage:
    """One of the paths that `find_skills` gave."""
    try:
        main = _main_file(path) if path.is_dir() else path
        if main is None:
            raise VagusError(f"{path} holds no SKILL.md.")
        text = _read_text(main)
        files = _other_files(main) if path.is_dir() else {}
    except OSError as error:
        raise VagusError(f"{error.filename or path} cannot be read: {error.strerror}.") from None
    packed = {"path": whole_characters(str(main)), "text": text, "files": files}
    return parse(SkillPackage, packed, str(main))


def _walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "." and name not in _CLUTTER]
        yield Path(folder), folders, [name for name in files if name[0] != "."]


def _main_file(folder: Path) -> Path | None:
    return next((path for path in folder.iterdir() if path.name.lower() == MAIN_FILE), None)


def _may_be_skill_folder(folder: Path) -> bool:
    """What cannot be read counts, here and below, so that it is reported by name."""
    try:
        return _main_file(folder) is not None
    except OSError:
        return True


def _may_be_skill_file(path: Path) -> bool:
    if path.suffix.lower() != ".md":
        return False
    try:
        return _read_text(path).lstrip().startswith("---")
    except (OSError, VagusError):
        return True


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise VagusError(f"{path} is not an ordinary file.")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise VagusError(
            f"{path} is over {MAX_TEXT_BYTES:,} bytes. Move the detail to other files beside it."
        )
    return decode(path.read_bytes(), str(path)).text


def _other_files(main: Path) -> dict[str, bytes]:
    top, inside = main.parent, main.parent.resolve()
    paths, size = [], main.stat().st_size
    for searched, (folder, _, names) in enumerate(_walk(top)):
        for path in (folder / name for name in sorted(names)):
            # A link could bring in any file on this computer, and show it to the model.
            if path != main and path.is_file() and path.resolve().is_relative_to(inside):
                paths.append(path)
                size += path.stat().st_size
            if len(paths) > MAX_FILES or size > MAX_SKILL_BYTES:
                raise VagusError(
                    f"{top} is too big: a skill holds at most {MAX_FILES} other files, and "
                    f"{MAX_SKILL_BYTES:,} bytes. Take out what it does not need."
                )
        if searched > MAX_ENTRIES_SEARCHED:
            raise VagusError(f"{top} holds over {MAX_ENTRIES_SEARCHED:,} folders. Take some out.")
    return {whole_characters(p.relative_to(top).as_posix()): p.read_bytes() for p in paths}
