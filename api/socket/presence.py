"""The bodies that one gateway holds. One round serves them all, so an idle body costs little."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from vagus.core.base import one_line
from vagus.devices.bus import Bus
from vagus.store.store import Store

PRESENCE_SECONDS = 2.0
RECHECK_SECONDS = 10.0

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Member:
    name: str
    connection: str
    token_hash: str
    returned: asyncio.Event = field(default_factory=asyncio.Event)
    """Its presence had lapsed, so tasks may be waiting for it."""
    recheck: asyncio.Event = field(default_factory=asyncio.Event)
    """Its token or its messages may have changed."""
    sent: set[str] = field(default_factory=set)
    """Messages that are not to be sent again before the next round."""


@dataclass(eq=False)
class Presence:
    store: Store
    bus: Bus

    def __post_init__(self) -> None:
        self._members: list[Member] = []
        self._rounds: list[asyncio.Task[None]] = []

    @contextmanager
    def holding(self, member: Member) -> Iterator[None]:
        if not self._members:
            self._rounds = [*map(asyncio.create_task, (self._keep_present(), self._look_over()))]
        self._members.append(member)
        try:
            yield
        finally:
            self._members.remove(member)
            if not self._members:
                for running in self._rounds:
                    running.cancel()

    async def _keep_present(self) -> None:
        while True:
            await asyncio.sleep(PRESENCE_SECONDS)
            connections = {member.name: member.connection for member in self._members}
            lapsed = await self.bus.mark_online(connections)
            for member in self._members:
                if member.name in lapsed:
                    member.returned.set()

    async def _look_over(self) -> None:
        """The bus may lose the word that a token was revoked or that a message waits."""
        store = self.store
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            try:
                valid, owed = await store.bodies.token_hashes(), await store.outbox.addressees()
            except Exception as error:  # noqa: BLE001 - a driver's errors must not end the rounds
                log.warning("Bodies' tokens and messages wait: %s", one_line(str(error)))
                continue
            for member in self._members:
                if member.token_hash not in valid or member.name in owed:
                    member.sent.clear()
                    member.recheck.set()
