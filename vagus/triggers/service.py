"""Making and steering schedules and event rules."""

import secrets
from dataclasses import dataclass
from datetime import tzinfo

from temporalio.client import Client
from tzlocal import get_localzone_name

from vagus.configuration.live import LiveSettings
from vagus.core.base import digest, one_line
from vagus.core.chat import Place
from vagus.core.events import WEBHOOK, EventKind, EventPattern
from vagus.core.views import Accepted
from vagus.core.zones import zone_named
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.mind.agents import Agents
from vagus.routines.definition import bound
from vagus.routines.keeping import require_script
from vagus.settings import Settings
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.learning import Routine
from vagus.tasks.service import TaskService
from vagus.temporal import start_run
from vagus.triggers.editing import WishEdit, edited
from vagus.triggers.scripted import reads_events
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


def owners_zone(settings: Settings) -> tzinfo:
    return zone_named(settings.zone or get_localzone_name() or "UTC")


def _digest(new: NewSchedule | NewRule) -> str:
    return digest(new.model_dump(mode="json", exclude={"id"}, exclude_defaults=True))


@dataclass(frozen=True)
class TriggerService:
    store: Store
    live: LiveSettings
    temporal: Client
    agents: Agents
    tasks: TaskService

    async def add_schedule(self, new: NewSchedule, maker: Maker | None = None) -> Trigger:
        return await self._made_by(new) or await self._make(new, await self.drafted(new, maker))

    async def add_rule(self, new: NewRule, maker: Maker | None = None) -> Trigger:
        return await self._made_by(new) or await self._make(new, await self.drafted(new, maker))

    async def drafted(self, new: NewSchedule | NewRule, maker: Maker | None) -> Trigger:
        """What adding it would make."""
        if isinstance(new, NewRule):
            pattern, trigger = await self.known(new.pattern), await self._trigger(new, maker)
            return trigger.but(pattern=pattern, quiet=new.quiet)
        zone, moment = new.zone or self._usual_zone, now()
        timing = read_timing(moment, zone, new.cron, new.every, new.at)
        trigger = await self._trigger(new, maker)
        return trigger.but(timing=timing, next_run=timing.next_after(moment))

    @property
    def _usual_zone(self) -> str:
        return str(owners_zone(self.live.settings))

    async def _made_by(self, new: NewSchedule | NewRule) -> Trigger | None:
        """What the same request has made already, and may have failed to start."""
        if (made := await self.store.triggers.get(new.id) if new.id else None) is None:
            return None
        if made.request != _digest(new):
            raise ConflictError(
                f"The {made.kind} {made.id} was made by another request with this id or key. "
                "Edit it, or use another."
            )
        await self.wake(made)
        return made

    async def _make(self, new: NewSchedule | NewRule, trigger: Trigger) -> Trigger:
        # A model that tries again may put the same time in other words.
        for other in await self.store.triggers.all() if trigger.maker.job else []:
            if other.is_live and other.is_like(trigger):
                return other
        await self.check(trigger)
        await self.store.triggers.add(trigger)
        # Of two requests that come at once, one has been stored.
        made = await self._made_by(new.but(id=trigger.id))
        return made or trigger

    async def _trigger(self, new: NewSchedule | NewRule, maker: Maker | None) -> Trigger:
        wish = Wish(**{name: getattr(new, name) for name in Wish.model_fields})
        await self.agents.require(wish.agent)
        maker = maker or await self._addressed(wish, Maker())
        id = new.id or secrets.token_hex(4)
        return Trigger(id=id, wish=wish, maker=maker, request=_digest(new))

    async def _addressed(self, wish: Wish, maker: Maker) -> Maker:
        if wish.body is None:
            chat = await self.store.conversations.current(Place(agent=wish.agent))
            return maker.but(conversation=chat.id)
        body = await self.store.bodies.get(wish.body)
        if body is None or body.role != "owner":
            raise NotFoundError(
                f"Results cannot go to {wish.body}: choose a body with the role owner. "
                "`vagus bodies` lists them."
            )
        return maker

    async def edit(self, old: Trigger, edit: WishEdit) -> Trigger:
        """For the owner's own hand. What they word themselves carries no outside text."""
        while True:
            new = await self.edited(old, edit)
            is_reworded = new.wish.text != old.wish.text
            if edit.arguments is not None if new.wish.arguments else is_reworded:
                new = new.but(maker=new.maker.but(tainted_by=None))
            if stored := await self.replace(old, new):
                return stored
            old = await self.require(old.kind, old.id)

    async def edited(self, old: Trigger, edit: WishEdit) -> Trigger:
        """What the edit would make of it."""
        new = edited(old, edit, now(), self._usual_zone)
        wish, maker = new.wish, new.maker
        if wish.agent != old.wish.agent:
            await self.agents.require(wish.agent)
        is_moved = (wish.body, maker) != (old.wish.body, old.maker)
        if is_moved or (wish.body is None and wish.agent != old.wish.agent):
            new = new.but(maker=await self._addressed(wish, maker))
        if new.pattern and new.pattern != old.pattern:
            new = new.but(pattern=await self.known(new.pattern))
        return new

    async def replace(self, old: Trigger, new: Trigger) -> Trigger | None:
        """It keeps its pause and its progress. None if `old` is out of date."""
        store = self.store.triggers
        if new.timing and new.timing != old.timing:
            new = new.but(next_run=new.timing.next_after(now()))
        await self.check(new, is_counted=old.is_live or old.paused or not new.next_run)
        if not await store.replace(old, new):
            return None
        if new.pattern and new.pattern != old.pattern:
            waiting = await self.store.events.hits_of(new.id)
            stale = [serial for serial, event in waiting.items() if not new.pattern.matches(event)]
            await store.drop_hits(new.id, stale)
        stored = await self.require(new.kind, new.id)
        await self.wake(stored)
        return stored

    async def add(self, trigger: Trigger) -> None:
        await self.check(trigger)
        await self.store.triggers.add(trigger)
        await self.wake(trigger)

    async def check(
        self, trigger: Trigger, is_counted: bool = False, routine: Routine | None = None
    ) -> None:
        """`routine` is its own, if that is yet to be saved."""
        store, body, player = self.store.triggers, trigger.wish.body, trigger.maker.player
        # What can be wrong with its orders shows now, not when nobody is looking.
        order_for(trigger, trigger.id)
        if name := trigger.wish.routine:
            if player:
                raise VagusError("Routines are the owner's.")
            bound(routine or await require_script(self.store, name), trigger.wish.arguments)
        if player and trigger.timing and trigger.timing.exceeds(GUEST_RUNS_A_DAY):
            raise VagusError(f"A guest's schedule runs at most {GUEST_RUNS_A_DAY} times a day.")
        if is_counted:
            return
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
        if (
            trigger.pattern
            and trigger.wish.routine
            and await reads_events(self.store, trigger.wish)
        ):
            raise ConflictError(
                "Its routine reads an event, and none has come. Send one, or try: "
                f"vagus routines run {trigger.wish.routine} --arg event='{{...}}'"
            )
        order = order_for(trigger, f"{trigger.id}-now-{secrets.token_hex(3)}")
        accepted = await self.tasks.give_order(order)
        await self.store.triggers.note(trigger.id, trigger.progress.but(last_task=accepted.id))
        return accepted

    async def remove(self, trigger: Trigger) -> None:
        await self.store.triggers.remove(trigger.id)
        await self.store.routines.forget_states_of(trigger.id)
        await self.wake(trigger)

    async def forget_body(self, body: str, what_happened: str) -> None:
        """Whatever has this name from now on is not trusted as it was."""
        for trigger in await self.store.triggers.all():
            if body in (trigger.wish.body, trigger.pattern and trigger.pattern.source):
                note = f"It was paused when {body} {what_happened}."
                await self.store.triggers.note(trigger.id, trigger.progress.but(note=note))
                await self.pause(trigger)
