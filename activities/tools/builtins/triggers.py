"""Tools for what is to be done later: schedules, event rules, and waiting for an event."""

from typing import Annotated, Literal

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import Situation, built_in, in_chat, never
from activities.tools.toolbox import Toolbox
from vagus.core.base import digest, one_line, parse
from vagus.core.events import EventPattern
from vagus.core.tools import ToolSpec
from vagus.core.waits import ForEvent
from vagus.errors import VagusError
from vagus.store.tables import now
from vagus.triggers.event_store import EventWait
from vagus.triggers.service import owners_zone
from vagus.triggers.timing import read_span
from vagus.triggers.types import Maker, NewRule, NewSchedule, Trigger, describe

Where = Annotated[tuple[str, ...], Field(description="On its data, as in to=on or celsius>30")]

EVENTS_NAMED = 12


def _may_schedule(asked: Situation) -> bool:
    """A schedule's own run must not set itself again."""
    return not asked.scope.trigger and asked.scope.requester.kind != "agent"


def with_likely_events(spec: ToolSpec, subject: str, toolbox: Toolbox) -> ToolSpec:
    """A tool that takes an event is told the likeliest that there are."""
    if spec.name not in (on_event.__name__, wait_for_event.__name__):
        return spec
    kinds = toolbox.catalogue.event_ranking
    lines = [
        f"{name}: {one_line(kinds.descriptions[name], 250)}"
        for name in kinds.likeliest(subject, EVENTS_NAMED)
    ]
    listed = "\n".join([spec.description, "Source and event:", *lines, "webhook NAME"])
    return spec.but(description=listed)


def _inherited(context: BrainContext, *asked: object) -> tuple[dict[str, object], Maker, str]:
    """The same request twice for one message or task is one trigger."""
    scope, kind = context.scope, context.scope.requester.kind
    if kind == "agent":
        raise VagusError("Only people can set a schedule or a rule.")
    maker = Maker(
        conversation=scope.conversation,
        chat=scope.chat,
        player=scope.requester.name if kind == "guest" else None,
        tainted_by=scope.tainted_by if context.tainted and not context.approved else None,
    )
    place: dict[str, object] = {"agent": scope.agent, "body": scope.body, "folder": scope.folder}
    return place, maker, digest(scope.message or scope.family, *asked)[:8]


async def _take_back(swap: tuple[Trigger, bool], context: BrainContext) -> str:
    trigger, is_set = swap
    triggers = context.services.triggers
    if not is_set:
        await triggers.add(trigger)
        context.undo_data = trigger, True
    elif current := await context.services.store.triggers.get(trigger.id):
        await triggers.remove(current)
        context.undo_data = current, False
    return f"The {trigger.kind} {trigger.id} is {'removed' if is_set else 'set again'}."


@built_in(effect="write", sends=True, resumable=True, undo=_take_back, offered=_may_schedule)
async def schedule(
    text: str,
    context: BrainContext,
    remind: Annotated[bool, Field(description="Only say the text to them")] = False,
    at: Annotated[str, Field(description="Once: 08:30, 2030-05-01 08:30 or in 20m")] = "",
    cron: Annotated[str, Field(description="Weekdays at 8 is 0 8 * * 1-5")] = "",
    every: Annotated[str, Field(description="As in 2h")] = "",
    zone: Annotated[str, Field(description="Only if they name one")] = "",
) -> str:
    """Set a reminder, or an order for later or again and again. Tell them its zone and next run."""
    asked = {"text": text, "remind": remind, "at": at, "cron": cron, "every": every, "zone": zone}
    place, maker, id = _inherited(context, asked)
    given = {name: value for name, value in asked.items() if value}
    new = parse(NewSchedule, place | given, "The schedule")
    made = await context.services.triggers.add_schedule(new, maker, id)
    context.undo_data = made, True
    return f"Schedule {made.id} is set: {describe(made)}. Its results will be reported here."


@built_in(
    effect="write", sends=True, resumable=True, group="events", undo=_take_back, offered=in_chat
)
async def on_event(
    source: str,
    event: str,
    text: str,
    context: BrainContext,
    where: Where = (),
    remind: Annotated[bool, Field(description="Only say the text to them")] = False,
) -> str:
    """Make a rule: each time this event comes, the text is given as an order."""
    asked = {"source": source, "event": event, "text": text, "where": where, "remind": remind}
    place, maker, id = _inherited(context, asked)
    new = parse(NewRule, place | asked, "The rule")
    made = await context.services.triggers.add_rule(new, maker, id)
    context.undo_data = made, True
    return f"Rule {made.id} is set: {describe(made)}. Its results will be reported here."


@built_in(effect="read", offered=in_chat)
async def list_schedules(context: BrainContext) -> str:
    """List their schedules, reminders and event rules. You can then pause or remove one."""
    theirs = await _theirs(context)
    context.outside = any(each.maker.tainted_by for each in theirs)
    context.unlocks.append(steer_schedule.__name__)
    infos = map(describe, theirs)
    lines = (f"{info.id} ({info.status}): {one_line(info.text, 150)}. {info}" for info in infos)
    return "\n".join(lines) or "There are none."


@built_in(effect="write", sends=True, offered=in_chat)
async def steer_schedule(
    id: str, action: Literal["pause", "resume", "remove"], context: BrainContext
) -> str:
    """Steer a schedule, a reminder or an event rule, by its id."""
    trigger = next((each for each in await _theirs(context) if each.id == id.strip()), None)
    if trigger is None:
        raise VagusError(f"There is none with the id {one_line(id, 40)}. List them first.")
    triggers = context.services.triggers
    steer = {"pause": triggers.pause, "resume": triggers.resume, "remove": triggers.remove}[action]
    await steer(trigger)
    return f"Done: {action} {trigger.kind} {trigger.id}."


async def _theirs(context: BrainContext) -> list[Trigger]:
    store, who = context.services.store.triggers, context.scope.requester
    if who.kind == "agent":
        return []
    found = await (store.of_guest(who.bodies[0], who.name) if who.kind == "guest" else store.all())
    # A guest's words would make all that follows in the owner's chat need approval.
    own = (each for each in found if who.kind == "guest" or not each.maker.player)
    return [each for each in own if each.is_live or each.paused]


@built_in(effect="read", confines=True, offered=never)
async def remind(text: str) -> str:
    """The one step of a reminder, whose result is its text."""
    return text


@built_in(effect="read", resumable=True, offered=lambda asked: not asked.in_chat)
async def wait_for_event(
    source: str, event: str, context: BrainContext, where: Where = (), at_most: str = "7d"
) -> str:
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
