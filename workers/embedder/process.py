"""The brain's end of the local embedder: it starts the process on demand and ends it when idle."""

import asyncio
import json
import os
from asyncio.subprocess import PIPE, Process
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vagus.launch.child import APART
from vagus.launch.parts import python_command
from vagus.services.memory.embedding import EmbeddingError
from workers.embedder.source import Source
from workers.embedder.wire import Said

IDLE_SECONDS = 600.0
LONGEST_LINE = 2**24
# More threads spin against each other, and against a local chat model, on a busy computer.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class LocalEmbedder:
    def __init__(self, source: Source, cache: Path, idle_seconds: float = IDLE_SECONDS) -> None:
        self.name = self.identity = source.repository
        self.doing: str | None = None
        self.awake = False
        self.process: Process | None = None
        self._source = source
        self._cache = cache
        self._idle_seconds = idle_seconds
        self._turn = asyncio.Lock()
        self._idling: asyncio.Task[None] | None = None

    @property
    def installed(self) -> bool:
        return self._source.is_fetched(self._cache)

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        async with self._turn:
            if self._idling:
                self._idling.cancel()
            try:
                vectors = await self._ask(texts)
            except BaseException:
                # An answer may still be on its way, and the next caller would take it for theirs.
                await self._stop()
                raise
            self._idling = asyncio.create_task(self._stop_when_idle())
        return vectors

    async def close(self) -> None:
        if self._idling:
            self._idling.cancel()
        await self._stop()

    async def _ask(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            if self.process is None or self.process.returncode is not None:
                await self._start()
            assert self.process and self.process.stdin
            self.process.stdin.write(json.dumps(texts).encode() + b"\n")
            await self.process.stdin.drain()
        except OSError as error:
            raise EmbeddingError(f"The embedding model's process failed: {error}.") from None
        packed = b64decode((await self._hear()).vectors or "")
        return np.frombuffer(packed, np.float32).reshape(len(texts), -1)

    async def _start(self) -> None:
        self.awake, self.doing = False, "Starting the embedding model"
        self.process = await asyncio.create_subprocess_exec(
            *python_command("workers.embedder"),
            self._source.model_dump_json(),
            self._cache,
            stdin=PIPE,
            stdout=PIPE,
            limit=LONGEST_LINE,
            env=ONE_THREAD | dict(os.environ),
            **APART,
        )
        while doing := (await self._hear()).doing:
            self.doing = doing
        self.awake, self.doing = True, None

    async def _hear(self) -> Said:
        assert self.process and self.process.stdout
        line = await self.process.stdout.readline()
        if not line.endswith(b"\n"):
            raise EmbeddingError(
                "The embedding model's process ended. The brain's log may say why."
            )
        said = Said.model_validate_json(line)
        if said.error:
            raise EmbeddingError(said.error)
        return said

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(self._idle_seconds)
        async with self._turn:
            await self._stop()

    async def _stop(self) -> None:
        process, self.process, self.awake, self.doing = self.process, None, False, None
        if process and process.stdin:
            # On Windows the process may be a launcher, whose child only notices its input close.
            process.stdin.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
