"""The gateway's door: the owner's token and a size limit, checked before anything is read."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vagus.domain.orders import MAX_ORDER_BYTES

# JSON may spell each character of an order as an escape, several times its size.
MAX_REQUEST_BYTES = 4 * MAX_ORDER_BYTES
OPEN_PATHS = ("/health",)


def bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class Guard:
    """The socket checks its own tokens, which are bodies'."""

    def __init__(self, app: ASGIApp, owner_token: str) -> None:
        self._app = app
        self._token = owner_token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in OPEN_PATHS:
            return await self._app(scope, receive, send)
        given = bearer(Headers(scope=scope)).encode()
        if not given or not hmac.compare_digest(given, self._token):
            detail = (
                "This needs the owner's token, the file `token` in Vagus's home. "
                "Send it as `Authorization: Bearer TOKEN`, or set VAGUS_TOKEN."
            )
            refusal = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
            return await refusal(scope, receive, send)
        parts: list[Message] = []
        size = 0
        while not parts or parts[-1].get("more_body"):
            parts.append(await receive())
            size += len(parts[-1].get("body", b""))
            if size > MAX_REQUEST_BYTES:
                detail = f"A request holds at most {MAX_REQUEST_BYTES:,} bytes; split it."
                return await JSONResponse({"detail": detail}, 413)(scope, receive, send)

        async def replay() -> Message:
            return parts.pop(0) if parts else await receive()

        return await self._app(scope, replay, send)
