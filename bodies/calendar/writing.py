"""The tools that change a calendar, and when they ask first.

An ordinary entry can be undone, so it asks nothing. What reaches other people cannot be.
"""

import functools
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from bodies.calendar import editing
from bodies.calendar.account import Account, Calendar, Stored, id_of, writable
from bodies.calendar.changes import Change, Changes, Outcome, Plan, Step, Verb
from bodies.calendar.editing import Scope, Wish, stamped
from bodies.calendar.entry import Entry, Occurrence, text_of
from bodies.calendar.people import (
    add_attendees,
    is_guest,
    is_left_to_server,
    is_organiser,
    listed,
    others,
    read_addresses,
)
from bodies.calendar.reading import event_id
from bodies.calendar.series import rule_words
from bodies.calendar.times import DAY, read_span, zone_of
from vagus import CallContext, NeedsApproval, VagusError
from vagus.sdk import Check, addresses_in, one_line, personal_numbers_in

Line = Annotated[str, Field(max_length=1_000)]
Notes = Annotated[str, Field(max_length=50_000)]
Minutes = list[Annotated[int, Field(ge=-1_440, le=527_040)]]

SCOPES = {"one": " (this occurrence)", "following": " (this and the following)", "all": " (series)"}


@dataclass(frozen=True)
class Target:
    calendar: Calendar
    stored: Stored
    entry: Entry
    at: Occurrence
    scope: Scope


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    question: NeedsApproval | None


Proposer = Callable[..., Awaitable[Proposal]]


def tool_of(propose: Proposer, changes: Changes) -> Callable[..., Awaitable[object]]:
    @functools.wraps(propose)
    async def tool(call: CallContext, **arguments: object) -> Outcome | NeedsApproval:
        call.untouched = True
        proposal = await _proposed(propose(call, **arguments))
        # The event may have gained attendees since the check.
        if proposal.question and not call.approved:
            return proposal.question
        call.untouched = False
        return await changes.make(proposal.plan, call)

    return tool


def check_of(propose: Proposer) -> Check:
    @functools.wraps(propose)
    async def check(**arguments: object) -> NeedsApproval | None:
        return (await _proposed(propose(**arguments))).question

    return check


async def _proposed(proposing: Awaitable[Proposal]) -> Proposal:
    try:
        return await proposing
    except (ValueError, KeyError, OverflowError) as error:
        raise VagusError(
            f"The event cannot be read ({one_line(str(error), 100)}). Mend it in a calendar app."
        ) from None


