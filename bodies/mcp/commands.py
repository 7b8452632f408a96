"""`vagus mcp`."""

import os
import re
import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import click
from dotenv import set_key

from bodies.mcp import adding, trusting
from bodies.mcp.client_files import ClientFile, read_client_file, server_at
from bodies.mcp.reports import Report, report_on
from bodies.mcp.server import CALL_SECONDS, EVERY_TOOL, START_SECONDS, Definition, Server, Trust
from bodies.mcp.shelf import Shelf
from bodies.mcp.variables import input_variable
from vagus import VagusError
from vagus.host import NotFoundError, brain, json_option, show_json, show_table, wait_until
from vagus.sdk import Effect, Settings, can_ask, load_settings, note, safe_line, show

SECONDS = click.IntRange(1, 86_400)
CLIENT_SECRET = "MCP_CLIENT_SECRET"

browser_option = click.option(
    "--no-browser", is_flag=True, help="For a sign-in, only show the address to open."
)


@click.group()
def mcp() -> None:
    """Run MCP servers as bodies."""


@mcp.command()
@click.argument("source", metavar="FILE|URL")
@click.argument("titles", metavar="[SERVER]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show what it would run, and do nothing.")
@click.option("--timeout", type=SECONDS, help=f"Seconds for a call; {CALL_SECONDS} by default.")
@click.option(
    "--start-timeout", type=SECONDS, help=f"Seconds to start; {START_SECONDS} by default."
)
@click.option(
    "--trust-hints/--no-trust-hints",
    default=None,
    help="Class tools by their server's hints, or not. Without either, a terminal is asked once.",
)
@browser_option
def add(
    source: str,
    titles: tuple[str, ...],
    dry_run: bool,
    trust_hints: bool | None,
    no_browser: bool,
    **limits: int | None,
) -> int:
    """Add and start the servers in an MCP client's file, or only those named.

    Or add one hosted server by its address, under a name if you give one. In a terminal, you are
    signed in to those that need it.

    A server replaces any with its name. One that does not start is named and kept, the others go
    on, and the exit code is 1.
    """
    settings = load_settings()
    shelf, found = Shelf(settings.home), _read(settings, source, titles)
    given: dict[str, Any] = {name: float(seconds) for name, seconds in limits.items() if seconds}
    definitions = [each.but(**given) for each in _chosen(found.servers, titles, source)]
    problems = [] if titles else found.problems
    for problem in problems:
        note(f"Not added: {safe_line(problem, 2_000)}", "red")
    for title in [] if titles else found.disabled:
        note(f"Not added: {safe_line(title)} is disabled in the file.")
    if dry_run:
        for server in adding.name_servers(settings, definitions):
            _describe(shelf, server)
        return 1 if problems else 0
    for definition in definitions if can_ask() else ():
        _ask_for_inputs(shelf, definition)
    with shelf.editing():
        known = shelf.names()
        named = adding.name_servers(settings, definitions)
        for server in named:
            # Another program under the same name does not get the old one's tokens.
            if not server.launch:
                _sign_out(shelf, server.name)
        servers = [adding.start_afresh(settings, server) for server in named]
    for server in servers:
        title = server.definition.title
        renamed = "" if title == server.name else f" as {server.name}"
        show(f"{'Replaced' if server.name in known else 'Added'} {safe_line(title)}{renamed}.")
    working = _start(settings, servers, signs_in=can_ask())
    for server in servers if can_ask() else ():
        if server.name not in working and report_on(shelf, server.name).needs_sign_in:
            try:
                working += _sign_in(settings, server, browser=not no_browser)
            except VagusError as error:
                note(safe_line(str(error), 2_000), "red")
    for server in servers:
        if server.name in working or trust_hints is False:
            trusting.offer(shelf, server.name, trust_hints)
        elif trust_hints:
            note(
                f"{server.name}'s hints are not known. Once it runs: vagus mcp trust {server.name}"
            )
    if any(tool.effect == "risky" for name in working for tool in report_on(shelf, name).tools):
        note(
            "A risky tool needs approval. To change that: vagus mcp effect SERVER read|write [TOOL]"
        )
    return 0 if len(working) == len(servers) and not problems else 1


