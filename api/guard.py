"""The gateway's door: who asks, and a size limit, checked before anything is read."""

import hmac

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vagus.core.events import MAX_EVENT_BYTES
from vagus.core.orders import MAX_ORDER_BYTES
from vagus.core.skills import MAX_SKILL_BYTES
from vagus.voice.service import MAX_AUDIO_BYTES
from vagus.web_app.sessions import Sessions

# JSON may spell each character of an order as an escape, several times its size.
MAX_REQUEST_BYTES = 4 * MAX_ORDER_BYTES
# The bodies' socket checks its own tokens.
OPEN_PATHS = ("/health", "/ws")
# Each webhook has a token of its own, which its route checks.
HOOKS_PATH = "/hooks/"
SIGN_IN_PATH = "/api/session"
# Bodies come here too, and files stream through, so these routes keep their own limit.
FILES_PATH = "/api/artifacts"
KEY_HEADER = "Vagus-Key"
# A skill's files come in base64.
LARGER_REQUESTS = {"/api/skills": 2 * MAX_SKILL_BYTES, "/api/voice/transcribe": MAX_AUDIO_BYTES}

NO_TOKEN = (
    "This needs the owner's token, the file `token` in Vagus's home. "
    "Send it as `Authorization: Bearer TOKEN`, or set VAGUS_TOKEN."
)
FOREIGN_PAGE = (
    "Only Vagus's own page may use its session. "
    "Behind a proxy, set VAGUS_PUBLIC_URL to the address that the browser shows."
)


def bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def cookie_name(sessions: Sessions) -> str:
    """Cookies ignore ports, so each brain on a computer needs a name of its own."""
    return f"vagus-{sessions.hash('cookie')[:8]}"


class Guard:
    def __init__(
        self, app: ASGIApp, owner_token: str, sessions: Sessions, public_url: str | None
    ) -> None:
        self._app = app
        self._token = owner_token.encode()
        self._sessions = sessions
        self._public_origin = "/".join((public_url or "").lower().split("/")[:3])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in OPEN_PATHS:
            return await self._app(scope, receive, send)
        is_file = f"{scope['path']}/".startswith(f"{FILES_PATH}/")
        is_hook = scope["type"] == "http" and scope["path"].startswith(HOOKS_PATH)
        if not is_hook and (refusal := await self._admit(HTTPConnection(scope), is_file)):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await refusal(scope, receive, send)
        if is_file or scope["type"] == "websocket":
            return await self._app(scope, receive, send)
        parts: list[Message] = []
        usual = MAX_EVENT_BYTES if is_hook else MAX_REQUEST_BYTES
        size, limit = 0, LARGER_REQUESTS.get(scope["path"], usual)
        while not parts or parts[-1].get("more_body"):
            parts.append(await receive())
            size += len(parts[-1].get("body", b""))
            if size > limit:
                detail = f"A request holds at most {limit:,} bytes; split it."
                return await JSONResponse({"detail": detail}, 413)(scope, receive, send)

        async def replay() -> Message:
            return parts.pop(0) if parts else await receive()

        return await self._app(scope, replay, send)

    async def _admit(self, asker: HTTPConnection, is_file: bool) -> JSONResponse | None:
        """The refusal, if there is one. Routes find the body or the session in the state."""
        asker.state.body = asker.state.session = None
        if given := bearer(asker.headers):
            if hmac.compare_digest(given.encode(), self._token):
                return None
            if is_file and (body := await asker.app.state.bodies.by_token(given)):
                asker.state.body = body.name
                return None
            signs_in = (asker.scope.get("method"), asker.scope["path"]) == ("POST", SIGN_IN_PATH)
            if signs_in and await self._sessions.spend("link", given):
                return None
        elif session := asker.cookies.get(cookie_name(self._sessions)):
            if not self._is_own_page(asker):
                return JSONResponse({"detail": FOREIGN_PAGE}, 403)
            if self._has_key(asker, session, is_file) and await self._sessions.is_open(session):
                asker.state.session = session
                return None
        return JSONResponse({"detail": NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})

    def _has_key(self, asker: HTTPConnection, session: str, is_file: bool) -> bool:
        """Any server on this host is sent the cookie, and can replay it with any `Origin`."""
        right, given = self._sessions.page_key(session), asker.headers.get(KEY_HEADER)
        if given is None and asker.scope["type"] == "websocket":
            # A page can set no other header on a socket, and addresses end up in logs.
            given = asker.headers.get("sec-websocket-protocol")
        elif given is None and is_file and asker.scope["method"] in ("GET", "HEAD"):
            right, given = right.partition(".")[2], asker.query_params.get("key")
        return hmac.compare_digest((given or "").encode(), right.encode())

    def _is_own_page(self, asker: HTTPConnection) -> bool:
        """A browser sends the cookie from any port of this host, such as a development server's."""
        if asker.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return False
        if not (origin := asker.headers.get("origin", "").lower()):
            return asker.scope.get("method") in ("GET", "HEAD")
        host = asker.headers.get("host", "").lower()
        return origin in (f"http://{host}", f"https://{host}", self._public_origin)
