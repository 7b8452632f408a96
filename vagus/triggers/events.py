"""Taking an event in, and waking the rules and tasks that it is for."""

from datetime import datetime

from vagus.brain import Brain
from vagus.core.events import Event
from vagus.store.tables import now
from vagus.tasks import service as tasks
from vagus.triggers import service as triggers


async def take(brain: Brain, event: Event) -> None:
    """Harmless to repeat, and its sender repeats it until this has returned."""
    store = brain.store
    listening = await store.triggers.listening_for(event.source, event.name)
    rules = [rule for rule in listening if rule.pattern and rule.pattern.matches(event)]
    stored = await store.events.add(event, [rule.id for rule in rules])
    for rule in rules:
        await triggers.wake(brain, rule)
    for wait in await store.events.waits_for(stored):
        if wait.event or stored is event or await _is_news(brain, stored, wait.task):
            await store.events.end_wait(wait.call, stored)
            await tasks.try_signal(brain, wait.task, "wake")


async def heard_from(brain: Brain, task: str) -> datetime:
    """What a task has just set going may happen before it begins to wait."""
    stored = await brain.store.tasks.get(task)
    return await brain.store.effects.latest(task) or (stored.created if stored else now())


async def _is_news(brain: Brain, repeat: Event, task: str) -> bool:
    had = [wait.event for wait in await brain.store.events.waits_of(task)]
    return repeat not in had and repeat.received >= await heard_from(brain, task)
