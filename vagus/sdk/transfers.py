"""Files to and from the brain, over HTTP, a piece at a time."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from vagus.core.artifacts import UNKNOWN_TYPE, Reference, is_id
from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.sdk.connection import retry_delay
from vagus.sdk.pairing import Pairing
from vagus.sdk.results import describe_error, whole_characters

if TYPE_CHECKING:
    import httpx

CHUNK_BYTES = 2**20
PATIENCE_SECONDS = 300

T = TypeVar("T")


class Transfers:
    """A transfer that breaks starts again, so it outlasts a restart of the brain."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._url = f"{pairing.http_url}/api/artifacts"

    async def upload(self, data: Path | bytes, name: str, media_type: str | None = None) -> str:
        """Gives the new artifact's id."""
        if isinstance(data, Path) and not data.is_file():
            raise VagusError(f"{data} is not a file, so it cannot be uploaded.")
        headers = {"Content-Type": media_type or UNKNOWN_TYPE}
        query = {"name": whole_characters(name)[-255:]}

        async def attempt(client: httpx.AsyncClient) -> str:
            async with contextlib.aclosing(_pieces(data)) as pieces:
                answer = await client.post(self._url, params=query, content=pieces, headers=headers)
            await _require_success(answer)
            return Reference.model_validate_json(answer.content).artifact_id

        return await self._patiently(f"{name} was not uploaded", attempt)

    async def download(self, artifact_id: str, to: Path) -> None:
        """`to` appears whole or not at all."""
        if not is_id(artifact_id):
            raise VagusError(f"{one_line(artifact_id, 60)!r} is not an artifact id.")
        draft = to.with_name(f".vagus-{secrets.token_hex(6)}")

        async def attempt(client: httpx.AsyncClient) -> None:
            async with client.stream("GET", f"{self._url}/{artifact_id.strip()}") as answer:
                await _require_success(answer)
                with draft.open("wb") as file:
                    async for piece in answer.aiter_bytes(CHUNK_BYTES):
                        await asyncio.to_thread(file.write, piece)
            draft.replace(to)

        try:
            await self._patiently(f"{artifact_id} was not downloaded", attempt)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()

    async def _patiently(
        self, failure: str, attempt: Callable[[httpx.AsyncClient], Awaitable[T]]
    ) -> T:
        # A body that moves no files does not pay for this import.
        import httpx

        first_break = None
        async with brain_client(self._pairing, timeout=60) as client:
            while True:
                try:
                    return await attempt(client)
                except (VagusError, OSError, ValueError, httpx.LocalProtocolError) as error:
                    raise VagusError(f"{failure}: {one_line(describe_error(error))}") from None
                except httpx.HTTPError as error:
                    first_break = first_break or time.monotonic()
                    if (down := time.monotonic() - first_break) > PATIENCE_SECONDS:
                        cause = one_line(describe_error(error))
                        raise VagusError(f"{failure}: the brain is silent ({cause}).") from None
                    await asyncio.sleep(retry_delay(down))


def brain_client(pairing: Pairing, timeout: float) -> httpx.AsyncClient:
    import httpx

    # As for the socket, a plain address takes no proxy. Nor does it need certificates loaded.
    secure = pairing.http_url.startswith("https:")
    headers = {"Authorization": f"Bearer {pairing.token}"}
    return httpx.AsyncClient(headers=headers, timeout=timeout, trust_env=secure, verify=secure)


async def _pieces(data: Path | bytes) -> AsyncGenerator[bytes, None]:
    if isinstance(data, Path):
        with data.open("rb") as file:
            while piece := await asyncio.to_thread(file.read, CHUNK_BYTES):
                yield piece
    else:
        for start in range(0, len(data), CHUNK_BYTES):
            yield data[start : start + CHUNK_BYTES]


async def _require_success(answer: httpx.Response) -> None:
    if answer.is_server_error:
        answer.raise_for_status()
    if not answer.is_success:
        await answer.aread()
        try:
            detail = str(answer.json()["detail"])
        except (ValueError, KeyError, TypeError):
            detail = f"the brain answered {answer.status_code} {answer.reason_phrase}."
        raise VagusError(detail)
