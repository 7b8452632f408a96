"""Trying the stored login, and serving the library."""

from contextlib import suppress
from pathlib import Path

import httpx

from bodies.google_photos import FORM, LOGIN_FILE, albums, uploading
from bodies.google_photos.account import Account, Login
from bodies.google_photos.google import Google
from bodies.google_photos.importing import Importer
from bodies.google_photos.picks import AllPicks, Picks
from vagus import Body, VagusError
from vagus.sdk import Saved, Start, StatusFile, until_one_fails

TIMEOUT_SECONDS = 120


def account_in(folder: Path, name: str, http: httpx.AsyncClient) -> Account:
    command = "vagus body google-photos" + (f" --name {name}" if name != FORM.name else "")
    return Account(Saved(folder / LOGIN_FILE, Login), http, command, StatusFile(folder))


async def verify(start: Start) -> str:
    async with httpx.AsyncClient(timeout=TIMEOUT_SECONDS) as http:
        await account_in(start.folder, start.name, http).access_token()
    return ""


async def serve(start: Start) -> None:
    body = Body(start.name, url=start.url, token=start.token, home=start.home, pair_as="tools")
    await serve_library(body, start.folder, start.values["library_url"], start.values["picker_url"])


async def serve_library(body: Body, folder: Path, library_url: str, picker_url: str) -> None:
    async with httpx.AsyncClient(timeout=TIMEOUT_SECONDS) as http:
        account = account_in(folder, body.name, http)
        google = Google(http, account, library_url, picker_url)
        picks = Picks(body, google, Saved(folder / "picks.json", AllPicks))
        albums.add_tools(body, google)
        uploading.add_tools(body, google)
        Importer(body, google, picks, folder / "picked")
        await until_one_fails(body.serve(), picks.keep_polling(), _try_login(account))


async def _try_login(account: Account) -> None:
    """The body stays on without one, so that a task can tell the owner what to do."""
    with suppress(VagusError):
        await account.access_token()
