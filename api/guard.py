"""The gateway's door: the owner's token and a size limit, checked before anything is read."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vagus.domain.orders import MAX_ORDER_BYTES
from vagus.domain.skills import MAX_SKILL_BYTES

# JSON may spell each character of an order as an escape, several times its size.
MAX_REQUEST_BYTES = 4 * MAX_ORDER_BYTES
OPEN_PATHS = ("/health",)
# Bodies come here too, and files stream through, so these routes keep their own limit.
FILES_PATH = "/api/artifacts"
# A skill's files come in base64.
LARGER_REQUESTS = {"/api/skills": 2 * MAX_SKILL_BYTES}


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
        given = bearer(Headers(scope=scope))
        is_owner = bool(given) and hmac.compare_digest(given.encode(), self._token)
        if given and f"{scope['path']}/".startswith(f"{FILES_PATH}/"):
            body = None if is_owner else await scope["app"].state.brain.store.bodies.by_token(given)
            if is_owner or body:
                scope.setdefault("state", {})["body"] = body.name if body else None
                return await self._app(scope, receive, send)
        if not is_owner:
            detail = (
                "This needs the owner's token, the file `token` in Vagus's home. "
                "Send it as `Authorization: Bearer TOKEN`, or set VAGUS_TOKEN."
            )
            refusal = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
            return await refusal(scope, receive, send)
        parts: list[Message] = []
        size, limit = 0, LARGER_REQUESTS.get(scope["path"], MAX_REQUEST_BYTES)
        while not parts or parts[-1].get("more_body"):
            parts.append(await receive())
            size += len(parts[-1].get("body", b""))
            if size > limit:
                detail = f"A request holds at most {limit:,} bytes; split it."
                return await JSONResponse({"detail": detail}, 413)(scope, receive, send)

        async def replay() -> Message:
            return parts.pop(0) if parts else await receive()

        return await self._app(scope, replay, send)
