"""Requests to the Web UI's own server."""

import httpx
from starlette.exceptions import HTTPException

# It holds a request for a history's next event for about a minute.
TIMEOUT = httpx.Timeout(90, connect=5)
# It wants a cookie and a header that agree. The guard has already refused other pages.
_NO_FORGERY = {"Cookie": "_csrf=vagus", "X-CSRF-Token": "vagus"}
NO_SERVER = "This gateway serves no Web UI of Temporal's. Set VAGUS_TEMPORAL_UI_SERVER."


class UiServer:
    def __init__(self, url: str | None) -> None:
        self._url = url
        self._http = httpx.AsyncClient(
            timeout=TIMEOUT,
            trust_env=False,
            verify=bool(url and url.startswith("https:")),
            headers=_NO_FORGERY | {"Content-Type": "application/json"},
            # With no connection kept, there is nothing to close.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    async def ask(self, target: str, method: str = "GET", body: bytes = b"") -> httpx.Response:
        if not self._url:
            raise HTTPException(404, NO_SERVER)
        try:
            return await self._http.request(method, self._url + target, content=body)
        except httpx.HTTPError:
            raise HTTPException(502, "Temporal's Web UI does not answer. Try again.") from None
