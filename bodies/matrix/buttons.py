"""Buttons, as the bot's own reactions: a person presses one to add theirs."""

import asyncio
from contextlib import suppress

from nio import Api
from nio.api import RelationshipType

from bodies.matrix.events import REACTION
from bodies.matrix.homeserver import NO_TOKEN
from bodies.matrix.session import Session
from vagus.sdk import Button, ClosedError, LaterError, RejectedError, digest

LATE_TRIES = 10
RETRY_SECONDS = 5


class Buttons:
    """A message works without them, since its text has the commands. So none holds it up."""

    def __init__(self) -> None:
        self._late: dict[str, asyncio.Task[None]] = {}

    async def aclose(self) -> None:
        for message in list(self._late):
            await self._stop(message)

    async def offer(
        self, session: Session, room: str, message: str, buttons: tuple[Button, ...]
    ) -> None:
        symbols = [button.symbol for button in buttons]
        if (wait := await _react(session, room, message, symbols)) is not None:
            await self._stop(message)
            late = asyncio.create_task(_react_later(session, room, message, symbols, wait))
            self._late = {id: task for id, task in self._late.items() if not task.done()}
            self._late[message] = late

    async def drop(self, session: Session, room: str, message: str) -> None:
        await self._stop(message)
        request = Api.room_get_event_relations(
            NO_TOKEN, room, message, RelationshipType.annotation, limit=100
        )
        for reaction in (await session.server.ask(request))["chunk"]:
            if reaction["sender"] == session.user:
                id = reaction["event_id"]
                await session.server.ask(Api.room_redact(NO_TOKEN, room, id, digest("drop", id)))

    async def _stop(self, message: str) -> None:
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
        await asyncio.sleep(wait)
        wait = await _react(session, room, message, symbols)
