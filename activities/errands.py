"""Giving an errand's orders. Each turn reads it afresh, so a repeat does no harm."""

import json
from datetime import datetime, timedelta

from activities.records import Records
from vagus.body.protocol import Message
from vagus.domain import errands as rules
from vagus.domain import stubs
from vagus.domain.base import digest, one_line
from vagus.domain.errands import Errand
from vagus.domain.events import Event
from vagus.domain.scope import scope_of
from vagus.services import tasks
from vagus.services.brain import Brain
from vagus.services.errands import owners_zone
from vagus.store.tables import now

# The end of a run is signalled; this only backs the signal up.
BUSY_LOOK = timedelta(hours=1)
ECHO_TIME = timedelta(seconds=5)
MOST_ECHOES = 10
HOLD_STILL = timedelta(minutes=1)


class Errands:
    def __init__(self, brain: Brain, records: Records) -> None:
        self._brain = brain
        self._store = brain.store
        self._records = records

    async def tend(self, named: stubs.Named) -> stubs.Nap:
        errand = await self._store.errands.get(named.name)
        if errand is None or not errand.is_live:
            return stubs.Nap()
        until = await (self._schedule(errand) if errand.timing else self._rule(errand))
        return _nap(until)

    async def look_for_event(self, call: stubs.Named) -> stubs.Nap:
        wait = await self._store.events.wait(call.name)
        return _nap(wait.deadline if wait and not wait.event and wait.deadline > now() else None)

    async def _schedule(self, errand: Errand) -> datetime | None:
        assert errand.timing and errand.next_run
        moment, progress = now(), errand.progress
        if errand.next_run > moment:
            return errand.next_run
        order = rules.order_when_due(
            errand, errand.timing.last_missed(errand.next_run, moment), moment
        )
        next_run = errand.timing.next_after(moment)
        if next_run and await self._is_busy(errand):
            note = f"Its runs are left out until task {progress.last_task} has ended."
            await self._tell(errand, note)
            progress = progress.but(note=note)
        else:
            await tasks.give_order(self._brain, order)
            progress = progress.but(last_task=order.id, last_run=moment, note="")
        await self._store.errands.advance(errand.id, progress, next_run)
        return next_run

    async def _rule(self, errand: Errand) -> datetime | None:
        await self._give_claimed(errand)
        moment, progress = now(), errand.progress
        waiting = await self._store.events.hits_of(errand.id)
        if not waiting:
            return None
        if progress.held_since:
            return await self._after_holding(errand, progress.held_since)
        quiet_until = progress.last_run and progress.last_run + timedelta(seconds=errand.quiet)
        if quiet_until and quiet_until > moment:
            return quiet_until
        if await self._is_busy(errand):
            return moment + BUSY_LOOK
        events = rules.fold(list(waiting.values()), progress.last_event, errand.quiet)
        task = f"{errand.id}-{digest([(e.source, e.id, str(e.received)) for e in events])[:8]}"
        if events:
            progress = progress.but(echoes=await self._echoes(events[0]))
            if progress.echoes >= MOST_ECHOES:
                await self._store.errands.note(errand.id, progress.but(held_since=moment))
                return moment + HOLD_STILL
            progress = progress.but(last_task=task, last_run=moment, last_event=events[-1])
        await self._store.errands.claim(errand.id, progress, list(waiting), task)
        return await self._rule(errand.but(progress=progress))

    async def _give_claimed(self, errand: Errand) -> None:
        """Claiming comes first, so that an order holds the same events however often it is made."""
        task = errand.progress.last_task
        if task is None or await self._store.tasks.get(task):
            return
        claimed = await self._store.events.hits_of(errand.id, task)
        if not (events := rules.fold(list(claimed.values()), None, errand.quiet)):
            return
        has_data = any(event.data for event in events)
        account, source = "", None
        if errand.wish.needs_model or (errand.wish.remind and has_data):
            account, is_whole = rules.account_of(events, owners_zone(self._brain.settings))
            account += "" if is_whole else f"\nIn full: {await self._keep(errand, task, events)}"
            source = f"the event {events[0].label}" if has_data else None
        order = rules.order_for(errand, task, self._brain.redact(account), source)
        await tasks.give_order(self._brain, order)

    async def _keep(self, errand: Errand, task: str, events: list[Event]) -> str:
        whole = [event.model_dump(mode="json", include={"time", "data"}) for event in events]
        artifact = await self._brain.artifacts.save(
            self._brain.redact(json.dumps(whole, ensure_ascii=False, indent=1)).encode(),
            name="events.json",
            source=f"the event {events[0].label}",
            scope=scope_of(rules.order_for(errand, task), task, errand.wish.agent),
        )
        return artifact.reference()

    async def _echoes(self, event: Event) -> int:
        """How long a chain of rules' runs, each just after the last one's effects, led to it."""
        longest = 0
        ran = {r.progress.last_task: r for r in await self._store.errands.rules_that_have_run()}
        for task in await self._store.tasks.named(tuple(filter(None, ran))):
            if task.view.outcome is None or task.updated > event.received - ECHO_TIME:
                family = await self._store.tasks.family_of(task.view.scope.id)
                members = [member.view.scope.id for member in family]
                if await self._store.effects.between(members, task.created, event.received):
                    longest = max(longest, ran[task.view.scope.id].progress.echoes + 1)
        return longest

    async def _after_holding(self, errand: Errand, since: datetime) -> datetime | None:
        """Events that go on while the rule holds still come from elsewhere; an echo dies away."""
        assert errand.trigger
        if await self._store.events.since(errand.trigger, since + ECHO_TIME):
            progress = errand.progress.but(held_since=None, echoes=0)
            await self._store.errands.note(errand.id, progress)
            return now()
        if since + HOLD_STILL > now():
            return since + HOLD_STILL
        note = (
            f"It was stopped, as its own work set it off {MOST_ECHOES} times in a row. "
            f"Make it narrower, or go on with: vagus when resume {errand.id}"
        )
        await self._tell(errand, note)
        await self._store.errands.note(errand.id, errand.progress.but(note=note))
        await self._store.errands.pause(errand.id)
        return None

    async def _is_busy(self, errand: Errand) -> bool:
        family = await self._store.tasks.family_of(errand.progress.last_task or "")
        return any(member.view.outcome is None for member in family)

    async def _tell(self, errand: Errand, note: str) -> None:
        """Once for each run, however often it is asked."""
        task = errand.progress.last_task or errand.id
        text = f"The {errand.kind} “{one_line(errand.wish.text, 80)}”: {note}"
        scope = scope_of(rules.order_for(errand, task), task, errand.wish.agent)
        await self._records.tell_requester(scope, Message(id=digest(task, note), text=text))


def _nap(until: datetime | None) -> stubs.Nap:
    return stubs.Nap(seconds=until and max((until - now()).total_seconds(), 0.001))
