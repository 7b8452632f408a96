"""A desktop session of a test's own: Xvfb, D-Bus with AT-SPI, and a window manager."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.harness.extras import debian_packages

PACKAGES = "xvfb dbus at-spi2-core openbox zenity dunst trayer fonts-dejavu-core"
FOREIGN = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "AT_SPI_BUS_ADDRESS", "NO_AT_BRIDGE")


class Display:
    def __init__(self, size):
        debian_packages(PACKAGES.split())
        # A socket's path has to be short.
        self.folder = Path(tempfile.mkdtemp(prefix="display-"))
        self._processes = []
        bus = f"unix:path={self.folder}/bus"
        self.variables = {
            "DBUS_SESSION_BUS_ADDRESS": bus,
            "XDG_RUNTIME_DIR": str(self.folder),
            **{f"XDG_{kind}_HOME": str(self.folder) for kind in ("DATA", "CONFIG", "CACHE")},
            "LANG": "C.UTF-8",
            "LANGUAGE": "en",
        }
        screen = ("-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset")
        number = self.start("Xvfb", "-displayfd", "1", *screen).stdout.readline()
        self.variables["DISPLAY"] = f":{int(number)}"
        daemon = ("--session", "--nofork", "--print-address", f"--address={bus}")
        self.start("dbus-daemon", *daemon).stdout.readline()
        manager = self.start("openbox", "--startup", "echo managing")
        while "managing" not in (line := manager.stdout.readline()):
            assert line, "The window manager did not start."

    @property
    def environment(self):
        return {name: v for name, v in os.environ.items() if name not in FOREIGN} | self.variables

    def start(self, *command, **variables):
        process = subprocess.Popen(
            command,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        self._processes.append(process)
        return process

    def vagus(self, *arguments, **variables):
        return self.start(sys.executable, "-P", "-m", "vagus", *arguments, **variables)

    def close(self):
        for process in reversed(self._processes):
            with suppress(ProcessLookupError):
                # Xvfb clears its socket away only when it is asked to end.
                gently = process is self._processes[0]
                os.killpg(process.pid, signal.SIGTERM if gently else signal.SIGKILL)
            process.wait()
            process.stdout.close()
        shutil.rmtree(self.folder, ignore_errors=True)
