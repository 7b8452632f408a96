"""Checking the settings, and serving them."""

import re
from contextlib import aclosing

from bodies.telegram.api import Api
from bodies.telegram.transport import Telegram
from vagus import VagusError
from vagus.sdk import Channel, Start, one_line


async def verify(start: Start) -> str:
    _owner(start)
    async with aclosing(_api(start)) as api:
        me = await api.sign_in()
        await api.refuse_webhook()
        return me.name


async def serve(start: Start) -> None:
    owner = _owner(start)
    async with aclosing(_api(start)) as api:
        await Channel(Telegram(api), start, owner=owner).serve()


def _api(start: Start) -> Api:
    return Api(start.values["bot_token"], start.values["api_url"])


def _owner(start: Start) -> str | None:
    owner = start.values["owner"].strip()
    if owner and not re.fullmatch(r"[1-9][0-9]{0,18}", owner):
        raise VagusError(
            f"{one_line(owner, 40)!r} is not a Telegram user id, which is a number. "
            "Leave the owner out, and send the bot the one-time code instead."
        )
    return owner or None
