"""Every refusal is one line in `detail`."""

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DBAPIError
from temporalio.client import WorkflowQueryFailedError
from temporalio.service import RPCError

from vagus.artifacts.blobs import StorageOutageError
from vagus.core.base import explain_problems, one_line
from vagus.disk import disk_full
from vagus.errors import ConflictError, NotFoundError, TooLargeError, VagusError
from vagus.settings import Settings

POSTGRES_DISK_FULL = "53100"

log = logging.getLogger(__name__)

_DETAIL = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
# Without this, the schema shows FastAPI's own 422, which is never sent.
REFUSALS: dict[int | str, dict[str, Any]] = {
    "default": {"description": "A refusal", "content": {"application/json": {"schema": _DETAIL}}}
}


def _unavailable(request: Request, detail: str) -> JSONResponse:
    """A full disk is the likelier cause, whatever Temporal or the database made of it."""
    return JSONResponse({"detail": full_home(request.app.state.brain.settings) or detail}, 503)


def full_home(settings: Settings) -> str | None:
    keeps_nothing = settings.database_url and settings.temporal_address and settings.s3_url
    return None if keeps_nothing else disk_full(settings.home)


def install(app: FastAPI) -> None:
    @app.exception_handler(VagusError)
    async def refused(_: Request, error: VagusError) -> JSONResponse:
        status = {NotFoundError: 404, ConflictError: 409, TooLargeError: 413}.get(type(error), 400)
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        problems = [problem | {"loc": problem["loc"][1:]} for problem in error.errors()]
        detail = f"The request is not valid: {explain_problems(problems)}"
        return JSONResponse({"detail": detail}, 400)

    # A query fails while a run that cannot replay waits for its new one.
    @app.exception_handler(WorkflowQueryFailedError)
    @app.exception_handler(RPCError)
    async def no_temporal(
        request: Request, error: RPCError | WorkflowQueryFailedError
    ) -> JSONResponse:
        detail = f"Temporal did not take that ({one_line(error.message)}). Try again shortly."
        return _unavailable(request, detail)

    @app.exception_handler(StorageOutageError)
    async def no_storage(_: Request, error: StorageOutageError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 503)

    @app.exception_handler(DBAPIError)
    @app.exception_handler(ConnectionError)
    async def no_database(request: Request, error: Exception) -> JSONResponse:
        log.warning("The database failed: %s", one_line(str(error)))
        if getattr(getattr(error, "orig", None), "sqlstate", None) == POSTGRES_DISK_FULL:
            return _unavailable(request, "The disk is full. Free some space for PostgreSQL.")
        return _unavailable(request, "The database is not answering. Try again shortly.")

    @app.exception_handler(OSError)
    async def no_room(request: Request, error: OSError) -> JSONResponse:
        if not (problem := disk_full(request.app.state.brain.settings.home)):
            raise error
        return JSONResponse({"detail": problem}, 503)
