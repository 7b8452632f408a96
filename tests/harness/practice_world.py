"""The Minecraft practice world under a test's control, and a second player to put in it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from bodies.minecraft.node import node_command
from bodies.minecraft.wire import Peer
from tests.harness.servers import START_SECONDS, shared_cache
from vagus.errors import VagusError

Event = dict[str, Any]
Hazard = Literal["zombie", "fire", "lava", "water", "sand", "low_health", "hunger"]


@dataclass(frozen=True)
class Reaction:
    """From the hazard's first packet to the player's first answer; None if none came in 2 s."""

    ms: float | None
    packet: str | None
    # What the player was sending anyway, which did not count.
    ignored: list[str]


@dataclass(frozen=True)
class Line:
    player: str
    text: str
    whisper: bool


async def _start(
    script: str, arguments: list[str], awaited: str, on_event: Callable[[Event], None]
) -> tuple[Peer, Event]:
    """Start one of the driver's scripts, whose first event must be the awaited one."""
    command = await asyncio.to_thread(node_command, shared_cache(), script)
    first: asyncio.Future[Event] = asyncio.get_running_loop().create_future()

    def hear(event: Event) -> None:
        if first.done():
            on_event(event)
        else:
            first.set_result(event)

    peer = await Peer.start([*command, *arguments], hear)
    ended = asyncio.create_task(peer.wait())
    waits: list[asyncio.Future[Any]] = [first, ended]
    await asyncio.wait(waits, timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    ended.cancel()
    event = first.result() if first.done() else {}
    if event.get("event") != awaited:
        await peer.close()
        raise VagusError(event.get("reason", f"{script} did not start."))
    return peer, event


class PracticeWorld:
    """Its requests are listed in bodies/minecraft/driver/practice/control.ts."""

    def __init__(self, peer: Peer, port: int) -> None:
        self.peer, self.port = peer, port

    @classmethod
    async def start(cls, *, port: int = 0, seed: int = 1, folder: Path | None = None) -> Self:
        arguments = ["--control", f"--port={port}", f"--seed={seed}"]
        arguments += [f"--folder={folder}"] if folder else []
        peer, ready = await _start("practice/main.ts", arguments, "ready", lambda _: None)
        return cls(peer, ready["port"])

    async def ask(self, op: str, /, **args: object) -> Any:
        return await self.peer.ask(op, **args)

    async def inventory(self, player: str) -> dict[str, int]:
        return dict(await self.ask("inventory", player=player))

    async def hazard(self, player: str, kind: Hazard, settle_seconds: float = 5) -> Reaction:
        """Wait that long at most for the player to be still, then time their answer."""
        answer = await self.ask("hazard", player=player, kind=kind, settle_seconds=settle_seconds)
        return Reaction(**answer)

    async def stop(self) -> None:
        await self.peer.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()


class Player:
    """A real client that stands still, and so picks up what is thrown to it."""

    _peer: Peer

    def __init__(self, name: str) -> None:
        self.name = name
        # What other players have said.
        self.heard: list[Line] = []
        self.left_because: str | None = None
        self._news = asyncio.Event()

    @classmethod
    async def join(cls, port: int, name: str = "Alex") -> Self:
        player = cls(name)
        arguments = [str(port), name]
        player._peer, _ = await _start("practice/visitor.ts", arguments, "joined", player._hear)
        return player

    def _hear(self, event: Event) -> None:
        if event["event"] == "chat":
            self.heard.append(Line(event["player"], event["text"], event["whisper"]))
        elif event["event"] == "left":
            self.left_because = event["reason"]
        self._news.set()

    async def say(self, text: str) -> None:
        await self._peer.ask("say", text=text)

    async def hear(self, wanted: Callable[[Line], bool], seconds: float = 60) -> Line:
        """The first such line, whether it has been said already or is still to come."""
        async with asyncio.timeout(seconds):
            while not (lines := [line for line in self.heard if wanted(line)]):
                self._news.clear()
                await self._news.wait()
        return lines[0]

    async def script(self, code: str) -> Any:
        """Run the body of an async function that sees bot, Vec3, once, sleep and until."""
        return await self._peer.ask("script", code=code)

    async def stop(self) -> None:
        await self._peer.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()
