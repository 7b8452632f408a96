"""Vagus's own processes, started as a user would and killed without warning."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from vagus.launch.waiting import wait_until

ROOT = Path(__file__).parents[2]


def python(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


class Process:
    def __init__(self, command: Sequence[str], env: dict[str, str], log: Path) -> None:
        self.log = log
        self.env = env
        self._command = command
        self._popen: subprocess.Popen[bytes] | None = None

    @property
    def has_quit(self) -> bool:
        """It ended, and not by `kill`."""
        return self._popen is not None and self._popen.poll() is not None

    @property
    def pid(self) -> int | None:
        return self._popen.pid if self._popen else None

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._popen = subprocess.Popen(
                self._command, env=self.env, stdin=subprocess.PIPE, stdout=log, stderr=log
            )

    def write_line(self, line: str) -> None:
        if self._popen and self._popen.stdin:
            with suppress(OSError):
                self._popen.stdin.write(f"{line}\n".encode())
                self._popen.stdin.flush()

    def kill(self) -> None:
        """With all that it started."""
        popen, self._popen = self._popen, None
        if popen is None:
            return
        children = []
        with suppress(psutil.NoSuchProcess):
            if popen.poll() is None:
                parent = psutil.Process(popen.pid)
                # A supervisor would replace the parts that die before it.
                parent.suspend()
                children = parent.children(recursive=True)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        popen.kill()
        with suppress(OSError):
            popen.communicate()
        wait_until(lambda: all(map(_has_ended, children)), 10)


@contextmanager
def frozen(pid: int | None) -> Iterator[bool]:
    """SIGSTOP, and SIGCONT when the block ends. False if there was no such process."""
    process = None
    with suppress(psutil.NoSuchProcess):
        if pid:
            process = psutil.Process(pid)
            process.suspend()
    try:
        yield process is not None
    finally:
        with suppress(psutil.NoSuchProcess):
            if process:
                process.resume()


def _has_ended(process: psutil.Process) -> bool:
    try:
        # A zombie's other threads may still hold its ports.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True
