"""The SOCKS5 proxy that is the browser's only way to the network.

It looks each name up itself, and connects to the very address that it checked. So the rule on
private addresses holds whatever kind of request a page makes, and however a name changes.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from ipaddress import ip_address

from cachetools import LRUCache

from vagus import VagusError
from vagus.sdk import checked_addresses

CONNECT_SECONDS = 8
# Refused without a look-up.
NOWHERE = "nowhere.invalid"

_VERSION, _CONNECT, _NAME = 5, 1, 3
_ADDRESS_BYTES = {1: 4, 4: 16}
_NO_LOGIN = b"\x05\x00"
_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
_REFUSED = b"\x05\x02\x00\x01" + bytes(6)

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Proxy:
    def __init__(self, allowed: Callable[[str], bool]) -> None:
        self._allowed = allowed
        self._clients: set[asyncio.Task[None]] = set()
        self.problems: LRUCache[str, str] = LRUCache(256)
        """Why the last connection to a host failed, which SOCKS cannot tell the browser."""

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[int]:
        """Gives its port."""
        server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            server.close()
            for client in self._clients:
                client.cancel()
            await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._clients.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, ValueError):
            host, port = await asyncio.wait_for(_request(reader, writer), CONNECT_SECONDS)
            try:
                far_reader, far_writer = await self._connect(host, port)
            except VagusError as error:
                self.problems[host] = str(error)
                writer.write(_REFUSED)
                return
            writer.write(_CONNECTED)
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _connect(self, host: str, port: int) -> Streams:
        for address in [] if host == NOWHERE else await checked_addresses(host, self._allowed):
            with contextlib.suppress(OSError):
                return await asyncio.wait_for(
                    asyncio.open_connection(address, port), CONNECT_SECONDS
                )
        raise VagusError(f"{host} does not answer on port {port}. Check the address, or try later.")


async def _request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_LOGIN)
    version, command, _, kind = await reader.readexactly(4)
    if (version, command) != (_VERSION, _CONNECT):
        raise ValueError("not a SOCKS5 connection")
    if kind == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(_ADDRESS_BYTES.get(kind, 0))))
    return host, int.from_bytes(await reader.readexactly(2))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
