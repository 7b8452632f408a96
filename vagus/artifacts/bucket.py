"""Artifacts' bytes in S3-compatible storage, for gateways and workers that share no folder."""

import asyncio
import re
import secrets
import tempfile
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from obstore import exceptions
from obstore.store import S3Store

from vagus.artifacts.blobs import CHUNK_BYTES, StorageOutageError
from vagus.core.base import one_line
from vagus.errors import NotFoundError, VagusError
from vagus.settings import Settings

if TYPE_CHECKING:
    from obstore.store import S3Credential

FOLDER = "artifacts"
# The smallest part that S3 takes.
PART_BYTES = 5 * 2**20
PARTS_AT_ONCE = 2
RETRIES = 4
# A sweep takes only what Vagus wrote, here or in a folder that was copied here.
_OURS = re.compile(r"[0-9a-f]{64}|art_[0-9a-f]{16}")


class Bucket:
    """An object is written once, under a random name, so an upload streams straight through."""

    def __init__(self, settings: Settings) -> None:
        address = urlsplit(settings.s3_url or "")
        bucket, _, prefix = unquote(address.path).strip("/").partition("/")
        if not bucket:
            raise VagusError("VAGUS_S3_URL names no bucket. Write it as https://HOST/BUCKET.")
        if not (settings.s3_key_id and settings.s3_key):
            raise VagusError("VAGUS_S3_URL needs a key. Set VAGUS_S3_KEY_ID and VAGUS_S3_KEY.")
        key_id, key = settings.s3_key_id.strip(), settings.s3_key.get_secret_value().strip()
        region = settings.s3_region
        if not re.fullmatch(r"[!-~]+", key_id) or re.search(r"[^\w.-]", bucket + region, re.ASCII):
            raise VagusError(
                "VAGUS_S3_KEY_ID, VAGUS_S3_REGION or the bucket's name has odd characters. Fix it."
            )
        endpoint = f"{address.scheme}://{address.netloc}"
        self._url = settings.s3_url

        def credential() -> "S3Credential":
            return {"access_key_id": key_id, "secret_access_key": key, "expires_at": None}

        try:
            # All is given, so that AWS_ variables meant for a model change nothing, and no
            # instance metadata service is asked for a key.
            self._store = S3Store(
                bucket,
                prefix=f"{prefix}/{FOLDER}".lstrip("/"),
                endpoint=endpoint,
                aws_endpoint_url_s3=endpoint,
                region=region,
                virtual_hosted_style_request=False,
                credential_provider=credential,
                # A download lasts as long as the device takes, so only silence ends one.
                client_options={
                    "allow_http": address.scheme == "http",
                    "timeout": timedelta(days=1),
                    "read_timeout": timedelta(seconds=60),
                },
                retry_config={"max_retries": RETRIES, "retry_timeout": timedelta(seconds=20)},
            )
        except (exceptions.BaseError, ValueError) as error:
            raise VagusError(f"VAGUS_S3_URL cannot be used: {_cause(error)}. Fix it.") from None

    async def check(self) -> None:
        """A wrong key or bucket should show at the start, and not at the first photo."""
        name = secrets.token_hex(32)
        with self._explained():
            await self._store.put_async(name, b"")
            await self._store.delete_async(name)

    async def write(self, chunks: AsyncIterator[bytes]) -> str:
        blob, start = secrets.token_hex(32), bytearray()

        async def whole() -> AsyncIterator[bytes]:
            yield bytes(start)
            async for chunk in chunks:
                yield chunk

        async for chunk in chunks:
            start += chunk
            if len(start) > PART_BYTES:
                break
        # A stream always goes in parts, which takes three requests where most files need one.
        content = whole() if len(start) > PART_BYTES else bytes(start)
        with self._explained():
            await self._store.put_async(
                blob, content, chunk_size=PART_BYTES, max_concurrency=PARTS_AT_ONCE
            )
        return blob

    async def read(self, blob: str, span: range) -> AsyncIterator[bytes]:
        with self._explained(missing=NotFoundError(f"That file is gone from {self._url}.")):
            found = await self._store.get_async(blob, options={"range": (span.start, span.stop)})
            async for chunk in found.stream(CHUNK_BYTES):
                yield bytes(chunk)

    @asynccontextmanager
    async def file(self, blob: str, size: int) -> AsyncIterator[Path]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            with (path := Path(folder, blob)).open("wb") as copy:
                if size:
                    async for chunk in self.read(blob, range(size)):
                        await asyncio.to_thread(copy.write, chunk)
            yield path

    async def remove(self, blobs: Collection[str]) -> None:
        with self._explained():
            await self._store.delete_async(list(blobs))

    async def sweep(self, keep: Collection[str], cutoff: datetime) -> None:
        with self._explained():
            async for page in self._store.list_async(chunk_size=1_000):
                old = (each["path"] for each in page if each["last_modified"] < cutoff)
                if unused := [name for name in old if _OURS.fullmatch(name) and name not in keep]:
                    await self._store.delete_async(unused)

    @contextmanager
    def _explained(self, missing: VagusError | None = None) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, exceptions.NotFoundError):
            raise missing or VagusError(
                f"There is no bucket at {self._url}. Create it, or fix VAGUS_S3_URL."
            ) from None
        except (exceptions.PermissionDeniedError, exceptions.UnauthenticatedError):
            raise VagusError(
                f"{self._url} refuses the key. Check VAGUS_S3_KEY_ID, VAGUS_S3_KEY and "
                "VAGUS_S3_REGION, and that the bucket exists and is open to the key."
            ) from None
        except exceptions.BaseError as error:
            raise StorageOutageError(
                f"The storage at {self._url} is not working ({_cause(error)}). "
                "If that lasts, check it, VAGUS_S3_URL and VAGUS_S3_REGION."
            ) from None


def _cause(error: Exception) -> str:
    """Its first paragraph, from after the account of the request and its retries."""
    return one_line(str(error).partition("\n\n")[0].rpartition(" - ")[2])
