"""Scripts that wait for their calls' results, each in its process. One that is not here is run
again from its start, which takes longer and changes nothing."""

import asyncio
from typing import NamedTuple

from activities.tools.scripts.interpreter import Interpreter

MOST_WAITING = 40
PATIENCE_SECONDS = 120


class _Waiting(NamedTuple):
    script: Interpreter
    row: str
    erasures: int
    leaving: asyncio.Task[None]


class WaitingRoom:
    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}
        """By the id of the call that runs each, longest waiting first."""

    async def put(self, call: str, erasures: int, script: Interpreter, row: str) -> None:
        await self.dismiss(call)
        if len(self._waiting) >= MOST_WAITING:
            await self.dismiss(next(iter(self._waiting)))
        leaving = asyncio.create_task(self._leave_later(call, script))
        self._waiting[call] = _Waiting(script, row, erasures, leaving)

    async def take(self, call: str, erasures: int) -> tuple[Interpreter | None, str | None]:
        """With the row of its last turn. After an erasure it may hold what was forgotten."""
        if (found := self._waiting.pop(call, None)) is None:
            return None, None
        found.leaving.cancel()
        if found.erasures != erasures:
            await found.script.close()
            return None, None
        return found.script, found.row

    async def dismiss(self, call: str) -> None:
        if found := self._waiting.pop(call, None):
            found.leaving.cancel()
            await found.script.close()

    async def _leave_later(self, call: str, script: Interpreter) -> None:
        await asyncio.sleep(PATIENCE_SECONDS)
        if (found := self._waiting.get(call)) and found.script is script:
            del self._waiting[call]
            await script.close()
