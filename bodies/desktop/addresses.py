"""HTTP that reaches only the public internet."""

from collections.abc import Callable

import httpx

from vagus import VagusError
from vagus.sdk import checked_addresses


class CheckedTransport(httpx.AsyncHTTPTransport):
    """Looks a name up once, checks the answer and connects to that very address, so that the
    name cannot lead elsewhere between the check and the connection."""

    def __init__(self, allowed: Callable[[str], bool]) -> None:
        # Two names at one address must not share a connection: each has its own certificate.
        super().__init__(limits=httpx.Limits(max_keepalive_connections=0))
        self._allowed = allowed

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = await self._addresses(request.url)
        for address in others:
            try:
                return await super().handle_async_request(_pinned(request, address))
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await super().handle_async_request(_pinned(request, last))

    async def _addresses(self, url: httpx.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host:
            raise VagusError(f"Only http and https addresses are fetched, and {url} is not one.")
        if not 0 < (url.port or 80) < 65_536:
            raise VagusError(f"{url.port} is not a port.")
        return await checked_addresses(url.raw_host.decode(), self._allowed)


def _pinned(request: httpx.Request, address: str) -> httpx.Request:
    return httpx.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )
