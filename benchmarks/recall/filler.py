"""Fills a brain's database with many memories, to time searches.

Their words are real turns, repeated as other conversations. Their vectors are random, as embedding
them would take half an hour, and a scan takes as long whatever the numbers.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from tests.harness import servers
from vagus.memory.backlog import Backlog
from vagus.memory.embedding import Model
from vagus.memory.store import Memories, Record
from vagus.memory.terms import packed_terms
from vagus.memory.types import Memory
from vagus.memory.vectors import Embedded, open_vectors
from vagus.settings import Settings
from vagus.store.database import Database, database_url
from workers.embedder.process import LocalEmbedder
from workers.embedder.source import GRANITE

AT_ONCE = 2_000


async def fill(
    settings: Settings, agent: str, lines: Sequence[dict[str, str]], numbers: range, keywords: bool
) -> None:
    database = Database(database_url(settings))
    embedder = LocalEmbedder(GRANITE, servers.shared_cache())
    terms = [packed_terms(line["text"]) for line in lines]
    random = np.random.default_rng(numbers.start)
    try:
        space = None if keywords else await Model(embedder).space()
        backlog = Backlog(database, await open_vectors(database))
        for start in numbers[::AT_ONCE]:
            records = [
                Record(memory=_memory(lines, n), terms=terms[n % len(lines)], position=n)
                for n in range(start, min(start + AT_ONCE, numbers.stop))
            ]
            async with Memories(database).change(agent) as change:
                await change.insert(records)
            if space:
                rows = await backlog.newest(AT_ONCE)
                vectors = random.normal(0, space.width**-0.5, (len(rows), space.width))
                found = [Embedded(r.number, agent, v) for r, v in zip(rows, vectors, strict=True)]
                await backlog.settle(space.name, [row.number for row in rows], found)
    finally:
        await embedder.close()
        await database.close()


def _memory(lines: Sequence[dict[str, str]], number: int) -> Memory:
    copy, place = divmod(number, len(lines))
    line = lines[place]
    return Memory(
        id=str(number),
        text=line["text"],
        kind="turn",
        speaker=line["speaker"],
        conversation=f"{copy} {line['time']}",
        time=datetime.fromisoformat(line["time"]) - timedelta(days=30 * copy),
    )
