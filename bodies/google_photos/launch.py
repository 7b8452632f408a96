"""From the command's options to a login and a running body."""

import asyncio
from pathlib import Path

import click
import httpx

from bodies.google_photos import FORM, LOGIN_FILE
from bodies.google_photos.account import GET_A_CLIENT, Client, Login, read_client
from bodies.google_photos.consent import SCOPES, ask_consent
from bodies.google_photos.run import TIMEOUT_SECONDS, account_in
from vagus import VagusError
from vagus.host import run_form
from vagus.sdk import Saved, StatusFile, body_folder, load_settings


def launch(
    name: str | None,
    url: str | None,
    token: str | None,
    *,
    client: Path | None,
    login: bool,
    browser: bool,
    **addresses: str | None,
) -> None:
    name = name or FORM.name
    folder = body_folder(load_settings().home, name)
    known = Saved(folder / LOGIN_FILE, Login).read()
    if not (chosen := read_client(client) if client else known.client):
        raise VagusError(f"Google Photos needs a login. {GET_A_CLIENT}; give it with --client.")
    if login or chosen != known.client:
        asyncio.run(_log_in(folder, chosen, ask_consent(chosen, browser), name))
    if not login:
        run_form("google_photos", name, url, token, addresses)


async def _log_in(folder: Path, client: Client, consent: dict[str, str], name: str) -> None:
    async with httpx.AsyncClient(timeout=TIMEOUT_SECONDS) as http:
        given = await account_in(folder, name, http).grant(client, **consent)
    login = Login(client=client, refresh_token=given["refresh_token"])
    Saved(folder / LOGIN_FILE, Login).write(login)
    StatusFile(folder).working()
    click.echo("Logged in to Google Photos.", err=True)
    if lacking := [use for scope, use in SCOPES.items() if scope not in given["scope"].split()]:
        uses = ", nor ".join(lacking)
        click.echo(f"Vagus may not {uses}. For that, use --login and tick every box.", err=True)
