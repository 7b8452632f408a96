"""Making a change on the server once, finishing it after a kill, and taking it back.

Each write names the ETag that was just read. An undo cannot go by the ETag that its call left,
since undoing a later change gives the same event a new one, so it compares what the event says.
"""

import contextlib
from dataclasses import dataclass
from typing import Literal, TypedDict

from bodies.calendar.account import Account, Stored
from bodies.calendar.dav import RefusedError, UnansweredError
from bodies.calendar.editing import sequence_of, stamped
from bodies.calendar.entry import Entry, fingerprint
from bodies.calendar.people import file_for, not_reached
from vagus import Attachment, CallContext, UnknownOutcomeError, VagusError
from vagus.sdk import Bulk, Saved, Value, digest, one_line

Verb = Literal["made", "changed", "moved", "deleted"]

OPPOSITE: dict[Verb, Verb] = {"made": "deleted", "deleted": "made"}
# A server may reword the rest as it stores an event.
ESSENTIALS = ("UID", "SUMMARY", "DTSTART", "DTEND", "RECURRENCE-ID", "LOCATION", "DESCRIPTION")
# With these too, a write whose answer was lost is told from someone else's.
PROOF = (*ESSENTIALS, "RRULE", "EXDATE", "ATTENDEE", "TRANSP")


class Step(Value):
    url: str
    before: str | None
    after: str | None
    """None where the entry is not there."""


class Change(Value):
    steps: tuple[Step, ...] = ()
    verb: Verb = "changed"
    what: str = ""
    """For the receipt: the event as the change leaves it."""
    was: str = ""
    """The same for its undo, if that differs."""
    people: tuple[str, ...] = ()
    """Who should hear of it."""
    sends: bool = False
    """The server writes to them."""
    is_organisers: bool = False
    """Of an event with people, which the owner was not merely invited to."""

    def reversed(self) -> "Change":
        steps = (Step(url=s.url, before=s.after, after=s.before) for s in self.steps[::-1])
        verb = OPPOSITE.get(self.verb, self.verb)
        return self.but(steps=tuple(steps), verb=verb, what=self.was or self.what, was=self.what)


class Plan(Value):
    """A call or an undo, as it is saved before its first write."""

    change: Change = Change()
    said: str = ""
    id: str = ""
    is_invitation: bool = False
    is_undo: bool = False
    scripted: bool = False


class Done(TypedDict):
    id: str
    text: str
    file: Attachment | None
    """An .ics for the attendees, if the server does not write to them."""


class EditedError(VagusError):
    def __init__(self, change: Change) -> None:
        super().__init__(f"Someone has edited or removed it since, so it is left: {change.what}.")


class _NotWrittenError(VagusError):
    """The entry was just seen without the change, and the server refused it."""


Outcome = str | Attachment | Done


def _saved(call: CallContext) -> Saved[Plan]:
    assert call.undo_folder
    # A call and its undos share the folder.
    return Saved(call.undo_folder / f"{digest(call.id)}.json", Plan)


