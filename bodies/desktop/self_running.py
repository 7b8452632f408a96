"""Files that a program runs or obeys with nobody starting them, and files that grant access."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from bodies.desktop import git
from bodies.desktop.disk import real
from bodies.desktop.names import listing_of
from vagus.sdk import ENV_FILE, homes, plain_spelling, start_of

# Wherever they are, with all that is in them.
_NAMES = r"""
    \.envrc \.direnv \.?mise(\..+)?\.toml \.mise \.autoenv.* \.rvmrc
    \.husky \.huskyrc.* \.git-?hooks \.hooks \.pre-commit-config\.ya?ml \.?lefthook.*
    \.lintstagedrc.* \.overcommit\.yml \.gitmodules \.gitconfig \.hg
    (site|user)customize(\..+)? \.pdbrc \.pythonrc.* \.ipython \.rprofile \.irbrc \.gdbinit
    \.lldbinit \.npmrc \.yarnrc(\.yml)? \.pnpmfile\.cjs \.cargo \.mvn \.config
    \.vscode .+\.code-workspace \.devcontainer(\.json)? \.idea \.zed \.helix \.exrc \.n?vimrc
    \.nvim\.lua \.lazy\.lua \.dir-locals\.el
    \.claude \.codex \.cursor \.gemini \.windsurf \.continue \.roo \.kiro \.opencode \.agents
    \.(cursor|windsurf|cline)rules \.aider\.conf\.yml \.?mcp\.json opencode\.jsonc?
    (claude|agents|gemini)(\.local|\.override)?\.md
    \.github \.gitlab \.gitlab-ci\.ya?ml \.gitea \.forgejo \.circleci \.buildkite \.ci \.travis\.yml
    \.woodpecker.* \.drone\.yml \.cirrus\.yml \.?appveyor\.yml \.readthedocs\.ya?ml jenkinsfile
    (azure|bitbucket)-pipelines\.ya?ml cloudbuild\.ya?ml buildspec\.ya?ml codeowners
    authorized_keys2? known_hosts \.[rs]hosts \.k5login \.htaccess \.htpasswd sudoers(\.d)?
    \.(ba|z|k|c|tc)shrc \.(bash_|z|x)?profile \.(bash_|z)log(in|out) \.bash_aliases \.zshenv
    \.xinitrc \.xsession.* \.pam_environment config\.fish (.+_)?profile\.ps1
    autostart launchagents launchdaemons crontabs? cron\.(d|hourly|daily|weekly|monthly)
    autorun\.inf
