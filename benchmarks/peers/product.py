"""What the benchmark asks of each product."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import httpx
import psutil
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from tests.harness.processes import Process
from tests.harness.scripted_model import Answer, Call, Request
from tests.harness.servers import free_port

TOKEN = "the-token-of-a-gateway-on-loopback"
MEGABYTE = 10**6


class NotReadyError(Exception):
    """It listens, but is still starting."""


class Gateway(Process):
    def megabytes(self) -> dict[int, float]:
        """Resident, by process id, with all that it started."""
        assert self._popen
        parent, found = psutil.Process(self._popen.pid), {}
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                found[process.pid] = process.memory_info().rss / MEGABYTE
        return found


class Product(ABC):
    name: ClassVar[str]
    """Also its key to the model, which tells the script who is asking."""
    read_tool: ClassVar[str]
    gateway: Gateway
    socket: ClientConnection

    def __init__(self, folder: Path) -> None:
        self.home = folder / self.name
        self.workspace = self.home / "workspace"
        self.workspace.mkdir(parents=True)
        self.log = folder / f"{self.name}.log"
        self.port = free_port()
        self.http = httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{self.port}", timeout=120, trust_env=False
        )

    @staticmethod
    @abstractmethod
    def fetch() -> None:
        """Get all that it needs from the network."""

    @abstractmethod
    async def join(self) -> None:
        """Open `socket` as its own client would."""

    @abstractmethod
    async def chat(self, text: str) -> None:
        """One turn in the one conversation, up to its final event."""

    @abstractmethod
    async def give_job(self, text: str) -> None:
        """Start work that has no earlier messages, and do not wait for it."""

    @abstractmethod
    async def job_ended(self) -> None: ...

    def is_working(self, request: Request) -> bool:
        """False for what it asks on the side, such as a title."""
        return self.read_tool in request.tools

    def read(self, file: Path) -> Call:
        return Call(self.read_tool, {"path": str(file)})

    def last_word(self) -> Answer:
        return "All are read."

    async def start(self) -> None:
        self.gateway.start()
        while not self.gateway.has_quit:
            with suppress(OSError, httpx.TransportError, WebSocketException, NotReadyError):
                return await self.join()
            await asyncio.sleep(0.5)
        raise RuntimeError(f"{self.name} quit.")

    async def open_socket(self, path: str, headers: Sequence[tuple[str, str]] = ()) -> None:
        # Events pile up unread between rounds, and must not make it hang up or wait.
        unlimited: dict[str, Any] = dict.fromkeys(("max_size", "max_queue", "ping_interval"))
        url = f"ws://127.0.0.1:{self.port}{path}"
        self.socket = await connect(url, additional_headers=headers, proxy=None, **unlimited)

    async def stop(self) -> None:
        self.gateway.kill()
        await self.http.aclose()
