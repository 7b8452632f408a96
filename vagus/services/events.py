"""Taking an event in, and waking the rules and tasks that it is for."""

from vagus.domain.events import Event
from vagus.services import errands, tasks
from vagus.services.brain import Brain


async def take(brain: Brain, event: Event) -> None:
    """Harmless to repeat, and its sender repeats it until this has returned."""
    store = brain.store
    listening = await store.errands.listening_for(event.source, event.name)
    rules = [rule for rule in listening if rule.trigger and rule.trigger.matches(event)]
    stored = await store.events.add(event, [rule.id for rule in rules])
    for rule in rules:
        await errands.wake(brain, rule)
    for wait in await store.events.waits_for(stored):
        # A repeat must not end a later wait of a task that has had this event.
        earlier = await store.events.waits_of(wait.task) if stored is not event else ()
        if wait.event or all(each.event != stored for each in earlier):
            await store.events.end_wait(wait.call, stored)
            await tasks.try_signal(brain, wait.task, "wake")
