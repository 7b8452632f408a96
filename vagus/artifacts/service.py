"""Files, and values too big for a transcript: metadata in the database, bytes in blobs."""

import logging
import mimetypes
import secrets
from collections.abc import AsyncIterable, AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from pathlib import Path

from vagus.artifacts.blobs import Blobs, StorageOutageError
from vagus.artifacts.store import FAMILY, ArtifactRecords
from vagus.core.artifacts import UNKNOWN_TYPE, Artifact, is_id, plain_name
from vagus.core.base import one_line
from vagus.core.scope import Scope
from vagus.errors import NotFoundError, TooLargeError, VagusError
from vagus.store.database import Database

__all__ = ["Artifact", "Artifacts"]

# Python knows these only in later versions, or where the system lists them.
_TYPES = {".md": "text/markdown", ".log": "text/plain"} | {
    f".{ending}": f"image/{ending}" for ending in ("webp", "avif", "heic", "heif")
}

log = logging.getLogger(__name__)


class Artifacts:
    """The owner reaches them all. Anyone else, and any body, reaches only those that they hold."""

    def __init__(self, database: Database, blobs: Blobs, limit: int) -> None:
        self._records = ArtifactRecords(database)
        self._blobs = blobs
        self._limit = limit

    def require_room(self, size: int) -> None:
        if size > self._limit:
            raise TooLargeError(
                f"A file holds at most {self._limit:,} bytes. "
                "Split it, or raise VAGUS_MAX_ARTIFACT_BYTES."
            )

    def stream(self, artifact: Artifact, part: range | None = None) -> AsyncIterator[bytes]:
        span = part or range(artifact.size)
        return self._blobs.read(artifact.blob, span) if span else _once(b"")

    async def read(self, artifact: Artifact) -> bytes:
        """For one that is known to be small."""
        return b"".join([chunk async for chunk in self.stream(artifact)])

    def file(self, artifact: Artifact) -> AbstractAsyncContextManager[Path]:
        """A file to read it from, on this machine, until the block ends."""
        return self._blobs.file(artifact.blob, artifact.size)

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
        size = 0

        async def measured() -> AsyncIterator[bytes]:
            nonlocal size
            async for chunk in _once(data) if isinstance(data, bytes) else data:
                self.require_room(size := size + len(chunk))
                yield chunk

        blob = await self._blobs.write(measured())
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

    async def is_attached(self, scope: Scope, artifact: str) -> bool:
        return is_id(artifact) and bool(await self._records.get(artifact, _holders(scope)))

    async def held_by(self, body: str, artifact: str) -> Artifact | None:
        """The artifact, if this body uploaded it or was handed it."""
        return await self._records.get(artifact, [_body(body)]) if is_id(artifact) else None

    async def hand_to(self, body: str, artifact: str) -> None:
        """Let this body download it."""
        await self._records.hold(artifact, [_body(body)])

    async def forget_body(self, body: str) -> None:
        """A device that is paired later under this name is another device."""
        await self._records.release(_body(body), prefix=_guest(body, ""))

    async def held_only_by(self, families: Collection[str]) -> list[str]:
        return await self._records.held_only_by(families)

    async def erase(self, ids: Collection[str]) -> None:
        """Their bytes stay only if another artifact has the same."""
        if blobs := await self._records.blobs_only_of(ids):
            await self._blobs.remove(blobs)
        await self._records.remove(ids)

    async def prune(self, cutoff: datetime) -> None:
        try:
            await self._blobs.sweep(await self._records.expire(cutoff), cutoff)
        except (VagusError, StorageOutageError) as error:
            log.warning("Old files are left until the next sweep. %s", error)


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
