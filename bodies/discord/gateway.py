"""The WebSocket on which Discord sends events. discord.py keeps it alive, and resumes it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, NoReturn

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from discord.http import Route
from yarl import URL

from bodies.discord import failures, wire
from bodies.discord.api import REQUEST_SECONDS, Api, Bot, UnansweredError
from vagus import VagusError
from vagus.sdk import LaterError, parse

RESUME_SECONDS = 1
# Discord allows one new session in 5 s. After 1,000 in a day it resets the bot's token.
SESSION_SECONDS = 5
SPARE_SESSIONS = 20

Handlers = dict[str, Callable[[Any], None]]

discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class Gateway:
    """`Client.connect` is not used: it goes back to Discord's own address for each new session."""

    def __init__(self, api: Api, handlers: Handlers) -> None:
        """The handlers get each event's raw data, in order."""
        self._api, self._handlers = api, handlers
        self._next_session = 0.0

    async def run(self) -> NoReturn:
        while True:
            await asyncio.sleep(self._next_session - time.monotonic())
            # Afresh each time, since the intents that the bot may ask for can change.
            bot = await self._api.sign_in()
            try:
                await self._session(bot, await self._address())
            except discord.ConnectionClosed as error:
                raise self._closed(error.code) from None
            except discord.RateLimited as error:
                raise failures.rate_limit(error.retry_after) from None
            except (ReconnectWebSocket, UnansweredError, aiohttp.ClientError, OSError):
                raise LaterError("Cannot reach Discord's gateway. Check the network.") from None

    async def _address(self) -> URL:
        answer = await self._api.request(Route("GET", "/gateway/bot"))
        gateway = parse(wire.GatewayInfo, answer, "Discord's answer")
        if gateway.session_start_limit.remaining <= SPARE_SESSIONS:
            seconds = gateway.session_start_limit.reset_after / 1000
            raise LaterError(
                "The bot has used up Discord's sign-ins for the day, and waits "
                f"{seconds / 60:.0f} min. See that no other program uses its token.",
                seconds,
            )
        return URL(gateway.url)

    async def _session(self, bot: Bot, address: URL) -> None:
        """Returns when it cannot be resumed."""
        intents = discord.Intents(guilds=True, messages=True, message_content=bot.reads_content)
        client = discord.Client(intents=intents)
        client.http, client.loop = self._api, asyncio.get_running_loop()
        # Ours replace the library's, which would keep every server's state in memory.
        client._connection.parsers = self._handlers
        session = sequence = None
        while True:
            async with asyncio.timeout(REQUEST_SECONDS):
                socket = await DiscordWebSocket.from_client(
                    client,
                    initial=True,
                    gateway=address,
                    resume=bool(session),
                    session=session,
                    sequence=sequence,
                )
            if not session:
                self._next_session = time.monotonic() + SESSION_SECONDS
            try:
                while True:
                    await socket.poll_event()
            except ReconnectWebSocket as request:
                if not (request.resume and socket.session_id):
                    return
                session, sequence, address = socket.session_id, socket.sequence, socket.gateway
            finally:
                await socket.close(code=1000)
            await asyncio.sleep(RESUME_SECONDS)

    def _closed(self, code: int) -> VagusError:
        if code == 4004:
            return self._api.wrong_token
        if code == 4014:
            return LaterError(
                "The bot's Message Content Intent has been turned off, so it goes on without it."
            )
        return LaterError(f"Discord closed the connection, with the code {code}.")
