"""Making and steering schedules and event rules."""

import secrets
from zoneinfo import ZoneInfo

from temporalio.common import WorkflowIDConflictPolicy
from tzlocal import get_localzone_name

from vagus.brain import Brain
from vagus.core.base import one_line
from vagus.core.chat import Place
from vagus.core.events import WEBHOOK, EventKind, EventPattern
from vagus.core.stubs import Named
from vagus.core.views import Accepted
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.mind import agents
from vagus.settings import Settings
from vagus.store.tables import now
from vagus.tasks import service as tasks
from vagus.temporal import TASK_QUEUE, WORKFLOW_TASK_TIMEOUT, agent_attribute
from vagus.triggers.timing import read_timing
from vagus.triggers.types import (
    Maker,
    NewRule,
    NewSchedule,
    Trigger,
    TriggerInfo,
    TriggerKind,
    Wish,
    describe,
    order_for,
    trigger_workflow,
)

MOST_TRIGGERS = 1_000
MOST_FOR_A_GUEST = 10
GUEST_RUNS_A_DAY = 24
LISTED_BY = {"schedule": "vagus schedule list", "rule": "vagus when list"}


def owners_zone(settings: Settings) -> ZoneInfo:
    return ZoneInfo(settings.zone or get_localzone_name() or "UTC")


async def add_schedule(
    brain: Brain, new: NewSchedule, maker: Maker | None = None, id: str | None = None
) -> Trigger:
    zone, moment = new.zone or owners_zone(brain.settings).key, now()
    timing = read_timing(moment, zone, new.cron, new.every, new.at)
    trigger = await _trigger(brain, new, maker, id)
    return await _add(brain, trigger.but(timing=timing, next_run=timing.next_after(moment)))


async def add_rule(
    brain: Brain, new: NewRule, maker: Maker | None = None, id: str | None = None
) -> Trigger:
    pattern = await known(brain, EventPattern(source=new.source, event=new.event, where=new.where))
    trigger = await _trigger(brain, new, maker, id)
    return await _add(brain, trigger.but(pattern=pattern, quiet=new.quiet))


async def _trigger(brain: Brain, new: Wish, maker: Maker | None, id: str | None) -> Trigger:
    wish = Wish(**{name: getattr(new, name) for name in Wish.model_fields})
    await agents.require(brain, wish.agent)
    if maker is None and wish.body is None:
        chat = await brain.store.conversations.current(Place(agent=wish.agent))
        maker = Maker(conversation=chat.id)
    elif maker is None and wish.body:
        body = await brain.store.bodies.get(wish.body)
        if body is None or body.role != "owner":
            raise NotFoundError(
                f"Results cannot go to {wish.body}: choose a body with the role owner. "
                "`vagus bodies` lists them."
            )
    return Trigger(id=id or secrets.token_hex(4), wish=wish, maker=maker or Maker())


async def _add(brain: Brain, trigger: Trigger) -> Trigger:
    store, body, player = brain.store.triggers, trigger.wish.body, trigger.maker.player
    # What can be wrong with its orders shows now, not when nobody is looking.
    order_for(trigger, trigger.id)
    if player and trigger.timing and trigger.timing.exceeds(GUEST_RUNS_A_DAY):
        raise VagusError(f"A guest's schedule runs at most {GUEST_RUNS_A_DAY} times a day.")
    others = [e for e in await store.all() if e.id != trigger.id and (e.is_live or e.paused)]
    # Guests share an allowance of their own, so that they cannot use up the owner's.
    alike = [other for other in others if bool(other.maker.player) == bool(player)]
    theirs = [other for other in alike if (other.wish.body, other.maker.player) == (body, player)]
    if len(alike) >= MOST_TRIGGERS or (player and len(theirs) >= MOST_FOR_A_GUEST):
        raise ConflictError(
            f"The limit is {MOST_TRIGGERS:,} schedules and rules, and {MOST_FOR_A_GUEST} for a "
            "guest. Remove one first."
        )
    await store.add(trigger)
    await wake(brain, trigger)
    return trigger


async def event_kinds(brain: Brain) -> list[EventKind]:
    hooks = [EventKind(source=WEBHOOK, name=name) for name in await brain.store.webhooks.names()]
    return [kind for body in await brain.store.bodies.all() for kind in body.event_kinds] + hooks


