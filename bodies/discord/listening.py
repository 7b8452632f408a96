"""The connection to Discord, and what is done with each thing that comes on it."""

import asyncio
import contextlib
import logging
from collections.abc import Coroutine
from typing import Any

from bodies.discord import interactions, wire
from bodies.discord.api import Api, Bot
from bodies.discord.gateway import Gateway
from bodies.discord.inbox import Inbox, Session
from bodies.discord.places import Places, id_of_now
from bodies.discord.reading import WITHHELD, Reader
from vagus import VagusError
from vagus.sdk import ClosedError, Listener, Outgoing, RejectedError, Transport, until_one_fails

log = logging.getLogger(__name__)


class Listening:
    """It outlasts a `run` that the brain's outage ends: presses must still be acknowledged, and
    Discord allows only so many new sessions in a day."""

    def __init__(
        self, api: Api, transport: Transport, listener: Listener, owner: str | None
    ) -> None:
        self._api, self._transport, self._listener, self._owner = api, transport, listener, owner
        self.places = Places(listener, self._bot.id)
        self.guilds: set[str] = set()
        self._roles: set[str] = set()
        self._inbox = Inbox(api, listener, self.places, self._pass_on)
        self._gateway = Gateway(
            api,
            {
                "READY": self._on_ready,
                "GUILD_CREATE": self._on_guild,
                "GUILD_ROLE_CREATE": self._on_role,
                "MESSAGE_CREATE": self._on_message,
                "INTERACTION_CREATE": self._on_interaction,
            },
        )
        self._connection: asyncio.Task[None] | None = None
        self._ready = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def _bot(self) -> Bot:
        assert self._api.bot
        return self._api.bot

    async def run(self) -> None:
        if not self._connection or self._connection.done():
            self._ready.clear()
            self._connection = self._start(self._gateway.run())
            # One that fails between two runs is simply begun again, and needs no report.
            self._connection.add_done_callback(lambda task: task.cancelled() or task.exception())
        await until_one_fails(_outcome(self._connection), self._read())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _read(self) -> None:
        await self._ready.wait()
        if self._owner and self._owner not in self.places.kept.direct:
            # Opening it gives its id, by which its history is read.
            with contextlib.suppress(ClosedError, RejectedError):
                await self._transport.private_chat(self._owner, None)
        self._listener.connected(self._bot.name)
        await self._inbox.run()

    def _start(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _on_ready(self, data: object) -> None:
        ready = wire.read(wire.Ready, data) or wire.Ready()
        self.guilds = {guild.id for guild in ready.guilds}
        if not self.guilds:
            log.info("To write to the bot, first add it to a server of yours: %s", self._bot.invite)
        self._inbox.add(Session(id_of_now(), set(self.guilds)))
        self._ready.set()
        self._start(interactions.register(self._api, self._bot))

    def _on_guild(self, data: object) -> None:
        if (guild := wire.read(wire.Guild, data)) and not guild.unavailable:
            self._note_roles(*guild.roles)
            self._inbox.add(guild)
            if guild.id not in self.guilds:
                self.guilds.add(guild.id)
                # The link that goes with the one-time code is now another.
                self._listener.connected(self._bot.name)

    def _on_role(self, data: object) -> None:
        if new := wire.read(wire.NewRole, data):
            self._note_roles(new.role)

    def _note_roles(self, *roles: wire.Role) -> None:
        self._roles |= {role.id for role in roles if role.tags and role.tags.bot_id == self._bot.id}

    def _on_message(self, data: object) -> None:
        if not (message := wire.read(wire.Message, data)):
            return
        if not message.guild_id:
            # The echo of a slash command names no server, but its channel is no direct chat.
            if message.author.bot:
                return
            # At once: after a kill, a chat that is not known cannot be read.
            self.places.note_direct(message.author.id, message.channel_id)
        self._inbox.add(message)

    def _on_interaction(self, data: object) -> None:
        interaction = wire.read(wire.Interaction, data)
        if interaction and (incoming := interactions.incoming(interaction)):
            self.places.hold(incoming)
            self._start(interactions.acknowledge(self._api, interaction, incoming.text))
            self._inbox.wake()

    async def _pass_on(self, message: wire.Message, guild: str | None) -> None:
        reader = Reader(self._api, self._bot, self._roles)
        if not (incoming := reader.incoming(message, in_group=bool(guild))):
            return
        called = incoming.addressed and self._listener.knows(incoming.sender)
        if guild and called:
            self.places.note_group(incoming.chat, guild)
        if guild and reader.is_withheld(message):
            if called:
                await self._explain(message)
        elif incoming.text or incoming.files or incoming.quote or incoming.addressed:
            await self._listener.hear(incoming)

    async def _explain(self, message: wire.Message) -> None:
        try:
            await self._transport.send_text(message.channel_id, Outgoing(WITHHELD), str(message.id))
        except VagusError:
            log.warning("%s", WITHHELD)


async def _outcome(task: asyncio.Task[None]) -> None:
    await asyncio.shield(task)
