"""Putting servers on the shelf, and seeing them start."""

import contextlib
import itertools
import os
import secrets
import time
from collections.abc import Iterable, Iterator

from bodies.mcp.launching import fill_in
from bodies.mcp.names import body_name, title_for
from bodies.mcp.reports import (
    Report,
    has_settled,
    is_in_use,
    paired_bodies,
    report_on,
    revoked_bodies,
)
from bodies.mcp.server import Definition, OAuthClient, Server
from bodies.mcp.shelf import Shelf
from bodies.mcp.variables import Expander, read_variables
from vagus import VagusError
from vagus.host import Child, RunFolder, body_part, is_held
from vagus.sdk import LOCAL_DESKTOP, Settings

# For the host to start, and a server that hangs to be ended.
SLACK_SECONDS = 45


def is_hosted(shelf: Shelf) -> bool:
    return RunFolder(shelf.home).supervised or is_held(shelf.host_lock)


def name_servers(settings: Settings, definitions: Iterable[Definition]) -> list[Server]:
    """One with a known title replaces that, and keeps its trust if it runs the same program."""
    shelf, bodies = Shelf(settings.home), paired_bodies(settings)
    known = {server.definition.title: server for server in shelf.readable()}
    taken = {LOCAL_DESKTOP, *shelf.names(), *(revoked_bodies(settings) or ())}
    taken |= {mark.parent.name for mark in shelf.home.glob("bodies/*/token.digest")}
    taken |= {name for name, body in (bodies or {}).items() if is_in_use(body)}
    servers = []
    for definition in definitions:
        old = known.get(definition.title)
        name = old.name if old else body_name(definition.title, taken)
        taken.add(name)
        if old and old.definition.is_same_program(definition):
            servers.append(_renewed(old, definition))
        else:
            servers.append(Server(name=name, definition=definition, launch=""))
    return servers


def _renewed(old: Server, definition: Definition) -> Server:
    if definition.oauth == OAuthClient():
        # What was given to `login` is in no file.
        definition = definition.but(oauth=old.definition.oauth)
    is_same_app = definition.oauth.client_id == old.definition.oauth.client_id
    return old.but(definition=definition, issuer=old.issuer if is_same_app else "")


def title_of(shelf: Shelf, url: str) -> str:
    """For a server that is added by its address alone. It replaces none at another address."""
    known = {server.definition.title: server.definition.url for server in shelf.readable()}
    first = title_for(url)
    titles = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    same = (title for title, address in known.items() if address == url)
    return next(same, None) or next(title for title in titles if title not in known)


def start_afresh(settings: Settings, server: Server) -> Server:
    shelf, server = Shelf(settings.home), server.but(launch=secrets.token_hex(4))
    paired, revoked = paired_bodies(settings), revoked_bodies(settings)
    if paired is not None and revoked is not None and server.name not in {*paired, *revoked}:
        shelf.forget_pairing(server.name)
    if is_hosted(shelf):
        shelf.lend(server, from_this_shell(shelf, server) | {"PATH": os.environ.get("PATH", "")})
    shelf.save(server)
    return server


def variables_of(shelf: Shelf, definition: Definition) -> Expander:
    expander = Expander(definition, {**os.environ, **read_variables(shelf.home / ".env")})
    # The server's start meets the same error, and reports it.
    with contextlib.suppress(VagusError):
        fill_in(definition, expander)
    return expander


def from_this_shell(shelf: Shelf, server: Server) -> dict[str, str]:
    saved = read_variables(shelf.home / ".env")
    used = variables_of(shelf, server.definition).used
    return {name: value for name, value in used.items() if name not in saved}


def see_them_start(settings: Settings, servers: list[Server]) -> Iterator[Report]:
    """Each as it comes up or fails. Where nothing runs them, they are started for a moment."""
    shelf, waiting = Shelf(settings.home), list(servers)
    patience = max((server.definition.start_timeout for server in servers), default=0)
    deadline = time.monotonic() + patience + SLACK_SECONDS
    trial: Child | None = None
    try:
        while waiting and time.monotonic() < deadline:
            if not trial and not is_hosted(shelf):
                trial = Child(body_part(settings, "mcp", *(s.name for s in waiting)), shelf.home)
                trial.start()
            if trial and trial.reap() is not None:
                raise VagusError(
                    f"The servers could not be tried: {trial.output.last_line} "
                    f"(see {trial.output.log.path})"
                )
            bodies = None if trial else paired_bodies(settings)
            for server in [each for each in waiting if has_settled(shelf, each, bodies)]:
                waiting.remove(server)
                yield report_on(shelf, server.name)
            time.sleep(0.2 if waiting else 0)
        for server in waiting:
            late = "It has not come online yet. `vagus mcp list` shows how it goes on."
            yield report_on(shelf, server.name).but(state="starting", problem=late)
    finally:
        for server in servers:
            shelf.take_loan(server)
        if trial:
            trial.ask_to_stop()
            trial.finish_stopping()
