"""From the command's options to a running body."""

import os
import sys
from collections.abc import Sequence

import click

from bodies.home_assistant import acting, reading
from bodies.home_assistant.link import Link
from bodies.home_assistant.options import Options, amended, origin, patterns
from bodies.home_assistant.watching import Watcher
from bodies.home_assistant.wire import NEW_TOKEN
from vagus import Body, VagusError
from vagus.sdk import Saved, body_folder, load_settings, run_until_stopped, until_one_fails

DEFAULT_NAME = "home"
OPTIONS_FILE = "home_assistant.json"


def launch(
    name: str | None,
    url: str | None,
    token: str | None,
    *,
    address: str | None,
    login: bool,
    watch: Sequence[str],
    ignore: Sequence[str],
    risky: Sequence[str],
    harmless: Sequence[str],
    forget: Sequence[str],
) -> None:
    home = load_settings().home
    body = Body(name or DEFAULT_NAME, url=url, token=token, home=home, pair_as="tools")
    saved = Saved(body_folder(home, body.name) / OPTIONS_FILE, Options)
    known, dropped = saved.read(), patterns(forget)
    if not (address or known.address):
        raise VagusError("Say where Home Assistant is: --address http://homeassistant.local:8123")
    if unknown := set(dropped) - known.watched.keys() - known.harmless.keys():
        given = ", ".join(known.watched | known.harmless) or "none"
        raise VagusError(f"{min(unknown)} was never given. The patterns: {given}.")
    options = Options(
        address=origin(address or known.address),
        watched=amended(known.watched, watch, ignore, dropped),
        harmless=amended(known.harmless, harmless, risky, dropped),
        token=_access_token(known.token, login),
    )
    # What the owner has said must hold even if Home Assistant is away just now.
    saved.write(options.but(address=known.address, token=known.token))
    run_until_stopped(serve(body, Link(body, options, saved)), "bodies.home_assistant")


async def serve(body: Body, link: Link) -> None:
    reading.add_tools(body, link)
    acting.add_tools(body, link)
    watcher = Watcher(body, link)
    await until_one_fails(
        body.serve(), link.stay_connected(), watcher.keep_emitting(), watcher.keep_releasing()
    )


def _access_token(known: str, login: bool) -> str:
    if not login and (token := os.environ.get("HOME_ASSISTANT_TOKEN", "").strip() or known):
        return token
    if not sys.stdin.isatty():
        raise VagusError(f"Home Assistant needs a token. {NEW_TOKEN}; set HOME_ASSISTANT_TOKEN.")
    click.echo(f"Home Assistant needs a token. {NEW_TOKEN}.", err=True)
    return str(click.prompt("Paste it here", hide_input=True, err=True)).strip()