@dataclass(frozen=True)
class Changes:
    account: Account

    async def make(self, plan: Plan, call: CallContext) -> Outcome:
        _saved(call).write(plan := plan.but(scripted=call.scripted))
        return await self._carry_out(plan, call, may_have_begun=False)

    async def recover(self, call: CallContext) -> Outcome:
        plan = _saved(call).read()
        # The brain may have given the call up by now, and then nobody must be written to.
        if not plan.change.steps or (plan.change.people and await self._is_unbegun(plan.change)):
            call.untouched = True
            return ""
        call.scripted = plan.scripted
        return await self._carry_out(plan, call, may_have_begun=True)

    async def _is_unbegun(self, change: Change) -> bool:
        with contextlib.suppress(VagusError):
            current = await self.account.read(change.steps[0].url)
            return fingerprint(_text(current)) == fingerprint(change.steps[0].before)
        return False

    async def undo(self, change: Change, call: CallContext) -> Outcome:
        call.undo_left, back = change, change.reversed()
        said = f"{'Removed' if back.verb == 'deleted' else 'Restored'} {back.what}."
        return await self.make(Plan(change=back, said=said, is_undo=True), call)

    async def preview(self, change: Change, call: CallContext) -> str:
        for step in change.steps:
            if step.url not in call.foreseen:
                call.foreseen[step.url] = _text(await self.account.read(step.url))
            if fingerprint(call.foreseen[step.url]) not in map(fingerprint, _both(step)):
                return str(EditedError(change))
        call.foreseen |= {step.url: step.before for step in change.steps}
        if change.sends:
            return f"Undoing it makes the server write to {', '.join(change.people)} again."
        return f"Undoing it does not tell {', '.join(change.people)}." if change.people else ""

    async def _carry_out(self, plan: Plan, call: CallContext, may_have_begun: bool) -> Outcome:
        change, done = plan.change, list[Step]()
        # An undo passes over a step that was never taken, so this is safe to keep from now on.
        call.undo_data = change
        if plan.is_undo:
            call.undo_left = change.reversed()
        try:
            if not may_have_begun and len(change.steps) > 1:
                for step in change.steps:
                    await self._current(step, change, is_resumed=False)
            for step in change.steps:
                done.append(await self._take(step, change, may_have_begun))
        except UnknownOutcomeError:
            raise
        except VagusError as error:
            # If the failed step was taken before a kill, the earlier ones hold the only copy.
            is_untaken = not may_have_begun or isinstance(error, _NotWrittenError)
            if not (is_untaken and await self._roll_back(change.but(steps=tuple(done)))):
                raise _unknown(error) from None
            call.undo_data, call.untouched = None, not (done and change.sends)
            if not call.untouched:
                call.bulk = [_sent(change)]
            raise
        call.undo_data = change = change.but(steps=tuple(done))
        call.bulk = [Bulk(verb=change.verb, what=one_line(change.what))]
        if change.sends and not plan.is_invitation:
            call.bulk.append(_sent(change))
        return _outcome(plan.but(change=change))

    async def _roll_back(self, change: Change) -> bool:
        with contextlib.suppress(VagusError):
            for step in change.reversed().steps:
                await self._take(step, change, is_resumed=False)
            return True
        return False

    async def _current(self, step: Step, change: Change, is_resumed: bool) -> Stored | None:
        current = await self.account.read(step.url)
        is_known = fingerprint(_text(current)) in map(fingerprint, _both(step))
        if not (is_known or (is_resumed and _has_arrived(step, current))):
            raise EditedError(change)
        return current

    async def _take(self, step: Step, change: Change, is_resumed: bool) -> Step:
        """Gives the step with its `after` as the server has stored it."""
        current = await self._current(step, change, is_resumed)
        if fingerprint(_text(current)) != fingerprint(step.before):
            return step.but(after=_text(current))
        text = _newer(step, current) if change.is_organisers else step.after
        try:
            etag = await self.account.write(step.url, text, current.etag if current else None)
        except UnansweredError as error:
            with contextlib.suppress(VagusError):
                if _has_arrived(step, current := await self.account.read(step.url)):
                    return step.but(after=_text(current))
            # A slow server may yet carry it out.
            raise _unknown(error) from None
        except RefusedError as refusal:
            if refusal.status != 412:
                raise _NotWrittenError(str(refusal)) from None
            # The request of a body that was killed may have arrived meanwhile.
            if is_resumed and _has_arrived(step, current := await self.account.read(step.url)):
                return step.but(after=_text(current))
            raise EditedError(change) from None
        with contextlib.suppress(VagusError):
            stored = await self.account.read(step.url) if text else None
            if stored and (stored.etag == etag if etag else _has_arrived(step, stored, ESSENTIALS)):
                return step.but(after=stored.text)
        return step.but(after=text)


def _sent(change: Change) -> Bulk:
    people = one_line(", ".join(change.people), 100)
    return Bulk(verb="sent", what=one_line(f"word to {people} about {change.what}"))


def _both(step: Step) -> tuple[str | None, str | None]:
    return step.before, step.after


def _text(stored: Stored | None) -> str | None:
    return stored.text if stored else None


def _has_arrived(step: Step, current: Stored | None, by: tuple[str, ...] = PROOF) -> bool:
    text = _text(current)
    is_changed = fingerprint(text) != fingerprint(step.before)
    return is_changed and fingerprint(text, by) == fingerprint(step.after, by)


def _newer(step: Step, current: Stored | None) -> str | None:
    """Attendees' apps ignore a version that is numbered no higher than theirs."""
    if step.after is None:
        return None
    entry = Entry(step.after)
    # What is put back must also pass the cancellation that they got.
    last = sequence_of(Entry(current.text)) if current else sequence_of(entry) + 1
    return stamped(entry, last + 1)


def _unknown(error: VagusError) -> UnknownOutcomeError:
    return UnknownOutcomeError(f"{error} The change may have been made: list the events to see.")


def _outcome(plan: Plan) -> Outcome:
    change, said, file = plan.change, plan.said, None
    before, after = ([text for s in change.steps if (text := _both(s)[at])] for at in (0, 1))
    people = ", ".join(change.people)
    if change.sends:
        said += f" The server was asked to write to {people}; an undo writes to them again."
        if failed := [each for text in after for each in not_reached(Entry(text))]:
            said += f" It could not reach {', '.join(dict.fromkeys(failed))}."
    elif change.is_organisers and not plan.is_undo:
        said += f" Nothing was sent to {people}. If they are to know, mail them this file."
        file = Attachment("invitation.ics", file_for(before, after), "text/calendar", said)
    elif people:
        said += f" Nothing was sent to {people}."
    return Done(id=plan.id, text=said, file=file) if plan.scripted else file or said