@mcp.command("list")
@click.argument("name", metavar="[SERVER]", required=False)
@json_option
def list_servers(name: str | None, as_json: bool) -> None:
    """List the servers and what is wrong with them, or one server's tools."""
    shelf = Shelf(load_settings().home)
    reports = [report_on(shelf, each) for each in ([shelf.find(name)] if name else shelf.names())]
    if as_json:
        show_json(reports)
        return
    if not reports:
        show("No MCP server has been added. Add some with `vagus mcp add FILE|URL`.")
        return
    rows = ([each.name, each.transport or "", each.state, _effects(each)] for each in reports)
    show_table(["Name", "Over", "State", "Tools"], rows)
    if name and (tools := reports[0].tools):
        show()
        rows = ([t.name, t.effect, "yes" if t.sends else "no", t.set_by, t.original] for t in tools)
        show_table(["Tool", "Effect", "Sends", "Set by", "The server's name for it"], rows)
    for report in reports:
        for line in filter(None, (report.problem, *report.left_out)):
            show(f"{report.name}: {safe_line(line, 2_000)}", "yellow")
        if new := safe_line(", ".join(report.new_hints), 2_000):
            again = f"To trust them too: vagus mcp trust {report.name}"
            show(f"{report.name}: new or changed hints leave these risky: {new}. {again}", "yellow")
    if not adding.is_hosted(shelf):
        note("They run with `vagus up`, or where there is none, with `vagus body mcp`.")


@mcp.command("effect")
@click.argument("name", metavar="SERVER")
@click.argument("effect", type=click.Choice(get_args(Effect), case_sensitive=False))
@click.argument("tools", metavar="[TOOL]...", nargs=-1)
@click.option("--sends", is_flag=True, help="They can carry data out: ask after outside text.")
def set_effect(name: str, effect: Effect, tools: tuple[str, ...], sends: bool) -> None:
    """Say what some of a server's tools do, or all of them.

    A read may repeat, a write runs at most once, and a risky one needs approval too.
    """
    shelf = Shelf(load_settings().home)
    trust = Trust(effect=effect, sends=sends or effect == "risky")
    with shelf.editing():
        server = shelf.read(shelf.find(name))
        named = {_original(shelf, server.name, tool): trust for tool in tools}
        server = server.but(trust=server.trust | named if tools else {EVERY_TOOL: trust})
        shelf.save(server)
    wait_until(lambda: not adding.is_hosted(shelf) or shelf.live_status(server), 5)
    which = ", ".join(named) or "every tool, and any that it gains"
    show(f"{server.name}: {effect} is now the effect of {safe_line(which, 2_000)}.")
    if effect == "read" and not sends:
        note("That needs no approval. Add --sends for a tool that fetches, posts or sends mail.")


@mcp.command("trust")
@click.argument("name", metavar="SERVER")
@click.option("--no", "refused", is_flag=True, help="Stop trusting them.")
@click.option("--reset", is_flag=True, help="Also drop what you have set with `effect`.")
def trust_hints(name: str, refused: bool, reset: bool) -> None:
    """Class a server's tools by its hints, as they are now."""
    shelf = Shelf(load_settings().home)
    name = shelf.find(name)
    if not refused and not ((status := shelf.status(name)) and status.hints):
        raise VagusError(f"{name} has offered no tools yet. Try `vagus mcp restart {name}`.")
    if reset:
        with shelf.editing():
            shelf.save(shelf.read(name).but(trust={}))
    trusting.decide(shelf, name, not refused)


@mcp.command()
@click.argument("name", metavar="SERVER")
def restart(name: str) -> int:
    """Start a server afresh, with its variables as they are now."""
    settings = load_settings()
    shelf = Shelf(settings.home)
    with shelf.editing():
        server = adding.start_afresh(settings, shelf.read(shelf.find(name)))
    return 0 if _start(settings, [server]) else 1


