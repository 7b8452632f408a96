"""Buttons, as the bot's own reactions: a person presses one to add theirs."""

import asyncio
from contextlib import suppress

from bodies.matrix.events import REACTION
from bodies.matrix.session import Session
from vagus.sdk import Button, ClosedError, LaterError, RejectedError, digest

LATE_TRIES = 10
RETRY_SECONDS = 5
YIELD_SECONDS = 1
"""So a message that waits for the same rate limit goes first."""


class Buttons:
    """A message works without them, since its text has the commands. So none holds it up."""

    def __init__(self) -> None:
        self._late: dict[str, asyncio.Task[None]] = {}

    async def aclose(self) -> None:
        for message in list(self._late):
            await self.stop(message)

    async def offer(
        self, session: Session, room: str, message: str, buttons: tuple[Button, ...]
    ) -> None:
        symbols = [button.symbol for button in buttons]
        if (wait := await _react(session, room, message, symbols)) is not None:
            await self.stop(message)
            late = asyncio.create_task(_react_later(session, room, message, symbols, wait))
            self._late = {id: task for id, task in self._late.items() if not task.done()}
            self._late[message] = late

    async def stop(self, message: str) -> None:
        """Those that are placed stay: each removal would use the rate limit as a message does."""
        if task := self._late.pop(message, None):
            task.cancel()
            await asyncio.wait([task])


async def _react(session: Session, room: str, message: str, symbols: list[str]) -> float | None:
    """Takes those that it has placed off the list. Gives the seconds to wait, if any are left."""
    while symbols:
        related = {"rel_type": "m.annotation", "event_id": message, "key": symbols[0]}
        content, transaction = {"m.relates_to": related}, digest(message, symbols[0])
        try:
            # No app encrypts a reaction.
            with suppress(ClosedError, RejectedError):
                await session.send_unencrypted(room, REACTION, content, transaction)
        except LaterError as error:
            return error.seconds or RETRY_SECONDS
        del symbols[0]
    return None


async def _react_later(
    session: Session, room: str, message: str, symbols: list[str], wait: float | None
) -> None:
    for _ in range(LATE_TRIES):
        if wait is None:
            return
        await asyncio.sleep(wait + YIELD_SECONDS)
        wait = await _react(session, room, message, symbols)
