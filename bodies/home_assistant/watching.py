"""Changes of state as events."""

import asyncio
import time
from typing import Annotated, NoReturn

from pydantic import Field

from bodies.home_assistant.changes import Changes
from bodies.home_assistant.house import Entity, Json
from bodies.home_assistant.link import Link
from bodies.home_assistant.naming import the_one
from bodies.home_assistant.reading import Words
from vagus import Body

EVENT = "state_changed"
DESCRIPTION = (
    "An entity of the home changed state. Fields: entity_id, name, domain, device_class, area, "
    "from, to, unit. States are text, such as on, off, open, unlocked, home. Lights, switches, "
    "locks, alarms, covers, people, buttons and door, window, smoke and leak sensors are watched; "
    "for any other, such as motion or temperature, call watch_entity first."
)
HELD_SECONDS = 1.0


class Watcher:
    def __init__(self, body: Body, link: Link) -> None:
        self._body, self._link = body, link
        self._changes = Changes()
        self._ready: asyncio.Queue[Json] = asyncio.Queue()
        link.on_state = self._note
        body.event(EVENT, DESCRIPTION)
        body.tool(self.watch_entity, effect="write", sends=True, group="home")

    async def watch_entity(
        self, entity: Annotated[Words, Field(description="Its id or name")], watch: bool = True
    ) -> str:
        """Start or stop the state_changed events of a sensor or device in the home, for rules."""
        found, options = the_one(list(self._link.house), entity), self._link.options
        self._link.keep(options.but(watched=options.watched | {found.id: watch}))
        return f"Changes of {found.id} are {'now' if watch else 'no longer'} reported."

    async def keep_emitting(self) -> NoReturn:
        while True:
            await self._body.emit(EVENT, await self._ready.get())

    async def keep_releasing(self) -> NoReturn:
        while True:
            await asyncio.sleep(HELD_SECONDS)
            for event in self._changes.due(time.monotonic()):
                self._ready.put_nowait(event)

    def _note(self, entity: Entity) -> None:
        if event := self._changes.note(entity, self._link.options.watched, time.monotonic()):
            self._ready.put_nowait(event)
