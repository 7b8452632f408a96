"""The rule of a repeating event: setting it, cutting it in two, and moving it."""

from collections.abc import Callable
from datetime import date, datetime
from itertools import takewhile
from typing import Any

from dateutil.rrule import rrulestr
from icalendar import vRecur

from bodies.calendar.entry import (
    Entry,
    Event,
    put,
    put_span,
    span_of,
    until_for,
    values,
    verify_rule,
)
from bodies.calendar.times import DAY, Span, instant, is_timed, like, wall
from vagus import VagusError
from vagus.sdk import one_line

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
DAY_PARTS = {"BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}


def read_rule(text: str, start: date) -> Any:
    said = text.strip().upper().removeprefix("RRULE:").rstrip(";")
    try:
        if not said.isascii() or len(said.split()) != 1:
            raise ValueError("it must be one word")
        rule = vRecur.from_ical(said if "=" in said else f"FREQ={said}")
        if "FREQ" not in rule or ("UNTIL" in rule and "COUNT" in rule):
            raise ValueError("it needs FREQ, and at most one of UNTIL and COUNT")
        if len(rule) < len(said.split(";")):
            raise ValueError("each part is NAME=VALUE, and comes once")
        verify_rule(rule)
        if "UNTIL" in rule:
            rule["UNTIL"] = [until_for(start, rule["UNTIL"][0])]
        if next(iter(slots(rule, start)), None) is None:
            raise ValueError("it never occurs after the start")
    except (ValueError, TypeError) as error:
        raise VagusError(
            f"{one_line(text, 100)!r} is no rule for repeating: {one_line(str(error), 100)}. Write "
            "one such as FREQ=WEEKLY;BYDAY=MO,WE;UNTIL=20270630 or FREQ=MONTHLY;COUNT=6."
        ) from None
    return rule


def slots(rule: Any, start: date) -> Any:
    """The times of the rule, by the clock of `start`."""
    by_clock: Any = vRecur(rule)
    if "UNTIL" in rule:
        by_clock["UNTIL"] = [wall(like(start, rule["UNTIL"][0]))]
    return rrulestr(by_clock.to_ical().decode(), dtstart=wall(start))


def rule_words(event: Event) -> str:
    """As it can be given again."""
    said = []
    for stored in values(event, "RRULE"):
        rule: Any = vRecur(stored)
        if "UNTIL" in rule:
            last = like(event["DTSTART"].dt, rule["UNTIL"][0])
            is_early = wall(last).time() < wall(event["DTSTART"].dt).time()
            rule["UNTIL"] = [wall(last).date() - is_early * DAY]
        said.append(rule.to_ical().decode())
    return one_line(" ".join(said)) or ("on set dates" if "RDATE" in event else "")


def _map_dates(event: Event, new: Callable[[date], date | None]) -> None:
    """Of those that the series adds or leaves out. None drops one."""
    for name in ("RDATE", "EXDATE"):
        found = [each.dt for line in values(event, name) for each in line.dts]
        event.pop(name, None)
        for was in found:
            if (value := new(was[0] if isinstance(was, tuple) else was)) is None:
                continue
            is_kept = isinstance(was, tuple) and value == was[0]
            event.add(name, [was if is_kept else value])


def _slot(start: date, value: date) -> datetime:
    """Some apps leave an occurrence with a time out by its date alone."""
    if is_timed(value):
        return wall(like(start, value))
    return datetime.combine(value, wall(start).time())


def leave_out(entry: Entry, slot: date) -> None:
    for event in entry.overrides:
        if entry.slot_of(event) == slot:
            entry.drop(event)
    if "RECURRENCE-ID" not in entry.master:
        entry.master.add("EXDATE", [slot])


def _keep(entry: Entry, is_kept: Callable[[datetime], bool]) -> None:
    start = entry.master["DTSTART"].dt
    _map_dates(entry.master, lambda each: each if is_kept(_slot(start, each)) else None)
    for event in [each for each in entry.overrides if not is_kept(wall(entry.slot_of(each)))]:
        entry.drop(event)


def end_before(entry: Entry, slot: date) -> None:
    start = entry.master["DTSTART"].dt
    for rule in values(entry.master, "RRULE"):
        times = slots(rule, start)
        if times.after(wall(slot), inc=True):
            rule.pop("COUNT", None)
            rule["UNTIL"] = [until_for(start, like(start, times.before(wall(slot)) or start))]
    _keep(entry, lambda each: each < wall(slot))


def begin_at(entry: Entry, slot: date) -> None:
    master = entry.master
    span = span_of(master)
    for rule in values(master, "RRULE"):
        if (times := slots(rule, span.start)).after(wall(slot), inc=True) != wall(slot):
            raise VagusError("That occurrence is outside the series' rule. Change it alone.")
        if "COUNT" in rule:
            past = sum(1 for _ in takewhile(lambda each: each < wall(slot), times))
            rule["COUNT"] = [rule["COUNT"][0] - past]
    _keep(entry, lambda each: each >= wall(slot))
    if "RECURRENCE-ID" not in master:
        put_span(master, span.moved_to(slot))


def move(entry: Entry, slot: date, to: Span, has_new_rule: bool) -> None:
    """Moves every occurrence as the one at `slot` moves, by the clock."""
    master = entry.master
    was = span_of(master)
    by = wall(to.start) - wall(slot)

    def moved(value: date) -> date:
        return like(to.start, _slot(was.start, value) + by)

    for event in entry.overrides:
        its, own = entry.slot_of(event), span_of(event)
        if own.instants(None) == was.moved_to(its).instants(None) or its == slot:
            put_span(event, to.moved_to(moved(its)))
        put(event, "RECURRENCE-ID", moved(its))
    _map_dates(master, moved)
    put_span(master, to.moved_to(start := moved(was.start)))
    for rule in [] if has_new_rule else values(master, "RRULE"):
        if "UNTIL" in rule:
            last = slots(rule, was.start).before(_slot(was.start, rule["UNTIL"][0]), inc=True)
            rule["UNTIL"] = [until_for(start, moved(last or was.start))]
        is_clear = wall(to.start).date() == wall(slot).date() or _follow(rule, was.start, start)
        times = slots(rule, start)
        if not (is_clear and wall(start) in times and wall(to.start) in times):
            raise VagusError(
                f"The series repeats by {rule_words(master)}, which does not say where the other "
                "occurrences would go. Give the new rule too, as `repeat`."
            )


def _follow(rule: Any, old: date, new: date) -> bool:
    """Turns a rule that names only the day of its start to the new day."""
    parts = DAY_PARTS & set(rule)
    if parts == {"BYDAY"} and rule["FREQ"] == ["WEEKLY"] and len(rule["BYDAY"]) == 1:
        rule["BYDAY"] = [WEEKDAYS[new.weekday()]]
    elif parts == {"BYMONTHDAY"} and rule["BYMONTHDAY"] == [old.day]:
        rule["BYMONTHDAY"] = [new.day]
    elif parts:
        return False
    return True


def set_rule(entry: Entry, text: str) -> None:
    """The series then starts on the rule's first day. Changed occurrences outside it go."""
    master = entry.master
    span = span_of(master)
    put(master, "RRULE", rule := read_rule(text, span.start))
    times = slots(rule, span.start)
    put_span(master, span.moved_to(like(span.start, times[0])))
    for event in entry.overrides:
        if wall(entry.slot_of(event)) not in times:
            entry.drop(event)


def is_first(entry: Entry, slot: date) -> bool:
    return instant(slot, None) <= instant(entry.master["DTSTART"].dt, None)
