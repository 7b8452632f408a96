"""A token for each server's body."""

import asyncio
import logging

from pydantic import SecretStr

from bodies.mcp.reports import is_in_use
from bodies.mcp.server import Server
from bodies.mcp.shelf import Shelf
from vagus import VagusError
from vagus.host import BodyInfo, Client, Paired, UnreachableError
from vagus.sdk import Pairing, Settings, find_pairing, one_line, remember

RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


def keep_token(name: str, settings: Settings) -> Pairing:
    """Remember the settings' address and token as this server's own."""
    pairing = find_pairing(name, None, None, settings)
    remember(Shelf(settings.home).pairing_file(name).parent, pairing, with_token=True)
    return pairing


async def pairing_for(server: Server, settings: Settings) -> Pairing:
    """The remembered one, or a new one. Waits for the brain, which may start later."""
    if Shelf(settings.home).pairing_file(server.name).exists():
        return find_pairing(server.name, None, None, settings.but(token=None))
    told = False
    while not (pairing := await asyncio.to_thread(_pair, server, settings)):
        if not told:
            log.info("%s waits for the brain at %s.", server.name, settings.brain_url)
        told = True
        await asyncio.sleep(RETRY_SECONDS)
    return pairing


def _pair(server: Server, settings: Settings) -> Pairing | None:
    name, client = server.name, Client(settings)
    if not (settings.token or settings.token_file.exists()) and client.url == settings.local_url:
        return None
    try:
        bodies = client.get(list[BodyInfo], "bodies")
    except UnreachableError:
        return None
    except VagusError:
        raise VagusError(
            f"It has no token. Run `vagus pair {name}` beside the brain, and then here: "
            f"vagus body mcp --name {name} --url URL --token TOKEN"
        ) from None
    if any(body.name == name and is_in_use(body) for body in bodies):
        raise VagusError(
            f"Another device is paired as {name}. Run `vagus mcp remove {name}` and add the "
            "server again, which gives it another name."
        )
    wanted = {"name": name, "display_name": one_line(server.definition.title, 60)}
    try:
        token = client.post(Paired, "bodies", body=wanted, itself="true").token
    except UnreachableError:
        return None
    return keep_token(name, settings.but(token=SecretStr(token)))
