"""Starting a part as a process, which does not outlive the one that started it."""

import os
import signal
import subprocess
import sys
import threading
import time
from typing import Any

SUPERVISED = "VAGUS_SUPERVISED"
GRACE_SECONDS = 3.0
# The exit code of a part that has explained an error which a restart would not fix.
LASTING_ERROR = 2

# Popen's arguments for a process that the terminal's Ctrl-C and closing do not reach.
APART: dict[str, Any]
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    APART = {"start_new_session": True}


def python_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", module]


def exit_with_supervisor() -> None:
    """End this process once its supervisor closes its standard input, by choice or by dying.

    The process is sent SIGTERM, and has a few seconds to end by itself.
    """
    # Neither the variable nor the pipe is handed on to programs that this part starts.
    if os.environ.pop(SUPERVISED, None) != "1":
        return
    lifeline = os.dup(0)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    threading.Thread(target=_exit_at_end_of, args=(lifeline,), daemon=True).start()


def _exit_at_end_of(lifeline: int) -> None:
    while os.read(lifeline, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
