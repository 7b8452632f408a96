"""What Git makes of a path: a setting that it obeys, a record of its own, or one to ignore."""

import hashlib
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from bodies.desktop import disk
from vagus.sdk import digest

GIT_SECONDS = 60

# Each names a program to run, or another place to take such names from.
_SETTINGS = {"config", "config.worktree", "commondir", "gitdir", "attributes", "alternates"}
_RUNS_A_PROGRAM = re.compile(r"^\s*(x|exec)\s", re.MULTILINE)
# What a commit needs. Others, such as aliases, headers and helpers, may hold a login.
_HARMLESS = re.compile(
    r"(user\.(name|email|signingkey)|init\.defaultbranch|safe\.directory|(commit|tag)\.gpgsign"
    r"|gpg\.format|core\.(autocrlf|eol|excludesfile|attributesfile|hookspath)|filter\.lfs\.\w+"
    r"|(pull|rebase|merge|diff)\.\w+)\n.*"
)
_FRESH_CONFIG = re.compile(
    r"\[core\](\s+(repositoryformatversion|filemode|bare|logallrefupdates) = \w+)+\s*"
)


def repository_of(path: Path) -> Path | None:
    """The `.git` that the path is, or is in."""
    for at, part in enumerate(path.parts):
        if part.lower().rstrip(". ") == ".git":
            return Path(*path.parts[: at + 1])
    return None


def is_setting(path: Path, new: Path | None) -> bool:
    """Whether putting `new` there, or nothing, could change what Git runs. What `git init` writes
    could not."""
    if (repository := repository_of(path)) is None:
        return False
    parts = [part.lower() for part in path.relative_to(repository).parts]
    if not parts or (new and new.is_symlink()):
        return True
    if parts[0] in ("refs", "logs") or path.suffix == ".sample":
        return False
    try:
        if parts[-1] == "git-rebase-todo":
            return bool(new and _RUNS_A_PROGRAM.search(new.read_text("latin-1")))
        if parts == ["config"] and new and not os.path.lexists(path):
            return not _FRESH_CONFIG.fullmatch(new.read_text("latin-1"))
    except OSError:
        return True
    return parts[-1] in _SETTINGS or "hooks" in parts


def around(folder: Path) -> tuple[Path, Path] | None:
    """The top of the working tree that the folder is in, and the `.git` that holds its objects."""
    if (top := top_of(folder)) is None:
        return None
    found = _git(top / ".git", top, "rev-parse", "--path-format=absolute", "--git-common-dir")
    records = disk.real(Path(os.fsdecode(found.removesuffix(b"\n")))) if found else None
    return (top, records) if records and repository_of(records) else None


def harmless_settings(folder: Path) -> bytes:
    """The user's own, as they hold in that folder, in the form of a file of settings."""
    top = top_of(folder) or folder
    listed = _git(top / ".git", top, "config", "--global", "--includes", "--list", "-z") or b""
    lines = []
    for found in filter(None, map(_HARMLESS.fullmatch, os.fsdecode(listed).split("\0"))):
        section, _, name = found[1].rpartition(".")
        value = re.sub(r'(["\\])', r"\\\1", found[0].partition("\n")[2])
        lines.append(f'[{section}]\n{name} = "{value}"\n')
    return os.fsencode("".join(lines))


def obeyed_in(folder: Path) -> list[Path]:
    """The hooks, programs and further settings that Git's settings name there."""
    if (top := top_of(folder)) is None:
        return []
    names = r"^(core\.(hookspath|fsmonitor)|include(if\..*)?\.path)$"
    listed = _git(top / ".git", top, "config", "-z", "--get-regexp", names) or b""
    settings = (each.partition("\n") for each in os.fsdecode(listed).split("\0"))
    return [
        (top if name.startswith("core.") else top / ".git") / os.path.expanduser(value)  # noqa: PTH111
        for name, _, value in settings
        if value not in ("", "true", "false")
    ]


def staged_as_they_are(files: Iterable[Path]) -> set[Path]:
    by_top: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in files:
        if file.is_file() and not file.is_symlink() and (top := top_of(file.parent)):
            by_top[top].append(file)
    found = set()
    for top, theirs in by_top.items():
        names = [f":(literal){file.relative_to(top)}" for file in theirs]
        listed = _git(top / ".git", top, "ls-files", "--stage", "-z", "--", *names) or b""
        for line in filter(None, os.fsdecode(listed).split("\0")):
            about, _, name = line.partition("\t")
            with suppress(OSError):
                data = (top / name).read_bytes()
                if hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest() in about:
                    found.add(top / name)
    return found


def ignored_everywhere(folder: Path) -> bytes:
    """The user's own patterns."""
    top = top_of(folder) or folder
    named = _git(top / ".git", top, "config", "--global", "--path", "core.excludesfile")
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
    with suppress(OSError):
        return (Path(os.fsdecode(named.strip())) if named else usual).read_bytes()
    return b""


def top_of(folder: Path) -> Path | None:
    return next(
        (each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None
    )


def stamp_in_git(path: Path, file: Path | None = None) -> str | None:
    """For an index, of what is staged: even `git status` writes it afresh. `file` is read in its
    place."""
    file = file or path
    if path.name != "index" or not repository_of(path) or not file.is_file():
        return None
    staged = _git(path.parent, path.parent, "ls-files", "--stage", "-v", GIT_INDEX_FILE=str(file))
    return None if staged is None else hashlib.sha256(staged).hexdigest()[:16]


def history_stamp(repository: Path) -> str:
    """It changes with anything that could come to need one of the repository's objects."""
    found = {}
    for folder, folders, names in os.walk(repository):
        parts = Path(folder).relative_to(repository).parts
        is_history = "refs" in parts or "logs" in parts
        if not is_history:
            folders[:] = [name for name in folders if name not in ("objects", "lfs", "hooks")]
        for path in (Path(folder, name) for name in names if not name.endswith(".lock")):
            if is_history or path.name in ("HEAD", "packed-refs", "index"):
                found[str(path)] = stamp_in_git(path) or disk.stamp(path)
    return digest(found)


def ignored_as(paths: Iterable[Path]) -> dict[Path, Path]:
    """Those that Git ignores, each with the outermost ignored path that it is or is in."""
    known_top_of = cache(top_of)
    by_top: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        if top := known_top_of(path.parent):
            by_top[top].append(path)
    found = {}
    for top, theirs in by_top.items():
        # A folder that is yet to be made is known as one only by its slash.
        names = {path: _names(path, top) for path in theirs}
        asked = b"".join(name + b"\0" for name in {n for each in names.values() for n in each})
        answer = _git(top / ".git", top, "check-ignore", "-z", "--stdin", data=asked)
        ignored = set((answer or b"").split(b"\0"))
        for path, its in names.items():
            if its[-1] in ignored:
                found[path] = top / os.fsdecode(next(name for name in its if name in ignored))
    return found


def _names(path: Path, top: Path) -> list[bytes]:
    parts = os.fsencode(path.relative_to(top)).split(b"/")
    folders = [b"/".join([b".", *parts[:depth], b""]) for depth in range(1, len(parts))]
    return [*folders, b"/".join([b".", *parts])]


def _git(records: Path, tree: Path, *words: str, data: bytes = b"", **more: str) -> bytes | None:
    """None if it fails. The only setting that would have these commands run a program is off."""
    command = ["git", f"--git-dir={records}", f"--work-tree={tree}", "-c", "core.fsmonitor=false"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [*command, *words],
            input=data,
            cwd=tree,
            env=variables | more | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""},
            capture_output=True,
            timeout=GIT_SECONDS,
            check=True,
        ).stdout
    return None
