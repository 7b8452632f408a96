"""Uploading and downloading files, for the owner and for bodies. Neither is held in memory."""

import re
from collections.abc import AsyncIterator
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Header, HTTPException, Query, Request
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from api.dependencies import TheArtifacts
from vagus.core.artifacts import UNKNOWN_TYPE, Artifact, Reference
from vagus.core.base import one_line
from vagus.errors import NotFoundError, VagusError

# Anyone's file may be a page or a script, which a browser must not run as the gateway's own.
_INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private",
}
_ONE_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})", re.IGNORECASE)

router = APIRouter(prefix="/api/artifacts")


@router.post("")
async def upload(
    request: Request,
    artifacts: TheArtifacts,
    name: Annotated[str, Query(max_length=4_096)] = "file",
    content_type: Annotated[str, Header()] = "",
    content_length: Annotated[int, Header()] = 0,
) -> Reference:
    """The request's content is the file."""
    if content_type.lower().startswith("multipart/form-data"):
        raise VagusError("Send the file's bytes alone, not a form: curl --data-binary @FILE.")
    artifacts.require_room(content_length)
    body = request.state.body
    try:
        artifact = await artifacts.save(
            request.stream(), name=name, media_type=content_type, source=body or "owner", body=body
        )
    except ClientDisconnect:
        raise VagusError("The upload broke off. Send it again.") from None
    return artifact.info()


@router.get("/{artifact_id}", response_class=StreamingResponse)
async def download(
    artifact_id: str, request: Request, artifacts: TheArtifacts
) -> StreamingResponse:
    artifact = await _require(artifact_id, request, artifacts)
    tag, name = f'"{artifact.id}"', quote(artifact.name, safe="")
    is_same = request.headers.get("if-range", tag) == tag
    part = _part(request.headers.get("range", ""), artifact.size) if is_same else None
    headers = _INERT | {
        "Accept-Ranges": "bytes",
        "ETag": tag,
        "Content-Disposition": "attachment; "
        + (f'filename="{name}"' if name == artifact.name else f"filename*=utf-8''{name}"),
        "Content-Length": str(len(part) if part else artifact.size),
    }
    if part:
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{artifact.size}"
    chunks = artifacts.stream(artifact, part)
    # Before the headers go, while a refusal can still be told.
    first = await anext(chunks, b"")

    async def content() -> AsyncIterator[bytes]:
        yield first
        async for chunk in chunks:
            yield chunk

    return StreamingResponse(content(), 206 if part else 200, headers, UNKNOWN_TYPE)


@router.get("/{artifact_id}/info")
async def describe(artifact_id: str, request: Request, artifacts: TheArtifacts) -> Reference:
    return (await _require(artifact_id, request, artifacts)).info()


async def _require(artifact_id: str, request: Request, artifacts: TheArtifacts) -> Artifact:
    body = request.state.body
    artifact = await (artifacts.held_by(body, artifact_id) if body else artifacts.get(artifact_id))
    if artifact is None:
        raise NotFoundError(f"There is no artifact {one_line(artifact_id, 60)}.")
    return artifact


def _part(asked: str, size: int) -> range | None:
    """The one range that is asked for. HTTP lets a server answer any other request in full."""
    found = _ONE_RANGE.fullmatch(asked.replace(" ", ""))
    if not (found and any(found.groups()) and size):
        return None
    first, last = found.groups()
    if first:
        part = range(int(first), min(int(last or size) + 1, size))
    else:
        part = range(max(size - int(last), 0), size)
    if not part:
        detail = f"That range is outside the file, which has {size:,} bytes."
        raise HTTPException(416, detail, {"Content-Range": f"bytes */{size}"})
    return part
