"""The model's life: fetched and loaded when first asked for, unloaded when long idle."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from vagus.errors import VagusError
from workers.local_model.chat import ChatRequest, Reply
from workers.local_model.engine import Engine, EngineLostError
from workers.local_model.install import Install, InstallStoppedError
from workers.local_model.prompt_cache import PromptCache
from workers.local_model.saved_starts import SavedStarts
from workers.local_model.source import Source
from workers.local_model.turn import Turn

IDLE_SECONDS = 1_800.0
LOAD_WAIT_SECONDS = 15
PROGRESS_SECONDS = 15
LOADING = "Loading the local model"


class NotReadyError(VagusError):
    """Says what the model is busy with. Asking again later will work."""


class LocalModel:
    def __init__(self, source: Source, folder: Path, starts: Path, window: int) -> None:
        self._source = source
        self._folder = folder
        self._starts = starts
        self._window = window
        self._install = Install(source, folder)
        self._preparing: asyncio.Task[PromptCache] | None = None
        self._unloading: asyncio.Task[None] | None = None
        self._engine: Engine | None = None
        self._cache: PromptCache | None = None
        # A turn is several generations, and another's in between would displace its prompt.
        self._one_turn = asyncio.Lock()
        self._last_used = time.monotonic()
        self._requests = 0

    @property
    def progress(self) -> str | None:
        """Worded so that it is true both for the request in hand and for those behind it."""
        if self._preparing and not self._preparing.done():
            return LOADING if self._install.weights.exists() else self._install.status
        if not (self._requests and self._engine and self._engine.doing):
            return None
        if self._requests > 1:
            queue = f"takes {self._requests} requests in turn"
            return f"The local model {queue}, and is {self._engine.doing}"
        return f"The local model is {self._engine.doing}"

    async def reply(self, request: ChatRequest) -> Reply:
        cache = await self._ready()
        self._requests += 1
        try:
            async with self._one_turn:
                cache.engine.doing = None
                return await Turn(cache, request).take()
        except EngineLostError as error:
            raise NotReadyError(str(error)) from None
        finally:
            self._requests -= 1
            self._last_used = time.monotonic()

    async def close(self) -> None:
        self._install.stop()
        for task in (self._preparing, self._unloading):
            if task:
                task.cancel()
                with suppress(asyncio.CancelledError, VagusError, InstallStoppedError):
                    await task
        if self._engine:
            await self._engine.stop()

    async def _ready(self) -> PromptCache:
        if self._cache and self._engine and self._engine.running:
            return self._cache
        if self._preparing is None:
            self._install = Install(self._source, self._folder)
            self._preparing = asyncio.create_task(self._prepare())
        preparing, stored = self._preparing, self._install.weights.exists()
        await asyncio.wait([preparing], timeout=LOAD_WAIT_SECONDS if stored else 0.5)
        if not preparing.done():
            raise NotReadyError(LOADING if self._install.weights.exists() else self._install.status)
        # A failure is told once. The next request tries afresh, as its cause may be fixed.
        if self._preparing is preparing:
            self._preparing = None
        return preparing.result()

    async def _prepare(self) -> PromptCache:
        reporting = asyncio.create_task(self._report_progress())
        try:
            await asyncio.to_thread(self._install.run)
        finally:
            reporting.cancel()
        print(LOADING, flush=True)
        weights = self._install.weights
        saved = SavedStarts.open(self._starts, weights)
        engine = await Engine.start(weights, self._window, saved.folder if saved else None)
        self._engine, self._cache = engine, PromptCache(engine, saved)
        self._preparing = None
        self._last_used = time.monotonic()
        if self._unloading:
            self._unloading.cancel()
        self._unloading = asyncio.create_task(self._unload_when_idle(engine))
        return self._cache

    async def _report_progress(self) -> None:
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            print(self._install.status, flush=True)

    async def _unload_when_idle(self, engine: Engine) -> None:
        while self._one_turn.locked() or time.monotonic() - self._last_used < IDLE_SECONDS:
            await asyncio.sleep(IDLE_SECONDS / 10)
        self._engine = None
        await engine.stop()
