"""Where artifacts' bytes are kept: a folder, or the bucket that the settings name."""

import asyncio
import hashlib
import os
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Protocol

from vagus.disk import disk_full
from vagus.errors import NotFoundError, VagusError

CHUNK_BYTES = 2**20


class StorageOutageError(ConnectionError):
    """Not a VagusError, which is final: activities and transfers try again after this."""


class Blobs(Protocol):
    async def write(self, chunks: AsyncIterator[bytes]) -> str:
        """Gives the blob's name, once it is safely stored."""

    def read(self, blob: str, span: range) -> AsyncIterator[bytes]:
        """`span` is not empty."""

    def file(self, blob: str, size: int) -> AbstractAsyncContextManager[Path]:
        """For a reader that must seek."""

    async def remove(self, blobs: Collection[str]) -> None: ...

    async def sweep(self, keep: Collection[str], cutoff: datetime) -> None:
        """Remove all others that were last written before `cutoff`."""


class Folder:
    """Files are named by their SHA-256, so that the same bytes are stored once."""

    def __init__(self, path: Path) -> None:
        self._path = path

    async def write(self, chunks: AsyncIterator[bytes]) -> str:
        draft = self._path / f"draft-{secrets.token_hex(8)}"
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                blob = await _fill(file, chunks)
            await asyncio.to_thread(_settle, draft, self._path / blob)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            # Asked without the draft: a file that fills the disk by itself is not tried again.
            if problem := disk_full(self._path):
                raise StorageOutageError(problem) from None
            raise VagusError(
                f"The file cannot be stored in {self._path}: {error.strerror}. Fix that disk."
            ) from None
        finally:
            with suppress(OSError):
                draft.unlink()
        return blob

    async def read(self, blob: str, span: range) -> AsyncIterator[bytes]:
        with self._require(blob).open("rb") as file:
            file.seek(span.start)
            for at in span[::CHUNK_BYTES]:
                yield await asyncio.to_thread(file.read, min(CHUNK_BYTES, span.stop - at))

    @asynccontextmanager
    async def file(self, blob: str, size: int) -> AsyncIterator[Path]:
        yield self._require(blob)

    async def remove(self, blobs: Collection[str]) -> None:
        for blob in blobs:
            await asyncio.to_thread((self._path / blob).unlink, missing_ok=True)

    async def sweep(self, keep: Collection[str], cutoff: datetime) -> None:
        """Drafts that a crash has left go too."""

        def remove() -> None:
            for path in self._path.glob("*"):
                # Another worker may have been quicker, or Windows may hold it for a reader.
                with suppress(OSError):
                    if path.name not in keep and path.stat().st_mtime < cutoff.timestamp():
                        path.unlink()

        await asyncio.to_thread(remove)

    def _require(self, blob: str) -> Path:
        if not (path := self._path / blob).is_file():
            raise NotFoundError(
                "That file's bytes are not on this machine. Every gateway and worker must have "
                "the same VAGUS_S3_URL, or share the folder `artifacts` in Vagus's home."
            )
        return path


async def _fill(file: BinaryIO, chunks: AsyncIterator[bytes]) -> str:
    fingerprint, waiting = hashlib.sha256(), bytearray()

    def drain() -> None:
        fingerprint.update(waiting)
        file.write(waiting)
        waiting.clear()

    async for chunk in chunks:
        waiting += chunk
        if len(waiting) >= CHUNK_BYTES:
            await asyncio.to_thread(drain)
    drain()
    return fingerprint.hexdigest()


def _settle(draft: Path, blob: Path) -> None:
    try:
        # The new time keeps a sweep from taking it before its artifact is recorded.
        os.utime(blob)
    except FileNotFoundError:
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(blob)
