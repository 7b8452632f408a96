"""Running a body as a program."""

import asyncio
import contextlib
import logging
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from vagus.errors import TokenRefusedError, VagusError

KNOCK_SECONDS = 2

log = logging.getLogger(__name__)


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


async def serve_when_allowed(serve: Callable[[], Awaitable[None]]) -> None:
    """For a body that `vagus up` keeps running: while it is revoked, it waits to be let back in."""
    told = False
    while True:
        try:
            return await serve()
        except TokenRefusedError:
            if not told:
                log.warning("It is revoked, and waits to be let back in. See `vagus bodies`.")
            told = True
        await asyncio.sleep(KNOCK_SECONDS)


async def _until_terminated(serving: Coroutine[Any, Any, None]) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(serving)
    if threading.current_thread() is not threading.main_thread():
        return await task
    earlier = signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        return await task
    finally:
        signal.signal(signal.SIGTERM, earlier)
