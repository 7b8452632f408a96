"""Every refusal is one line in `detail`."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DBAPIError
from temporalio.service import RPCError

from vagus.artifacts.blobs import StorageOutageError
from vagus.core.base import explain_problems, one_line
from vagus.errors import ConflictError, NotFoundError, TooLargeError, VagusError

log = logging.getLogger(__name__)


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

    @app.exception_handler(RPCError)
    async def no_temporal(_: Request, error: RPCError) -> JSONResponse:
        detail = f"Temporal did not take that ({one_line(error.message)}). Try again shortly."
        return JSONResponse({"detail": detail}, 503)

    @app.exception_handler(StorageOutageError)
    async def no_storage(_: Request, error: StorageOutageError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 503)

    @app.exception_handler(DBAPIError)
    @app.exception_handler(ConnectionError)
    async def no_database(_: Request, error: Exception) -> JSONResponse:
        log.warning("The database failed: %s", one_line(str(error)))
        return JSONResponse({"detail": "The database is not answering. Try again shortly."}, 503)