@mcp.command()
@click.argument("name", metavar="SERVER")
@click.option(
    "--client-id",
    help=f"Of an app that you have registered there. Any secret is read from {CLIENT_SECRET}.",
)
@click.option("--redirect-uri", help="That app's redirect address, on this computer.")
@click.option(
    "--scope", "scopes", multiple=True, help="Ask for this, not what the server suggests."
)
@browser_option
def login(
    name: str,
    client_id: str | None,
    redirect_uri: str | None,
    scopes: tuple[str, ...],
    no_browser: bool,
) -> int:
    """Sign in to a hosted server. What you give here is remembered."""
    settings = load_settings()
    shelf = Shelf(settings.home)
    server = shelf.read(shelf.find(name))
    oauth = server.definition.oauth
    if client_id is not None:
        oauth = oauth.but(client_id=client_id, client_secret=_client_secret(client_id))
        server = server.but(issuer="")
    oauth = oauth.but(
        redirect_uri=redirect_uri or oauth.redirect_uri, scopes=scopes or oauth.scopes
    )
    server = server.but(definition=server.definition.but(oauth=oauth))
    if not _sign_in(settings, server, browser=not no_browser):
        return 1
    trusting.offer(shelf, server.name, None)
    return 0


@mcp.command()
@click.argument("name", metavar="SERVER")
def logout(name: str) -> None:
    """Forget a server's sign-in, and have the service revoke it."""
    settings = load_settings()
    shelf = Shelf(settings.home)
    with shelf.editing():
        name = shelf.find(name)
        if not _sign_out(shelf, name):
            show(f"{name} is not signed in.")
            return
        adding.start_afresh(settings, shelf.read(name))
    show(f"Signed out of {name}.")


@mcp.command()
@click.argument("names", metavar="SERVER...", nargs=-1, required=True)
def remove(names: tuple[str, ...]) -> None:
    """Stop servers, and forget them, their sign-ins and their bodies."""
    shelf = Shelf(load_settings().home)
    with shelf.editing():
        found = list(dict.fromkeys(map(shelf.find, names)))
        for name in found:
            _sign_out(shelf, name)
            shelf.remove(name)
    for name in found:
        if shelf.pairing_file(name).exists():
            try:
                _revoke(name)
            except VagusError:
                note(f"The brain still lists it. Beside it, run: vagus revoke {name} --forget")
            shelf.forget_pairing(name)
        show(f"Removed {name}.")


def _revoke(name: str) -> None:
    settings = load_settings()
    if not (settings.token or settings.token_file.exists()):
        raise VagusError("The brain is on another computer.")
    with brain() as client:
        for route in ("bodies", "revoked"):
            with suppress(NotFoundError):
                client.delete(route, name)


def _read(settings: Settings, source: str, titles: tuple[str, ...]) -> ClientFile:
    if not re.match(r"(?i)https?://", source):
        if Path(source).is_dir():
            raise VagusError(f"{source} is a folder. Give the file that lists the servers.")
        return read_client_file(Path(source))
    if len(titles) > 1:
        raise VagusError("An address is one server. Give it one name, or none.")
    title = titles[0] if titles else adding.title_of(Shelf(settings.home), source)
    return ClientFile(servers=[server_at(source, title)])


def _client_secret(client_id: str) -> str:
    if secret := os.environ.get(CLIENT_SECRET):
        return secret
    if not (client_id and can_ask()):
        return ""
    asked = "The app's secret, if it has one"
    return str(click.prompt(asked, "", hide_input=True, show_default=False, err=True))


def _sign_in(settings: Settings, server: Server, *, browser: bool) -> list[str]:
    """Its name, if it then works."""
    from bodies.mcp.login import sign_in  # The SDK is slow to load.

    shelf = Shelf(settings.home)
    issuer = sign_in(shelf, server, browser=browser)
    with shelf.editing():
        now = shelf.read(server.name)
        definition = now.definition.but(oauth=server.definition.oauth)
        server = adding.start_afresh(settings, now.but(definition=definition, issuer=issuer))
    show(f"Signed in to {server.name}.")
    return _start(settings, [server])


