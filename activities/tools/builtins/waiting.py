"""A task's tool for waiting until an event comes."""

from typing import Annotated, Any, TypedDict

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in
from vagus.core.base import parse
from vagus.core.events import EventPattern
from vagus.core.waits import ForEvent
from vagus.errors import VagusError
from vagus.store.tables import now
from vagus.triggers.event_store import EventWait
from vagus.triggers.service import owners_zone
from vagus.triggers.spans import read_span

Where = Annotated[tuple[str, ...], Field(description="On its data, as in to=on or celsius>30")]


class Came(TypedDict):
    source: str
    event: str
    time: str
    data: dict[str, Any]


@built_in(effect="read", resumable=True, returns=Came, offered=lambda asked: not asked.in_chat)
async def wait_for_event(
    source: str, event: str, context: BrainContext, where: Where = (), at_most: str = "7d"
) -> str | Came:
    """Wait, at no cost, until this event comes. It is then the result."""
    services, scope, store = context.services, context.scope, context.services.store.events
    if scope.kind != "task":
        raise VagusError("Only a task can wait. Start one.")
    if scope.requester.kind != "owner" and source not in scope.requester.bodies:
        raise VagusError(f"Only the events of {scope.requester.bodies[0]} can be waited for.")
    if (wait := await store.wait(context.id)) is None:
        asked = parse(EventPattern, {"source": source, "event": event, "where": where}, "The event")
        pattern = await services.triggers.known(asked) if scope.requester.kind == "owner" else asked
        deadline = now() + read_span(at_most)
        wait = EventWait(call=context.id, task=scope.id, pattern=pattern, deadline=deadline)
        await store.start_waiting(wait)
    if not wait.event:
        await _look_back(context, wait)
        wait = await store.wait(context.id) or wait
    if came := wait.event:
        context.outside = bool(came.data)
        local = came.time.astimezone(owners_zone(services.live.settings))
        if context.scripted:
            time = local.replace(tzinfo=None).isoformat()
            return Came(source=came.source, event=came.name, time=time, data=came.data)
        return f"{came.label} came at {local:%Y-%m-%d %H:%M:%S.%f}"[:-3] + f". {came.data_text}"
    if wait.deadline <= now():
        raise VagusError(f"No event {wait.pattern} came within {at_most}.")
    context.wait = ForEvent(text=f"Waiting for {wait.pattern}", call=context.id)
    return ""


async def _look_back(context: BrainContext, wait: EventWait) -> None:
    store = context.services.store
    since = await context.services.events.heard_from(wait.task)
    had = [each.event for each in await store.events.waits_of(wait.task)]
    for event in await store.events.since(wait.pattern, since):
        if event not in had and event.received <= wait.deadline:
            return await store.events.end_wait(wait.call, event)
    return None
