"""Taking an event in, and waking the rules and tasks that it is for."""

from dataclasses import dataclass
from datetime import datetime

from vagus.core.events import Event
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.service import TaskService
from vagus.triggers.service import TriggerService


@dataclass(frozen=True)
class EventService:
    store: Store
    tasks: TaskService
    triggers: TriggerService

    async def take(self, event: Event) -> None:
        """Harmless to repeat, and its sender repeats it until this has returned."""
        store = self.store
        listening = await store.triggers.listening_for(event.source, event.name)
        rules = [rule for rule in listening if rule.pattern and rule.pattern.matches(event)]
        stored = await store.events.add(event, [rule.id for rule in rules])
        for rule in rules:
            await self.triggers.wake(rule)
        for wait in await store.events.waits_for(stored):
            if wait.event or stored is event or await self._is_news(stored, wait.task):
                await store.events.end_wait(wait.call, stored)
                await self.tasks.try_signal(wait.task, "wake")

    async def heard_from(self, task: str) -> datetime:
        """What a task has just set going may happen before it begins to wait."""
        stored = await self.store.tasks.get(task)
        return await self.store.effects.latest(task) or (stored.created if stored else now())

    async def _is_news(self, repeat: Event, task: str) -> bool:
        had = [wait.event for wait in await self.store.events.waits_of(task)]
        return repeat not in had and repeat.received >= await self.heard_from(task)
