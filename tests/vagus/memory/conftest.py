from contextlib import AsyncExitStack

import pytest

from tests.harness.rig import until
from vagus.configuration.secrets import Redactor
from vagus.core.orders import Requester
from vagus.memory.service import open_memory
from vagus.memory.types import Memory
from vagus.settings import Settings
from vagus.store.database import Database, database_url


class Mind:
    """Long-term memory on a real database, with no brain around it."""

    def __init__(self, settings):
        self.settings = settings
        self.database = Database(database_url(settings))
        self._open = AsyncExitStack()

    async def restart(self, embedder=None):
        await self._open.aclose()
        opening = open_memory(self.database, embedder, Redactor(self.settings))
        self.memory = await self._open.enter_async_context(opening)

    async def close(self):
        await self._open.aclose()
        await self.database.close()

    async def add(self, texts, **fields):
        await self.memory.add([Memory(id=id, text=text, **fields) for id, text in texts.items()])

    async def forget(self, id):
        lineage = await self.memory.lineage("vagus", [id])
        lineage.forget([id])
        await self.memory.erase("vagus", lineage.gone.values())

    async def find(self, query, requester=None, limit=10, **options):
        found = await self.memory.search("vagus", requester or Requester(), query, limit, **options)
        return [memory.id for memory in found]

    async def embedded(self):
        async def probe():
            return not (await self.memory.status("vagus")).unembedded

        await until(probe, "embeddings")


@pytest.fixture
async def mind(tmp_path, backend):
    settings = Settings(home=tmp_path, model_key="sk-the-secret-key", **backend)
    mind = Mind(settings)
    await mind.database.migrate()
    await mind.restart()
    yield mind
    await mind.close()
