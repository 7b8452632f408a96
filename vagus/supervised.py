"""A part's side of supervision: it does not outlive the `vagus up` that started it."""

import os
import signal
import threading
import time

SUPERVISED = "VAGUS_SUPERVISED"
GRACE_SECONDS = 3.0
# The exit code of a part that has explained an error which a restart would not fix.
LASTING_ERROR = 2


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
