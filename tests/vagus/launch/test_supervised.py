import os
import subprocess
import sys

import pytest

PART = """
import os, signal, sys, time
from vagus.supervised import exit_with_supervisor
{prepare}
exit_with_supervisor()
print(repr(sys.stdin.read()), os.environ.get("VAGUS_SUPERVISED"), flush=True)
time.sleep(600)
"""


@pytest.mark.parametrize("prepare", ["", "signal.signal(signal.SIGTERM, signal.SIG_IGN)"])
def test_a_part_ends_with_its_supervisor_and_hands_nothing_on(prepare):
    with subprocess.Popen(
        [sys.executable, "-c", PART.format(prepare=prepare)],
        env=os.environ | {"VAGUS_SUPERVISED": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as part:
        try:
            assert part.stdout.readline() == "'' None\n"
            assert part.poll() is None
            part.stdin.close()
            assert part.wait(60) != 0
        finally:
            part.kill()
