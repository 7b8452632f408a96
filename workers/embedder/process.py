"""The brain's end of the local embedder's process."""

import json
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vagus.memory.embedding import EmbeddingError
from vagus.supervised import python_command
from workers.embedder.wire import Said
from workers.hub import Source
from workers.on_demand import IDLE_SECONDS, OnDemand


class LocalEmbedder(OnDemand):
    failure = EmbeddingError

    def __init__(self, source: Source, cache: Path, idle_seconds: float = IDLE_SECONDS) -> None:
        command = [*python_command("workers.embedder"), source.model_dump_json(), str(cache)]
        super().__init__("The embedding model", command, idle_seconds)
        self.name = self.identity = source.repository
        self.doing: str | None = None
        self.awake = False
        self._source = source
        self._cache = cache

    @property
    def installed(self) -> bool:
        return self._source.is_fetched(self._cache)

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        said = Said.model_validate_json(await self.ask(json.dumps(texts).encode()))
        return np.frombuffer(b64decode(said.vectors or ""), np.float32).reshape(len(texts), -1)

    async def _start(self) -> None:
        self.awake, self.doing = False, "Starting the embedding model"
        await super()._start()
        while doing := Said.model_validate_json(await self._hear()).doing:
            self.doing = doing
        self.awake, self.doing = True, None

    async def _hear(self) -> bytes:
        line = await super()._hear()
        if error := Said.model_validate_json(line).error:
            raise EmbeddingError(error)
        return line

    async def _stop(self) -> None:
        self.awake, self.doing = False, None
        await super()._stop()
