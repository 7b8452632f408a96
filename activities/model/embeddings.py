"""Embeddings from a model that the owner names, through litellm."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import SecretStr

from activities.model.errors import cause_of
from activities.model.provider import load_litellm
from activities.model.request import access
from vagus.core.base import digest, one_line
from vagus.memory.embedding import EmbeddingError, TextRefusedError

TIMEOUT_SECONDS = 120
# DashScope takes no more.
TEXTS_AT_ONCE = 10
REFUSALS = (400, 413, 422)


class NamedEmbedder:
    installed = True
    doing = None

    def __init__(self, name: str, url: str | None, key: SecretStr | None) -> None:
        self.name = name
        # Two servers may give one name to different models.
        self.identity = f"{name}@{digest(url)[:8]}" if url else name
        self.awake = False
        self._options = {"max_retries": 0, "timeout": TIMEOUT_SECONDS} | access(name, url, key)

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        litellm = await load_litellm()
        rows = []
        try:
            for at in range(0, len(texts), TEXTS_AT_ONCE):
                some = list(texts[at : at + TEXTS_AT_ONCE])
                answer = await litellm.aembedding(model=self.name, input=some, **self._options)
                rows += [item["embedding"] for item in answer.data]
            vectors = np.array(rows, np.float32)
        except Exception as error:  # noqa: BLE001 - litellm has no common base for what it raises
            refused = getattr(error, "status_code", None) in REFUSALS
            self.awake &= refused
            cause = one_line(cause_of(error), 300)
            raise (TextRefusedError if refused else EmbeddingError)(
                f"{self.name} gave no embeddings ({cause}). "
                "Check VAGUS_EMBEDDING_MODEL, its _URL and its _KEY."
            ) from None
        self.awake = True
        return vectors

    async def close(self) -> None:
        self.awake = False
