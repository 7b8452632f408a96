"""Files, and values too big for a transcript: metadata in the database, bytes on disk."""

import asyncio
import mimetypes
import secrets
from collections.abc import AsyncIterable, AsyncIterator
from datetime import datetime
from pathlib import Path

from vagus.domain.artifacts import UNKNOWN_TYPE, Artifact, is_id, plain_name
from vagus.domain.base import one_line
from vagus.domain.scope import Scope
from vagus.errors import NotFoundError
from vagus.services.blobs import Blobs
from vagus.store.artifacts import FAMILY, ArtifactRecords
from vagus.store.database import Database

__all__ = ["Artifact", "Artifacts"]

# Python knows these only in later versions, or where the system lists them.
_TYPES = {".webp": "image/webp", ".md": "text/markdown", ".log": "text/plain"}


class Artifacts:
    """The owner reaches them all. Anyone else, and any body, reaches only those that they hold."""

    def __init__(self, database: Database, folder: Path, limit: int) -> None:
        self._records = ArtifactRecords(database)
        self.blobs = Blobs(folder, limit)

    def path(self, artifact: Artifact) -> Path:
        return self.blobs.path(artifact.blob)

    def require_file(self, artifact: Artifact) -> Path:
        if not (path := self.path(artifact)).is_file():
            raise NotFoundError(
                f"The bytes of {artifact.name} are not on this machine. "
                "Every gateway and worker must share the folder `artifacts` in Vagus's home."
            )
        return path

    async def save(
        self,
        data: bytes | AsyncIterable[bytes],
        *,
        name: str,
        source: str,
        media_type: str | None = None,
        scope: Scope | None = None,
        body: str | None = None,
    ) -> Artifact:
        """`scope` and `body` are who hold it at first."""
        blob, size = await self.blobs.write(_once(data) if isinstance(data, bytes) else data)
        name = plain_name(name)
        artifact = Artifact(
            id=f"art_{secrets.token_hex(8)}",
            name=name,
            media_type=_media_type(name, media_type),
            size=size,
            source=source,
            blob=blob,
        )
        held_by = [*(_holders(scope) if scope else ()), *([_body(body)] if body else ())]
        await self._records.add(artifact, held_by)
        return artifact

    async def get(self, artifact: str) -> Artifact | None:
        return await self._records.get(artifact) if is_id(artifact) else None

    async def visible_to(self, scope: Scope, artifact: str) -> Artifact | None:
        """The artifact, if it exists for this scope."""
        held_by = None if scope.requester.kind == "owner" else _holders(scope)
        return await self._records.get(artifact, held_by) if is_id(artifact) else None

    async def use(self, scope: Scope, artifact: str) -> Artifact:
        """An artifact that the scope may see, kept from now on for as long as its task is."""
        if not (found := await self.visible_to(scope, artifact.strip())):
            raise NotFoundError(
                f"There is no artifact {one_line(artifact, 60)}. "
                "Use an artifact_id from an earlier message or result."
            )
        await self.attach(scope, found.id)
        return found

    async def attach(self, scope: Scope, artifact: str) -> None:
        """Let a scope see it, as when a guest sends a file. First check `held_by` their body."""
        await self._records.hold(artifact, _holders(scope))

    async def held_by(self, body: str, artifact: str) -> Artifact | None:
        """The artifact, if this body uploaded it or was handed it."""
        return await self._records.get(artifact, [_body(body)]) if is_id(artifact) else None

    async def hand_to(self, body: str, artifact: str) -> None:
        """Let this body download it."""
        await self._records.hold(artifact, [_body(body)])

    async def forget_body(self, body: str) -> None:
        """A device that is paired later under this name is another device."""
        await self._records.release(_body(body), prefix=_guest(body, ""))

    async def prune(self, cutoff: datetime) -> None:
        await asyncio.to_thread(self.blobs.sweep, await self._records.expire(cutoff), cutoff)


def _holders(scope: Scope) -> list[str]:
    """A guest keeps theirs from a chat to the tasks that it starts."""
    requester = scope.requester
    guests = [_guest(body, requester.name) for body in requester.bodies]
    return [FAMILY + scope.family, *(guests if requester.kind == "guest" else ())]


def _body(body: str) -> str:
    return f"body:{body}"


def _guest(body: str, name: str) -> str:
    return f"guest:{body}:{name}"


def _media_type(name: str, given: str | None) -> str:
    """What the sender says, unless that is only a client's default; then by the name."""
    said = (given or "").partition(";")[0].strip().lower()[:255]
    if said not in ("", UNKNOWN_TYPE, "application/x-www-form-urlencoded"):
        return said
    guess, packing = mimetypes.guess_type(name)
    return _TYPES.get(Path(name).suffix.lower()) or (None if packing else guess) or UNKNOWN_TYPE


async def _once(data: bytes) -> AsyncIterator[bytes]:
    yield data