async def known(brain: Brain, pattern: EventPattern) -> EventPattern:
    """Spelt as its source spells it. A body that declares no events is taken to have any."""
    kinds = await event_kinds(brain)
    theirs = [kind for kind in kinds if kind.source.lower() == pattern.source.lower()]
    for kind in sorted(theirs, key=lambda kind: kind.name != pattern.event):
        if kind.name.lower() == pattern.event.lower():
            return pattern.but(source=kind.source, event=kind.name)
    if not theirs and await brain.store.bodies.get(pattern.source):
        return pattern
    listed = ", ".join(f"{kind.source} {kind.name}" for kind in theirs or kinds)
    fix = f"There are: {one_line(listed, 600)}." if listed else "Add a body or a webhook first."
    raise NotFoundError(f"There is no event {pattern.source} {pattern.event}. {fix}")


async def wake(brain: Brain, trigger: Trigger) -> None:
    """Have its workflow look at it afresh, starting that if it is not running."""
    await brain.temporal.start_workflow(
        "Trigger",
        Named(name=trigger.id),
        id=trigger_workflow(trigger),
        task_queue=TASK_QUEUE,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        search_attributes=agent_attribute(trigger.wish.agent),
        static_summary=f"The {trigger.kind} {trigger.id}",
        start_signal="wake",
    )


async def wake_all(brain: Brain) -> None:
    """A crash can fall between storing a trigger or an event, and waking what it is for."""
    for trigger in await brain.store.triggers.all():
        if trigger.is_live and (trigger.timing or await brain.store.events.hits_of(trigger.id)):
            await wake(brain, trigger)
    for task in await brain.store.events.open_tasks_that_had_one():
        await tasks.try_signal(brain, task, "wake")


async def require(brain: Brain, kind: TriggerKind, id: str) -> Trigger:
    trigger = await brain.store.triggers.get(id.strip().lower())
    if trigger is None or trigger.kind != kind:
        raise NotFoundError(f"There is no {kind} {one_line(id, 40)}. See `{LISTED_BY[kind]}`.")
    return trigger


async def listing(brain: Brain, triggers: list[Trigger]) -> list[TriggerInfo]:
    last = tuple(trigger.progress.last_task or "" for trigger in triggers)
    status = {task.view.scope.id: task.view.status for task in await brain.store.tasks.named(last)}
    return [
        describe(trigger, status.get(task)) for trigger, task in zip(triggers, last, strict=True)
    ]


async def pause(brain: Brain, trigger: Trigger) -> None:
    await brain.store.triggers.pause(trigger.id)
    await wake(brain, trigger)


async def resume(brain: Brain, trigger: Trigger) -> None:
    if trigger.timing and trigger.next_run is None:
        raise VagusError(f"Schedule {trigger.id} has had its one run. Add another.")
    if trigger.paused:
        # A single time that passed in the pause is still owed.
        next_run = (trigger.timing and trigger.timing.next_after(now())) or trigger.next_run
        progress = trigger.progress.but(note="", echoes=0, held_since=None)
        await brain.store.triggers.resume(trigger.id, progress, next_run)
    await wake(brain, trigger)


async def run_now(brain: Brain, trigger: Trigger) -> Accepted:
    order = order_for(trigger, f"{trigger.id}-now-{secrets.token_hex(3)}")
    accepted = await tasks.give_order(brain, order)
    await brain.store.triggers.note(trigger.id, trigger.progress.but(last_task=accepted.id))
    return accepted


async def remove(brain: Brain, trigger: Trigger) -> None:
    await brain.store.triggers.remove(trigger.id)
    await wake(brain, trigger)


async def forget_body(brain: Brain, body: str, what_happened: str) -> None:
    """Whatever has this name from now on is not trusted as it was."""
    for trigger in await brain.store.triggers.all():
        if body in (trigger.wish.body, trigger.pattern and trigger.pattern.source):
            note = f"It was paused when {body} {what_happened}."
            await brain.store.triggers.note(trigger.id, trigger.progress.but(note=note))
            await pause(brain, trigger)
