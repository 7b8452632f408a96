"""What a sandbox shows of this computer, as bubblewrap's options for its mounts."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bodies.desktop.disk import real
from vagus.sdk import Credentials, Settings, homes

# No list of where programs keep their logins is ever whole, so all that is hidden in a home is
# left out, but for these, which hold compilers, interpreters and their packages.
TOOLS = """
    .asdf .bun .cargo .deno .dotnet .gem .ghcup .julia .nix-profile .nvm .opam .pixi .pyenv
    .rbenv .rustup .rye .sdkman .volta .conda/envs .m2/repository .local/bin .local/lib
    .local/pipx .local/share/fnm .local/share/fonts .local/share/mise .local/share/pipx
    .local/share/pnpm .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs
    .cache/pypoetry/virtualenvs .cache/ms-playwright .cache/pre-commit
    .gitignore .gitignore_global .config/git/ignore .config/git/attributes
"""
# All that a command of an unproven order sees, beside its folders and the tools.
SYSTEM = re.compile(r"usr|s?bin|lib\w*|etc|opt|nix|gnu|snap|sys|dev|proc")

# The sandbox's own `/tmp` again, for when the real one is the order's folder.
OWN = "/run/sandbox"
# Where a command finds the skill that its call names.
SKILL = "/run/skill"

_EMPTY, _SHOWN = ("--tmpfs",), "--ro-bind"


@dataclass(frozen=True)
class Sight:
    shown: tuple[Path, ...] = ()
    """Read-only, even if they are in `/tmp`."""
    hidden: tuple[Path, ...] = ()
    is_confined: bool = False
    closed: tuple[Path, ...] = ()
    """Vagus's own and the known places of credentials, which no approval shows."""


def mounts(layers: Mapping[Path, Path], sight: Sight, scratch: Path) -> list[str]:
    """`layers` gives, for each folder that may be changed, where its overlay is to be."""
    view = _View(scratch)
    for top in Path("/").iterdir() if sight.is_confined else ():
        if not (SYSTEM.fullmatch(top.name) or top.is_symlink()):
            view.hide(top)
    for name in ("/tmp", "/var/tmp", OWN):
        view.put(real(Path(name)), "--bind", str(scratch / "tmp"))
    view.put(Path("/run"), *_EMPTY)
    if (skill := skill_folder(scratch)).is_dir():
        view.put(Path(SKILL), _SHOWN, str(skill))
    for home in homes():
        (view.hide if sight.is_confined else view.show)(home)
        # Where a link leads out of the home, hiding its end could hide the system.
        for entry in sorted(map(real, home.glob(".*"))):
            if home in entry.parents:
                view.hide(entry)
        for name in TOOLS.split():
            view.show(home / name)
    for path in (*_programs(), *sight.shown, Path("/etc/resolv.conf")):
        view.show(path)
    for folder, layer in layers.items():
        view.overlay(folder, layer)
    for path in sorted({*sight.closed, *sight.hidden}):
        view.hide(path, for_good=True)
    return ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", *view.options()]


def secrets(settings: Settings, credentials: Credentials) -> list[Path]:
    own = (settings.home, settings.cache / "output", scratch_root(settings))
    return [*credentials.places, *map(real, own)]


def scratch_root(settings: Settings) -> Path:
    return settings.cache / "sandbox"


def skill_folder(scratch: Path) -> Path:
    return scratch / "skill"


def _programs() -> Iterator[Path]:
    """What is on the PATH works, wherever it is. A virtual environment needs all of its folder."""
    yield from (Path(sys.prefix), Path(sys.base_prefix))
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute():
            yield folder.parent if os.path.lexists(folder.parent / "pyvenv.cfg") else folder


class _View:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._mounts: dict[Path, tuple[str, ...]] = {}

    def put(self, path: Path, *options: str) -> None:
        self._mounts[path] = options

    def show(self, path: Path) -> None:
        if not os.path.exists(path):  # noqa: PTH110 - Path's raises where it may not look
            return
        for place in {real(path), real(path.parent) / path.name}:
            if self._is_covered(place) and not _is_temporary(place):
                self.put(place, _SHOWN, str(path))

    def overlay(self, folder: Path, layer: Path) -> None:
        """What is in it is shown as it is, or a copy of it in there would not be true."""
        self._mounts = {p: o for p, o in self._mounts.items() if not p.is_relative_to(folder)}
        upper, work = str(layer / "upper"), str(layer / "work")
        self.put(folder, "--overlay-src", str(folder), "--overlay", upper, work)

    def hide(self, path: Path, for_good: bool = False) -> None:
        """A secret cannot be read, so that no copy of it is silently empty. The rest read as empty,
        so that programs take their defaults."""
        is_folder = os.path.isdir(path)  # noqa: PTH112 - Path's raises where it may not look
        if for_good:
            inside = [p for p in self._mounts if p.is_relative_to(path)] if is_folder else [path]
            for shown in (p for p in inside if _SHOWN in self._mounts.get(p, ())[:1]):
                del self._mounts[shown]
        if os.path.lexists(path) and not self._is_covered(path):
            nothing = os.devnull if for_good else str(self._scratch / "empty")
            self.put(path, *(_EMPTY if is_folder else (_SHOWN, nothing)))

    def _is_covered(self, path: Path) -> bool:
        """Whether the nearest mount at or above it has something else in the real one's place."""
        for place in (path, *path.parents):
            if options := self._mounts.get(place):
                return options[0] in ("--tmpfs", "--bind") or options[-1].endswith("/empty")
        return False

    def options(self) -> list[str]:
        ordered = sorted(self._mounts, key=lambda path: len(path.parts))
        options = [word for path in ordered for word in (*self._mounts[path], str(path))]
        # A write there must fail, not vanish. Last, since the mounts in them needed their places.
        emptied = (path for path in ordered if self._mounts[path] == _EMPTY)
        return options + [word for path in emptied for word in ("--remount-ro", str(path))]


def _is_temporary(path: Path) -> bool:
    return str(path) in ("/tmp", "/var/tmp", "/run")
