"""Artifacts into the library: their bytes by a resumable upload, then an item for each."""

import asyncio
import mimetypes
from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path
from typing import Annotated, TypedDict

from pydantic import Field

from bodies.google_photos import albums
from bodies.google_photos.account import Json, UnreachableError
from bodies.google_photos.google import Google, RefusedError
from vagus import ArtifactFile, Body, CallContext, VagusError
from vagus.sdk import one_line

PIECE_BYTES = 2**20
MAX_PHOTO_BYTES = 200 * 2**20
MAX_BATCH = 50
# The waits between tries that have brought an upload no further.
RESUME_SECONDS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)


class Uploaded(TypedDict):
    uploaded: list[str]
    refused: list[str]


def add_tools(body: Body, google: Google) -> None:
    @body.tool(
        effect="write",
        sends=True,
        group="photos",
        exclusive=albums.LIBRARY,
        timeout=timedelta(hours=6),
        returns=Uploaded,
    )
    async def upload_photos(
        call: CallContext,
        files: Annotated[list[ArtifactFile], Field(min_length=1, max_length=MAX_BATCH)],
        album: Annotated[albums.Title, Field(description="Its title. Made if missing.")] = "",
        description: Annotated[
            str, Field(max_length=1_000, description="Only the owner's own words")
        ] = "",
    ) -> str | Uploaded:
        """Upload photos and videos to the owner's Google Photos. This cannot be undone."""
        call.untouched = True
        unique = list({file.id: file for file in files}.values())
        for file in unique:
            _require_uploadable(file)
        sent = {await _send_bytes(google, file): file.name for file in unique}
        items = [
            {"simpleMediaItem": {"uploadToken": token, "fileName": name}}
            | ({"description": description} if description else {})
            for token, name in sent.items()
        ]
        call.untouched = False
        wanted: Json = {"newMediaItems": items}
        where = "the library"
        if album:
            found, _ = await albums.find_or_make(google, album)
            wanted["albumId"] = found["id"]
            where = f"the album {one_line(found['title'])} ({found['productUrl']})"
        url = f"{google.library}/v1/mediaItems:batchCreate"
        made = await google.json("POST", url, json=wanted, repeatable=False)
        report = _report(results := made["newMediaItemResults"], sent, where)
        return _as_data(results, sent) if call.scripted else report


def _as_data(results: list[Json], names: dict[str, str]) -> Uploaded:
    return Uploaded(
        uploaded=[names[each["uploadToken"]] for each in results if "mediaItem" in each],
        refused=[names[each["uploadToken"]] for each in results if "mediaItem" not in each],
    )


def _report(results: list[Json], names: dict[str, str], where: str) -> str:
    refused = [
        f"{names[result['uploadToken']]} was refused: {one_line(result['status']['message'])}"
        for result in results
        if "mediaItem" not in result
    ]
    if len(refused) == len(results):
        raise VagusError("\n".join([*refused, "Google Photos takes only photos and videos."]))
    link = f" {results[0]['mediaItem']['productUrl']}" if len(results) == 1 else ""
    done = f"Uploaded {len(results) - len(refused)} of {len(results)} to {where}.{link}"
    return "\n".join([done, *refused])


def _require_uploadable(file: ArtifactFile) -> None:
    if not file.size:
        raise VagusError(f"{file.name} is empty, so nothing was uploaded. Leave it out.")
    if file.size > MAX_PHOTO_BYTES and _media_type(file).startswith("image/"):
        raise VagusError(f"{file.name} is past Google's 200 MB for a photo. Shrink it.")


async def _send_bytes(google: Google, file: ArtifactFile) -> str:
    """Gives the upload's token."""
    url, furthest, waits = "", 0, list(RESUME_SECONDS)
    while True:
        try:
            if not url or (offset := await _received(google, url)) is None:
                url, offset = await _start(google, file), 0
            if offset > furthest:
                furthest, waits = offset, list(RESUME_SECONDS)
            headers = {
                "Content-Length": str(file.size - offset),
                "X-Goog-Upload-Command": "upload, finalize",
                "X-Goog-Upload-Offset": str(offset),
            }
            token = await google.account.access_token()
            async with aclosing(_pieces(file.path, offset)) as pieces:
                return (await google.once("POST", url, token, headers, content=pieces)).text
        except (UnreachableError, RefusedError) as error:
            passing = isinstance(error, UnreachableError) or error.code in (401, 429)
            if not (url and waits and passing):
                raise VagusError(f"Nothing was added, as {file.name} failed. {error}") from None
        await asyncio.sleep(waits.pop(0))


async def _received(google: Google, url: str) -> int | None:
    """How much of a broken upload has arrived, if it can go on."""
    said = (await google.send("POST", url, headers={"X-Goog-Upload-Command": "query"})).headers
    is_active = said.get("X-Goog-Upload-Status") == "active"
    return int(said["X-Goog-Upload-Size-Received"]) if is_active else None


async def _start(google: Google, file: ArtifactFile) -> str:
    headers = {
        "X-Goog-Upload-Command": "start",
        "X-Goog-Upload-Content-Type": _media_type(file),
        "X-Goog-Upload-Protocol": "resumable",
        "X-Goog-Upload-Raw-Size": str(file.size),
    }
    started = await google.send("POST", f"{google.library}/v1/uploads", headers=headers)
    return started.headers["X-Goog-Upload-URL"]


def _media_type(file: ArtifactFile) -> str:
    return mimetypes.guess_type(file.name)[0] or "application/octet-stream"


async def _pieces(path: Path, offset: int) -> AsyncGenerator[bytes, None]:
    with path.open("rb") as file:
        file.seek(offset)
        while piece := await asyncio.to_thread(file.read, PIECE_BYTES):
            yield piece
