"""The process that parses. `pool` starts it, and watches its time and memory."""

import faulthandler
import os
import pickle
import queue
import sys
import threading
from typing import BinaryIO

from vagus.documents.formats import parse
from vagus.documents.types import Request
from vagus.errors import VagusError

Job = tuple[Request, float, int]


def main() -> None:
    # Whatever a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    # Not standard input itself: on Windows, loading a library waits for a read of that to end.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    while True:
        pickle.dump(_answer(*jobs.get()), answers)
        answers.flush()


def _listen(requests: BinaryIO, jobs: queue.SimpleQueue[Job]) -> None:
    """The pipe closes when the parent dies, which ends this process even in mid-file."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(0)


def _answer(request: Request, seconds: float, memory: int) -> object:
    if sys.platform == "linux":
        import resource

        # The parent only polls, and one allocation can be faster than that.
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if hard == resource.RLIM_INFINITY or memory < hard:
            resource.setrlimit(resource.RLIMIT_DATA, (memory, hard))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # This ends an orphan even while a library holds the interpreter's lock.
    faulthandler.dump_traceback_later(seconds + 5, exit=True)
    try:
        return parse(request)
    except VagusError as error:
        return error
    except MemoryError:
        return MemoryError()
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
