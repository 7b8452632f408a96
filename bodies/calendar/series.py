"""The rule of a repeating event: setting it, and cutting it in two."""

import re
from collections.abc import Callable
from datetime import date, datetime
from itertools import takewhile
from typing import Any

from dateutil.rrule import rrulestr
from icalendar import vRecur

from bodies.calendar.entry import (
    Entry,
    Event,
    map_dates,
    put,
    put_span,
    span_of,
    until_for,
    values,
    verify_rule,
)
from bodies.calendar.times import DAY, clock_of, instant, like, wall
from vagus import VagusError
from vagus.sdk import one_line


def read_rule(text: str, start: date) -> Any:
    said = text.strip().upper().replace(" ", "").removeprefix("RRULE:").rstrip(";")
    # T235959Z means the end of that day, which UTC's is not.
    said = re.sub(r"UNTIL=(\d{4})-?(\d\d)-?(\d\d)(T2359(59|00)Z)?", r"UNTIL=\1\2\3", said)
    try:
        if not said.isascii() or len(said.split()) != 1:
            raise ValueError("it must be one line")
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
            rule["UNTIL"] = [wall(last).date() - DAY if is_early else wall(last).date()]
        said.append(rule.to_ical().decode())
    return one_line(" ".join(said)) or ("on set dates" if "RDATE" in event else "")


def leave_out(entry: Entry, slot: date) -> None:
    for event in entry.overrides:
        if entry.slot_of(event) == slot:
            entry.drop(event)
    if "RECURRENCE-ID" not in entry.master:
        entry.master.add("EXDATE", [slot])


def _keep(entry: Entry, is_kept: Callable[[datetime], bool]) -> None:
    start = entry.master["DTSTART"].dt
    map_dates(entry.master, lambda each: each if is_kept(clock_of(start, each)) else None)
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


def set_rule(entry: Entry, text: str, through: date | None) -> None:
    """The series then starts on the rule's first day, and must have an occurrence at `through`.
    Changed occurrences outside it go."""
    master = entry.master
    span = span_of(master)
    put(master, "RRULE", rule := read_rule(text, span.start))
    times = slots(rule, span.start)
    if through and (next_time := times.after(wall(through), inc=True)) != wall(through):
        then = f"first day from then is {next_time:%a %Y-%m-%d}" if next_time else "end is earlier"
        counted = f" It counts from {span.start:%Y-%m-%d}; with the scope following, from here."
        raise VagusError(
            f"The start is {through:%a %Y-%m-%d}, but the rule's {then}. Change the start or the "
            f"rule.{counted if wall(span.start) != wall(through) else ''}"
        )
    put_span(master, span.moved_to(like(span.start, times[0])))
    for event in entry.overrides:
        if wall(entry.slot_of(event)) not in times:
            entry.drop(event)


def is_first(entry: Entry, slot: date) -> bool:
    starts = [entry.slot_of(event) for event in entry.overrides]
    if "RECURRENCE-ID" not in entry.master:
        starts.append(entry.master["DTSTART"].dt)
    return all(instant(slot, None) <= instant(each, None) for each in starts)
