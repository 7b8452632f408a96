"""Finding or fetching bubblewrap, its command line, and trying whether it works here."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from bodies.desktop.disk import mode_of, real
from bodies.desktop.sandbox import seccomp, view
from bodies.desktop.shell import new_place_in, shell_program
from vagus import VagusError
from vagus.host import conda_environment, is_fetched, program_in
from vagus.sdk import Settings, digest, one_line, remove

# The first with overlays.
PACKAGE = ("bubblewrap >=0.11",)
PROBE_SECONDS = 30
# As long as a command's changes may wait for an approval, before it has to run again.
SCRATCH_KEPT = timedelta(days=1)

# The first process of a namespace is deaf to signals, and the rest are dead before it ends.
_FIRST_PROCESS = '"$@"; exit $?'


@dataclass(frozen=True)
class Sandbox:
    """The scratch folder of one command."""

    folder: Path
    layers: dict[Path, Path]
    sight: view.Sight

    @classmethod
    def make(cls, folder: Path, changeable: Iterable[Path], sight: view.Sight) -> "Sandbox":
        layers = {path: folder / str(number) for number, path in enumerate(changeable)}
        (folder / "tmp").mkdir(parents=True)
        for path, layer in layers.items():
            (layer / "work").mkdir(parents=True)
            (layer / "upper").mkdir()
            (layer / "upper").chmod(mode_of(path) | 0o700)
        (folder / "seccomp").write_bytes(seccomp.program(platform.machine()))
        (folder / "empty").touch()
        return cls(folder, layers, sight)

    def copy_of(self, file: Path) -> Path:
        """The place for a real file as it was when the command began."""
        return self.folder / digest(str(file))

    @cached_property
    def began_ns(self) -> int:
        """By the clock that files' times are taken from, which lags the usual one."""
        return (self.folder / "empty").stat().st_ctime_ns

    def command(self, program: Path, start: Path, text: str, network: bool) -> list[str]:
        options = ["--unshare-all", "--unshare-user", *["--share-net"] * network]
        options += ["--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL"]
        options += ["--seccomp", "3", *view.mounts(self.layers, self.sight, self.folder)]
        inside = ["/bin/sh", "-c", _FIRST_PROCESS, "sh", shell_program(), "-c", text]
        opening = ["/bin/sh", "-c", 'exec "$@" 3<"$0"', str(self.folder / "seccomp")]
        return [*opening, str(program), *options, "--chdir", str(start), *inside]


def find(settings: Settings, fetch: bool = True) -> Path | None:
    """One that works here, or None if it is yet to be fetched. Raises why there can be none."""
    if not settings.sandbox:
        raise VagusError("Turned off by VAGUS_SANDBOX.")
    if sys.platform != "linux" or platform.machine() not in seccomp.NUMBERS:
        raise VagusError("It needs Linux, on x86-64 or 64-bit Arm.")
    if (program := _of_the_system()) is None:
        if not (fetch or is_fetched(settings.cache, "bubblewrap", PACKAGE)):
            return None
        program = program_in(conda_environment(settings.cache, "bubblewrap", PACKAGE), "bwrap")
    try:
        _probe(program, settings)
    except (OSError, subprocess.SubprocessError) as error:
        raise VagusError(f"{program} could not be tried: {one_line(str(error))}") from None
    return program


def _of_the_system() -> Path | None:
    if (found := shutil.which("bwrap")) is None:
        return None
    usage = subprocess.run([found, "--help"], capture_output=True, check=False).stdout
    return Path(found) if b"--overlay-src" in usage else None


def _probe(program: Path, settings: Settings) -> None:
    trial = real(new_place_in(settings.cache / "sandbox-trial", SCRATCH_KEPT))
    folder = trial / "folder"
    (folder / "old").mkdir(parents=True)
    sandbox = Sandbox.make(trial / "scratch", [folder], view.Sight())
    try:
        command = sandbox.command(program, folder, "rmdir old && mkdir old", False)
        ran = subprocess.run(
            command, capture_output=True, text=True, timeout=PROBE_SECONDS, check=False
        )
        if ran.returncode:
            raise VagusError(
                f"{one_line(ran.stderr).removesuffix('.')}. It needs Linux 5.11, user namespaces "
                "for ordinary users (Ubuntu 24.04 limits them by AppArmor), and VAGUS_CACHE on a "
                "local disk."
            )
        os.getxattr(sandbox.layers[folder] / "upper" / "old", "user.overlay.opaque")
    finally:
        remove(trial)