@dataclass(frozen=True)
class Writing:
    """Each public method declares a tool, and says what a call of it would do."""

    account: Account

    async def add_event(
        self,
        call: CallContext,
        title: Line,
        start: str,
        end: str = "",
        zone: str = "",
        repeat: str = "",
        place: Line = "",
        notes: Notes = "",
        remind: Minutes = [],  # noqa: B006
        busy: bool | None = None,
        calendar: str = "",
    ) -> Proposal:
        """Add an event. start and end are 2027-03-01T14:30 in the owner's zone unless one is given,
        or dates for all day (end is the last day). repeat: an RRULE. remind: minutes before."""
        wish = Wish(title, start, end, zone, repeat, place, notes, remind, busy)
        return await self._to_add(wish, calendar, call)

    async def change_event(
        self,
        call: CallContext,
        id: str,
        scope: Scope = "one",
        title: Line = "",
        start: str = "",
        end: str = "",
        zone: str = "",
        repeat: str | None = None,
        place: Line | None = None,
        notes: Notes | None = None,
        remind: Minutes | None = None,
        busy: bool | None = None,
        calendar: str = "",
    ) -> Proposal:
        """Move or change an event; give only what changes, as for add_event. A new start keeps the
        length. In a series, give this occurrence's new time, and scope says which others follow."""
        wish = Wish(title, start, end, zone, repeat, place, notes, remind, busy)
        return await self._to_change(await self._target(id, scope), wish, calendar, call)

    async def remove_event(self, call: CallContext, id: str, scope: Scope = "one") -> Proposal:
        """Remove an event, or that much of its series."""
        return self._to_remove(await self._target(id, scope))

    async def invite(
        self,
        call: CallContext,
        id: str,
        title: Line,
        people: Annotated[list[str], Field(min_length=1, max_length=100)],
    ) -> Proposal:
        """Invite people, by mail address, to the event or whole series of that id and title."""
        target = await self._target(id, "all")
        # It is given so that the owner, asked about this call, can see what the id stands for.
        if one_line(title).casefold() != target.at.title.casefold():
            raise VagusError(f'The event with that id is "{target.at.title}". Check the id.')
        return self._to_invite(target, read_addresses(people), call)

    async def _target(self, id: str, scope: Scope) -> Target:
        entry_id, _, key = id.strip().partition("-")
        calendar, stored = await self.account.locate(entry_id)
        at = (entry := Entry(stored.text)).occurrence(key, self.account.zone)
        scope = editing.scope_for(entry, at, scope, is_named=bool(key))
        return Target(writable(calendar), stored, entry, at, scope)

    async def _to_add(self, wish: Wish, name: str, call: CallContext) -> Proposal:
        entry = editing.new_entry(uid := self._uid(call), wish, self.account.zone)
        calendar = await self.account.calendar_to_write(name)
        step = Step(url=f"{calendar.url}{uid}.ics", before=None, after=stamped(entry))
        at = entry.occurrence("", self.account.zone)
        what = self._words(at, calendar) + _repeating(entry)
        said = f"Added {what}. Its id: {id_of(step.url)}.{self._if_past(entry, at)}"
        change = Change(steps=(step,), verb="made", what=what)
        return Proposal(Plan(change=change, said=said, id=id_of(step.url)), _shares(calendar, call))

    async def _to_change(
        self, target: Target, wish: Wish, name: str, call: CallContext
    ) -> Proposal:
        account, stored = self.account, target.stored
        calendar = await account.calendar_to_write(name) if name else target.calendar
        is_moving = calendar.url != target.calendar.url
        if wish == Wish() and not is_moving:
            raise VagusError("Say what is to change.")
        if is_moving and target.scope == "one":
            raise VagusError('A series is in one calendar. Give scope="following" or "all".')
        if is_moving and account.schedules and others(target.entry, account.addresses):
            raise VagusError(
                "The server would take that for a cancellation, and tell the event's people. Move "
                "it to the other calendar in a calendar app."
            )
        is_personal = wish.is_personal and not is_moving and target.scope != "following"
        if account.schedules and is_guest(target.entry, account.addresses) and not is_personal:
            organiser = ", ".join(listed(target.entry.events, "ORGANIZER"))
            raise VagusError(f"Only its organiser, {organiser}, can change that. Write to them.")
        uid = self._uid(call)
        new, earlier = editing.changed(
            target.entry, target.at, target.scope, wish, account.zone, uid
        )
        url, text = stored.url, stamped(new)
        steps = [Step(url=url, before=stored.text, after=text)]
        if earlier or is_moving:
            # The new one comes first, so that a failure in between loses nothing.
            url = f"{calendar.url}{uid}.ics"
            left = steps[0].but(after=stamped(earlier) if earlier else None)
            steps = [Step(url=url, before=None, after=text), left]
        at = self._after(target, new, wish)
        what = self._words(at, calendar) + _scope_words(target) + _repeating(new, target.scope)
        verb: Verb = "moved" if wish.start or is_moving else "changed"
        was = f" It was {self._words(target.at, target.calendar)}." if verb == "moved" else ""
        said = f"Now: {what}. Its id: {event_id(url, at)}.{was}{self._if_past(new, at)}"
        said += _cleared(target, wish)
        change = Change(steps=tuple(steps), verb=verb, what=what, was=self._old_words(target))
        plan = Plan(change=change, said=said, id=event_id(url, at))
        shares = _shares(calendar, call) if wish.texts or is_moving else None
        # A server may take an occurrence that newly differs from its series for news.
        if is_personal and len(new.events) == len(target.entry.events):
            return Proposal(plan, None)
        deed = f"It changes {self._old_words(target)}"
        if wish.start or wish.end:
            deed += f", to {at.span.words_with_zone(account.zone)}"
        proposal = self._with_people(plan, target.entry, deed)
        return Proposal(proposal.plan, _together(proposal.question, shares))

    def _to_remove(self, target: Target) -> Proposal:
        left, stored = editing.removed(target.entry, target.at, target.scope), target.stored
        step = Step(url=stored.url, before=stored.text, after=stamped(left) if left else None)
        change = Change(steps=(step,), verb="deleted", what=(what := self._old_words(target)))
        plan = Plan(change=change, said=f"Removed {what}.")
        return self._with_people(plan, target.entry, f"It removes {what}")

    def _to_invite(self, target: Target, people: list[str], call: CallContext) -> Proposal:
        entry, stored, mine = target.entry, target.stored, self.account.addresses
        if not mine:
            raise VagusError(
                "An invitation needs your own mail address, and the server does not know it. Give "
                "it with `vagus connect calendar --email ADDRESS`."
            )
        if not is_organiser(entry, mine):
            raise VagusError("Only the organiser of that event can invite to it. Write to them.")
        known = others(entry, mine)
        if not (new := [each for each in people if each not in (*known, *mine)]):
            raise VagusError("They are all among its attendees already.")
        add_attendees(entry, new, mine[0])
        step = Step(url=stored.url, before=stored.text, after=stamped(entry))
        what = self._old_words(target)
        plan = Plan(
            change=Change(steps=(step,), what=f"the attendees of {what}"),
            said=f"Added {', '.join(new)} to the attendees of {what}.",
            id=id_of(stored.url),
            is_invitation=True,
        )
        # The brain sees whom the call names, but neither the event's text nor who else gets it.
        names = ("SUMMARY", "LOCATION", "DESCRIPTION")
        text = "\n".join(text_of(event, name) for event in entry.events for name in names)
        private = dict.fromkeys([*addresses_in(text), *personal_numbers_in(text)])
        held = list(private) if call.tainted else []
        holding = f", which holds {one_line(', '.join(held), 300)}" if held else ""
        proposal = self._with_people(plan, entry, f"It invites to {what}{holding}")
        is_unseen = known or held or (call.tainted and not self.account.schedules)
        return proposal if is_unseen else Proposal(proposal.plan, None)

    def _with_people(self, plan: Plan, entry: Entry, deed: str) -> Proposal:
        mine = self.account.addresses
        if not (people := others(entry, mine)):
            return Proposal(plan, None)
        sends = self.account.schedules and is_left_to_server(entry, mine)
        change = plan.change.but(people=tuple(people), sends=sends)
        plan = plan.but(change=change.but(is_organisers=not is_guest(entry, mine)))
        names = ", ".join(people)
        # One that does not say so may still mail them, as Radicale does with its mail hook.
        writes = "writes" if sends else "may write"
        reason = (
            f"{deed}. The calendar server then {writes} to {names}, which cannot be taken back, "
            "and again after an undo."
        )
        return Proposal(plan, NeedsApproval(reason, like=f"sending calendar news to {names}"))

    def _after(self, target: Target, new: Entry, wish: Wish) -> Occurrence:
        """The occurrence that was meant, or else the next."""
        zone, span = self.account.zone, target.at.span
        if target.scope == "one":
            return new.occurrence(target.at.key, zone)
        if wish.start:
            span = read_span(wish.start, "", zone_of(wish.zone) if wish.zone else zone)
        start = span.instants(zone)[0].astimezone(zone)
        found = new.between(start, start + 32 * DAY)
        later = [each for each in found if each.span.instants(zone)[0] >= start]
        return (
            min(later, key=lambda x: x.span.instants(zone)) if later else new.occurrence("", zone)
        )

    def _uid(self, call: CallContext) -> str:
        """The same for every try of one call. The folder is this installation's."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{call.undo_folder} {call.id}"))

    def _words(self, at: Occurrence, calendar: Calendar) -> str:
        when = at.span.words_with_zone(self.account.zone)
        return f'"{one_line(at.title, 60)}", {when}, in {calendar.name}'

    def _old_words(self, target: Target) -> str:
        return self._words(target.at, target.calendar) + _scope_words(target)

    def _if_past(self, entry: Entry, at: Occurrence) -> str:
        is_past = at.span.instants(self.account.zone)[1] < datetime.now(UTC)
        return " That is in the past." if is_past and not entry.repeats else ""


def _scope_words(target: Target) -> str:
    return SCOPES[target.scope] if target.at.slot else ""


def _cleared(target: Target, wish: Wish) -> str:
    """Some models fill in every argument, and do not mean "" to clear anything."""
    event = target.at.event
    lost = {
        "place": wish.place == "" and "LOCATION" in event,
        "notes": wish.notes == "" and "DESCRIPTION" in event,
        "reminders": wish.remind == [] and event.walk("VALARM"),
        "all other occurrences in that scope": wish.repeat == "" and target.at.slot,
    }
    names = ", ".join(name for name, is_lost in lost.items() if is_lost)
    return f" Removed by an empty argument: {names}." if names else ""


def _repeating(entry: Entry, scope: Scope = "all") -> str:
    rule = rule_words(entry.master)
    return f", repeating {rule}" if rule and scope != "one" else ""


def _shares(calendar: Calendar, call: CallContext) -> NeedsApproval | None:
    if not (call.tainted and calendar.is_shared):
        return None
    return NeedsApproval(
        f"Others can read the calendar {calendar.name}, and outside text may be what asks for it.",
        like=f"writing in the shared calendar {calendar.name}",
    )


def _together(one: NeedsApproval | None, other: NeedsApproval | None) -> NeedsApproval | None:
    if one and other:
        return NeedsApproval(f"{one.reason} {other.reason}", f"{one.like}, and {other.like}")
    return one or other
