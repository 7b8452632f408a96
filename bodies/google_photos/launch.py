"""From the command's options to a login and a running body."""

import asyncio
from pathlib import Path

import click
import httpx

from bodies.google_photos import albums, uploading
from bodies.google_photos.account import (
    GET_A_CLIENT,
    Account,
    Client,
    Login,
    read_client,
)
from bodies.google_photos.consent import SCOPES, ask_consent
from bodies.google_photos.google import Google
from bodies.google_photos.importing import Importer
from bodies.google_photos.picks import AllPicks, Picks
from vagus import Body, VagusError
from vagus.sdk import Saved, body_folder, load_settings, run_until_stopped, until_one_fails

DEFAULT_NAME = "photos"
LOGIN_FILE = "google.json"
TIMEOUT_SECONDS = 120


def launch(
    name: str | None,
    url: str | None,
    token: str | None,
    *,
    client: Path | None,
    login: bool,
    browser: bool,
    library_url: str,
    picker_url: str,
) -> None:
    home = load_settings().home
    body = Body(name or DEFAULT_NAME, url=url, token=token, home=home, pair_as="tools")
    folder = body_folder(home, body.name)
    saved = Saved(folder / LOGIN_FILE, Login)
    known = saved.read()
    if not (chosen := read_client(client) if client else known.client):
        raise VagusError(f"Google Photos needs a login. {GET_A_CLIENT}; give it with --client.")
    if login or chosen != known.client:
        asyncio.run(_log_in(saved, chosen, ask_consent(chosen, browser), body.name))
    if not login:
        run_until_stopped(serve(body, folder, library_url, picker_url), "bodies.google_photos")


async def serve(body: Body, folder: Path, library_url: str, picker_url: str) -> None:
    async with httpx.AsyncClient(timeout=TIMEOUT_SECONDS) as http:
        account = Account(Saved(folder / LOGIN_FILE, Login), http, _command(body.name))
        google = Google(http, account, library_url, picker_url)
        picks = Picks(body, google, Saved(folder / "picks.json", AllPicks))
        albums.add_tools(body, google)
        uploading.add_tools(body, google)
        Importer(body, google, picks, folder / "picked")
        await until_one_fails(body.serve(), picks.keep_polling(), _try_login(account))


async def _try_login(account: Account) -> None:
    """The body stays on without one, so that a task can tell the owner what to do."""
    try:
        await account.access_token()
    except VagusError as error:
        click.echo(error, err=True)


async def _log_in(saved: Saved[Login], client: Client, consent: dict[str, str], name: str) -> None:
    async with httpx.AsyncClient(timeout=TIMEOUT_SECONDS) as http:
        given = await Account(saved, http, _command(name)).grant(client, **consent)
    saved.write(Login(client=client, refresh_token=given["refresh_token"]))
    click.echo("Logged in to Google Photos.", err=True)
    if lacking := [use for scope, use in SCOPES.items() if scope not in given["scope"].split()]:
        uses = ", nor ".join(lacking)
        click.echo(f"Vagus may not {uses}. For that, use --login and tick every box.", err=True)


def _command(name: str) -> str:
    return "vagus body google-photos" + (f" --name {name}" if name != DEFAULT_NAME else "")
