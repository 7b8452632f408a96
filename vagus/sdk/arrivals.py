"""Artifact ids among a call's arguments, turned into the bytes or files that its tool takes."""

import asyncio
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import core_schema

from vagus.core.artifacts import Reference, plain_name
from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.sdk.transfers import Transfers


@dataclass(frozen=True)
class ArtifactFile:
    """A parameter's type for a file that may be too big for memory."""

    id: str
    name: str = ""
    """Safe to use as a file's name."""
    size: int = 0
    path: Path = Path()
    """A copy that lasts until the tool returns. A `check` runs before it is there."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, str]:
        return {"type": "string", "format": "binary"}


class Arrivals:
    """The files of one call."""

    def __init__(
        self,
        transfers: Transfers,
        handed: Iterable[Reference],
        folder: Path,
        skill: Reference | None = None,
    ) -> None:
        self.transfers = transfers
        self._handed = {each.artifact_id: each for each in (*handed, skill) if each}
        self._folder, self._skill = folder, skill

    async def skill(self) -> Path | None:
        return (await self._file(self._skill.artifact_id, True)).path if self._skill else None

    async def resolve(self, value: Any, download: bool = True) -> Any:
        """`value` is a validated argument, in which `bytes` still spell an id."""
        match value:
            case bytes():
                file = await self._file(value.decode(errors="replace"), download=True)
                return await asyncio.to_thread(file.path.read_bytes)
            case ArtifactFile():
                return await self._file(value.id, download)
            case BaseModel():
                return value.model_copy(update=await self.resolve(dict(value), download))
            case _ if type(value) is dict:
                return {key: await self.resolve(inner, download) for key, inner in value.items()}
            case _ if type(value) in (list, tuple, set):
                return type(value)([await self.resolve(inner, download) for inner in value])
        return value

    def discard(self) -> None:
        if self._handed:
            shutil.rmtree(self._folder, ignore_errors=True)

    async def _file(self, written: str, download: bool) -> ArtifactFile:
        # The body may hold others, but only these are open to whoever made this call.
        if not (known := self._handed.get(written.strip())):
            raise VagusError(
                f"{one_line(written, 60)!r} is not an artifact id. "
                "Give a file as its artifact_id, from an earlier message or result."
            )
        file = ArtifactFile(known.artifact_id, plain_name(known.name), known.size)
        file = replace(file, path=self._folder / plain_name(file.id) / file.name)
        if download and not file.path.exists():
            file.path.parent.mkdir(parents=True, exist_ok=True)
            await self.transfers.download(file.id, file.path)
        return file
