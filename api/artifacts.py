"""Uploading and downloading files, for the owner and for bodies. Neither is held in memory."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from fastapi.responses import FileResponse
from starlette.requests import ClientDisconnect

from api.dependencies import TheBrain
from vagus.domain.artifacts import UNKNOWN_TYPE, Artifact, Reference
from vagus.domain.base import one_line
from vagus.errors import NotFoundError, VagusError

# Anyone's file may be a page or a script, which a browser must not run as the gateway's own.
_INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private",
}

router = APIRouter(prefix="/api/artifacts")


@router.post("")
async def upload(
    request: Request,
    brain: TheBrain,
    name: Annotated[str, Query(max_length=4_096)] = "file",
    content_type: Annotated[str, Header()] = "",
    content_length: Annotated[int, Header()] = 0,
) -> Reference:
    """The request's content is the file."""
    if content_type.lower().startswith("multipart/form-data"):
        raise VagusError("Send the file's bytes alone, not a form: curl --data-binary @FILE.")
    brain.artifacts.blobs.require_room(content_length)
    body = request.state.body
    try:
        artifact = await brain.artifacts.save(
            request.stream(), name=name, media_type=content_type, source=body or "owner", body=body
        )
    except ClientDisconnect:
        raise VagusError("The upload broke off. Send it again.") from None
    return artifact.info()


@router.get("/{artifact_id}")
async def download(artifact_id: str, request: Request, brain: TheBrain) -> FileResponse:
    artifact = await _require(artifact_id, request, brain)
    path = brain.artifacts.require_file(artifact)
    return FileResponse(path, headers=_INERT, media_type=UNKNOWN_TYPE, filename=artifact.name)


@router.get("/{artifact_id}/info")
async def describe(artifact_id: str, request: Request, brain: TheBrain) -> Reference:
    return (await _require(artifact_id, request, brain)).info()


async def _require(artifact_id: str, request: Request, brain: TheBrain) -> Artifact:
    artifacts, body = brain.artifacts, request.state.body
    artifact = await (artifacts.held_by(body, artifact_id) if body else artifacts.get(artifact_id))
    if artifact is None:
        raise NotFoundError(f"There is no artifact {one_line(artifact_id, 60)}.")
    return artifact
