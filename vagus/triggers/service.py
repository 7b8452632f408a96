"""Making and steering schedules and event rules."""

import secrets
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from temporalio.client import Client
from tzlocal import get_localzone_name

from vagus.configuration.live import LiveSettings
from vagus.core.base import one_line
from vagus.core.chat import Place
from vagus.core.events import WEBHOOK, EventKind, EventPattern
from vagus.core.views import Accepted
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.mind.agents import Agents
from vagus.settings import Settings
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.service import TaskService
from vagus.temporal import start_run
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
    tending,
)

MOST_TRIGGERS = 1_000
MOST_FOR_A_GUEST = 10
GUEST_RUNS_A_DAY = 24
LISTED_BY = {"schedule": "vagus schedule list", "rule": "vagus when list"}


def owners_zone(settings: Settings) -> ZoneInfo:
    return ZoneInfo(settings.zone or get_localzone_name() or "UTC")


@dataclass(frozen=True)
class TriggerService:
    store: Store
    live: LiveSettings
    temporal: Client
    agents: Agents
    tasks: TaskService

    async def add_schedule(
        self, new: NewSchedule, maker: Maker | None = None, id: str | None = None
    ) -> Trigger:
        zone, moment = new.zone or owners_zone(self.live.settings).key, now()
        timing = read_timing(moment, zone, new.cron, new.every, new.at)
        trigger = await self._trigger(new, maker, id)
        return await self.add(trigger.but(timing=timing, next_run=timing.next_after(moment)))

    async def add_rule(
        self, new: NewRule, maker: Maker | None = None, id: str | None = None
    ) -> Trigger:
        pattern = await self.known(
            EventPattern(source=new.source, event=new.event, where=new.where)
        )
        trigger = await self._trigger(new, maker, id)
        return await self.add(trigger.but(pattern=pattern, quiet=new.quiet))

    async def _trigger(self, new: Wish, maker: Maker | None, id: str | None) -> Trigger:
        wish = Wish(**{name: getattr(new, name) for name in Wish.model_fields})
        await self.agents.require(wish.agent)
        if maker is None and wish.body is None:
            chat = await self.store.conversations.current(Place(agent=wish.agent))
            maker = Maker(conversation=chat.id)
        elif maker is None and wish.body:
            body = await self.store.bodies.get(wish.body)
            if body is None or body.role != "owner":
                raise NotFoundError(
                    f"Results cannot go to {wish.body}: choose a body with the role owner. "
                    "`vagus bodies` lists them."
                )
        return Trigger(id=id or secrets.token_hex(4), wish=wish, maker=maker or Maker())

    async def add(self, trigger: Trigger) -> Trigger:
        store, body, player = self.store.triggers, trigger.wish.body, trigger.maker.player
        # What can be wrong with its orders shows now, not when nobody is looking.
        order_for(trigger, trigger.id)
        if player and trigger.timing and trigger.timing.exceeds(GUEST_RUNS_A_DAY):
            raise VagusError(f"A guest's schedule runs at most {GUEST_RUNS_A_DAY} times a day.")
        others = [e for e in await store.all() if e.id != trigger.id and (e.is_live or e.paused)]
        # Guests share an allowance of their own, so that they cannot use up the owner's.
        alike = [other for other in others if bool(other.maker.player) == bool(player)]
        theirs = [
            other for other in alike if (other.wish.body, other.maker.player) == (body, player)
        ]
        if len(alike) >= MOST_TRIGGERS or (player and len(theirs) >= MOST_FOR_A_GUEST):
            raise ConflictError(
                f"The limit is {MOST_TRIGGERS:,} schedules and rules, and {MOST_FOR_A_GUEST} for a "
                "guest. Remove one first."
            )
        await store.add(trigger)
        await self.wake(trigger)
        return trigger

    async def event_kinds(self) -> list[EventKind]:
        hooks = [EventKind(source=WEBHOOK, name=name) for name in await self.store.webhooks.names()]
        return [kind for body in await self.store.bodies.all() for kind in body.event_kinds] + hooks

    async def known(self, pattern: EventPattern) -> EventPattern:
        """Spelt as its source spells it. A body that declares no events is taken to have any."""
        kinds = await self.event_kinds()
        theirs = [kind for kind in kinds if kind.source.lower() == pattern.source.lower()]
        for kind in sorted(theirs, key=lambda kind: kind.name != pattern.event):
            if kind.name.lower() == pattern.event.lower():
                return pattern.but(source=kind.source, event=kind.name)
        if not theirs and await self.store.bodies.get(pattern.source):
            return pattern
        listed = ", ".join(f"{kind.source} {kind.name}" for kind in theirs or kinds)
        fix = f"There are: {one_line(listed, 600)}." if listed else "Add a body or a webhook first."
        raise NotFoundError(f"There is no event {pattern.source} {pattern.event}. {fix}")

    async def wake(self, trigger: Trigger) -> None:
        """Have its workflow look at it afresh, starting that if it is not running."""
        await start_run(self.temporal, tending(trigger), "wake")

    async def wake_all(self) -> None:
        """A crash can fall between storing a trigger or an event, and waking what it is for."""
        for trigger in await self.store.triggers.all():
            if trigger.is_live and (trigger.timing or await self.store.events.hits_of(trigger.id)):
                await self.wake(trigger)
        for task in await self.store.events.open_tasks_that_had_one():
            await self.tasks.try_signal(task, "wake")

    async def require(self, kind: TriggerKind, id: str) -> Trigger:
        trigger = await self.store.triggers.get(id.strip().lower())
        if trigger is None or trigger.kind != kind:
            raise NotFoundError(f"There is no {kind} {one_line(id, 40)}. See `{LISTED_BY[kind]}`.")
        return trigger

    async def listing(self, triggers: list[Trigger]) -> list[TriggerInfo]:
        last = tuple(trigger.progress.last_task or "" for trigger in triggers)
        status = {
            task.view.scope.id: task.view.status for task in await self.store.tasks.named(last)
        }
        return [
            describe(trigger, status.get(task))
            for trigger, task in zip(triggers, last, strict=True)
        ]

    async def pause(self, trigger: Trigger) -> None:
        await self.store.triggers.pause(trigger.id)
        await self.wake(trigger)

    async def resume(self, trigger: Trigger) -> None:
        if trigger.timing and trigger.next_run is None:
            raise VagusError(f"Schedule {trigger.id} has had its one run. Add another.")
        if trigger.paused:
            # A single time that passed in the pause is still owed.
            next_run = (trigger.timing and trigger.timing.next_after(now())) or trigger.next_run
            progress = trigger.progress.but(note="", echoes=0, held_since=None)
            await self.store.triggers.resume(trigger.id, progress, next_run)
        await self.wake(trigger)

    async def run_now(self, trigger: Trigger) -> Accepted:
        order = order_for(trigger, f"{trigger.id}-now-{secrets.token_hex(3)}")
        accepted = await self.tasks.give_order(order)
        await self.store.triggers.note(trigger.id, trigger.progress.but(last_task=accepted.id))
        return accepted

    async def remove(self, trigger: Trigger) -> None:
        await self.store.triggers.remove(trigger.id)
        await self.wake(trigger)

    async def forget_body(self, body: str, what_happened: str) -> None:
        """Whatever has this name from now on is not trusted as it was."""
        for trigger in await self.store.triggers.all():
            if body in (trigger.wish.body, trigger.pattern and trigger.pattern.source):
                note = f"It was paused when {body} {what_happened}."
                await self.store.triggers.note(trigger.id, trigger.progress.but(note=note))
                await self.pause(trigger)
