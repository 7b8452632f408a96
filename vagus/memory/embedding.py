"""Texts as vectors, from any model, and what that model's similarities mean."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from cachetools import TTLCache

from vagus.errors import VagusError
from vagus.memory.index import Floats

TEXTS_EXPECTED, EXPECTED_SECONDS = 16, 60

# Models differ widely in how alike they find unrelated texts, so each is measured on these.
PROBES = (
    ("What should I cook tonight?", "Ana is a vegetarian and loves curry."),
    ("When is the car due at the garage?", "The Toyota gets serviced every March."),
    ("Which instrument does my son play?", "Leo has violin lessons on Tuesdays."),
    ("Where are the tax papers?", "Receipts and returns are filed in the blue cabinet."),
    ("我的猫叫什么？", "家里养了一只小猫，名字是团子。"),
    ("下周去哪里出差？", "已经订好了周一飞往深圳的机票。"),
    ("How did the backup fail?", "Copying the archive stopped because the disk was full."),
    ("Do I take any medicine?", "The doctor prescribed tablets for blood pressure."),
)
# Models find all short or empty texts alike. What these have in common is that likeness.
NONSENSE = (
    *("brzk vlomp", "qqq jjj", "snerf", "hjkl uiop", "gwib zorn plix", "xkcv 93hf"),
    *("mlorb tazzle", "wug", "sdfsdf lkjlkj", "r5t6y7 pqowie"),
)


class EmbeddingError(VagusError):
    """The model cannot embed for now. Keywords answer alone."""


class TextRefusedError(EmbeddingError):
    """The model finds fault with the request, perhaps with just one of its texts."""


class Embedder(Protocol):
    name: str
    identity: str
    """Differs wherever vectors may."""
    awake: bool
    """It would answer at once."""

    @property
    def installed(self) -> bool:
        """It has nothing to download first."""

    @property
    def doing(self) -> str | None: ...

    async def embed(self, texts: Sequence[str]) -> Floats:
        """Raises EmbeddingError."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Space:
    """The vectors of one model, which are never compared with another's."""

    name: str
    width: int
    unrelated: float
    related: float
    """The usual similarity of a question to what has nothing to do with it, and to its answer."""

    def closeness(self, similarities: Floats) -> Floats:
        """About 0 for what is unrelated, and 1 for an answer."""
        return (similarities - self.unrelated) / max(self.related - self.unrelated, 0.01)


@dataclass(frozen=True)
class Nonsense:
    """Where a model puts text that means nothing."""

    centre: Floats
    ceiling: float
    """The most similar that other nonsense, `without` that centre, is to a text."""

    @classmethod
    def measured(cls, nonsense: Floats, texts: Floats) -> "Nonsense":
        total = nonsense.sum(0)
        left = np.array([without(each, total - each) for each in nonsense])
        alike = left @ texts.T
        return cls(total, float(alike.mean() + 2.8 * alike.std()))


def without(vector: Floats, direction: Floats) -> Floats:
    along = vector @ direction / (direction @ direction)
    return np.asarray(vector - along * direction, np.float32)


class Model:
    """An embedder whose vectors are checked and of unit length."""

    nonsense: Nonsense
    """Measured along with its space."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self._space: Space | None = None
        self._measuring = asyncio.Lock()
        self._expected: TTLCache[str, asyncio.Task[Floats | None]] = TTLCache(
            TEXTS_EXPECTED, EXPECTED_SECONDS
        )

    def expect(self, text: str) -> None:
        """Begin on a text that is about to be asked for. A model that sleeps is left asleep."""
        if self.embedder.awake and text not in self._expected:
            self._expected[text] = asyncio.create_task(self._ahead(text))

    async def _ahead(self, text: str) -> Floats | None:
        try:
            return await self._unit([text])
        except EmbeddingError:
            # Whoever asks for it tries again, and hears the error.
            return None

    async def space(self) -> Space:
        async with self._measuring:
            if self._space is None:
                vectors = await self._unit([*(text for pair in PROBES for text in pair), *NONSENSE])
                probes, nonsense = np.split(vectors, [2 * len(PROBES)])
                alike = probes[0::2] @ probes[1::2].T
                matched = np.eye(len(PROBES), dtype=bool)
                self._space = Space(
                    name=f"{self.embedder.identity}/{vectors.shape[1]}",
                    width=vectors.shape[1],
                    unrelated=float(alike[~matched].mean()),
                    related=float(alike[matched].mean()),
                )
                self.nonsense = Nonsense.measured(nonsense, probes)
            return self._space

    async def embed(self, texts: Sequence[str]) -> tuple[Space, Floats]:
        space = await self.space()
        begun = self._expected.get(texts[0]) if len(texts) == 1 else None
        if not begun or (vectors := await asyncio.shield(begun)) is None:
            vectors = await self._unit(texts)
        if vectors.shape[1] != space.width:
            self._space = None
            self._expected.clear()
            raise EmbeddingError(f"{self.embedder.name} is now another model. Indexing again.")
        return space, vectors

    async def close(self) -> None:
        for begun in self._expected.values():
            begun.cancel()
        await self.embedder.close()

    async def _unit(self, texts: Sequence[str]) -> Floats:
        vectors = await self.embedder.embed(texts)
        whole = vectors.ndim == 2 and len(vectors) == len(texts) and vectors.size
        if not whole or not np.isfinite(vectors).all():
            raise EmbeddingError(
                f"{self.embedder.name} did not give a vector for each text. "
                "Set VAGUS_EMBEDDING_MODEL to an embedding model."
            )
        unit: Floats = vectors / np.linalg.norm(vectors, axis=1)[:, None].clip(1e-12)
        return unit
