"""Connections that reach only the public internet."""

import asyncio
import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from vagus import VagusError

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python before 3.11.10 takes most of this block for public.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


def is_public(written: str) -> bool:
    address = ip_address(written)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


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
        try:
            answers = await asyncio.get_running_loop().getaddrinfo(
                url.raw_host.decode(), None, type=socket.SOCK_STREAM
            )
        except (socket.gaierror, UnicodeError):
            raise VagusError(f"{url.host} was not found. Check the name and the network.") from None
        addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
        if not all(map(self._allowed, addresses)):
            raise VagusError(
                f"{url.host} is a private address, which is not fetched. "
                "The owner can allow that with VAGUS_ALLOW_PRIVATE_FETCH=1."
            )
        return addresses


def _pinned(request: httpx.Request, address: str) -> httpx.Request:
    return httpx.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )
