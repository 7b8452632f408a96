"""The command's own options: the patterns, and a new token."""

import sys
from collections.abc import Sequence

import click

from bodies.home_assistant import FORM
from bodies.home_assistant.options import amended, origin, patterns, saved_options
from bodies.home_assistant.wire import NEW_TOKEN
from vagus import VagusError
from vagus.host import ConnectionFiles, run_form
from vagus.sdk import body_folder, load_settings, note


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
    home, name = load_settings().home, name or FORM.name
    saved = saved_options(body_folder(home, name))
    known, dropped = saved.read(), patterns(forget)
    if unknown := set(dropped) - known.watched.keys() - known.harmless.keys():
        given = ", ".join(known.watched | known.harmless) or "none"
        raise VagusError(f"{min(unknown)} was never given. The patterns: {given}.")
    options = {"address": address and origin(address), "access_token": _ask() if login else None}
    if watch or ignore or risky or harmless or forget:
        # What the owner has said must hold even if Home Assistant is away just now.
        saved.write(
            known.but(
                watched=amended(known.watched, watch, ignore, dropped),
                harmless=amended(known.harmless, harmless, risky, dropped),
            )
        )
        files = ConnectionFiles(home)
        is_supervised = files.is_running(name) and not files.is_run_by_hand(name)
        if is_supervised and not (address or login):
            files.start_anew(name)
            note(f"Saved. `vagus up` starts {name} again with these patterns.")
            return
    remembered = {"address": known.address, "access_token": known.token}
    run_form("home_assistant", name, url, token, options, remembered=remembered)


def _ask() -> str:
    if not sys.stdin.isatty():
        raise VagusError(f"Home Assistant needs a token. {NEW_TOKEN}; set HOME_ASSISTANT_TOKEN.")
    click.echo(f"Home Assistant needs a token. {NEW_TOKEN}.", err=True)
    return str(click.prompt("Paste it here", hide_input=True, err=True))
