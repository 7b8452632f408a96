"""Moving a whole series, with the occurrences that it leaves out or has changed."""

import math
from datetime import date, datetime, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta
from icalendar import vRecur

from bodies.calendar.entry import Entry, map_dates, put, put_span, span_of, until_for, values
from bodies.calendar.series import read_rule, rule_words, slots
from bodies.calendar.times import Span, clock_of, like, wall
from vagus import VagusError

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
DAY_PARTS = {"BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}
HORIZON = timedelta(days=30 * 366)
# Months differ in length, and a first Tuesday may come six days before the first Monday.
LEEWAY = timedelta(days=10)


def move(entry: Entry, slot: date, to: Span, repeat: str | None) -> None:
    """Moves every occurrence as the one at `slot` moves, by the clock. `repeat` is any new rule,
    which the caller then sets."""
    master = entry.master
    was, rules = span_of(master), values(master, "RRULE")
    old_day, new_day = wall(slot).date(), wall(to.start).date()
    unclear = VagusError(
        f"The series repeats by {rule_words(master)}, which does not say where the other "
        "occurrences would go. Give the new rule too, as `repeat`."
    )
    days: dict[date, date] = {}
    if old_day != new_day:
        for rule in rules:
            new = read_rule(repeat, to.start) if repeat else _turned(rule, old_day, new_day)
            paired = _pair_days(rule, new, wall(was.start).date(), old_day, new_day)
            if not (paired or repeat):
                raise unclear
            days |= paired

    def moved(value: date) -> date:
        clock = clock_of(was.start, value)
        if day := days.get(clock.date()):
            clock += (day - clock.date()) - (new_day - old_day)
        return like(to.start, clock + (wall(to.start) - wall(slot)))

    for event in entry.overrides:
        its, own = entry.slot_of(event), span_of(event)
        if own.instants(None) == was.moved_to(its).instants(None) or its == slot:
            put_span(event, to.moved_to(moved(its)))
        put(event, "RECURRENCE-ID", moved(its))
    map_dates(master, moved)
    start = moved(was.start)
    if days:
        start = min(start, moved(min(days, key=days.__getitem__)))
    put_span(master, to.moved_to(start))
    for rule in [] if repeat else rules:
        if "UNTIL" in rule:
            last = slots(rule, was.start).before(clock_of(was.start, rule["UNTIL"][0]), inc=True)
            rule["UNTIL"] = [until_for(start, moved(last or was.start))]
        rule.update(_turned(rule, old_day, new_day))
        times = slots(rule, start)
        if wall(start) not in times or wall(to.start) not in times:
            raise unclear


def _turned(rule: Any, old: date, new: date) -> Any:
    """A rule that names only the old day, naming the new one. Any other stays as it is."""
    turned: Any = vRecur(rule)
    parts = DAY_PARTS & set(rule)
    if parts == {"BYDAY"} and rule["BYDAY"] == [WEEKDAYS[old.weekday()]]:
        turned["BYDAY"] = [WEEKDAYS[new.weekday()]]
    elif parts == {"BYMONTHDAY"} and rule["BYMONTHDAY"] == [old.day]:
        turned["BYMONTHDAY"] = [new.day]
    return turned


def _pair_days(old: Any, new: Any, start: date, day: date, to: date) -> dict[date, date]:
    """Where each day of the old rule goes if `day` goes to `to`. Empty if that is not clear."""
    years, end = day.year - start.year + 1, max(day, to) + HORIZON
    olds = _days(old, start, 1, end)
    news = _days(new, to, years + 1, end + abs(to - day) + LEEWAY)
    pairs = {each: each + (to - day) for each in olds if each >= start}
    if set(pairs.values()) <= set(news):
        return pairs
    # From Mondays and Wednesdays to Mondays and Thursdays, the Mondays stay.
    staying = set(olds) & set(news)
    leaving, coming = ([each for each in days if each not in staying] for days in (olds, news))
    if day not in leaving or to not in coming:
        return {}
    in_order = dict(enumerate(coming, leaving.index(day) - coming.index(to)))
    # At the horizon, one list may end before the other.
    found = {
        each: in_order.get(index, date.max)
        for index, each in enumerate(leaving[:-1])
        if each >= start
    }
    if any(abs(found[each] - pairs[each]) > LEEWAY for each in found):
        return {}
    return found | {each: each for each in staying if each >= start}


def _days(rule: Any, through: date, years: int, end: date) -> list[date]:
    """Of the rule as if it had no end, and had begun at least so many years before `through`."""
    endless: Any = vRecur({name: rule[name] for name in rule if name not in ("UNTIL", "COUNT")})
    # Whole intervals and leap years keep it on the same days.
    step = 4 * rule.get("INTERVAL", [1])[0]
    years = math.ceil(years / step) * step
    is_by_month = rule["FREQ"][0] in ("MONTHLY", "YEARLY")
    begun = through - (relativedelta(years=years) if is_by_month else timedelta(weeks=53 * years))
    times = slots(endless, begun).between(datetime.min, wall(end))
    return list(dict.fromkeys(each.date() for each in times))
