"""Shows what running tasks are doing. Only an effect waits for the write."""

import asyncio
import logging
from typing import TypeVar

from sqlalchemy.exc import DBAPIError

from activities.declare import Work
from vagus.core import stubs
from vagus.core.stubs import Out
from vagus.tasks.store import Tasks

GATHERING_SECONDS = 0.1

Carrier = TypeVar("Carrier", stubs.Position, stubs.RunCall)
log = logging.getLogger(__name__)


class ProgressBoard:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._unwritten: dict[str, stubs.Progress] = {}
        self._writing: asyncio.Task[None] | None = None

    def showing(self, work: Work[Carrier, Out]) -> Work[Carrier, Out]:
        async def run(request: Carrier) -> Out:
            if request.progress:
                self._unwritten[request.scope.id] = request.progress
                if self._writing is None or self._writing.done():
                    self._writing = asyncio.create_task(self._write_all())
            return await work(request)

        return run

    def showing_first(self, work: Work[Carrier, Out]) -> Work[Carrier, Out]:
        """Whoever has seen an effect can then find its call, and rewind to its step."""

        async def run(request: Carrier) -> Out:
            if request.progress:
                self._unwritten.pop(request.scope.id, None)
                await self._write(request.scope.id, request.progress)
            return await work(request)

        return run

    async def _write(self, task: str, progress: stubs.Progress) -> None:
        if stored := await self._tasks.get(task):
            await self._tasks.rewrite(progress.shown_in(stored.view), progress.stamp)

    async def _write_all(self) -> None:
        while self._unwritten:
            await asyncio.sleep(GATHERING_SECONDS)
            due, self._unwritten = self._unwritten, {}
            try:
                for task, progress in due.items():
                    await self._write(task, progress)
            except (DBAPIError, OSError) as error:
                log.warning("Tasks' progress is shown late: %s", error)
