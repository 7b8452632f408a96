"""The brain's files, with their names, and telling its absence from its refusal."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from vagus.core.artifacts import Reference, plain_name
from vagus.errors import VagusError
from vagus.sdk.arrivals import ArtifactFile
from vagus.sdk.body import Body
from vagus.sdk.channel.errors import LaterError
from vagus.sdk.pairing import NotPairedError, Pairing
from vagus.sdk.transfers import brain_client


class BrainAwayError(LaterError):
    def __init__(self) -> None:
        super().__init__("The brain does not answer, so a file waits for it.")


class Artifacts:
    def __init__(self, body: Body, pairing: Callable[[], Pairing]) -> None:
        self._body, self._pairing = body, pairing

    async def describe(self, id: str) -> ArtifactFile | None:
        """None if the brain no longer has it."""
        answer = await self._get(f"api/artifacts/{id}/info")
        if not answer.is_success:
            return None
        known = Reference.model_validate_json(answer.content)
        return ArtifactFile(id, plain_name(known.name), known.size)

    async def upload(self, data: bytes, name: str) -> str:
        async with self._unless_away():
            return await self._body.upload(data, name)

    @asynccontextmanager
    async def fetched(self, file: ArtifactFile) -> AsyncIterator[ArtifactFile]:
        with TemporaryDirectory(prefix="vagus-channel-") as folder:
            async with self._unless_away():
                await self._body.download(file.id, path := Path(folder) / "file")
            yield replace(file, path=path)

    @asynccontextmanager
    async def _unless_away(self) -> AsyncIterator[None]:
        try:
            yield
        except VagusError:
            await self._get("health")
            raise

    async def _get(self, path: str) -> httpx.Response:
        try:
            pairing = self._pairing()
            async with brain_client(pairing, timeout=30) as client:
                answer = await client.get(f"{pairing.http_url}/{path}")
        except (NotPairedError, httpx.HTTPError):
            raise BrainAwayError from None
        if answer.is_server_error:
            raise BrainAwayError
        return answer
