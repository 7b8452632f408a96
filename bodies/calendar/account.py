"""One user's calendars on a server, and the entries in them."""

import contextlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from urllib.parse import unquote, urljoin, urlsplit

from bodies.calendar.dav import (
    CALDAV,
    DAV,
    AwayError,
    RefusedError,
    Resource,
    Server,
    UnansweredError,
    cdav,
    dav,
)
from vagus import VagusError
from vagus.sdk import digest, one_line

APPLE, NEXTCLOUD = "{http://calendarserver.org/ns/}", "{http://owncloud.org/ns}"
PRINCIPAL, HOMES = f"{DAV}current-user-principal", f"{CALDAV}calendar-home-set"
ADDRESSES, INBOX = f"{CALDAV}calendar-user-address-set", f"{CALDAV}schedule-inbox-URL"
DEFAULT = f"{CALDAV}schedule-default-calendar-URL"
NAME, KIND, OWNER, ETAG = (f"{DAV}{x}" for x in ("displayname", "resourcetype", "owner", "getetag"))
RIGHTS, HOLDS = f"{DAV}current-user-privilege-set", f"{CALDAV}supported-calendar-component-set"
TRANSPARENCY, DATA = f"{CALDAV}schedule-calendar-transp", f"{CALDAV}calendar-data"
READERS = (f"{APPLE}invite", f"{NEXTCLOUD}invite", f"{APPLE}publish-url")
WRITING = {f"{DAV}{right}" for right in ("all", "write", "write-content", "bind")}
# Servers differ on the zone in which they take all-day events and floating times.
MARGIN = timedelta(days=1)


@dataclass(frozen=True)
class Calendar:
    url: str
    name: str
    is_writable: bool
    is_shared: bool
    is_transparent: bool
    """Its events never make the owner busy."""

    def holds(self, url: str) -> bool:
        return _path(url).rpartition("/")[0] == _path(self.url)


@dataclass(frozen=True)
class Stored:
    url: str
    text: str
    etag: str


