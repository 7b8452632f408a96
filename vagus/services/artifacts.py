"""Values too big for a transcript: metadata in the database, bytes on disk."""

import asyncio
import os
import secrets
from pathlib import Path

from sqlalchemy import delete, insert, select

from vagus.domain.base import Value
from vagus.store.database import Database
from vagus.store.tables import artifacts


class Artifact(Value):
    id: str
    family: str
    name: str
    media_type: str
    size: int
    source: str


class Artifacts:
    def __init__(self, database: Database, folder: Path) -> None:
        self._db = database
        self._folder = folder

    def path(self, artifact: Artifact) -> Path:
        return self._folder / artifact.id

    async def save(
        self, data: bytes, *, family: str, name: str, media_type: str, source: str
    ) -> Artifact:
        artifact = Artifact(
            id=f"art_{secrets.token_hex(8)}",
            family=family,
            name=name,
            media_type=media_type,
            size=len(data),
            source=source,
        )
        # The row comes first, so that a crash leaves no file that retention cannot find.
        await self._db.write(insert(artifacts).values(artifact.model_dump()))
        await asyncio.to_thread(self._write, artifact, data)
        return artifact

    def _write(self, artifact: Artifact, data: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with self.path(artifact).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    async def get(self, artifact: str) -> Artifact | None:
        row = await self._db.row(select(artifacts).where(artifacts.c.id == artifact))
        return Artifact.model_validate(row._asdict()) if row else None

    async def remove_family(self, family: str) -> None:
        for row in await self._db.rows(select(artifacts).where(artifacts.c.family == family)):
            self.path(Artifact.model_validate(row._asdict())).unlink(missing_ok=True)
        await self._db.write(delete(artifacts).where(artifacts.c.family == family))
