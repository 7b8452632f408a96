"""The tools that only read: the list of events, and free time."""

import asyncio
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from bodies.calendar.account import Account, Calendar, Stored, id_of
from bodies.calendar.dav import RefusedError, UnansweredError
from bodies.calendar.entry import Entry, Event, Occurrence, text_of, values, zones_in
from bodies.calendar.free_time import gaps, is_busy, read_hours, windows
from bodies.calendar.people import has_declined, listed
from bodies.calendar.series import rule_words
from bodies.calendar.times import DAY, Span, iso, read_range, wall, zone_name
from vagus import CallContext, VagusError
from vagus.sdk import one_line, start_within, weight

MAX_DAYS, MAX_FREE_DAYS, MAX_EVENTS = 3_660, 366, 20_000
ROOM = 20_000
FEW = 3
WORKING_HOURS = "09:00-17:00"


class Listed(TypedDict):
    id: str
    title: str
    start: str
    end: str
    all_day: bool
    calendar: str
    place: str
    notes: str
    repeat: str
    people: list[str]
    status: str
    busy: bool
    remind: list[int]


class Events(TypedDict):
    events: list[Listed]
    problems: list[str]


class Gap(TypedDict):
    start: str
    end: str


class FreeTime(TypedDict):
    free: list[Gap]
    problems: list[str]


@dataclass(frozen=True)
class Found:
    span: Span
    data: Listed


@dataclass
class Findings:
    calendars: list[Calendar]
    found: list[Found] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def event_id(url: str, occurrence: Occurrence) -> str:
    return f"{id_of(url)}-{occurrence.key}".rstrip("-")


