"""What an entry is to become. Nothing here reaches the server."""

import copy
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Literal

from icalendar import Alarm

from bodies.calendar import series
from bodies.calendar.entry import Entry, Event, Occurrence, put, put_span, text_of
from bodies.calendar.moving import move
from bodies.calendar.times import Span, like, read_span, zone_of
from vagus import VagusError
from vagus.sdk import one_line

Scope = Literal["one", "following", "all"]

RULES = ("RRULE", "RDATE", "EXDATE", "EXRULE")
# Other forms of a text, which apps would go on showing in its place.
COPIES = {"LOCATION": ("X-APPLE-STRUCTURED-LOCATION", "GEO"), "DESCRIPTION": ("X-ALT-DESC",)}


@dataclass(frozen=True)
class Wish:
    """What is None or empty stays as it is, but "" clears a place, notes or a rule."""

    title: str = ""
    start: str = ""
    end: str = ""
    zone: str = ""
    repeat: str | None = None
    place: str | None = None
    notes: str | None = None
    remind: list[int] | None = None
    busy: bool | None = None

    @property
    def is_personal(self) -> bool:
        """It changes only what each attendee keeps for themselves."""
        return replace(self, remind=None, busy=None) == Wish()

    @property
    def texts(self) -> dict[str, str]:
        given = {
            "SUMMARY": one_line(self.title, 1_000) or None,
            "LOCATION": self.place,
            "DESCRIPTION": self.notes,
        }
        return {name: text for name, text in given.items() if text is not None}


def new_entry(uid: str, wish: Wish, zone: tzinfo) -> Entry:
    if not wish.title.strip():
        raise VagusError("Give the event a title.")
    event = (entry := Entry.blank(uid)).master
    span = read_span(wish.start, wish.end, zone_of(wish.zone) if wish.zone else zone)
    put_span(event, span)
    _describe(event, replace(wish, busy=not span.is_all_day if wish.busy is None else wish.busy))
    if wish.repeat:
        series.set_rule(entry, wish.repeat, span.start)
    put(event, "CREATED", datetime.now(UTC))
    return entry


def scope_for(entry: Entry, at: Occurrence, scope: Scope, is_named: bool) -> Scope:
    """The widest that means the same. `is_named` is whether the id names an occurrence."""
    if at.slot is None or scope == "all":
        return "all"
    if not is_named:
        raise VagusError(
            'That id is a whole series. Give scope="all", or the id of one occurrence from a list.'
        )
    first = entry.first()
    if scope == "following" and (series.is_first(entry, at.slot) or _is_at(first, at.slot)):
        return "all"
    return scope


def _is_at(occurrence: Occurrence | None, slot: date) -> bool:
    """Whether it is there, and was not moved there past others."""
    return occurrence is not None and occurrence.slot == slot == occurrence.span.start


def removed(entry: Entry, at: Occurrence, scope: Scope) -> Entry | None:
    if scope == "all" or at.slot is None:
        return None
    _verify_plain(entry)
    entry = Entry(entry.text())
    (series.leave_out if scope == "one" else series.end_before)(entry, at.slot)
    return entry if entry.first() else None


def changed(
    entry: Entry, at: Occurrence, scope: Scope, wish: Wish, zone: tzinfo, uid: str
) -> tuple[Entry, Entry | None]:
    """The entry with the change, and any earlier part that is left. The first then has `uid`."""
    _verify_plain(entry)
    span, new = _new_span(at, wish, zone), Entry(entry.text())
    if span and at.span.is_all_day and not span.is_all_day and wish.busy is None:
        # All-day events are marked free by default, which a meeting should not inherit.
        wish = replace(wish, busy=True)
    if wish.repeat and not (at.slot or wish.zone) and _is_in_utc(span or at.span):
        # Invitations and bookings come in UTC, by which the hour would shift with the seasons.
        span = Span(*(each.astimezone(zone) for each in (span or at.span).instants(zone)))
    if scope == "one" and at.slot:
        if wish.repeat is not None:
            raise VagusError('One occurrence has no rule. Give scope="following" or "all".')
        _describe(event := _override(new, at), wish)
        if span:
            put_span(event, span)
        return new, None
    earlier = None
    if scope == "following" and at.slot:
        earlier = removed(entry, at, scope)
        series.begin_at(new, at.slot)
        for event in new.events:
            put(event, "UID", uid)
    _change_all(new, at, wish, span)
    return new, earlier


