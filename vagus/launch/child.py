"""One part's process: starting it, noticing its end, and stopping it."""

import math
import subprocess
import threading
import time
from pathlib import Path

from vagus.errors import VagusError
from vagus.launch.logs import Output
from vagus.launch.parts import Part
from vagus.launch.record import RecordedProcess
from vagus.supervised import APART, GRACE_SECONDS

STEADY_SECONDS = 30
LONGEST_BACK_OFF = 30


class Child:
    def __init__(self, part: Part, home: Path) -> None:
        self.part = part
        self.output = Output(home, part.name)
        self.recorded: RecordedProcess | None = None
        self.quick_deaths = 0
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._reader = threading.Thread()
        self._started = 0.0
        self._not_before = 0.0

    @property
    def wanted(self) -> bool:
        return self.part.wanted is None or bool(self.part.wanted())

    @property
    def due(self) -> bool:
        return self._process is None and time.monotonic() >= self._not_before and self.wanted

    def start(self) -> int:
        # Ours follow the supervisor by their input. Temporal cannot, so it shares its group.
        apart = APART if self.part.ours else {}
        try:
            self._process = subprocess.Popen(
                self.part.command,
                env=self.part.env,
                cwd=self._home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                **apart,
            )
        except OSError as error:
            raise VagusError(f"{self.part.command[0]} cannot be run: {error.strerror}.") from None
        self.recorded = RecordedProcess.of(self._process.pid)
        self._started = time.monotonic()
        self._reader = threading.Thread(
            target=self.output.read, args=(self._process.stdout,), daemon=True
        )
        self._reader.start()
        return self._process.pid

    def reap(self) -> int | None:
        """Its exit code, once, if it has ended by itself. It is due again after a back-off."""
        code = self._process.poll() if self._process else None
        if code is not None:
            steady = time.monotonic() - self._started > STEADY_SECONDS
            self.quick_deaths = 1 if steady else self.quick_deaths + 1
            self._not_before = time.monotonic() + back_off(self.quick_deaths)
            self._forget()
        return code

    def forgive(self) -> None:
        """Its deaths were not its own fault, so they bring no back-off and no giving up."""
        self.quick_deaths, self._not_before = 1, 0.0

    def give_up(self) -> None:
        self._not_before = math.inf

    def ask_to_stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            if not self.part.ours:
                self._process.terminate()

    def finish_stopping(self) -> None:
        if not self._process:
            return
        try:
            self._process.wait(GRACE_SECONDS + 1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._forget()

    def _forget(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
        # A program that the part started may keep the pipe open.
        self._reader.join(0.5)
        self._process = self.recorded = None


def back_off(quick_deaths: int) -> float:
    """Seconds before the next start: none after a first or second death, then more and more."""
    return 0 if quick_deaths <= 2 else min(2.0 ** min(quick_deaths - 4, 10), LONGEST_BACK_OFF)


def stop_all(children: list[Child]) -> None:
    """Temporal goes last, so that the worker can take its leave."""
    for ours in (True, False):
        group = [child for child in children if child.part.ours == ours]
        for child in group:
            child.ask_to_stop()
        for child in group:
            child.finish_stopping()
