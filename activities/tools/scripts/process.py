"""A Monty process, with its limits."""

import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import psutil
from pydantic_monty import AsyncMonty, AsyncMontySession, ResourceLimits

LIMITS = ResourceLimits(
    max_turn_duration_secs=10,
    max_feed_duration_secs=120,
    max_memory=256 * 2**20,
    # The interpreter has its own limits on these, with better words.
    max_suspensions=10**9,
)
# By the wall's clock, for a process that neither computes nor answers.
SILENCE_SECONDS = 120


@asynccontextmanager
async def monty(
    seconds: float = SILENCE_SECONDS, **options: Any
) -> AsyncIterator[AsyncMontySession]:
    async with (
        AsyncMonty(
            min_processes=0,
            request_timeout=seconds,
            # So a busy computer fails no script. Monty can count it only on Linux.
            execution_clock="cpu" if sys.platform == "linux" else "wall",
        ) as pool,
        pool.checkout(limits=LIMITS, **options) as session,
    ):
        with _ending_with_us(session.worker_pid):
            yield session


def killer_of(session: AsyncMontySession) -> Callable[[], None]:
    """The session tells its process only while that is not computing."""
    pid = session.worker_pid
    assert pid

    def kill() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()

    return kill


@contextmanager
def _ending_with_us(pid: int | None) -> Iterator[None]:
    """Monty notices that the brain was killed only when it next asks for something, and one long
    multiplication asks for nothing. So a shell kills it if our pipe closes without a word."""
    if pid is None or sys.platform == "win32":
        yield
        return
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", f"read word || kill -9 {pid}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={},
    )
    try:
        yield
    finally:
        threading.Thread(target=watcher.communicate, args=(b"\n",), daemon=True).start()
