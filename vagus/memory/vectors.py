"""Memories' vectors: in pgvector where PostgreSQL has it, else in a table scanned here."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Row, bindparam, column, delete, insert, select, table, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from vagus.memory.tables import memory_vectors
from vagus.store.database import MIGRATION_LOCK, Database

# Up to this many memories are looked up by number; more are quicker to scan.
LOOKED_UP = 5_000

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Embedded:
    number: int
    agent: str
    vector: Floats


class Vectors(Protocol):
    place: str

    async def save(
        self, connection: AsyncConnection, space: str, revision: int, found: Sequence[Embedded]
    ) -> None: ...

    async def remove(self, connection: AsyncConnection, numbers: Sequence[int]) -> None: ...

    async def similarities(
        self, agent: str, space: str, query: Floats, numbers: Integers
    ) -> Floats:
        """To each of these memories, in their order. NaN for one that has no vector yet."""


def _arranged(found: Sequence[tuple[Integers, Floats]], numbers: Integers) -> Floats:
    by_number = np.full(numbers.max() + 1, np.nan, np.float32)
    for theirs, values in found:
        wanted = theirs < len(by_number)
        by_number[theirs[wanted]] = values[wanted]
    return by_number[numbers]


async def _delete(connection: AsyncConnection, name: str, numbers: Sequence[int]) -> None:
    rows = table(name, column("number"))
    if numbers:
        deleting = delete(rows).where(rows.c.number == bindparam("which"))
        await connection.execute(deleting, [{"which": number} for number in numbers])


@dataclass
class _Loaded:
    revision: int = 0
    blocks: list[tuple[Integers, Floats]] = field(default_factory=list)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def extend(self, rows: Sequence[Row[Any]]) -> None:
        numbers = np.array([row.number for row in rows], np.int64)
        packed = np.frombuffer(b"".join(row.vector for row in rows), "<f2")
        matrix = packed.reshape(len(rows), -1).astype(np.float32)
        # Blocks of like size are joined, so that they stay few and the big ones are seldom copied.
        while self.blocks and len(self.blocks[-1][0]) <= 2 * len(numbers):
            earlier = self.blocks.pop()
            numbers, matrix = np.append(earlier[0], numbers), np.vstack([earlier[1], matrix])
        self.blocks.append((numbers, matrix))
        self.revision = max(row.revision for row in rows)


class ScannedVectors:
    place = "the database, scanned in memory"

    def __init__(self, database: Database) -> None:
        self._db = database
        self._loaded: defaultdict[tuple[str, str], _Loaded] = defaultdict(_Loaded)

    async def save(
        self, connection: AsyncConnection, space: str, revision: int, found: Sequence[Embedded]
    ) -> None:
        rows = [
            {"number": one.number, "agent": one.agent, "vector": one.vector.astype("<f2").tobytes()}
            for one in found
        ]
        await connection.execute(
            insert(memory_vectors).values(space=space, revision=revision), rows
        )

    async def remove(self, connection: AsyncConnection, numbers: Sequence[int]) -> None:
        await _delete(connection, memory_vectors.name, numbers)

    async def similarities(
        self, agent: str, space: str, query: Floats, numbers: Integers
    ) -> Floats:
        loaded, c = self._loaded[agent, space], memory_vectors.c
        async with loaded.lock:
            news = (c.agent == agent, c.revision > loaded.revision, c.space == space)
            if rows := await self._db.rows(select(c.number, c.revision, c.vector).where(*news)):
                await asyncio.to_thread(loaded.extend, rows)
            blocks = list(loaded.blocks)

        def scan() -> Floats:
            # Unlike a matrix product, this starts no threads, which stall on a busy computer.
            return _arranged([(theirs, np.vecdot(rows, query)) for theirs, rows in blocks], numbers)

        return await asyncio.to_thread(scan)


class PgVectors:
    """An exact scan: ranking needs the similarity of every memory, not only of the nearest."""

    place = "pgvector"

    def __init__(self, database: Database) -> None:
        self._db = database

    async def save(
        self, connection: AsyncConnection, space: str, revision: int, found: Sequence[Embedded]
    ) -> None:
        adding = (
            "INSERT INTO memory_pgvectors (number, agent, space, embedding) "
            "VALUES (:number, :agent, :space, CAST(CAST(:vector AS real[]) AS halfvec))"
        )
        rows = [
            {
                "number": one.number,
                "agent": one.agent,
                "space": space,
                "vector": one.vector.tolist(),
            }
            for one in found
        ]
        await connection.execute(text(adding), rows)

    async def remove(self, connection: AsyncConnection, numbers: Sequence[int]) -> None:
        await _delete(connection, "memory_pgvectors", numbers)
        # It may hold vectors from before the extension was installed.
        await _delete(connection, memory_vectors.name, numbers)

    async def similarities(
        self, agent: str, space: str, query: Floats, numbers: Integers
    ) -> Floats:
        values: dict[str, object] = {"agent": agent, "space": space}
        # As bytes, which are much quicker to send and to read than arrays.
        scan = (
            "SELECT string_agg(int8send(number), '') AS numbers, string_agg(float8send("
            "embedding <#> (SELECT CAST(CAST(:query AS text) AS halfvec))), '') AS negated "
            "FROM memory_pgvectors WHERE agent = :agent AND space = :space"
        )
        if len(numbers) <= LOOKED_UP:
            scan += " AND number = ANY(:numbers)"
            values["numbers"] = numbers.tolist()
        asking = text(scan).bindparams(query=json.dumps(query.tolist()), **values)
        [row] = await self._db.rows(asking)
        theirs = np.frombuffer(row.numbers or b"", ">i8").astype(np.int64)
        alike = -np.frombuffer(row.negated or b"", ">f8").astype(np.float32)
        return _arranged([(theirs, alike)], numbers)


async def open_vectors(database: Database) -> Vectors:
    """The pgvector table is made here, not in a migration, as the extension may come later."""
    if database.is_sqlite:
        return ScannedVectors(database)
    try:
        await database.write(
            text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"),
            text("CREATE EXTENSION IF NOT EXISTS vector"),
            text(
                "CREATE TABLE IF NOT EXISTS memory_pgvectors (number bigint PRIMARY KEY, "
                "agent text NOT NULL, space text NOT NULL, embedding halfvec NOT NULL)"
            ),
        )
    except DBAPIError as error:
        if error.connection_invalidated:
            raise
        log.warning(
            "This PostgreSQL offers no pgvector 0.7 or later, so each process scans memories' "
            "vectors itself. To change that, install it and run CREATE EXTENSION vector."
        )
        return ScannedVectors(database)
    return PgVectors(database)
