"""The local model's HTTP face."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from activities.model.small.progress import Progress
from vagus.core.base import explain
from vagus.errors import VagusError
from workers.local_model.chat import ChatRequest
from workers.local_model.model import LocalModel, NotReadyError

MODEL_NAME = "vagus-local"
CLIENT_LEFT = 499
WRONG_KEY = "The key is wrong. Send VAGUS_LOCAL_MODEL_KEY as the Bearer key."


def make_app(model: LocalModel, key: str) -> Starlette:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await model.close()

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    def has_key(request: Request) -> bool:
        given = request.headers.get("Authorization", "")
        return secrets.compare_digest(given.encode(), f"Bearer {key}".encode())

    async def progress(request: Request) -> Response:
        if not has_key(request):
            return _error(401, WRONG_KEY)
        return JSONResponse(Progress(text=model.progress).model_dump())

    async def chat(request: Request) -> Response:
        if not has_key(request):
            return _error(401, WRONG_KEY)
        try:
            asked = ChatRequest.model_validate_json(await request.body())
        except ClientDisconnect:
            return Response(status_code=CLIENT_LEFT)
        except ValidationError as error:
            return _error(400, f"The request is not valid: {explain(error)}")
        if asked.stream:
            return _error(400, "The local model does not stream. Ask with stream set to false.")
        answering = asyncio.create_task(_answer(model, asked))
        # With the body read, the only message left to come is that the client has gone.
        leaving = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
            return answering.result() if answering.done() else Response(status_code=CLIENT_LEFT)
        finally:
            answering.cancel()
            leaving.cancel()

    routes = [
        Route("/health", health),
        Route("/v1/progress", progress),
        Route("/v1/chat/completions", chat, methods=["POST"]),
    ]
    return Starlette(routes=routes, lifespan=lifespan)


async def _answer(model: LocalModel, asked: ChatRequest) -> Response:
    try:
        return JSONResponse((await model.reply(asked)).as_completion(MODEL_NAME))
    except NotReadyError as error:
        return _error(503, str(error), {"Retry-After": "3"})
    except VagusError as error:
        return _error(400, str(error))


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": kind, "param": None, "code": None}
    return JSONResponse({"error": error}, status, headers)