def _path(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/")


def id_of(url: str) -> str:
    return digest(_path(url))[:10]


@dataclass
class Account:
    server: Server
    zone: tzinfo
    preferred: str
    """The name of the calendar for new events."""
    addresses: list[str]
    """The owner's, for mail, in lower case."""
    schedules: bool = False
    """Whether the server says that it writes to an event's attendees."""
    _principal: str = ""
    _homes: list[str] = field(default_factory=list)
    _default: str = ""
    _urls: dict[str, str] = field(default_factory=dict)

    async def discover(self) -> None:
        server = self.server
        self._principal = await self._find_principal()
        for me in await server.find(self._principal, HOMES, ADDRESSES, INBOX):
            self._homes = me.links(HOMES)
            links = (link.lower() for link in me.links(ADDRESSES))
            self.addresses += [unquote(x[7:]) for x in links if x.startswith("mailto:")]
            for inbox in me.links(INBOX):
                self.schedules = True
                with contextlib.suppress(RefusedError):
                    for found in await server.find(inbox, DEFAULT):
                        self._default = _path("".join(found.links(DEFAULT)[:1]))
        if "@" in server.user:
            self.addresses.append(server.user.lower())
        if not self._homes:
            raise VagusError(f"{server.user} has no calendars on {server.host}. Check the address.")
        with contextlib.suppress(RefusedError):
            options = await server.request("OPTIONS", self._homes[0])
            self.schedules = "calendar-auto-schedule" in options.headers.get("DAV", "")

    async def _find_principal(self) -> str:
        server, statuses = self.server, set()
        below = f"{server.url}remote.php/dav/"
        for url in (server.url, urljoin(server.url, "/.well-known/caldav"), below):
            try:
                for found in await server.find(url, PRINCIPAL):
                    if links := found.links(PRINCIPAL):
                        return links[0]
            except RefusedError as refusal:
                statuses.add(refusal.status)
        hint = ", and that the password may reach calendars" if 403 in statuses else ""
        # A proxy answers so, too, while the server behind it starts.
        raise AwayError(
            f"No CalDAV server answers at {server.url}. Check the address in your provider's "
            f"help{hint}."
        )

    async def calendars(self, name: str = "") -> list[Calendar]:
        """All that hold events, or the one of that name."""
        tags = (NAME, KIND, OWNER, RIGHTS, HOLDS, TRANSPARENCY, *READERS)
        found: list[Calendar] = []
        for home in self._homes:
            for each in sorted(await self.server.find(home, *tags, depth=1), key=lambda r: r.url):
                kinds = {kind.tag for kind in each.inside(KIND)}
                holds = {part.get("name") for part in each.inside(HOLDS)} or {"VEVENT"}
                if f"{CALDAV}calendar" in kinds and "VEVENT" in holds:
                    found.append(self._calendar(each, kinds, {c.name.casefold() for c in found}))
        if not found:
            raise VagusError(f"{self.server.user} has no calendar. Make one in a calendar app.")
        if not (wanted := one_line(name).casefold()):
            return found
        if named := [each for each in found if each.name.casefold() == wanted]:
            return named
        names = ", ".join(each.name for each in found)
        raise VagusError(f"No calendar is named {one_line(name, 60)}. There are: {names}.")

    def _calendar(self, found: Resource, kinds: set[str], taken: set[str]) -> Calendar:
        name = one_line(found.text(NAME), 60) or one_line(_path(found.url).rpartition("/")[2], 60)
        rights = {right.tag for right in found.inside(RIGHTS)}
        return Calendar(
            url=f"{found.url.rstrip('/')}/",
            name=f"{name} ({id_of(found.url)[:4]})" if name.casefold() in taken else name,
            is_writable=not rights or bool(rights & WRITING),
            is_shared=bool(kinds & {f"{APPLE}shared", f"{APPLE}shared-owner"})
            or any(found.inside(tag) for tag in READERS)
            or any(_path(owner) != _path(self._principal) for owner in found.links(OWNER)),
            is_transparent=f"{CALDAV}transparent" in [x.tag for x in found.inside(TRANSPARENCY)],
        )

    async def calendar_to_write(self, name: str = "") -> Calendar:
        def rank(each: Calendar) -> tuple[bool, ...]:
            return not each.is_writable, _path(each.url) != self._default, each.is_shared

        return writable(min(await self.calendars(name or self.preferred), key=rank))

    async def between(self, calendar: Calendar, start: datetime, end: datetime) -> list[Stored]:
        """At least the entries that touch that time."""
        try:
            found = await self._query(calendar, [cdav.TimeRange(start - MARGIN, end + MARGIN)])
        except (RefusedError, UnansweredError):
            # One event that the server cannot expand fails its whole search by time.
            found = await self._query(calendar, [])
        stored = [Stored(each.url, each.text(DATA), each.text(ETAG)) for each in found]
        self._urls |= {id_of(each.url): each.url for each in stored}
        return [each for each in stored if calendar.holds(each.url)]

    async def _query(self, calendar: Calendar, times: list[cdav.TimeRange]) -> list[Resource]:
        events = cdav.CompFilter("VCALENDAR") + (cdav.CompFilter("VEVENT") + times)
        wanted = dav.Prop() + dav.GetEtag() + cdav.CalendarData()
        query = cdav.CalendarQuery() + wanted + (cdav.Filter() + events)
        return await self.server.ask("REPORT", calendar.url, str(query), 1)

    async def locate(self, id: str) -> tuple[Calendar, Stored]:
        calendars = await self.calendars()
        for calendar in calendars:
            if id not in self._urls:
                listed = await self.server.find(calendar.url, ETAG, depth=1)
                self._urls |= {id_of(each.url): each.url for each in listed}
        url = self._urls.get(id, "")
        holder = next((each for each in calendars if each.holds(url)), None)
        if holder and (stored := await self.read(url)):
            return holder, stored
        raise VagusError(f"No event has the id {one_line(id, 40)} now. List the events again.")

    async def read(self, url: str) -> Stored | None:
        try:
            # A server that compresses changes the ETag, and then refuses it in If-Match.
            response = await self.server.request("GET", url, "", {"Accept-Encoding": "identity"})
        except RefusedError as refusal:
            if refusal.status in (404, 410):
                return None
            raise
        return Stored(url, response.raw, response.headers.get("ETag", ""))

    async def write(self, url: str, text: str | None, etag: str | None) -> str:
        """None is an entry that is to go, or one that must not be there yet. Gives any new ETag."""
        headers = {"If-None-Match": "*"} if etag is None else {"If-Match": etag or "*"}
        if text is not None:
            headers["Content-Type"] = "text/calendar; charset=utf-8"
        method = "DELETE" if text is None else "PUT"
        response = await self.server.request(method, url, text or "", headers)
        self._urls[id_of(url)] = url
        return str(response.headers.get("ETag", ""))


def writable(calendar: Calendar) -> Calendar:
    if not calendar.is_writable:
        raise VagusError(
            f"The calendar {calendar.name} is read-only for you. Choose another, or ask its owner."
        )
    return calendar
