"""Making and steering schedules and event rules."""

import secrets
from zoneinfo import ZoneInfo

from temporalio.common import WorkflowIDConflictPolicy
from tzlocal import get_localzone_name

from vagus.domain.base import one_line
from vagus.domain.chat import Place
from vagus.domain.errands import (
    Errand,
    ErrandInfo,
    ErrandKind,
    Maker,
    NewRule,
    NewSchedule,
    Wish,
    describe,
    errand_workflow,
    order_for,
)
from vagus.domain.events import WEBHOOK, EventKind, Trigger
from vagus.domain.stubs import Named
from vagus.domain.timing import read_timing
from vagus.domain.views import Accepted
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.services import agents, tasks
from vagus.services.brain import Brain
from vagus.settings import Settings
from vagus.store.tables import now
from vagus.temporal import TASK_QUEUE, WORKFLOW_TASK_TIMEOUT, agent_attribute

MOST_ERRANDS = 1_000
MOST_FOR_A_GUEST = 10
GUEST_RUNS_A_DAY = 24
LISTED_BY = {"schedule": "vagus schedule list", "rule": "vagus when list"}


def owners_zone(settings: Settings) -> ZoneInfo:
    return ZoneInfo(settings.zone or get_localzone_name() or "UTC")


async def add_schedule(
    brain: Brain, new: NewSchedule, maker: Maker | None = None, id: str | None = None
) -> Errand:
    zone, moment = new.zone or owners_zone(brain.settings).key, now()
    timing = read_timing(moment, zone, new.cron, new.every, new.at)
    errand = await _errand(brain, new, maker, id)
    return await _add(brain, errand.but(timing=timing, next_run=timing.next_after(moment)))


async def add_rule(
    brain: Brain, new: NewRule, maker: Maker | None = None, id: str | None = None
) -> Errand:
    trigger = await known(brain, Trigger(source=new.source, event=new.event, where=new.where))
    errand = await _errand(brain, new, maker, id)
    return await _add(brain, errand.but(trigger=trigger, quiet=new.quiet))


async def _errand(brain: Brain, new: Wish, maker: Maker | None, id: str | None) -> Errand:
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
    return Errand(id=id or secrets.token_hex(4), wish=wish, maker=maker or Maker())


async def _add(brain: Brain, errand: Errand) -> Errand:
    store, body, player = brain.store.errands, errand.wish.body, errand.maker.player
    # What can be wrong with its orders shows now, not when nobody is looking.
    order_for(errand, errand.id)
    if player and errand.timing and errand.timing.exceeds(GUEST_RUNS_A_DAY):
        raise VagusError(f"A guest's schedule runs at most {GUEST_RUNS_A_DAY} times a day.")
    others = [e for e in await store.all() if e.id != errand.id and (e.is_live or e.paused)]
    # Guests share an allowance of their own, so that they cannot use up the owner's.
    alike = [other for other in others if bool(other.maker.player) == bool(player)]
    theirs = [other for other in alike if (other.wish.body, other.maker.player) == (body, player)]
    if len(alike) >= MOST_ERRANDS or (player and len(theirs) >= MOST_FOR_A_GUEST):
        raise ConflictError(
            f"The limit is {MOST_ERRANDS:,} schedules and rules, and {MOST_FOR_A_GUEST} for a "
            "guest. Remove one first."
        )
    await store.add(errand)
    await wake(brain, errand)
    return errand


async def event_kinds(brain: Brain) -> list[EventKind]:
    hooks = [EventKind(source=WEBHOOK, name=name) for name in await brain.store.webhooks.names()]
    return [kind for body in await brain.store.bodies.all() for kind in body.event_kinds] + hooks


async def known(brain: Brain, trigger: Trigger) -> Trigger:
    """Spelt as its source spells it. A body that declares no events is taken to have any."""
    kinds = await event_kinds(brain)
    theirs = [kind for kind in kinds if kind.source.lower() == trigger.source.lower()]
    for kind in sorted(theirs, key=lambda kind: kind.name != trigger.event):
        if kind.name.lower() == trigger.event.lower():
            return trigger.but(source=kind.source, event=kind.name)
    if not theirs and await brain.store.bodies.get(trigger.source):
        return trigger
    listed = ", ".join(f"{kind.source} {kind.name}" for kind in theirs or kinds)
    mend = f"There are: {one_line(listed, 600)}." if listed else "Add a body or a webhook first."
    raise NotFoundError(f"There is no event {trigger.source} {trigger.event}. {mend}")


async def wake(brain: Brain, errand: Errand) -> None:
    """Have its workflow look at it afresh, starting that if it is not running."""
    await brain.temporal.start_workflow(
        "Errand",
        Named(name=errand.id),
        id=errand_workflow(errand),
        task_queue=TASK_QUEUE,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        search_attributes=agent_attribute(errand.wish.agent),
        static_summary=f"The {errand.kind} {errand.id}",
        start_signal="wake",
    )


async def wake_all(brain: Brain) -> None:
    """A crash can fall between storing an errand or an event, and waking what it is for."""
    for errand in await brain.store.errands.all():
        if errand.is_live and (errand.timing or await brain.store.events.hits_of(errand.id)):
            await wake(brain, errand)
    for task in await brain.store.events.open_tasks_that_had_one():
        await tasks.try_signal(brain, task, "wake")


async def require(brain: Brain, kind: ErrandKind, id: str) -> Errand:
    errand = await brain.store.errands.get(id.strip().lower())
    if errand is None or errand.kind != kind:
        raise NotFoundError(f"There is no {kind} {one_line(id, 40)}. See `{LISTED_BY[kind]}`.")
    return errand


async def listing(brain: Brain, errands: list[Errand]) -> list[ErrandInfo]:
    last = tuple(errand.progress.last_task or "" for errand in errands)
    status = {task.view.scope.id: task.view.status for task in await brain.store.tasks.named(last)}
    return [describe(errand, status.get(task)) for errand, task in zip(errands, last, strict=True)]


async def pause(brain: Brain, errand: Errand) -> None:
    await brain.store.errands.pause(errand.id)
    await wake(brain, errand)


async def resume(brain: Brain, errand: Errand) -> None:
    if errand.timing and errand.next_run is None:
        raise VagusError(f"Schedule {errand.id} has had its one run. Add another.")
    if errand.paused:
        # A single time that passed in the pause is still owed.
        next_run = (errand.timing and errand.timing.next_after(now())) or errand.next_run
        progress = errand.progress.but(note="", echoes=0, held_since=None)
        await brain.store.errands.resume(errand.id, progress, next_run)
    await wake(brain, errand)


async def run_now(brain: Brain, errand: Errand) -> Accepted:
    order = order_for(errand, f"{errand.id}-now-{secrets.token_hex(3)}")
    accepted = await tasks.give_order(brain, order)
    await brain.store.errands.note(errand.id, errand.progress.but(last_task=accepted.id))
    return accepted


async def remove(brain: Brain, errand: Errand) -> None:
    await brain.store.errands.remove(errand.id)
    await wake(brain, errand)


async def forget_body(brain: Brain, body: str, what_happened: str) -> None:
    """Whatever has this name from now on is not trusted as it was."""
    for errand in await brain.store.errands.all():
        if body in (errand.wish.body, errand.trigger and errand.trigger.source):
            note = f"It was paused when {body} {what_happened}."
            await brain.store.errands.note(errand.id, errand.progress.but(note=note))
            await pause(brain, errand)
