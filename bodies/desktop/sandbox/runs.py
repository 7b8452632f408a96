"""Running a command on its overlays. Nothing real is changed here."""

import asyncio
import os
import pickle
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bodies.desktop import git, shell
from bodies.desktop.disk import real
from bodies.desktop.place import Place
from bodies.desktop.sandbox import hidden, layer, skill, view
from bodies.desktop.sandbox.bubblewrap import SCRATCH_KEPT, Sandbox
from bodies.desktop.shell import TIMEOUT, Ending
from bodies.desktop.wording import cause, some
from vagus import CallContext, VagusError
from vagus.sdk import Settings, digest, invoke, one_line, remove

_VARIABLES = {
    "TMPDIR": "/tmp",
    "XDG_CACHE_HOME": f"{view.OWN}/.cache",
    "npm_config_cache": f"{view.OWN}/.cache/npm",
    "GIT_CONFIG_GLOBAL": f"{view.OWN}/.gitconfig",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "SKILL_DIR": view.SKILL,
}
# It would be ended with the command, and leave its locks in the repository.
_NO_BACKGROUND_GIT = b"[gc]\nauto = 0\n[maintenance]\nauto = false\n"
_HINTS = {
    "cross-device link": "A folder that was there before is renamed only by mv; then git add -A.",
    "hardlink different from source": "Clone with --no-hardlinks.",
    "Read-only file system": "It can change only the order's folder and the workspace, and with "
    "approval a folder that the command begins with, as in cd FOLDER && ...",
    "Value too large for defined data type": "It cannot change a file of another owner or group.",
    "Operation not permitted": "It has no privileges and no Unix sockets; shell has.",
}
_FIRST_CD = re.compile(r"""\s*cd +("[^"]*\w[^"]*"|'[^']*\w[^']*'|[^\s;&|"']+) *(&&|;|\n)""")
# They pass over a hidden file and do not fail, so a backup would lack it unsaid.
_COPIES = re.compile(r"\b(tar|zip|7z|rsync|cp -\w*[rRa])")
_NO_NETWORK = ("Network is unreachable", "name resolution", "resolve host", "getaddrinfo")


@dataclass(frozen=True)
class Run:
    command: str
    sandbox: Sandbox
    ending: Ending
    layers: dict[Path, layer.Entry]

    def hold(self) -> None:
        """It waits on disk for its approval, so that what is approved is what is applied."""
        (self.sandbox.folder / "held").write_bytes(pickle.dumps(self))


def held_run(settings: Settings, call: CallContext, command: str) -> Run | None:
    for file in (folder / "held" for folder in scratch_of(settings, call)):
        # One of another version of Vagus may not load.
        with suppress(Exception):
            held: Run = pickle.loads(file.read_bytes())
            file.unlink()
            return held if held.command == command else None
    return None


def scratch_of(settings: Settings, call: CallContext) -> Iterator[Path]:
    return view.scratch_root(settings).glob(f"{_prefix(call)}*")


def _prefix(call: CallContext) -> str:
    """Several homes and bodies may share the cache, and a call's id is unique only to one."""
    return digest(str(call.undo_folder), call.id)


def make_sandbox(settings: Settings, place: Place, command: str, with_secrets: bool) -> Sandbox:
    place.workspace.mkdir(parents=True, exist_ok=True)
    closed, home = view.secrets(settings, place.credentials), real(Path.home())
    if any(map(place.folder.is_relative_to, closed)) or place.credentials.is_in_a_store(
        place.folder
    ):
        raise VagusError(f"{place.folder} holds secrets, so no sandbox shows it. Use shell.")
    folders, shown = set(place.free_folders), list[Path]()
    # From anywhere else it has been approved, and told that it sees more.
    is_confined = place.call.confined and any(map(place.folder.is_relative_to, folders))
    around = git.around(place.folder)
    if not is_confined:
        folders.update(filter(place.can_be_granted, {start_of(place, command)} - folders))
        # An order that is given in a part of a repository needs the rest of it.
        if around and not _has_hidden_files_of(home, around[0]):
            shown.append(around[0])
            folders.add(around[1])
    folders -= {each for each in folders if home.is_relative_to(each)}
    folders -= {each for each in folders if any(map(each.is_relative_to, closed))}
    outermost = [folder for folder in folders if folders.isdisjoint(folder.parents)]
    # A repository's records hold no such files, and many folders.
    searched = [folder for folder in outermost if not git.repository_of(folder)]
    named = list(hidden.named_in(command, place))
    near = hidden.in_own_folders(place, searched, command, named)
    far = [] if is_confined else hidden.elsewhere(place, outermost, shown)
    far += named
    far = [path for path in far if not any(map(path.is_relative_to, outermost))]
    if with_secrets:
        near = [path for path in near if not path.is_relative_to(start_of(place, command))]
    scratch = shell.new_place_in(view.scratch_root(settings), SCRATCH_KEPT, _prefix(place.call))
    sight = view.Sight(tuple(shown), (*near, *far), is_confined, tuple(closed))
    sandbox = Sandbox.make(real(scratch), outermost, sight)
    if place.call.skill:
        skill.unpack(place.call.skill, view.skill_folder(sandbox.folder))
    own = b"" if is_confined else git.harmless_settings(place.folder)
    own += _NO_BACKGROUND_GIT + _ignoring(near, sandbox, place)
    (sandbox.folder / "tmp" / ".gitconfig").write_bytes(own)
    if around:
        # A repository with nothing staged yet has none.
        with suppress(OSError):
            shutil.copyfile(index := around[1] / "index", sandbox.copy_of(index))
    return sandbox


