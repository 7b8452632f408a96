"""Which of a body's calls take turns. Those that conflict run in the order in which they came."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from vagus.core.tools import ToolSpec


@dataclass(frozen=True)
class Claim:
    exclusive: str | None
    group: str | None
    """Set if the call changes things of a group whose tools name them, such as files."""
    thing: str | None
    """Which of those things. None stands for any of them."""

    def conflicts_with(self, other: "Claim") -> bool:
        if self.exclusive and self.exclusive == other.exclusive:
            return True
        if self.group is None or self.group != other.group:
            return False
        return self.thing is None or other.thing is None or self.thing == other.thing


def claim_of(spec: ToolSpec, thing: str | None, offered: Iterable[ToolSpec]) -> Claim:
    if spec.resource:
        return Claim(spec.exclusive, spec.group or "", thing)
    is_named = any(other.resource and other.group == spec.group for other in offered)
    return Claim(spec.exclusive, spec.group if is_named and spec.effect != "read" else None, None)


class Resources:
    def __init__(self) -> None:
        self._claims: dict[asyncio.Event, Claim] = {}

    @asynccontextmanager
    async def hold(self, claim: Claim) -> AsyncIterator[None]:
        ahead = [ended for ended, other in self._claims.items() if other.conflicts_with(claim)]
        released = asyncio.Event()
        self._claims[released] = claim
        try:
            for ended in ahead:
                await ended.wait()
            yield
        finally:
            del self._claims[released]
            released.set()
