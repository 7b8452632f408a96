"""The bot's one connection to the game, through the driver, which is started again if it dies."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from bodies.minecraft.wire import Listener, Peer
from vagus import VagusError

RESTART_SECONDS = 2
NEWS_SECONDS = 0.1
# A driver that dies this often before it has joined will not do better.
MAX_FAILED_STARTS = 3

log = logging.getLogger(__name__)


class AwayError(VagusError):
    def __init__(self) -> None:
        super().__init__("The bot is not in the game.")


class Game:
    def __init__(self, command: Sequence[str], login: Mapping[str, object]) -> None:
        self.username = str(login["username"])
        self.joined = asyncio.Event()
        self._command, self._login = command, login
        self._listeners: dict[str, list[Listener]] = {}
        self._peer: Peer | None = None
        self._fatal: str | None = None
        self._failed_starts = 0

    def on(self, event: str, listener: Callable[[dict[str, Any]], object]) -> None:
        self._listeners.setdefault(event, []).append(listener)

    @property
    def driver(self) -> Peer:
        if self._peer is None or not self.joined.is_set():
            raise AwayError
        return self._peer

    async def has_left(self) -> bool:
        """After a request has failed. The news of leaving may be just behind its answer."""
        await asyncio.sleep(NEWS_SECONDS)
        return not self.joined.is_set()

    async def stay(self, on_docs: Callable[[str], object]) -> NoReturn:
        while True:
            peer = self._peer = await Peer.start(self._command, self._hear)
            try:
                peer.send(self._login)
                await self._see_out(peer, on_docs)
            finally:
                await peer.close()
            await asyncio.sleep(RESTART_SECONDS)

    async def _see_out(self, peer: Peer, on_docs: Callable[[str], object]) -> None:
        try:
            on_docs(await peer.ask("docs"))
            cause = f"The driver ended with code {await peer.wait()}."
        except VagusError as error:
            cause = str(error)
        self._failed_starts += 1
        if self._fatal or self._failed_starts >= MAX_FAILED_STARTS:
            raise VagusError(self._fatal or cause)
        self._hear({"event": "left", "reason": cause})

    def _hear(self, event: dict[str, Any]) -> None:
        match event:
            case {"event": "joined", "username": str(username)}:
                self.username, self._failed_starts = username, 0
                self.joined.set()
                place = f"{event['host']}:{event['port']} (Minecraft {event['version']})"
                log.info("Joined the game at %s as %s.", place, username)
            case {"event": "left", "reason": reason}:
                self.joined.clear()
                log.warning("Not in the game: %s", reason)
            case {"event": "fatal", "reason": str(reason)}:
                self._fatal = reason
            case {"event": "notice", "text": text}:
                log.info("%s", text)
            case {"event": "died"}:
                log.info("The bot died, and goes on from its spawn.")
        for listener in self._listeners.get(event["event"], ()):
            listener(event)
