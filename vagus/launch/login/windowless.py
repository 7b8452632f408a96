"""What a Windows task runs, under pythonw, for what systemd and launchd do themselves.

It opens no window, keeps the output, and starts the entry again after a failure.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from vagus.launch.login.entry import RESTART_SECONDS, LoginItem
from vagus.launch.logs import Output
from vagus.supervised import SUPERVISED


def keep_running(entry: LoginItem) -> None:
    output = Output(entry.home, entry.label)
    python = Path(sys.executable)
    while True:
        # A hidden console, which programs that it starts share. Its input ends when this does.
        with subprocess.Popen(
            entry.command(str(python.with_name(python.name.replace("pythonw", "python")))),
            env=os.environ | {SUPERVISED: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            assert process.stdout
            output.read(process.stdout)
            if process.wait() == 0:
                return
        time.sleep(RESTART_SECONDS)


if __name__ == "__main__":
    keep_running(LoginItem(Path(os.fsdecode(bytes.fromhex(sys.argv[1])))))