@dataclass(frozen=True)
class Reading:
    account: Account

    async def list_events(
        self,
        call: CallContext,
        start: str = "",
        end: str = "",
        words: str = "",
        calendar: str = "",
        skip: Annotated[int, Field(ge=0)] = 0,
    ) -> str | Events:
        """List events from start to end, both included: by default a week from today, or a year
        with words to search for, in all calendars."""
        zone = self.account.zone
        span = read_range(start, end, zone, 366 if words.strip() else 7, MAX_DAYS)
        findings = await self._find(span, calendar, _folded(words).split())
        found = findings.found[skip:]
        if call.scripted:
            return Events(events=[each.data for each in found], problems=findings.problems)
        names = (c.name if c.is_writable else f"{c.name} (read-only)" for c in findings.calendars)
        head = f"Events: {len(findings.found)}, in {', '.join(names)}, {self._range_words(span)}."
        lines = [head, *_some(findings.problems)]
        room = (call.room or ROOM) - weight("\n".join(lines)) - 100
        for count, each in enumerate(found):
            line = self._line(each, room // FEW if len(found) <= FEW else 160)
            if (room := room - weight(line) - 1) < 0 and count:
                lines.append(f"[{len(found) - count} more: go on with skip={skip + count}.]")
                break
            lines.append(line)
        return "\n".join(lines)

    async def free_time(
        self,
        call: CallContext,
        start: str = "",
        end: str = "",
        minutes: Annotated[int, Field(ge=1, le=1_440)] = 30,
        hours: str = WORKING_HOURS,
        weekends: bool = False,
        calendar: str = "",
    ) -> str | FreeTime:
        """Find the owner's free gaps of at least so many minutes, within those hours of each day,
        from start to end (by default a week from now)."""
        zone = self.account.zone
        span = read_range(start, end, zone, 7, MAX_FREE_DAYS)
        if span.instants(zone)[1] <= (now := datetime.now(UTC)):
            raise VagusError(f"That time is over: it is {now.astimezone(zone):%a %Y-%m-%d %H:%M}.")
        if hours == WORKING_HOURS and wall(span.end) - wall(span.start) < DAY / 2:
            # "Am I free from 19:00 to 21:00?" is not about working hours.
            hours, weekends = "00:00-24:00", True
        open_times = windows(span, read_hours(hours), weekends, zone, now)
        findings = await self._find(span, calendar, [])
        busy = [each.span.instants(zone) for each in findings.found if each.data["busy"]]
        free = [Span(*gap) for gap in gaps(open_times, busy, timedelta(minutes=minutes))]
        # This tool's result is not outside text, so it quotes nothing from a calendar.
        problems = []
        if count := len(findings.problems):
            problems = [f"Unreadable, and so not counted: {count}. list_events names them."]
        if call.scripted:
            data = [Gap(start=iso(gap.start, zone), end=iso(gap.end, zone)) for gap in free]
            return FreeTime(free=data, problems=problems)
        within = f"{minutes} minutes or more in {one_line(hours)}, {self._range_words(span)}"
        lines = [f"Free gaps: {len(free)}, of {within}.", *problems]
        if whole := sum(each.span.is_all_day and not each.data["busy"] for each in findings.found):
            lines.append(f"All-day events that are not marked busy, and not counted: {whole}.")
        room = (call.room or ROOM) - weight("\n".join(lines)) - 100
        for gap in free:
            if (room := room - weight(gap.words(zone)) - 1) < 0:
                lines.append(f"[For more, go on with start={iso(gap.start, zone)}.]")
                break
            lines.append(gap.words(zone))
        return "\n".join(lines)

    async def _find(self, span: Span, name: str, words: list[str]) -> Findings:
        account = self.account
        findings = Findings(await account.calendars(name))
        failures: list[VagusError] = []

        async def fetch(calendar: Calendar) -> list[Stored]:
            try:
                return await account.between(calendar, *span.instants(account.zone))
            except (RefusedError, UnansweredError) as error:
                failures.append(error)
                findings.problems.append(f"The calendar {calendar.name} is missing: {error}")
                return []

        fetched = await asyncio.gather(*map(fetch, findings.calendars))
        if len(failures) == len(findings.calendars):
            raise failures[0]
        for calendar, stored in zip(findings.calendars, fetched, strict=True):
            await asyncio.to_thread(self._expand, findings, calendar, stored, span, words)
        findings.found.sort(key=lambda f: (f.span.instants(account.zone), f.data["id"]))
        return findings

    def _expand(
        self,
        findings: Findings,
        calendar: Calendar,
        entries: list[Stored],
        span: Span,
        words: list[str],
    ) -> None:
        for stored in sorted(entries, key=lambda each: zones_in(each.text)):
            try:
                findings.found += list(self._occurrences(calendar, stored, span, words))
            except Exception as error:  # noqa: BLE001 - the parsers raise every kind
                title = re.search(r"^SUMMARY[^:\n]*:(.*)", stored.text, re.MULTILINE)
                findings.problems.append(
                    f"An event in {calendar.name} cannot be read, and is left out: "
                    f"{one_line(title[1], 60) if title else id_of(stored.url)} "
                    f"({one_line(str(error), 100)}). Mend it in a calendar app."
                )
            if len(findings.found) > MAX_EVENTS:
                raise VagusError(f"That is over {MAX_EVENTS:,} events. Ask for a shorter time.")

    def _occurrences(
        self, calendar: Calendar, stored: Stored, span: Span, words: list[str]
    ) -> Iterator[Found]:
        entry, zone, mine = Entry(stored.text), self.account.zone, self.account.addresses
        if not any(_matches(event, words) for event in entry.events):
            return
        rule = rule_words(entry.master)
        for each in entry.between(span.start, span.end):
            if not _matches(event := each.event, words):
                continue
            its, status = each.span, text_of(event, "STATUS").lower()
            status = status if status in ("cancelled", "tentative") else ""
            status = "declined" if has_declined(event, mine) else status
            data = Listed(
                id=event_id(stored.url, each),
                title=each.title,
                start=iso(its.start, zone),
                end=iso(max(its.start, its.end - DAY) if its.is_all_day else its.end, zone),
                all_day=its.is_all_day,
                calendar=calendar.name,
                place=text_of(event, "LOCATION"),
                notes=text_of(event, "DESCRIPTION"),
                repeat=rule,
                people=[p for p in listed([event], "ORGANIZER", "ATTENDEE") if p not in mine],
                status=status,
                busy=is_busy(each, mine) and not calendar.is_transparent,
                remind=_reminders(event),
            )
            yield Found(its, data)

    def _range_words(self, span: Span) -> str:
        zone = self.account.zone
        start, end = (each.astimezone(zone) for each in span.instants(zone))
        if not any((start.hour, start.minute, end.hour, end.minute)):
            span = Span(start.date(), end.date())
        return f"{span.words(zone).removesuffix(', all day')}. Times are in {zone_name(zone)}"

    def _line(self, found: Found, room_for_notes: int) -> str:
        data = found.data
        notes = " ".join(data["notes"].split())
        if len(shown := start_within(notes, room_for_notes)) < len(notes):
            shown += "…"
        labelled = {
            "at": one_line(data["place"], 150),
            "repeats": data["repeat"],
            "with": one_line(", ".join(data["people"]), max(room_for_notes, 200)),
            "reminds": ", ".join(f"{minutes} min" for minutes in data["remind"][:5]),
            "notes:": shown,
        }
        # Only what is unusual is said: a whole day that is busy, or a time that is not.
        if data["all_day"]:
            mark = "busy" if data["busy"] else ""
        else:
            mark = "" if data["busy"] else "free"
        parts = [
            data["id"],
            found.span.words(self.account.zone),
            data["title"],
            data["calendar"],
            data["status"] or mark,
            *(f"{label} {text}" for label, text in labelled.items() if text),
        ]
        return " | ".join(filter(None, parts))


def _some(problems: list[str], most: int = 5) -> list[str]:
    more = len(problems) - most
    return [*problems[:most], f"And {more} more such."] if more > 0 else problems


def _folded(text: str) -> str:
    """So that cafe finds Café."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))


def _matches(event: Event, words: list[str]) -> bool:
    if not words:
        return True
    people = [*values(event, "ATTENDEE"), *values(event, "ORGANIZER")]
    texts = [text_of(event, name) for name in ("SUMMARY", "LOCATION", "DESCRIPTION")]
    text = _folded(" ".join([*texts, *(f"{p} {p.params.get('CN', '')}" for p in people)]))
    return all(word in text for word in words)


def _reminders(event: Event) -> list[int]:
    """In minutes before the start."""
    triggers = (each for alarm in event.walk("VALARM") for each in values(alarm, "TRIGGER"))
    ahead = (vars(each).get("dt") for each in triggers if each.params.get("RELATED") != "END")
    return [-each // timedelta(minutes=1) for each in ahead if isinstance(each, timedelta)]
