"""Temporal's usual port for its Web UI only points the way to the gateway."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from api.temporal_ui import PREFIX
from api.temporal_ui.pages import target_of


class Signpost:
    def __init__(self, app: ASGIApp, port: int, gateway: str) -> None:
        self._app, self._port, self._gateway = app, port, gateway

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["server"][1] != self._port:
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = Request(scope)
        host = request.headers.get("host", "").partition(":")[0].lower()
        if host in ("127.0.0.1", "localhost") and request.method in ("GET", "HEAD"):
            there = self._gateway + PREFIX + target_of(request)
            return await RedirectResponse(there)(scope, receive, send)
        refusal = "Temporal's Web UI is for the owner's browser. Run `vagus open`."
        return await PlainTextResponse(refusal, 403)(scope, receive, send)
