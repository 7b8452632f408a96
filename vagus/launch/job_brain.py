"""A brain for a command that finds none running. The last command to leave stops it."""

import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from filelock import BaseFileLock, FileLock

from vagus import plugins
from vagus.connections.files import ConnectionFiles
from vagus.disk import disk_full
from vagus.errors import VagusError
from vagus.launch.down import stop_brain
from vagus.launch.logs import log_file
from vagus.launch.parts import environment
from vagus.launch.programs import temporal_program
from vagus.launch.record import read_record
from vagus.launch.waiting import wait_until
from vagus.running.health import local_health
from vagus.running.run_folder import RunFolder, is_held
from vagus.settings import Settings
from vagus.store.snapshot import snapshot_due
from vagus.supervised import APART, python_command

START_SECONDS = 180
CONNECTIONS_SECONDS = 30

Parting = Literal["stopped", "left running", "not ours"]


class JobBrain:
    def __init__(self, settings: Settings) -> None:
        self.started = False
        self._settings = settings
        self._run = RunFolder(settings.home)
        self._lease: BaseFileLock | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def join(self, on_start: Callable[[], None]) -> None:
        """Return once a brain is ready, having started one if need be."""
        if self._runs_unsupervised():
            return
        self._require_room()
        self._run.create()
        # Commands come and go one at a time, so none joins a brain that is being stopped.
        with FileLock(self._run.door_lock):
            self._lease = FileLock(self._run.followers / f"{secrets.token_hex(8)}.lock")
            self._lease.acquire()
            if not self._run.supervised:
                self._start(on_start)
            self._wait_until_ready()
            if self.started:
                for body in plugins.modules("supervised").values():
                    body.wait_until_ready(self._settings)
                self._wait_for_connections()

    def leave(self, is_needed: Callable[[], bool]) -> Parting:
        if not self._lease:
            return "not ours"
        with FileLock(self._run.door_lock):
            self._lease.release()
            others = self._other_followers()
            if self._process and self._process.poll() is None and not self._run.supervised:
                self._process.terminate()
            if not (self._run.for_job.exists() and self._run.supervised):
                return "not ours"
            if others:
                return "left running"
            if is_needed():
                self.keep()
                return "left running"
            stop_brain(self._run)
            return "stopped"

    def keep(self) -> bool:
        """From now on only `vagus down` stops it. Whether that is news."""
        news = self._lease is not None and self._run.for_job.exists()
        if news:
            self._run.for_job.unlink(missing_ok=True)
        return news

    def _require_room(self) -> None:
        if problem := disk_full(self._settings.home):
            raise VagusError(problem)

    def _runs_unsupervised(self) -> bool:
        """A gateway that was started by hand, or that runs elsewhere."""
        if self._settings.url:
            return True
        record = read_record(self._run)
        if self._run.supervised or (record and any(part.find() for part in record.parts.values())):
            return False
        return local_health(self._settings) != "absent"

    def _other_followers(self) -> int:
        for lease in self._run.followers.iterdir():
            if not is_held(lease):
                lease.unlink(missing_ok=True)
        return len(list(self._run.followers.iterdir()))

    def _start(self, on_start: Callable[[], None]) -> None:
        on_start()
        if folder := snapshot_due(self._settings):
            print(f"Copying the databases to {folder}, before upgrading them.", file=sys.stderr)
        if not self._settings.temporal_address:
            # Here, so that the download's progress is seen.
            temporal_program(self._settings)
        errors = log_file(self._settings.home, "start")
        errors.parent.mkdir(exist_ok=True)
        with errors.open("wb") as file:
            self._process = subprocess.Popen(
                python_command("vagus.launch.up"),
                env=environment(self._settings),
                cwd=self._settings.home,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                **APART,
            )
        self.started = True

    def _wait_until_ready(self) -> None:
        settings = self._settings
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self._require_room()
            record = read_record(self._run)
            # Until the supervisor has written its record, an answer may be a leftover's.
            if record and record.supervisor.find():
                if record.url != settings.local_url:
                    raise VagusError(
                        f"This home's brain is at {record.url}, not {settings.local_url}. "
                        "Set VAGUS_PORT and VAGUS_HOST to match, or stop it with `vagus down`."
                    )
                if local_health(settings) == "ready":
                    return
            elif not (self._process and self._process.poll() is None) and not self._run.supervised:
                raise VagusError(self._why_it_ended())
            time.sleep(0.15)
        raise VagusError(
            f"The brain was not ready after {START_SECONDS} seconds. "
            f"{log_file(settings.home, 'brain')} may say why."
        )

    def _wait_for_connections(self) -> None:
        """So that a new brain's first order is planned with their tools in view."""
        if not ConnectionFiles(self._settings.home).revisions():
            return
        from vagus.client import Client
        from vagus.connections.types import ConnectionInfo

        def settled() -> bool:
            found = Client(self._settings).get(list[ConnectionInfo], "connections")
            return all(each.state != "starting" for each in found)

        with suppress(VagusError):
            wait_until(settled, CONNECTIONS_SECONDS, every=0.2)

    def _why_it_ended(self) -> str:
        errors = log_file(self._settings.home, "start")
        said = errors.read_text("utf-8", "replace").splitlines() if self._process else []
        return said[-1] if said else "The brain was stopped as it started. Run the command again."
