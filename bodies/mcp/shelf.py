"""Where commands and the body meet: a file for each server, and one for what became of it."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from filelock import BaseFileLock, FileLock

from bodies.mcp.server import Server, Status
from vagus import VagusError
from vagus.host import NotFoundError
from vagus.sdk import make_private_folder, write_privately


class Shelf:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.run = home / "run" / "mcp"
        self.host_lock = self.run / "host.lock"
        self._folder = home / "mcp"

    def create(self) -> None:
        for folder in (self._folder, self.run):
            make_private_folder(folder)

    def editing(self) -> BaseFileLock:
        self.create()
        return FileLock(self.run / "edit.lock")

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("[!.]*.json"))

    def find(self, written: str) -> str:
        """A server's name, from that or from its title, in any letter case."""
        known = {server.definition.title.lower(): server.name for server in self.readable()}
        known |= {name.lower(): name for name in self.names()}
        if not (name := known.get(written.strip().lower())):
            raise NotFoundError(f"There is no MCP server {written}. `vagus mcp list` lists them.")
        return name

    def read(self, name: str) -> Server:
        try:
            return Server.model_validate_json(self._file(name).read_text("utf-8-sig")).but(
                name=name
            )
        except (OSError, ValueError):
            raise VagusError(
                f"{self._file(name)} cannot be read. "
                f"Run `vagus mcp remove {name}`, and add it again."
            ) from None

    def readable(self) -> list[Server]:
        servers = []
        for name in self.names():
            try:
                servers.append(self.read(name))
            except VagusError:
                continue
        return servers

    def save(self, server: Server) -> None:
        write_privately(self._file(server.name), server.model_dump_json(indent=2))

    def remove(self, name: str) -> None:
        for path in (self._file(name), self.run / f"{name}.json"):
            path.unlink(missing_ok=True)
        shutil.rmtree(self.sign_in_folder(name), ignore_errors=True)

    def sign_in_folder(self, name: str) -> Path:
        return self._folder / "sign-ins" / name

    def status(self, name: str) -> Status | None:
        """The last report, which may be of a host that has ended."""
        try:
            return Status.model_validate_json((self.run / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def live_status(self, server: Server) -> Status | None:
        status = self.status(server.name)
        return (
            status if status and status.version == server.version and status.host.find() else None
        )

    def report(self, name: str, status: Status) -> None:
        write_privately(self.run / f"{name}.json", status.model_dump_json())

    def lend(self, server: Server, variables: Mapping[str, str]) -> None:
        """Hand variables to a host that was started without them, to keep in its memory."""
        write_privately(self._loan(server), json.dumps(variables))

    def take_loan(self, server: Server) -> dict[str, str]:
        try:
            return dict(json.loads(self._loan(server).read_bytes()))
        except FileNotFoundError:
            return {}
        finally:
            self._loan(server).unlink(missing_ok=True)

    def pairing_file(self, name: str) -> Path:
        return self.home / "bodies" / name / "pairing.json"

    def forget_pairing(self, name: str) -> None:
        self.pairing_file(name).unlink(missing_ok=True)
        self.pairing_file(name).with_name("token.digest").unlink(missing_ok=True)

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def _loan(self, server: Server) -> Path:
        return self.run / f"{server.name}.{server.launch}.loan"
