"""A model's process, which starts at the first request and is ended when idle.

Each request and each answer is a line.
"""

import asyncio
import os
from asyncio.subprocess import PIPE, Process
from collections.abc import Sequence
from contextlib import suppress

from vagus.errors import VagusError
from vagus.supervised import APART

IDLE_SECONDS = 600.0
LONGEST_LINE = 2**27
# More threads spin against each other, and against a local chat model, on a busy computer.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class OnDemand:
    failure: type[VagusError] = VagusError

    def __init__(
        self, what: str, command: Sequence[str], idle_seconds: float = IDLE_SECONDS
    ) -> None:
        self.process: Process | None = None
        self._what, self._command, self._idle_seconds = what, command, idle_seconds
        self._turn = asyncio.Lock()
        self._idling: asyncio.Task[None] | None = None

    async def ask(self, request: bytes) -> bytes:
        async with self._turn:
            if self._idling:
                self._idling.cancel()
            try:
                answer = await self._exchange(request)
            except BaseException:
                # An answer may still be on its way, and the next caller would take it for theirs.
                await self._stop()
                raise
            self._idling = asyncio.create_task(self._stop_when_idle())
        return answer

    async def close(self) -> None:
        if self._idling:
            self._idling.cancel()
        await self._stop()

    async def _exchange(self, request: bytes) -> bytes:
        try:
            if self.process is None or self.process.returncode is not None:
                await self._start()
            assert self.process and self.process.stdin
            self.process.stdin.write(request + b"\n")
            await self.process.stdin.drain()
        except OSError as error:
            raise self.failure(f"{self._what} failed ({error}). Try again.") from None
        return await self._hear()

    async def _start(self) -> None:
        self.process = await asyncio.create_subprocess_exec(
            *self._command,
            stdin=PIPE,
            stdout=PIPE,
            limit=LONGEST_LINE,
            env=ONE_THREAD | dict(os.environ),
            **APART,
        )

    async def _hear(self) -> bytes:
        assert self.process and self.process.stdout
        if not (line := await self.process.stdout.readline()).endswith(b"\n"):
            raise self.failure(f"{self._what} stopped. Try again; the brain's log may say why.")
        return line

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(self._idle_seconds)
        async with self._turn:
            await self._stop()

    async def _stop(self) -> None:
        process, self.process = self.process, None
        if process and process.stdin:
            # On Windows the process may be a launcher, whose child only notices its input close.
            process.stdin.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
