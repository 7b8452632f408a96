"""Connecting, listing and disconnecting, in a home. All of it blocks."""

import time
from collections.abc import Collection
from contextlib import suppress

from vagus.connections.files import BY_HAND, Connection, ConnectionFiles
from vagus.connections.kinds import find_kind, forget_secrets, with_name
from vagus.connections.types import ConnectionInfo, NewConnection, State
from vagus.connections.values import hide, require_whole, secrets_in
from vagus.connections.verifying import verify
from vagus.core.events import WEBHOOK
from vagus.core.orders import LOCAL_DESKTOP
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.running.run_folder import RunFolder
from vagus.sdk.pairing import Pairing, body_folder, forget_pairing, own_pairing
from vagus.sdk.status import Status, StatusFile
from vagus.settings import Settings
from vagus.supervised import GRACE_SECONDS


class Connections:
    def __init__(self, settings: Settings) -> None:
        self.files = ConnectionFiles(settings.home)
        self._settings = settings

    def describe_all(self, online: Collection[str] = ()) -> list[ConnectionInfo]:
        supervised = RunFolder(self._settings.home).supervised
        found = (
            self._describe(name, revision, supervised, name in online)
            for name, revision in self.files.revisions().items()
        )
        return [each for each in found if each]

    def saved_name(self, written: str) -> str:
        with suppress(NotFoundError):
            return self.files.find(written)
        return written

    def connect(self, new: NewConnection, *, pair_anew: bool = False) -> None:
        """Saves settings that work, and no others."""
        kind, name = find_kind(new.kind), self.saved_name(new.name)
        if name.lower() in (LOCAL_DESKTOP, WEBHOOK):
            raise ConflictError(f"Vagus itself uses the name {name}. Choose another.")
        saved = self.files.read(name)
        if saved and saved.kind != kind.kind:
            raise ConflictError(f"{name} is a connection of another kind. Choose another name.")
        values = require_whole(kind.form, saved.everything if saved else {}, new.values)
        account = verify(self._settings, kind, name, values)
        secrets = secrets_in(kind.form, values)
        plain = {
            each.name: values[each.name] for each in kind.form.settings if each.kind != "secret"
        }
        if not self.files.is_running(name):
            self._status(name).write(Status(account=account))
            if pair_anew:
                self.forget_pairing(name)
        self.files.save(name, Connection(kind=kind.kind, values=plain, secrets=secrets))

    def disconnect(self, name: str) -> None:
        """Stops it and erases its secrets. Its journal stays, and so does its pairing."""
        saved = None
        with suppress(VagusError):
            saved = self.files.read(name)
        if self.files.is_run_by_hand(name):
            raise ConflictError(f"{name} is being run by hand. Stop that first.")
        self.files.remove(name)
        deadline = time.monotonic() + GRACE_SECONDS + 3
        while self.files.is_running(name) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.files.started_file(name).unlink(missing_ok=True)
        self._status(name).erase()
        if saved:
            forget_secrets(saved.kind, body_folder(self._settings.home, name))

    def pairing(self, name: str) -> Pairing | None:
        with suppress(VagusError):
            return own_pairing(body_folder(self._settings.home, name))
        return None

    def forget_pairing(self, name: str) -> None:
        forget_pairing(body_folder(self._settings.home, name))

    def _describe(
        self, name: str, revision: str, supervised: bool, online: bool
    ) -> ConnectionInfo | None:
        try:
            if not (saved := self.files.read(name)):
                return None
            kind = find_kind(saved.kind)
        except VagusError as error:
            return ConnectionInfo(name=name, kind="", state="failed", problem=str(error))
        # The status is read last: a start clears it, and a body writes its cause before it ends.
        started, running, status = self.files.started(name), self.files.is_running(name), Status()
        with suppress(VagusError):
            status = self._status(name).read()
        by_hand = running and started == BY_HAND
        if supervised and started != revision and not by_hand:
            running, online, status = True, False, Status(account=status.account)
        return ConnectionInfo(
            name=name,
            kind=saved.kind,
            state=_state(status, running, online, supervised),
            values=saved.values,
            secrets=tuple(saved.secrets),
            by_hand=by_hand,
            account=hide(saved.secrets, status.account),
            problem=hide(saved.secrets, with_name(status.problem, kind, name)),
            code=status.code if running else "",
            link=status.link if running else "",
        )

    def _status(self, name: str) -> StatusFile:
        return StatusFile(body_folder(self._settings.home, name))


def _state(status: Status, running: bool, online: bool, supervised: bool) -> State:
    if status.problem:
        return "retrying" if running else "failed"
    if running and online:
        return "working"
    return "starting" if running or supervised else "stopped"
