"""Where commands, the gateway and the bodies meet: a private file for each connection."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from vagus.core.base import Value, one_line
from vagus.errors import NotFoundError, VagusError
from vagus.running.run_folder import is_held
from vagus.sdk.pairing import body_folder
from vagus.sdk.private import write_privately

BY_HAND = "by hand"
"""In place of a revision."""
NAME = re.compile(r"(?=.{1,24}\Z)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")


class Connection(Value):
    kind: str
    values: dict[str, str] = {}
    secrets: dict[str, str] = Field({}, repr=False)

    @property
    def everything(self) -> dict[str, str]:
        return self.values | self.secrets


class ConnectionFiles:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._folder = home / "connections"

    def revisions(self) -> dict[str, str]:
        """By name. Each saving makes a new one. It is cheap enough to ask all the time."""
        found = {}
        with suppress(OSError):
            for file in sorted(os.listdir(self._folder)):  # noqa: PTH208
                if file.endswith(".json") and NAME.fullmatch(name := file.removesuffix(".json")):
                    with suppress(FileNotFoundError):
                        status = self._file(name).stat()
                        found[name] = f"{status.st_ino}-{status.st_mtime_ns}"
        return found

    def find(self, written: str) -> str:
        """A saved name, in any letter case, which some disks ignore."""
        names = {name.lower(): name for name in self.revisions()}
        if not (name := names.get(written.strip().lower())):
            raise NotFoundError(
                f"Nothing is connected as {one_line(written, 40)}. `vagus connections` lists them."
            )
        return name

    def read(self, name: str) -> Connection | None:
        if not NAME.fullmatch(name):
            return None
        try:
            return Connection.model_validate_json(self._file(name).read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError):
            raise VagusError(
                f"{self._file(name)} cannot be read. Run `vagus disconnect {name}`, "
                "and connect it again."
            ) from None

    def secrets(self) -> set[str]:
        found: set[str] = set()
        for name in self.revisions():
            with suppress(VagusError):
                if connection := self.read(name):
                    found.update(connection.secrets.values())
        return found

    def open_to_others(self) -> list[Path]:
        files = map(self._file, self.revisions())
        return [file for file in files if os.name != "nt" and file.stat().st_mode & 0o077]

    def save(self, name: str, connection: Connection) -> None:
        write_privately(self._file(name), connection.model_dump_json(indent=2))

    def start_anew(self, name: str) -> None:
        """Has `vagus up` start it again, if it is saved."""
        with suppress(OSError):
            os.utime(self._file(name))

    def remove(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    def lock_file(self, name: str) -> Path:
        """Held by the process that runs the body."""
        return self.home / "run" / "connections" / f"{self._stem(name)}.lock"

    def started_file(self, name: str) -> Path:
        return self.lock_file(name).with_suffix(".started")

    def started(self, name: str) -> str | None:
        """The revision that was last started."""
        with suppress(OSError):
            return self.started_file(name).read_text()
        return None

    def is_running(self, name: str) -> bool:
        return is_held(self.lock_file(name))

    def is_run_by_hand(self, name: str) -> bool:
        return self.started(name) == BY_HAND and self.is_running(name)

    def _file(self, name: str) -> Path:
        return self._folder / f"{self._stem(name)}.json"

    def _stem(self, name: str) -> str:
        """A body that is run by hand may have any name, as its token says who it is."""
        return body_folder(self.home, name).name
