"""An event's attendees: who hears of a change, and the file that tells them."""

import re
from collections.abc import Collection, Iterable
from email.utils import getaddresses
from typing import Any

from icalendar import vCalAddress

from bodies.calendar.editing import drop_alarms, sequence_of, stamped
from bodies.calendar.entry import Entry, Event, put, values
from vagus import VagusError
from vagus.sdk import one_line

_ADDRESS = re.compile(r"[\w.+'=-]+@[\w-]+(\.[\w-]+)+")


def address_of(person: Any) -> str:
    """iCloud names its own users by a path, with their address beside it."""
    said = str(person)
    found = said[7:] if said.lower().startswith("mailto:") else person.params.get("EMAIL", said)
    return one_line(str(found), 254).lower()


def listed(events: Iterable[Event], *names: str) -> list[str]:
    people = (person for event in events for name in names for person in values(event, name))
    return list(dict.fromkeys(map(address_of, people)))


def others(entry: Entry, mine: Collection[str]) -> list[str]:
    """Whom a server may write to when it changes. An attendee's change goes to the organiser."""
    if not listed(entry.events, "ATTENDEE"):
        return []
    names = ["ORGANIZER"] if is_guest(entry, mine) else ["ORGANIZER", "ATTENDEE"]
    return [each for each in listed(entry.events, *names) if each not in mine]


def is_organiser(entry: Entry, mine: Collection[str]) -> bool:
    return all(each in mine for each in listed(entry.events, "ORGANIZER"))


def is_guest(entry: Entry, mine: Collection[str]) -> bool:
    attends = any(each in mine for each in listed(entry.events, "ATTENDEE"))
    return attends and not is_organiser(entry, mine)


def is_left_to_server(entry: Entry, mine: Collection[str]) -> bool:
    """Whether a server that schedules writes to anyone for it (RFC 6638)."""
    organisers = listed(entry.events, "ORGANIZER")
    if not organisers or not (is_organiser(entry, mine) or is_guest(entry, mine)):
        return False
    name = "ORGANIZER" if is_guest(entry, mine) else "ATTENDEE"
    people = (person for event in entry.events for person in values(event, name))
    return any(
        str(person.params.get("SCHEDULE-AGENT", "SERVER")).upper() == "SERVER"
        for person in people
        if address_of(person) not in mine
    )


def has_declined(event: Event, mine: Collection[str]) -> bool:
    return any(
        address_of(person) in mine and str(person.params.get("PARTSTAT")).upper() == "DECLINED"
        for person in values(event, "ATTENDEE")
    )


def not_reached(entry: Entry) -> list[str]:
    people = (person for event in entry.events for person in values(event, "ATTENDEE"))
    failed = (p for p in people if str(p.params.get("SCHEDULE-STATUS", "")).startswith(("3", "5")))
    return list(dict.fromkeys(map(address_of, failed)))


def read_addresses(given: Iterable[str]) -> list[str]:
    found = []
    for text in given:
        addresses = [address for _, address in getaddresses([text])]
        if not addresses or not all(map(_ADDRESS.fullmatch, addresses)):
            raise VagusError(f"{one_line(text, 80)!r} is not a mail address. Give one for each.")
        found += [address.lower() for address in addresses]
    return list(dict.fromkeys(found))


def add_attendees(entry: Entry, addresses: Collection[str], me: str) -> None:
    for event in entry.events:
        there = listed([event], "ATTENDEE")
        if "ORGANIZER" not in event:
            event.add("ORGANIZER", vCalAddress(f"mailto:{me}"))
            if me not in there:
                event.add("ATTENDEE", f"mailto:{me}", {"ROLE": "CHAIR", "PARTSTAT": "ACCEPTED"})
        for address in addresses:
            if address not in there:
                asked = {"PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"}
                event.add("ATTENDEE", f"mailto:{address}", asked)


def file_for(before: list[str], after: list[str]) -> bytes:
    """The iTIP message that tells of a change, without the owner's reminders."""
    entry, *more = map(Entry, after or before)
    for event in (event for other in more for event in other.events):
        entry.calendar.add_component(event)
    for event in entry.events:
        drop_alarms(event)
        if not after:
            put(event, "STATUS", "CANCELLED")
    # A request holds one series. One that was cut in two can only be imported.
    put(entry.calendar, "METHOD", None if more else "REQUEST" if after else "CANCEL")
    return (entry.text() if after else stamped(entry, sequence_of(entry) + 1)).encode()