def _sign_out(shelf: Shelf, name: str) -> bool:
    """Whether it was signed in."""
    if not shelf.sign_in_folder(name).exists():
        return False
    from bodies.mcp.sign_in import sign_out  # The SDK is slow to load.

    outcome = sign_out(shelf, name)
    if outcome == "forgotten":
        note(
            f"{name}'s tokens are deleted, but not revoked. You can do that in your account there."
        )
    return outcome is not None


def _chosen(definitions: list[Definition], titles: tuple[str, ...], file: str) -> list[Definition]:
    known = {definition.title.lower(): definition for definition in definitions}
    for title in titles:
        if title.lower() not in known:
            raise NotFoundError(f"{file} has no usable server {title}. --dry-run lists them.")
    return [known[title] for title in dict.fromkeys(map(str.lower, titles))] or definitions


def _describe(shelf: Shelf, server: Server) -> None:
    definition = server.definition
    local = definition.transport == "stdio"
    target = shlex.join([definition.command, *definition.args]) if local else definition.url
    show(f"{server.name} ({definition.transport}): {safe_line(target, 10_000)}")
    lists = {
        "sets": [*definition.env, *definition.headers],
        "reads": list((variables := adding.variables_of(shelf, definition)).used),
        "lacks": list(variables.missing),
        "offers only": [] if EVERY_TOOL in definition.only else list(definition.only),
    }
    for label, names in lists.items():
        if names:
            show(f"  {label} {safe_line(', '.join(sorted(names)), 10_000)}")


def _ask_for_inputs(shelf: Shelf, definition: Definition) -> None:
    missing, saved = adding.variables_of(shelf, definition).missing, shelf.home / ".env"
    for id, question in definition.inputs.items():
        if (variable := input_variable(id)) in missing:
            asked = safe_line(f"{definition.title}: {question.description or id}")
            answer = click.prompt(asked, hide_input=question.password, err=True)
            shelf.create()
            saved.touch(mode=0o600)
            set_key(saved, variable, answer)
            saved.chmod(0o600)
            note(f"Saved as {variable} in {saved}.")


def _start(settings: Settings, servers: list[Server], signs_in: bool = False) -> list[str]:
    """The names of those that work. With `signs_in`, the need of a sign-in is not reported."""
    shelf, working = Shelf(settings.home), []
    hosted = adding.is_hosted(shelf)
    for report in adding.see_them_start(settings, servers):
        if report.state == "running":
            working.append(report.name)
            show(f"{report.name} {'is running' if hosted else 'works'}. Tools: {_effects(report)}.")
        elif not (signs_in and report.needs_sign_in):
            note(f"{report.name}: {safe_line(report.problem or report.state, 2_000)}", "red")
        for line in report.left_out:
            note(f"{report.name}: {safe_line(line, 2_000)}", "yellow")
    used = {name for server in servers for name in adding.from_this_shell(shelf, server)}
    if fleeting := sorted(used - {"HOME", "USER", "PATH", "USERPROFILE", "APPDATA"}):
        note(
            f"This shell's {', '.join(fleeting)} is not saved. For Vagus's next start, set it "
            f"there too, or put it in {shelf.home / '.env'}."
        )
    if working and not hosted:
        note("They come online with `vagus up` or `vagus do`, or else with `vagus body mcp`.")
    return working


def _effects(report: Report) -> str:
    counts = Counter(tool.effect for tool in report.tools)
    return ", ".join(f"{count} {effect}" for effect, count in sorted(counts.items())) or "none"


def _original(shelf: Shelf, name: str, written: str) -> str:
    tools = status.tools if (status := shelf.status(name)) else {}
    known = {original: original for original in tools.values()} | tools
    if not (original := known.get(written) or known.get(written.removeprefix(f"{name}__"))):
        raise NotFoundError(f"{name} has offered no tool {written}. See `vagus mcp list {name}`.")
    return original
