"""Running a body as a program."""

import asyncio
import contextlib
import logging
import signal
import threading
from collections.abc import Coroutine
from typing import Any

from vagus.errors import VagusError


def run_until_stopped(serving: Coroutine[Any, Any, None], *loggers: str) -> None:
    """Until Ctrl-C or SIGTERM. A lasting problem ends the program with one line."""
    if not logging.getLogger().handlers:
        logging.basicConfig(format="%(message)s")
        for name in ("vagus.sdk", *loggers):
            logging.getLogger(name).setLevel(logging.INFO)
    try:
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_until_terminated(serving))
    except VagusError as error:
        raise SystemExit(str(error)) from None


async def _until_terminated(serving: Coroutine[Any, Any, None]) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(serving)
    if threading.current_thread() is not threading.main_thread():
        return await task
    earlier = signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        return await task
    finally:
        signal.signal(signal.SIGTERM, earlier)