def _is_in_utc(span: Span) -> bool:
    return isinstance(span.start, datetime) and span.start.tzname() == "UTC"


def _change_all(entry: Entry, at: Occurrence, wish: Wish, span: Span | None) -> None:
    if wish.repeat == "" and at.slot:
        only = _override(entry, at)
        for event in [each for each in entry.events if each is not only]:
            entry.drop(event)
        del only["RECURRENCE-ID"]
    master = entry.master
    if "RECURRENCE-ID" in master and (wish.repeat or (span and entry.repeats)):
        raise VagusError("You have only some occurrences of this series. Change each alone.")
    for event in (each for each in entry.overrides if each is not master):
        is_meant = entry.slot_of(event) == at.slot
        own = [name for name in wish.texts if text_of(event, name) != text_of(master, name)]
        _describe(event, wish, but=[] if is_meant else own)
    _describe(master, wish)
    if span and at.slot and entry.repeats:
        # A new end for an occurrence that was moved does not move the others after it.
        to = span if wish.start else span.moved_to(at.slot)
        move(entry, at.slot, to, wish.repeat)
        if to != span:
            put_span(_override(entry, at), span)
    elif span:
        put_span(master, span)
    if wish.repeat:
        series.set_rule(entry, wish.repeat, span.start if span and wish.start else None)


def _new_span(at: Occurrence, wish: Wish, zone: tzinfo) -> Span | None:
    was = at.span
    if not (wish.start or wish.end):
        if wish.zone:
            raise VagusError("A zone says how to read a start or an end. Give that too.")
        return None
    span = read_span(wish.start, wish.end, zone_of(wish.zone) if wish.zone else zone, was)
    if span.is_all_day or was.is_all_day or (wish.zone and wish.start):
        return span
    # It keeps its own zone, by whose clock it repeats.
    first, last = (each.astimezone(zone) for each in span.instants(zone))
    return Span(like(was.start, first), like(was.start, last))


def _override(entry: Entry, at: Occurrence) -> Event:
    for event in entry.overrides:
        if entry.slot_of(event) == at.slot:
            return event
    event = copy.deepcopy(entry.master)
    for name in RULES:
        event.pop(name, None)
    put_span(event, at.span)
    put(event, "RECURRENCE-ID", at.slot)
    entry.calendar.add_component(event)
    return event


def _describe(event: Event, wish: Wish, but: list[str] | None = None) -> None:
    for name, text in wish.texts.items():
        if name not in (but or ()) and text != text_of(event, name):
            put(event, name, text)
            for stale in COPIES.get(name, ()):
                event.pop(stale, None)
    if wish.busy is not None:
        put(event, "TRANSP", "OPAQUE" if wish.busy else "TRANSPARENT")
        event.pop("X-MICROSOFT-CDO-BUSYSTATUS", None)
    if wish.remind is not None:
        drop_alarms(event)
        for minutes in dict.fromkeys(wish.remind):
            event.add_component(alarm := Alarm())
            put(alarm, "ACTION", "DISPLAY")
            put(alarm, "DESCRIPTION", "Reminder")
            put(alarm, "TRIGGER", timedelta(minutes=-minutes))


def drop_alarms(event: Event) -> None:
    event.subcomponents = [each for each in event.subcomponents if each.name != "VALARM"]


def _verify_plain(entry: Entry) -> None:
    if any("RANGE" in event["RECURRENCE-ID"].params for event in entry.overrides):
        raise VagusError(
            "This series has a change for a range of occurrences (RANGE=THISANDFUTURE), which "
            "Vagus cannot edit. Change it in the app that made it."
        )


def sequence_of(entry: Entry) -> int:
    return max(int(event.get("SEQUENCE", 0)) for event in entry.events)


def stamped(entry: Entry, sequence: int | None = None) -> str:
    """Its text, as of now. Attendees' apps take only a `sequence` that is higher than theirs."""
    now = datetime.now(UTC)
    for event in entry.events:
        put(event, "DTSTAMP", now)
        put(event, "LAST-MODIFIED", now)
        if sequence is not None:
            put(event, "SEQUENCE", sequence)
    return entry.text()
