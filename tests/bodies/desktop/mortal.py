"""A desktop body that kills itself just before its Nth opening or change of a file."""

import math
import os
import signal
import sys

from bodies.desktop import build
from vagus.sdk import calls, load_settings

CHANGES = {"os.rename", "os.link", "os.mkdir", "os.remove", "os.rmdir", "os.chmod", "os.symlink"}
CHANGES |= {"os.truncate", "os.utime", "open", "subprocess.Popen"}

# The tests' brain does not repeat a call while it waits.
calls.ABANDONED_SECONDS = math.inf

left = 0


def count(event, _arguments):
    global left
    if left and event in CHANGES:
        left -= 1
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)


body = build(load_settings())


@body.tool(effect="read")
async def die_after(changes: int) -> None:
    global left
    left = changes


sys.addaudithook(count)
body.run()
