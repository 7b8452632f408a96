"""Runs one command for the body, as a program of its own: keeper.py LOG COMMAND...

When its input closes, as it does if the body is killed, it kills the command and its children.
It prints the exit code, whether something is left running, the bytes left out, and then the output.
What a program in the background prints after that goes to LOG. It starts for each command, so it
loads little."""

import os
import subprocess
import sys
import threading

KEPT_BYTES = 2**20
"""Of the start of the output, and as many of its end."""
# A program left in the background holds the output open for as long as it lives.
DRAIN_SECONDS = 1.0


class Output:
    def __init__(self) -> None:
        self._kept, self.dropped = bytearray(), 0
        self._log: int | None = None
        self._lock = threading.Lock()

    def read_from(self, pipe: int) -> None:
        while data := os.read(pipe, 65_536):
            with self._lock:
                self._kept += data
                if (extra := len(self._kept) - 2 * KEPT_BYTES) > 0:
                    del self._kept[KEPT_BYTES : KEPT_BYTES + extra]
                    self.dropped += extra
                self._add_to_log(data)

    def so_far(self) -> bytes:
        gap = f"\n[{self.dropped:,} bytes left out]\n".encode() if self.dropped else b""
        return bytes(self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:])

    def go_on_in(self, log: str) -> None:
        with self._lock:
            self._log = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            self._add_to_log(self.so_far())

    def _add_to_log(self, data: bytes) -> None:
        # A full disk must not end the reading, or the server would end at its next line.
        try:
            if self._log is not None and os.fstat(self._log).st_size > 4 * KEPT_BYTES:
                os.ftruncate(self._log, 0)
                data = self.so_far()
            if self._log is not None:
                os.write(self._log, data)
        except OSError:
            pass


def kill_when_input_ends(command: subprocess.Popen[bytes]) -> None:
    while os.read(0, 1):
        pass
    if command.returncode is not None:
        return
    import contextlib
    import signal

    if sys.platform != "win32":
        # At once, since loading psutil takes a while.
        with contextlib.suppress(OSError):
            os.killpg(command.pid, signal.SIGSTOP)
    import psutil

    family: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error):
        shell = psutil.Process(command.pid)
        family = [*shell.children(recursive=True), shell]
    for member in family[:-1]:
        with contextlib.suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        # The group also holds children whose parents have ended.
        with contextlib.suppress(OSError):
            os.killpg(command.pid, signal.SIGKILL)
    command.kill()


def main(log: str, *words: str) -> None:
    command = subprocess.Popen(
        words[0] if len(words) == 1 else words,
        shell=len(words) == 1,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert command.stdout
    output = Output()
    reading = threading.Thread(target=output.read_from, args=(command.stdout.fileno(),))
    reading.start()
    threading.Thread(target=kill_when_input_ends, args=(command,), daemon=True).start()
    code = command.wait()
    reading.join(DRAIN_SECONDS)
    if is_open := reading.is_alive():
        output.go_on_in(log)
    try:
        heading = b"%d %d %d\n" % (code, is_open and command.pid, output.dropped)
        sys.stdout.buffer.write(heading + output.so_far())
        sys.stdout.close()
        os.close(1)
    except OSError:
        pass


if __name__ == "__main__":
    main(*sys.argv[1:])
