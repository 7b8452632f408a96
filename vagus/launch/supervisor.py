"""Keeps the parts of a brain running until it is told to stop."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from vagus.disk import RECHECK_SECONDS, disk_full
from vagus.errors import VagusError
from vagus.launch.child import Child, stop_all
from vagus.launch.parts import Part, connection_parts
from vagus.launch.record import Record, RecordedProcess, write_record
from vagus.running.health import local_health
from vagus.running.run_folder import RunFolder, is_held
from vagus.settings import Settings
from vagus.supervised import LASTING_ERROR

TICK_SECONDS = 0.2
QUIET_START_SECONDS = 20
MOST_FAILED_STARTS = 5


class Supervisor:
    def __init__(self, settings: Settings, parts: list[Part], say: Callable[[str], None]) -> None:
        self._settings = settings
        self._run = RunFolder(settings.home)
        self._children = [Child(part, settings.home) for part in parts]
        self._say = say
        self._signalled = False
        self._ready = False
        self._quiet = True
        self._full = False
        self._next_look = 0.0

    def run(self, on_ready: Callable[[], None]) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            # Under nohup, a closed terminal is meant to be ignored.
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
                signal.signal(number, self._on_signal)
        try:
            self._follow_connections()
            for child in self._children:
                if child.due:
                    self._start(child, child.part.address)
            self._watch(on_ready)
        finally:
            for child in self._children:
                child.output.show = None
            stop_all(self._children)
            self._run.record.unlink(missing_ok=True)

    def _on_signal(self, *_: object) -> None:
        self._signalled = True

    @property
    def _stopping(self) -> bool:
        return self._signalled or self._run.stop_request.exists()

    def _watch(self, on_ready: Callable[[], None]) -> None:
        began = time.monotonic()
        while not self._stopping:
            if is_held(self._run.backup_lock):
                self._keep_still()
                continue
            if time.monotonic() >= self._next_look:
                self._look_at_disk()
            self._follow_connections()
            for child in self._children:
                self._tend(child)
            if not self._ready and local_health(self._settings) == "ready":
                self._ready = True
                self._show_output()
                on_ready()
            elif self._quiet and time.monotonic() - began > QUIET_START_SECONDS:
                for child in self._children:
                    if child.part.ours and child.output.last_line:
                        self._say(f"{child.part.name}: {child.output.last_line}")
                self._show_output()
            time.sleep(TICK_SECONDS)

    def _follow_connections(self) -> None:
        parts = {(part.name, part.revision): part for part in connection_parts(self._settings)}
        for child in [child for child in self._children if child.part.revision]:
            if not parts.pop((child.part.name, child.part.revision), None):
                stop_all([child])
                child.output.log.close()
                self._children.remove(child)
                self._record()
                self._say(f"{child.part.name} was changed or disconnected, and has stopped.")
        for part in parts.values():
            self._children.append(child := Child(part, self._settings.home))
            child.output.show = None if self._quiet else self._say

    def _look_at_disk(self) -> None:
        self._next_look = time.monotonic() + RECHECK_SECONDS
        problem = disk_full(self._run.home)
        was_full, self._full = self._full, bool(problem)
        if problem and not was_full:
            self._say(f"{problem} Vagus then goes on by itself.")
        elif was_full and not problem:
            self._say("There is room on the disk again.")
            self._record()

    def _show_output(self) -> None:
        """Parts that start together complain of each other's absence, so this comes later."""
        self._quiet = False
        for child in self._children:
            child.output.show = self._say if child.part.ours else None

    def _tend(self, child: Child) -> None:
        name = child.part.name
        if (code := child.reap()) is not None:
            said, log = child.output.last_line, child.output.log.path
            self._look_at_disk()
            if self._full:
                child.forgive()
            elif code == LASTING_ERROR and child.part.revision:
                child.give_up()
                self._record()
            needed = not child.part.optional and not self._full
            if needed and code == LASTING_ERROR and child.part.ours:
                raise VagusError(said or f"The {name} part cannot run; see {log}.")
            if needed and not self._ready and child.quick_deaths >= MOST_FAILED_STARTS:
                raise VagusError(f"The {name} part does not start: {said} (see {log})")
            how = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
            self._say(f"{name} {how}; see {log}")
        if child.recorded and not child.wanted:
            stop_all([child])
            self._record()
            self._say(f"{name} is no longer needed, and has stopped.")
        if child.due and not self._full and not self._stopping:
            anew = child.part.optional and not child.quick_deaths
            self._start(child, child.part.address if anew else "started again")

    def _start(self, child: Child, remark: str) -> None:
        pid = child.start()
        self._record()
        self._say(f"{child.part.name:<8} pid {pid:<8}{remark}")

    def _record(self) -> None:
        parts = {each.part.name: each.recorded for each in self._children if each.recorded}
        supervisor = RecordedProcess.of(os.getpid())
        record = Record(url=self._settings.local_url, supervisor=supervisor, parts=parts)
        try:
            write_record(self._run, record)
        except OSError as error:
            self._say(f"{self._run.record} cannot be written: {error.strerror}.")
            self._look_at_disk()

    def _keep_still(self) -> None:
        """Nothing writes the databases while a backup copies them. Bodies finish their calls."""
        self._say("Stopping the brain for a moment, for a backup.")
        stop_all([child for child in self._children if child.part.writes_databases])
        with suppress(OSError):
            self._run.still.touch()
        while is_held(self._run.backup_lock) and not self._stopping:
            time.sleep(TICK_SECONDS)
        self._run.still.unlink(missing_ok=True)
