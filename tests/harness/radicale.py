"""A real Radicale on loopback, with a password and one empty calendar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import httpx

from tests.harness.servers import Server, free_port

USER, PASSWORD = "owner", "a-password-on-loopback"
# The owner has all of theirs, but may only read a calendar whose path begins with read-only.
RIGHTS = """
[read-only]
user: .+
collection: {user}/read-only[^/]*
permissions: r
[root]
user: .+
collection:
permissions: R
[principal]
user: .+
collection: {user}
permissions: RW
[calendars]
user: .+
collection: {user}/[^/]+
permissions: rw
"""
NEW_CALENDAR = """<mkcalendar xmlns="urn:ietf:params:xml:ns:caldav" xmlns:d="DAV:"><d:set><d:prop>
<d:displayname>{name}</d:displayname>
<supported-calendar-component-set><comp name="{holds}"/></supported-calendar-component-set>
</d:prop></d:set></mkcalendar>"""


class Radicale:
    """As another of the owner's programs has it."""

    def __init__(self, server: Server, folder: Path) -> None:
        self.server, self.url = server, f"http://127.0.0.1:{server.port}"
        self.files = folder / "collections" / "collection-root" / USER
        self.http = httpx.Client(
            base_url=f"{self.url}/{USER}/", auth=(USER, PASSWORD), trust_env=False, timeout=60
        )

    @property
    def values(self) -> dict[str, str]:
        """The calendar body's settings."""
        account = {"address": self.url, "user": USER, "password": PASSWORD}
        return account | {"calendar": "", "zone": "Europe/Berlin", "email": "owner@example.org"}

    def make_calendar(self, path: str, name: str, holds: str = "VEVENT") -> None:
        body = NEW_CALENDAR.format(name=escape(name), holds=holds)
        self.http.request("MKCALENDAR", f"{path}/", content=body).raise_for_status()

    def put(self, path: str, text: str) -> None:
        kind = {"Content-Type": "text/calendar; charset=utf-8"}
        self.http.put(path, content=text, headers=kind).raise_for_status()

    def events(self, calendar: str = "*") -> list[str]:
        """The text of each entry on its disk, with folded lines joined."""
        files = sorted(self.files.glob(f"{calendar}/*.ics"))
        return [file.read_text("utf-8").replace("\n ", "") for file in files]


@contextmanager
def radicale(folder: Path) -> Iterator[Radicale]:
    """Its calendar is named Personal, at the path `personal`."""
    (home := folder / "radicale").mkdir(parents=True)
    (home / "users").write_text(f"{USER}:{PASSWORD}\n")
    (home / "rights").write_text(RIGHTS)
    options = {
        "server-hosts": f"127.0.0.1:{(port := free_port())}",
        "auth-type": "htpasswd",
        "auth-htpasswd-filename": home / "users",
        "auth-htpasswd-encryption": "plain",
        "auth-delay": 0,
        "rights-type": "from_file",
        "rights-file": home / "rights",
        "storage-filesystem-folder": home / "collections",
    }
    command = [sys.executable, "-m", "radicale", "--config", ""]
    command += [f"--{name}={value}" for name, value in options.items()]
    found = Radicale(server := Server(command, port, home / "log", cwd=home), home)
    try:
        found.make_calendar("personal", "Personal")
        yield found
    finally:
        found.http.close()
        server.kill()
