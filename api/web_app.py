"""Serves the built web app. Its files hold no data, so they need no token."""

from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from vagus.running.shipped import BUILT

PAGES = ("", "signin", "chat", "tasks", "approvals", "later", "devices", "mind", "settings")
FOLDERS = ("assets", "icons", "manifest.webmanifest")
NOT_BUILT = "The web app is not built yet. Run `vagus open`, which builds it."

_HEADERS = {
    # Whatever a reply or a file holds, the page loads and runs only what this gateway serves.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "same-origin",
}
# Windows takes these from its registry, where they are often wrong.
_TYPES = {"js": "text/javascript", "css": "text/css", "webmanifest": "application/manifest+json"}


class WebApp:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._files = StaticFiles(directory=BUILT, check_dir=False)
        self._compressed = GZipMiddleware(self._serve, compresslevel=4)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_read = scope["type"] == "http" and scope["method"] in ("GET", "HEAD")
        is_ours = is_read and _first_part(scope) in (*PAGES, *FOLDERS)
        await (self._compressed if is_ours else self._app)(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._response(scope))(scope, receive, send)

    async def _response(self, scope: Scope) -> Response:
        first = _first_part(scope)
        path = "index.html" if first in PAGES else self._files.get_path(scope)
        try:
            response = await self._files.get_response(path, scope)
        except HTTPException:
            missing = (NOT_BUILT, 503) if first in PAGES else ("There is no such file.", 404)
            return PlainTextResponse(*missing)
        response.headers.update(_HEADERS)
        # The name of each asset holds its hash.
        lasting = first == "assets"
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if lasting else "no-cache"
        if media_type := _TYPES.get(path.rpartition(".")[2]):
            response.headers["Content-Type"] = media_type
        return response


def _first_part(scope: Scope) -> str:
    return str(scope["path"]).removeprefix("/").partition("/")[0]
