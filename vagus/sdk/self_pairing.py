"""On the brain's own computer a body can pair itself, since the owner's token is at hand."""

import asyncio
import logging

from vagus.core import views
from vagus.core.base import parse
from vagus.core.tools import Role
from vagus.errors import VagusError
from vagus.sdk.pairing import Pairing, body_folder, remember
from vagus.settings import Settings

RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


async def pair_here(name: str, role: Role, settings: Settings) -> Pairing:
    """Waits for the brain, which may start later."""
    wanted = parse(views.Pairing, {"name": name, "role": role}, "The body's name")
    told = False
    while not (token := await asyncio.to_thread(_ask_for_token, wanted, settings)):
        if not told:
            log.info(
                "Waiting for a brain on this computer: start one with `vagus up`. "
                "For one elsewhere, give --url and --token."
            )
        told = True
        await asyncio.sleep(RETRY_SECONDS)
    pairing = Pairing(kind=name, url=settings.local_url, token=token)
    remember(body_folder(settings.home, name), pairing, with_token=True)
    return pairing


def _ask_for_token(wanted: views.Pairing, settings: Settings) -> str | None:
    from vagus.client import Client, UnreachableError

    if not settings.token_file.exists():
        return None
    client = Client(settings)
    try:
        for known in client.get(list[views.BodyInfo], "bodies"):
            # Pairing again would shut that device out.
            if known.name == wanted.name and (known.tools or known.role != wanted.role):
                raise VagusError(
                    f"Another device is paired as {known.name}. Choose another name with --name, "
                    f"or first: vagus revoke {known.name} --forget"
                )
        return client.post(views.Paired, "bodies", body=wanted.model_dump(), itself="true").token
    except UnreachableError:
        return None
