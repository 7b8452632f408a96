"""Trying the settings, and running the body."""

import re

from bodies.discord.api import Api
from bodies.discord.transport import Discord
from vagus import VagusError
from vagus.sdk import Channel, Start


async def verify(start: Start) -> str:
    _owner(start)
    async with _api(start) as api:
        return (await api.sign_in()).name


async def serve(start: Start) -> None:
    owner = _owner(start)
    async with _api(start) as api, Discord(api, owner) as transport:
        await Channel(transport, start, owner=owner).serve()


def _api(start: Start) -> Api:
    command = "vagus connect discord" + ("" if start.name == "discord" else f" --name {start.name}")
    return Api(start.values["bot_token"], start.values["api_url"], command)


def _owner(start: Start) -> str | None:
    owner = start.values["owner"]
    if owner and not re.fullmatch(r"[0-9]{17,20}", owner):
        raise VagusError(
            "The owner must be a Discord user id, a number of 17 to 20 digits, and not a name. "
            "In Discord, turn on Settings > Advanced > Developer Mode, then right-click your name "
            "and choose Copy User ID. Or leave it out, and send the bot a one-time code."
        )
    return owner or None
