"""The Web UI's own files. Like the app's they hold no data, so they need no session."""

import hashlib
import re
from base64 import b64encode
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from api.temporal_ui import PREFIX
from api.temporal_ui.server import UiServer

# No other path is passed on, so none can lead to its API.
_FILE = re.compile(r"/_app(/[\w-][\w.-]*)+|/favicon\.ico", re.ASCII)
_SESSION = f"<script>{Path(__file__).with_name('session.js').read_text('utf-8')}</script>"
# It shares the app's origin, so it too may load and reach only what this gateway serves.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'"
)
# The frame that shows a workflow's Markdown, which anyone can write, and whose scripts it keeps.
_MARKDOWN_POLICY = (
    f"{_POLICY}; script-src 'none'; frame-ancestors 'self'; "
    "sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox"
)
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}


class Pages:
    def __init__(self, app: ASGIApp, server: UiServer) -> None:
        self._app, self._server = app, server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = f"{scope.get('path')}/"
        is_ours = path.startswith((f"{PREFIX}/", "/namespaces/")) and scope.get("method") == "GET"
        if not is_ours or path.startswith(f"{PREFIX}/api/"):
            return await self._app(scope, receive, send)
        try:
            response = await self._response(Request(scope))
        except HTTPException as error:
            response = PlainTextResponse(error.detail, error.status_code)
        response.headers.update(_HEADERS)
        return await response(scope, receive, send)

    async def _response(self, request: Request) -> Response:
        path = request.scope["path"].removeprefix(PREFIX)
        if path == request.scope["path"]:
            # Workflows link to each other as they would under any other server.
            return RedirectResponse(PREFIX + target_of(request))
        headers = {"Content-Security-Policy": _MARKDOWN_POLICY}
        if path == "/render":
            frame = await self._server.ask("/render?" + target_of(request).partition("?")[2])
            return Response(frame.content, frame.status_code, headers, "text/html")
        if not _FILE.fullmatch(path):
            return _with_session((await self._server.ask("/")).text)
        file = await self._server.ask(path)
        if "/immutable/" in path:
            headers["Cache-Control"] = "max-age=31536000, immutable"
        return Response(file.content, file.status_code, headers, file.headers.get("content-type"))


def target_of(request: Request) -> str:
    """Its path and query as they were sent, since a workflow's id may hold an escaped slash."""
    path, query = request.scope["raw_path"], request.scope["query_string"]
    return str((path + b"?" + query if query else path).decode("latin-1"))


def _with_session(page: str) -> Response:
    """The server's own `--ui-public-path` would lose the frames that show Markdown."""
    page = re.sub(r'(?i)<meta http-equiv="content-security-policy"[^>]*>', "", page)
    page = page.replace('base: ""', f'base: "{PREFIX}"').replace('"/_app/', f'"{PREFIX}/_app/')
    page = page.replace("</head>", f"{_SESSION}</head>", 1)
    scripts = " ".join(
        f"'sha256-{b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        for script in re.findall(r"(?s)<script>(.*?)</script>", page)
    )
    policy = f"{_POLICY}; script-src 'self' {scripts}; frame-ancestors 'none'"
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache"}
    return Response(page, headers=headers, media_type="text/html")
