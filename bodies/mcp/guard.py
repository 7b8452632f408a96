"""A script that becomes a server's process, having posted a watcher in its process group.

The watcher reads a named pipe that only the host writes. When the host closes that, or is killed,
it ends the whole group. Windows needs none: the SDK puts a server in a job object there.
"""

import os
import signal
import subprocess
import sys

WATCHER = "exec 3<&0; trap '' TERM; (read _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) &"

if __name__ == "__main__":
    _, pipe, *command = sys.argv
    # Opened so, a pipe whose writer is gone already reads as ended.
    lifeline = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(lifeline, True)
    quiet = subprocess.DEVNULL
    subprocess.run(
        WATCHER, shell=True, stdin=lifeline, stdout=quiet, stderr=quiet, env={"PATH": os.defpath}
    )
    # Python ignores this signal, and the server would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"{command[0]} cannot be run: {error.strerror}")