def start_of(place: Place, command: str) -> Path:
    """The folder that it works in. A chat has no folder, so its commands begin with a `cd`."""
    if found := _FIRST_CD.match(command):
        folder = real(place.as_written(found[1].strip("\"'").replace("$HOME", "~", 1)))
        is_inside = folder.is_relative_to(place.folder) and place.folder in place.free_folders
        if not is_inside and os.path.isdir(folder):  # noqa: PTH112 - Path's may raise
            return folder
    return place.folder


def _ignoring(secrets: list[Path], sandbox: Sandbox, place: Place) -> bytes:
    """Git's settings for passing over the hidden files, on which `git add -A` would fail."""
    if not secrets:
        return b""
    names = {re.sub(r"([^\w.])", r"\\\1", path.name) for path in secrets}
    usual = b"" if sandbox.sight.is_confined else git.ignored_everywhere(place.folder)
    (sandbox.folder / "tmp" / ".gitignore-all").write_bytes(
        usual + os.fsencode("\n".join(["", *names]))
    )
    return f"[core]\nexcludesfile = {view.OWN}/.gitignore-all\n".encode()


def _has_hidden_files_of(home: Path, folder: Path) -> bool:
    if home.is_relative_to(folder):
        return True
    return folder.is_relative_to(home) and folder.relative_to(home).parts[0].startswith(".")


async def run(
    command: str, sandbox: Sandbox, words: list[str], settings: Settings, network: bool
) -> Run:
    variables = shell.environment(settings) | _VARIABLES
    try:
        async with asyncio.timeout(TIMEOUT.total_seconds()):
            ending = await shell.run(words, sandbox.folder, variables, settings)
        if ending.code == 1 and ending.output.startswith("bwrap: "):
            raise VagusError(
                f"No sandbox can be made here, as with a disk mounted inside the folder "
                f"({one_line(ending.output, 400)}). Use shell, or the file tools."
            )
        read = {
            path: await invoke(layer.read, at / "upper", path)
            for path, at in sandbox.layers.items()
        }
    except (TimeoutError, VagusError, OSError, RecursionError) as error:
        await invoke(remove, sandbox.folder)
        raise VagusError(f"{why(error)} None of its changes was made.") from None
    return Run(command, sandbox, _with_hints(ending, command, sandbox, network), read)


def why(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"It was stopped at its limit of {TIMEOUT.total_seconds():g} seconds."
    if isinstance(error, OSError):
        return f"{error.filename} cannot be read ({cause(error)})."
    return "Its folders are nested too deep." if isinstance(error, RecursionError) else str(error)


def _with_hints(ending: Ending, command: str, sandbox: Sandbox, network: bool) -> Ending:
    hints = [hint for sign, hint in _HINTS.items() if sign in ending.output]
    if not network and any(sign in ending.output for sign in _NO_NETWORK):
        hints.append("It has the network only with network=true.")
    if view.SKILL in ending.output and not view.skill_folder(sandbox.folder).is_dir():
        hints.append("$SKILL_DIR is there only with skill=NAME.")
    hints *= bool(ending.code)
    near = [p for p in sandbox.sight.hidden if any(map(p.is_relative_to, sandbox.layers))]
    far = [path for path in sandbox.sight.hidden if path not in near]
    was_missed = _COPIES.search(command) or any(f"{p.name}: " in ending.output for p in near)
    if near and (ending.code or was_missed):
        names = some(sorted({path.name for path in near}), 5)
        hints.append(f"It can use {names} only with secrets=true, which asks the owner.")
    if ending.code and (named := [p for p in far if str(p) in ending.output]):
        hints.append(f"It may not see {named[0]}, which may hold credentials. Use the file tools.")
    if not hints:
        return ending
    return ending.noting(f"(This is a sandbox. {' '.join(hints)})")
