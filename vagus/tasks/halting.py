"""A player's "stop" and "go", which need no model."""

from contextlib import suppress
from dataclasses import dataclass

from vagus.core.chat import Place
from vagus.core.task import TaskView
from vagus.errors import ConflictError
from vagus.store.store import Store
from vagus.tasks.service import TaskService

TASKS_READ = 200


@dataclass(frozen=True)
class Halting:
    store: Store
    tasks: TaskService

    async def halt(self, place: Place) -> str:
        """Cancel their own orders. With the right to stop, pause the rest of that stack too."""
        here, who = await self._on_stack(place), place.requester
        own = [view for view in here if view.scope.requester == who]
        may_stop = await self._may_stop(place)
        others = [view for view in here if view not in own and may_stop]
        # Those below come first, so that none of them gets the turn meanwhile.
        await self._signal(others, "pause")
        await self._signal(own, "cancel")
        if any(view.scope.requester.kind == "owner" for view in others):
            return "Stopped. My owner's task is paused until they resume it."
        if others:
            return "Stopped. My other work is paused until you tell me to go."
        if own or not here:
            return "Stopped." if own else "I am not doing anything."
        return "You have no open order, and may not stop my other work."

    async def _signal(self, views: list[TaskView], signal: str) -> None:
        for view in views:
            # It has ended meanwhile.
            with suppress(ConflictError):
                await self.tasks.signal_task(view.scope.id, signal)

    async def go_on(self, place: Place) -> str:
        """The owner's own tasks wait for the owner."""
        may_stop = await self._may_stop(place)
        paused = [
            view
            for view in await self._on_stack(place)
            if view.paused
            if view.scope.requester == place.requester
            or (may_stop and view.scope.requester.kind != "owner")
        ]
        await self._signal(paused, "resume")
        return "Going on." if paused else "Nothing is paused that you may resume."

    async def _on_stack(self, place: Place) -> list[TaskView]:
        found = await self.store.tasks.newest_open(place.agent, TASKS_READ)
        views = (task.view for task in reversed(found))
        return [view for view in views if view.scope.stack == place.body and view.parent is None]

    async def _may_stop(self, place: Place) -> bool:
        profile = (await self.store.minds.get(place.agent)).profile
        return place.player is None or profile.friend(place.requester).may_stop
