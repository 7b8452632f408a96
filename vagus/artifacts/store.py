"""What is known of each artifact, and who holds it."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import BigInteger, Column, Executable, Table, delete, insert, select, update

from vagus.core.artifacts import Artifact
from vagus.store.database import Database
from vagus.store.tables import Moment, Words, metadata, now, tasks

FAMILY = "task:"

artifacts = Table(
    "artifacts",
    metadata,
    Column("id", Words, primary_key=True),
    Column("name", Words, nullable=False),
    Column("media_type", Words, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("source", Words, nullable=False),
    Column("blob", Words, nullable=False),
    Column("used", Moment, nullable=False, default=now),
)

holders = Table(
    "artifact_holders",
    metadata,
    Column("artifact", Words, primary_key=True),
    Column("holder", Words, primary_key=True),
)


class ArtifactRecords:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, artifact: Artifact, held_by: Collection[str]) -> None:
        row = insert(artifacts).values(artifact.model_dump())
        await self._db.write(row, *self._holding(artifact.id, held_by))

    async def get(self, artifact: str, held_by: Collection[str] | None = None) -> Artifact | None:
        """With `held_by`, only if one of those holds it."""
        query = select(artifacts).where(artifacts.c.id == artifact)
        if held_by is not None:
            holds = select(holders).where(
                holders.c.artifact == artifact, holders.c.holder.in_(held_by)
            )
            query = query.where(holds.exists())
        row = await self._db.row(query)
        return Artifact.model_validate(row._asdict()) if row else None

    async def hold(self, artifact: str, held_by: Collection[str]) -> None:
        use = update(artifacts).where(artifacts.c.id == artifact).values(used=now())
        await self._db.write(use, *self._holding(artifact, held_by))

    async def release(self, holder: str, prefix: str) -> None:
        """Take all that this holder has, and all that those have whose names start so."""
        theirs = (holders.c.holder == holder) | holders.c.holder.startswith(prefix, autoescape=True)
        await self._db.write(delete(holders).where(theirs))

    async def held_only_by(self, families: Collection[str]) -> list[str]:
        """By one of these chats or orders, and by no other."""
        theirs = holders.c.holder.in_([FAMILY + family for family in families])
        shared = select(holders.c.artifact).where(holders.c.holder.startswith(FAMILY), ~theirs)
        query = select(holders.c.artifact).where(theirs, holders.c.artifact.not_in(shared))
        return [row.artifact for row in await self._db.rows(query.distinct())]

    async def blobs_only_of(self, ids: Collection[str]) -> list[str]:
        others = select(artifacts.c.blob).where(artifacts.c.id.not_in(ids))
        query = select(artifacts.c.blob).where(artifacts.c.id.in_(ids))
        return [row.blob for row in await self._db.rows(query.except_(others))]

    async def remove(self, ids: Collection[str]) -> None:
        await self._db.write(
            delete(artifacts).where(artifacts.c.id.in_(ids)),
            delete(holders).where(holders.c.artifact.in_(ids)),
        )

    async def expire(self, cutoff: datetime) -> set[str]:
        """Forget those unused since `cutoff` that no kept task holds. Gives the blobs in use."""
        families = select(FAMILY + tasks.c.family)
        kept = select(holders.c.artifact).where(holders.c.holder.in_(families))
        await self._db.write(
            delete(artifacts).where(artifacts.c.used < cutoff, artifacts.c.id.not_in(kept)),
            delete(holders).where(holders.c.artifact.not_in(select(artifacts.c.id))),
        )
        return {row.blob for row in await self._db.rows(select(artifacts.c.blob).distinct())}

    def _holding(self, artifact: str, held_by: Collection[str]) -> list[Executable]:
        rows = [{"artifact": artifact, "holder": holder} for holder in held_by]
        return [self._db.insert(holders).values(rows).on_conflict_do_nothing()] if rows else []
