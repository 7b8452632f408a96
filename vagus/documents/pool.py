"""The child processes that parse, so that a bad file can neither hang nor crash its reader."""

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import threading
import time

import psutil

from vagus.documents.types import Document, Request
from vagus.errors import TooLargeError, VagusError
from vagus.supervised import APART, python_command

MAX_SECONDS = 60.0
MAX_MEMORY_BYTES = 2 * 2**30
IDLE_SECONDS = 30.0
# A child that a large file has grown past this is not kept.
KEPT_MEMORY_BYTES = 400 * 2**20
_POLL_SECONDS = 0.05


class Child:
    """One request at a time, as pickles over its standard input and output."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            python_command("vagus.documents.child"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # openpyxl loads numpy, which would set memory aside for every core.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            **APART,
        )

    def parse(self, request: Request, stop: threading.Event) -> Document | VagusError:
        """Returns a file's refusal. Raises if the child cannot be used again."""
        answers: queue.SimpleQueue[object] = queue.SimpleQueue()
        threading.Thread(target=self._exchange, args=(request, answers), daemon=True).start()
        deadline = time.monotonic() + MAX_SECONDS
        while True:
            try:
                answer = answers.get(timeout=_POLL_SECONDS)
                break
            except queue.Empty:
                _raise_if_stopped(request, stop)
            if time.monotonic() > deadline:
                raise TooLargeError(
                    f"{request.name} takes over {MAX_SECONDS:g} seconds to read. "
                    "Split it, or save it again."
                )
            if self.memory() > MAX_MEMORY_BYTES:
                answer = MemoryError()
                break
        if isinstance(answer, Document | VagusError):
            return answer
        if isinstance(answer, MemoryError):
            raise TooLargeError(
                f"{request.name} needs over {MAX_MEMORY_BYTES // 2**20:,} MB of memory to read. "
                "Split it, or save it again."
            )
        raise VagusError(
            f"{request.name} crashed its reader, so it is damaged or too large. Save it again."
        )

    def _exchange(self, request: Request, answers: queue.SimpleQueue[object]) -> None:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump((request, MAX_SECONDS, MAX_MEMORY_BYTES), self.process.stdin)
            self.process.stdin.flush()
            answers.put(pickle.load(self.process.stdout))
        except (OSError, EOFError, ValueError, pickle.PickleError):
            answers.put(None)

    def memory(self) -> int:
        try:
            return sum(process.memory_info().rss for process in self._processes())
        except psutil.Error:
            return 0

    def _processes(self) -> list[psutil.Process]:
        process = psutil.Process(self.process.pid)
        # There, a virtual environment's python.exe only starts the real one.
        return [process, *process.children()] if psutil.WINDOWS else [process]

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()


class Pool:
    """Children are kept for a while, since starting one costs more than reading most files."""

    def __init__(self, size: int) -> None:
        self._slots = threading.Semaphore(size)
        self._lock = threading.Lock()
        self._idle: dict[Child, threading.Timer] = {}

    def parse(self, request: Request, stop: threading.Event) -> Document:
        while not self._slots.acquire(timeout=_POLL_SECONDS):
            _raise_if_stopped(request, stop)
        try:
            _raise_if_stopped(request, stop)
            child = self._take()
            try:
                answer = child.parse(request, stop)
            except BaseException:
                child.end()
                raise
            self._keep(child)
        finally:
            self._slots.release()
        if isinstance(answer, VagusError):
            raise answer
        return answer

    def close(self) -> None:
        for child in list(self._idle):
            self._retire(child)

    def _take(self) -> Child:
        with self._lock:
            while self._idle:
                child, timer = self._idle.popitem()
                timer.cancel()
                if child.process.poll() is None:
                    return child
                child.end()
        return Child()

    def _keep(self, child: Child) -> None:
        if child.memory() > KEPT_MEMORY_BYTES:
            child.end()
            return
        with self._lock:
            timer = self._idle[child] = threading.Timer(IDLE_SECONDS, self._retire, [child])
            timer.daemon = True
            timer.start()

    def _retire(self, child: Child) -> None:
        with self._lock:
            timer = self._idle.pop(child, None)
        if timer:
            timer.cancel()
            child.end()


def _raise_if_stopped(request: Request, stop: threading.Event) -> None:
    if stop.is_set():
        raise VagusError(f"Reading {request.name} was stopped.")


# At least two, so that one slow file does not hold up all others.
pool = Pool(max(2, min(4, os.cpu_count() or 1)))
atexit.register(pool.close)
