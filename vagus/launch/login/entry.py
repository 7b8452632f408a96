"""One thing that starts at login. The system is told only where its file is.

So a token or a key is in no unit, property list or task, and on no command line.
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from vagus.core.base import Value, digest, one_line
from vagus.errors import VagusError
from vagus.launch.logs import log_file
from vagus.running.run_folder import is_held
from vagus.sdk.saved import Saved

FOLDER = "at-login"
RESTART_SECONDS = 15


class Start(Value):
    arguments: tuple[str, ...] = ()
    folder: str = ""
    variables: dict[str, str] = {}


@dataclass(frozen=True)
class LoginItem:
    file: Path

    @classmethod
    def named(cls, home: Path, name: str) -> "LoginItem":
        return cls(home / FOLDER / f"{name}.json")

    @classmethod
    def all_in(cls, home: Path) -> list["LoginItem"]:
        return [cls(file) for file in sorted((home / FOLDER).glob("*.json"))]

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def home(self) -> Path:
        return self.file.parents[1]

    @property
    def label(self) -> str:
        """The system's name for it. Several homes can each have their own."""
        is_usual = self.home == Path.home() / ".vagus"
        return f"vagus-{self.name}" + ("" if is_usual else f"-{digest(str(self.home))[:6]}")

    @property
    def start(self) -> Saved[Start]:
        return Saved(self.file, Start)

    @property
    def lock(self) -> Path:
        return self.file.with_suffix(".lock")

    @property
    def is_running(self) -> bool:
        return is_held(self.lock)

    @property
    def log(self) -> Path:
        return log_file(self.home, self.label)

    def command(self, python: str = "") -> list[str]:
        return [python or sys.executable, "-P", "-m", "vagus", "service", "run", str(self.file)]


def tell(*command: str, check: bool = True) -> bool:
    """Run the system's own tool. Whether it agreed."""
    try:
        ended = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except FileNotFoundError:
        if not check:
            return False
        raise VagusError(
            f"This system has no {command[0]}. Have its own start-up run `vagus up --no-browser` "
            "or `vagus body KIND`."
        ) from None
    if check and ended.returncode:
        said = one_line(ended.stderr or ended.stdout, 300).rstrip(".")
        raise VagusError(
            f"{command[0]} refused ({said}). Run this in a login of your own, not by sudo or su."
        )
    return not ended.returncode
