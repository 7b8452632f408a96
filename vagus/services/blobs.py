"""Bytes on disk, named by their SHA-256, so that the same bytes are stored once."""

import asyncio
import hashlib
import os
import secrets
from collections.abc import AsyncIterable, Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from vagus.errors import TooLargeError, VagusError

WRITE_BYTES = 2**20


class Blobs:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder = folder
        self._limit = limit

    def path(self, blob: str) -> Path:
        return self._folder / blob

    def require_room(self, size: int) -> None:
        if size > self._limit:
            raise TooLargeError(
                f"A file holds at most {self._limit:,} bytes. "
                "Split it, or raise VAGUS_MAX_ARTIFACT_BYTES."
            )

    async def write(self, chunks: AsyncIterable[bytes]) -> tuple[str, int]:
        """Gives the blob's name and size, once it has reached the disk."""
        draft = self._folder / f"draft-{secrets.token_hex(8)}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                blob, size = await self._fill(file, chunks)
            await asyncio.to_thread(_settle, draft, self.path(blob))
        except OSError as error:
            raise VagusError(
                f"The file cannot be stored in {self._folder}: {error.strerror}. Mend that disk."
            ) from None
        finally:
            with suppress(OSError):
                draft.unlink()
        return blob, size

    async def _fill(self, file: BinaryIO, chunks: AsyncIterable[bytes]) -> tuple[str, int]:
        fingerprint, size, waiting = hashlib.sha256(), 0, bytearray()

        def drain() -> None:
            fingerprint.update(waiting)
            file.write(waiting)
            waiting.clear()

        async for chunk in chunks:
            self.require_room(size := size + len(chunk))
            waiting += chunk
            if len(waiting) >= WRITE_BYTES:
                await asyncio.to_thread(drain)
        drain()
        return fingerprint.hexdigest(), size

    def sweep(self, keep: Collection[str], cutoff: datetime) -> None:
        """Remove all else that was last written before `cutoff`, drafts left by a crash too."""
        for path in self._folder.glob("*"):
            # Another worker may have been quicker, or Windows may hold it for a reader.
            with suppress(OSError):
                if path.name not in keep and path.stat().st_mtime < cutoff.timestamp():
                    path.unlink()


def _settle(draft: Path, blob: Path) -> None:
    try:
        # The new time keeps a sweep from taking it before its artifact is recorded.
        os.utime(blob)
    except FileNotFoundError:
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(blob)
