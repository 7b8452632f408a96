"""A full disk for real processes, with no root.

Their limit on a file's size is set to nothing, so the kernel refuses each write to a file. The
error is EFBIG, where a disk gives ENOSPC, and empty files can still be made.
"""

import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")


@contextmanager
def full_disk(pid):
    """For that process and all that it starts."""
    top = psutil.Process(pid)
    usual = top.rlimit(psutil.RLIMIT_FSIZE)

    def limit(size):
        for process in (*top.children(recursive=True), top):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, usual[1]))

    limit(0)
    try:
        yield
    finally:
        limit(usual[0])
