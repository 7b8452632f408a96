"""Giving a trigger's orders. Each turn reads it afresh, so a repeat does no harm."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from activities.lifecycle import Lifecycle
from vagus.artifacts.service import Artifacts
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.base import digest
from vagus.core.events import Event
from vagus.core.scope import scope_of
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.service import TaskService
from vagus.triggers import types as rules
from vagus.triggers.scripted import events_in_a_run, reads_events
from vagus.triggers.service import owners_zone
from vagus.triggers.types import Trigger

# The end of a run is signalled; this only backs the signal up.
BUSY_LOOK = timedelta(hours=1)
ECHO_TIME = timedelta(seconds=5)
MOST_ECHOES = 10
HOLD_STILL = timedelta(minutes=1)


@dataclass(frozen=True)
class Triggers:
    store: Store
    live: LiveSettings
    artifacts: Artifacts
    tasks: TaskService
    lifecycle: Lifecycle

    async def tend(self, asked: stubs.Tend) -> stubs.Nap:
        trigger = await self.store.triggers.get(asked.id)
        if trigger is None or not trigger.is_live:
            return stubs.Nap()
        until = await (self._schedule(trigger) if trigger.timing else self._rule(trigger))
        return _nap(until)

    async def _schedule(self, trigger: Trigger) -> datetime | None:
        assert trigger.timing and trigger.next_run
        moment, progress = now(), trigger.progress
        if trigger.next_run > moment:
            return trigger.next_run
        order = rules.order_when_due(
            trigger, trigger.timing.last_missed(trigger.next_run, moment), moment
        )
        next_run = trigger.timing.next_after(moment)
        if next_run and await self._is_busy(trigger):
            note = f"Its runs are left out until task {progress.last_task} has ended."
            await self.lifecycle.tell_of_trigger(trigger, note)
            progress = progress.but(note=note)
        else:
            await self.tasks.give_order(order)
            progress = progress.but(last_task=order.id, last_run=moment, note="")
        await self.store.triggers.advance(trigger, progress, next_run)
        return next_run

    async def _rule(self, trigger: Trigger) -> datetime | None:
        await self._give_claimed(trigger)
        moment, progress = now(), trigger.progress
        waiting = await self.store.events.hits_of(trigger.id)
        if not waiting:
            return None
        if progress.held_since:
            return await self._after_holding(trigger, progress.held_since)
        quiet_until = progress.last_run and progress.last_run + timedelta(seconds=trigger.quiet)
        if quiet_until and quiet_until > moment:
            return quiet_until
        if await self._is_busy(trigger):
            return moment + BUSY_LOOK
        if trigger.wish.is_scripted:
            waiting = dict(islice(waiting.items(), events_in_a_run(trigger.wish)))
        events = rules.fold(list(waiting.values()), progress.last_event, trigger.quiet)
        if trigger.wish.is_scripted:
            # A step finds its event by its place among those that the run has claimed.
            repeats = [serial for serial, event in waiting.items() if event not in events]
            await self.store.triggers.drop_hits(trigger.id, repeats)
        task = f"{trigger.id}-{digest([(e.source, e.id, str(e.received)) for e in events])[:8]}"
        if events:
            progress = progress.but(echoes=await self._echoes(events[0]))
            if progress.echoes >= MOST_ECHOES:
                await self.store.triggers.note(trigger.id, progress.but(held_since=moment))
                return moment + HOLD_STILL
            progress = progress.but(last_task=task, last_run=moment, last_event=events[-1])
        await self.store.triggers.claim(trigger.id, progress, list(waiting), task)
        return await self._rule(trigger.but(progress=progress))

    async def _give_claimed(self, trigger: Trigger) -> None:
        """Claiming comes first, so that an order holds the same events however often it is made."""
        task = trigger.progress.last_task
        if task is None or await self.store.tasks.get(task):
            return
        claimed = await self.store.events.hits_of(trigger.id, task)
        if not (events := rules.fold(list(claimed.values()), None, trigger.quiet)):
            return
        has_data = any(event.data for event in events)
        account, source, times = "", None, 1
        if await reads_events(self.store, trigger.wish):
            source, times = f"the event {events[0].label}" if has_data else None, len(claimed)
        if trigger.wish.needs_model or (trigger.wish.remind and has_data):
            account, is_whole = rules.account_of(events, owners_zone(self.live.settings))
            account += "" if is_whole else f"\nIn full: {await self._keep(trigger, task, events)}"
            source = f"the event {events[0].label}" if has_data else None
        order = rules.order_for(trigger, task, self.live.redact(account), source, times)
        await self.tasks.give_order(order)

    async def _keep(self, trigger: Trigger, task: str, events: list[Event]) -> str:
        whole = [event.model_dump(mode="json", include={"time", "data"}) for event in events]
        artifact = await self.artifacts.save(
            self.live.redact(json.dumps(whole, ensure_ascii=False, indent=1)).encode(),
            name="events.json",
            source=f"the event {events[0].label}",
            scope=scope_of(rules.order_for(trigger, task), task, trigger.wish.agent),
        )
        return artifact.reference()

    async def _echoes(self, event: Event) -> int:
        """How long a chain of rules' runs, each just after the last one's effects, led to it."""
        longest = 0
        ran = {r.progress.last_task: r for r in await self.store.triggers.rules_that_have_run()}
        for task in await self.store.tasks.named(tuple(filter(None, ran))):
            if task.view.outcome is None or task.updated > event.received - ECHO_TIME:
                family = await self.store.tasks.family_of(task.view.scope.id)
                members = [member.view.scope.id for member in family]
                effects = await self.store.effects.of_tasks(members)
                if any(effect.created <= event.received for effect in effects):
                    longest = max(longest, ran[task.view.scope.id].progress.echoes + 1)
        return longest

    async def _after_holding(self, trigger: Trigger, since: datetime) -> datetime | None:
        """Events that go on while the rule holds still come from elsewhere; an echo dies away."""
        assert trigger.pattern
        if await self.store.events.since(trigger.pattern, since + ECHO_TIME):
            progress = trigger.progress.but(held_since=None, echoes=0)
            await self.store.triggers.note(trigger.id, progress)
            return now()
        if since + HOLD_STILL > now():
            return since + HOLD_STILL
        note = (
            f"It was stopped, as its own work set it off {MOST_ECHOES} times in a row. "
            f"Make it narrower, or go on with: vagus when resume {trigger.id}"
        )
        await self.lifecycle.stop_trigger(trigger, note)
        return None

    async def _is_busy(self, trigger: Trigger) -> bool:
        family = await self.store.tasks.family_of(trigger.progress.last_task or "")
        return any(member.view.outcome is None for member in family)


def _nap(until: datetime | None) -> stubs.Nap:
    return stubs.Nap(seconds=max((until - now()).total_seconds(), 0.001) if until else None)