"""
_NAME = re.compile("|".join(_NAMES.split()))
_OF_THE_SYSTEM = re.compile(
    r"(/private)?/(etc|boot|var/spool|library|(usr/(local/)?)?(s?bin|lib\w*|share|etc))(/|$)"
    r"|\w:/(windows|program ?(files|data)[^/]*)(/|$)"
)
# macOS keeps the documents of cloud drives in the Library.
_OF_APPS = re.compile(
    r"\.(?!cache(/|$)).|(library(?!/(cloudstorage|mobile documents)/)|appdata)(/|$)"
)
# What the tools that make a virtual environment put in it.
_STOCK_PATH_FILE = re.compile(
    r"import _virtualenv\s*|import os; var = 'SETUPTOOLS_USE_DISTUTILS'; enabled = os\.environ\.get"
    r"\(var, '\w+'\) == 'local'; enabled and __import__\('_distutils_hack'\)\.add_shim\(\);\s*"
)
_LOADED_BY_A_PATH_FILE = re.compile(r"_virtualenv|_distutils_hack|__editable__")
LINKS_TRIED_IN_A_FOLDER = 200


class SelfRunning:
    """Made for one call. `folders` are those that it works in, whose links and hooks count too."""

    def __init__(self, workspace: Path, folders: Iterable[Path]) -> None:
        self._workspace, self._folders = workspace, list(folders)
        self._homes = homes()

    def holds(self, path: Path, contents: Path | None = None) -> bool:
        """`contents` has what would be put there."""
        if self._is_named(path, contents):
            return True
        spelt = f"{path}{os.sep}".casefold()
        return spelt.startswith(self._elsewhere) or path.parent in self._on_the_path

    def is_linked_to(self, file: Path) -> bool:
        """By a hard link, through which an append would reach it."""
        with suppress(OSError):
            if file.is_file() and file.stat().st_nlink > 1:
                return any(each.exists() and file.samefile(each) for each in self._known(bool))
        return False

    def _is_named(self, path: Path, contents: Path | None = None) -> bool:
        names = [plain_spelling(name) for name in self._own_part(path).parts]
        if "node_modules" in names:
            # Packages ship such files, to no effect. But an action or a hook runs its own packages.
            return any(map(_NAME.fullmatch, names[: names.index("node_modules")]))
        if not names or (names[-2:-1] == ["__pycache__"] and names[-1].endswith(".pyc")):
            return False
        is_in_new_packages = "site-packages" in names and any(
            above.name == "site-packages" and not above.exists() for above in path.parents
        )
        if names[-1].endswith(".pth"):
            start = start_of(contents) if contents and not contents.is_symlink() else ""
            # PyTorch's weights have that ending too.
            is_weights = start.startswith(("PK\3\4", "\x80")) and "-packages" not in str(path)
            return not (is_weights or (is_in_new_packages and _STOCK_PATH_FILE.fullmatch(start)))
        if "site-packages" in names[:-1]:
            package = names[names.index("site-packages") + 1]
            is_loaded = _LOADED_BY_A_PATH_FILE.match(package) and not is_in_new_packages
            return bool(is_loaded or _NAME.fullmatch(package))
        is_env = ENV_FILE.fullmatch(names[-1]) and not (contents or path).is_dir()
        # With that, a folder is a bare repository, whose settings Git obeys inside it.
        is_repository = path.name == "HEAD" and not git.repository_of(path)
        return bool(
            is_env or is_repository or any(map(_NAME.fullmatch, names))
        ) or self._is_settings(path)

    def _own_part(self, path: Path) -> Path:
        """A workspace or a working tree in a hidden folder is not settings for that."""
        if path.is_relative_to(self._workspace):
            return path.relative_to(self._workspace)
        trees = (f for f in self._folders if "worktrees" in f.parts and path.is_relative_to(f))
        return next((path.relative_to(folder) for folder in trees), path)

    def _is_settings(self, path: Path) -> bool:
        if self._own_part(path) != path:
            return False
        inside = (path.relative_to(h).as_posix() for h in self._homes if path.is_relative_to(h))
        is_an_apps = any(_OF_APPS.match(name.casefold()) for name in inside)
        return is_an_apps or bool(_OF_THE_SYSTEM.match(path.as_posix().casefold()))

    def _known(self, wanted: Callable[[str], bool]) -> list[Path]:
        """The nearest of those that exist. `wanted` is asked first, as judging a name is slow."""
        tops = [top for folder in self._folders if (top := git.top_of(folder))]
        folders = {*self._homes, *self._folders, *tops}
        named = [p for folder in folders for p in _children(folder, wanted) if self._is_named(p)]
        named += [top / ".git" / "hooks" for top in tops]
        named += [home / ".config" / name for home in self._homes for name in ("autostart", "fish")]
        return [*named, *(inner for folder in named for inner in _children(folder, wanted))]

    @cached_property
    def _elsewhere(self) -> tuple[str, ...]:
        """Where their links lead, as into a folder of dotfiles, and what Git is told to run."""
        led_to = [real(path) for path in self._known(_may_lead_on) if os.path.islink(path)]  # noqa: PTH114
        led_to += [real(path) for folder in self._folders for path in git.obeyed_in(folder)]
        wide = (*self._homes, self._workspace)
        narrow = (path for path in led_to if not any(each.is_relative_to(path) for each in wide))
        return tuple(f"{path}{os.sep}".casefold() for path in narrow)

    @cached_property
    def _on_the_path(self) -> set[Path]:
        """A file there can take a command's place. A virtual environment is the project's own."""
        folders = (folder for folder in map(Path, os.get_exec_path()) if folder.is_absolute())
        return {real(each) for each in folders if not os.path.lexists(each.parent / "pyvenv.cfg")}


def _children(folder: Path, wanted: Callable[[str], bool]) -> Iterator[Path]:
    with suppress(OSError):
        first = islice(listing_of(folder).hidden_first(), LINKS_TRIED_IN_A_FOLDER)
        yield from map(Path, filter(wanted, (f"{folder}{os.sep}{name}" for name in first)))


def _may_lead_on(path: str) -> bool:
    with suppress(OSError):
        return not stat.S_ISREG(os.lstat(path).st_mode)
    return False
