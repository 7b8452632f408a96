"""Whether a body wants to be online."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, NoReturn


class Presence:
    def __init__(self) -> None:
        self._present = True
        self._notify: Callable[[], object] | None = None

    def set(self, present: bool) -> None:
        """Safe from any thread."""
        if present != self._present:
            self._present = present
            if notify := self._notify:
                notify()

    async def whenever_present(
        self, stay: Callable[[], Coroutine[Any, Any, object]], on_leaving: Callable[[], object]
    ) -> NoReturn:
        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def on_failure(task: asyncio.Task[object]) -> None:
            if not task.cancelled():
                changed.set()

        self._notify = lambda: loop.call_soon_threadsafe(changed.set)
        try:
            while True:
                changed.clear()
                if not self._present:
                    await changed.wait()
                    continue
                staying = asyncio.create_task(stay())
                staying.add_done_callback(on_failure)
                try:
                    await changed.wait()
                    if staying.done():
                        staying.result()
                    on_leaving()
                finally:
                    staying.cancel()
                    await asyncio.wait([staying])
                # A call that came in while the socket closed.
                on_leaving()
        finally:
            self._notify = None
